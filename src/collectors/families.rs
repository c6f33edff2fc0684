//! The series of one poll, and how they are described to prometheus-client.

use std::collections::BTreeMap;
use std::fmt;

use prometheus_client::encoding::{DescriptorEncoder, MetricEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;

use super::labels::{self, Names};
use super::metric::{Descriptor, Kind, Metric};
use crate::slurm::value::printable;

/// Stands between a series' label values. [`printable`] leaves none inside them.
const SEPARATOR: char = '\0';
/// Far longer than any name that Slurm or a directory service allows.
const MAX_LABEL_CHARS: usize = 255;

/// A number that can be published.
pub trait Sample: Copy {
    /// The number as Prometheus stores it.
    fn as_f64(self) -> f64;
}

macro_rules! samples {
    ($($type:ty),*) => {$(
        impl Sample for $type {
            fn as_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
samples!(f64, i32, i64, u32, u64, usize);

impl Sample for bool {
    fn as_f64(self) -> f64 {
        f64::from(self)
    }
}

#[derive(Clone, Debug, Default)]
struct Value {
    /// The value, a ratio's numerator, or a histogram's sum.
    sum: f64,
    denominator: f64,
    buckets: Box<[(f64, u64)]>,
}

#[derive(Clone, Debug)]
struct Family {
    descriptor: &'static Descriptor,
    series: BTreeMap<Box<str>, Value>,
}

/// Series with people's real names, in a fixed order. Adding to a series twice sums the values.
#[derive(Clone, Debug, Default)]
pub struct Families {
    by_name: BTreeMap<&'static str, Family>,
    scratch: String,
}

/// What to do to series before they are shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Whether people may be named.
    pub names: Names,
    /// Whether the values are too old for a gauge.
    pub is_expired: bool,
    /// Seconds to add to every timestamp.
    pub time_shift: i64,
}

impl Families {
    /// Adds to a series.
    pub fn add<const N: usize>(
        &mut self,
        metric: &Metric<N>,
        labels: [&str; N],
        value: impl Sample,
    ) {
        self.update(metric.0, labels, |series| series.sum += value.as_f64());
    }

    /// Adds to a series, if the value was measured.
    pub fn add_known<const N: usize>(
        &mut self,
        metric: &Metric<N>,
        labels: [&str; N],
        value: Option<impl Sample>,
    ) {
        if let Some(value) = value {
            self.add(metric, labels, value);
        }
    }

    /// Adds to both parts of a ratio. Nothing divided by zero is published.
    pub fn add_ratio<const N: usize>(
        &mut self,
        metric: &Metric<N>,
        labels: [&str; N],
        part: f64,
        whole: f64,
    ) {
        if whole > 0.0 {
            self.update(metric.0, labels, |series| {
                series.sum += part;
                series.denominator += whole;
            });
        }
    }

    /// Sets a histogram, given each bucket's upper bound and its own count.
    pub fn set_histogram<const N: usize>(
        &mut self,
        metric: &Metric<N>,
        labels: [&str; N],
        sum: f64,
        buckets: impl Iterator<Item = (f64, u64)>,
    ) {
        self.update(metric.0, labels, |series| {
            series.sum = sum;
            series.buckets = buckets.collect();
        });
    }

    /// Takes out a whole family.
    pub fn remove(&mut self, descriptor: &Descriptor) {
        self.by_name.remove(descriptor.name);
    }

    fn update<'a>(
        &mut self,
        descriptor: &'static Descriptor,
        labels: impl IntoIterator<Item = &'a str>,
        change: impl FnOnce(&mut Value),
    ) {
        self.scratch.clear();
        for label in labels {
            let end = label
                .char_indices()
                .nth(MAX_LABEL_CHARS)
                .map_or(label.len(), |(at, _)| at);
            self.scratch.push_str(&printable(&label[..end]));
            self.scratch.push(SEPARATOR);
        }
        let family = self
            .by_name
            .entry(descriptor.name)
            .or_insert_with(|| Family {
                descriptor,
                series: BTreeMap::new(),
            });
        change(
            family
                .series
                .entry(self.scratch.as_str().into())
                .or_default(),
        );
    }

    /// The series as they may be shown. This is the one place where names are hidden.
    pub fn viewed(&self, view: View) -> Shown {
        let mut shown = Self::default();
        for Family { descriptor, series } in self.by_name.values() {
            let is_personal = descriptor
                .labels
                .iter()
                .any(|label| labels::is_personal(label));
            let names = if is_personal {
                view.names
            } else {
                Names::Published
            };
            let is_left_out = match descriptor.kind {
                Kind::Counter | Kind::Histogram => false,
                Kind::Gauge | Kind::Ratio => view.is_expired,
                Kind::Score | Kind::Info => view.is_expired || names == Names::Pooled,
            };
            if is_left_out || names == Names::Withheld {
                continue;
            }
            let is_time = descriptor.name.ends_with("_timestamp_seconds");
            let shift = if is_time { view.time_shift as f64 } else { 0.0 };
            for (key, value) in series {
                let pairs = label_pairs(descriptor, key);
                if names == Names::Published
                    && pairs.clone().any(|pair| pair == ("user", labels::RETIRED))
                {
                    continue;
                }
                let labels = pairs.map(|(label, text)| {
                    if names == Names::Pooled && labels::is_personal(label) {
                        labels::OTHER
                    } else {
                        text
                    }
                });
                shown.update(descriptor, labels, |total| {
                    total.sum += value.sum + shift;
                    total.denominator += value.denominator;
                    total.buckets.clone_from(&value.buckets);
                });
            }
        }
        Shown(shown.by_name)
    }
}

fn label_pairs<'a>(
    descriptor: &Descriptor,
    key: &'a str,
) -> impl Iterator<Item = (&'static str, &'a str)> + Clone + use<'a> {
    descriptor.labels.iter().copied().zip(key.split(SEPARATOR))
}

/// Series that are fit to be shown.
#[derive(Debug)]
pub struct Shown(BTreeMap<&'static str, Family>);

impl Shown {
    /// How many series Prometheus will store.
    pub fn series(&self) -> usize {
        let values = self.0.values().flat_map(|family| family.series.values());
        let stored = |value: &Value| {
            if value.buckets.is_empty() {
                1
            } else {
                value.buckets.len() + 2
            }
        };
        values.map(stored).sum()
    }
}

impl prometheus_client::collector::Collector for Shown {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let mut labels = Vec::new();
        for Family { descriptor, series } in self.0.values() {
            // prometheus-client adds these endings itself.
            let (metric_type, ending) = match descriptor.kind {
                Kind::Gauge | Kind::Ratio | Kind::Score => (MetricType::Gauge, ""),
                Kind::Counter => (MetricType::Counter, "_total"),
                Kind::Info => (MetricType::Info, "_info"),
                Kind::Histogram => (MetricType::Histogram, ""),
            };
            let name = descriptor.name.strip_suffix(ending).ok_or(fmt::Error)?;
            let mut family = encoder.encode_descriptor(name, descriptor.help, None, metric_type)?;
            for (key, value) in series {
                labels.clear();
                labels.extend(label_pairs(descriptor, key));
                match descriptor.kind {
                    Kind::Info => family.encode_info(&labels)?,
                    kind => value.encode(kind, family.encode_family(&labels)?)?,
                }
            }
        }
        Ok(())
    }
}

impl Value {
    fn encode(&self, kind: Kind, mut encoder: MetricEncoder) -> fmt::Result {
        let value = if kind == Kind::Ratio {
            self.sum / self.denominator
        } else {
            self.sum
        };
        // A count reads better without a decimal point.
        let whole = Some(value as u64).filter(|&whole| whole as f64 == value && whole < 1 << 53);
        match (kind, whole) {
            (Kind::Histogram, _) => {
                let count = self.buckets.iter().map(|&(_, count)| count).sum();
                encoder.encode_histogram::<NoLabelSet>(value, count, &self.buckets, None)
            }
            (Kind::Counter, Some(whole)) => {
                encoder.encode_counter::<NoLabelSet, _, u64>(&whole, None)
            }
            (Kind::Counter, None) => encoder.encode_counter::<NoLabelSet, _, u64>(&value, None),
            (_, Some(whole)) => encoder.encode_gauge(&whole),
            (_, None) => encoder.encode_gauge(&value),
        }
    }
}

#[cfg(test)]
impl Families {
    /// The samples in classic text, for tests.
    pub fn samples(&self, names: Names) -> Vec<String> {
        let view = View {
            names,
            is_expired: false,
            time_shift: 0,
        };
        let mut registry = prometheus_client::registry::Registry::default();
        registry.register_collector(Box::new(self.viewed(view)));
        let mut text = String::new();
        prometheus_client::encoding::prometheus_text::encode(&mut text, &registry).unwrap();
        text.lines()
            .filter(|line| !line.starts_with('#'))
            .map(str::to_owned)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    crate::collectors::metric::metrics! {
        JOBS = Counter "jobs_total" [user, partition] "Jobs.";
        NODES = Gauge "nodes" [] "Nodes.";
        SCORE = Score "score" [user] "A score.";
        USE = Ratio "use_ratio" [user] "A ratio.";
    }

    fn example() -> Families {
        let mut families = Families::default();
        families.add(&JOBS, ["a\"\n", "p"], 1);
        families.add(&JOBS, [labels::RETIRED, "p"], 4);
        families.add(&NODES, [], 3);
        families.add(&SCORE, ["b"], 0.5);
        families.add_ratio(&USE, ["a"], 1.0, 1.0);
        families.add_ratio(&USE, ["b"], 0.0, 3.0);
        families.add_ratio(&USE, ["c"], 0.0, 0.0);
        assert_eq!(families.by_name.len(), METRICS.len());
        families
    }

    #[test]
    fn names_are_published_as_text() {
        let expected = [
            "jobs_total{user=\"a\\\"\u{fffd}\",partition=\"p\"} 1",
            "nodes 3",
            "score{user=\"b\"} 0.5",
            "use_ratio{user=\"a\"} 1",
            "use_ratio{user=\"b\"} 0",
        ];
        assert_eq!(example().samples(Names::Published), expected);
    }

    #[test]
    fn pooling_keeps_totals_and_weights_and_drops_scores() {
        let expected = [
            "jobs_total{user=\"__other__\",partition=\"p\"} 5",
            "nodes 3",
            "use_ratio{user=\"__other__\"} 0.25",
        ];
        assert_eq!(example().samples(Names::Pooled), expected);
        assert_eq!(example().samples(Names::Withheld), ["nodes 3"]);
    }
}
