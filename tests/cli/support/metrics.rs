//! Reads the text that the exporter publishes.

use std::collections::BTreeMap;

/// Each sample, by its series as it was printed.
#[derive(Debug, PartialEq)]
pub struct Metrics(pub BTreeMap<String, f64>);

impl Metrics {
    /// Parses either text format, and fails on a series that stands twice.
    pub fn parse(text: &str) -> Self {
        let mut samples = BTreeMap::new();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let (series, value) = line.rsplit_once(' ').unwrap();
            let twin = samples.insert(series.to_owned(), value.parse().unwrap());
            assert_eq!(twin, None, "{series} stands twice");
        }
        Self(samples)
    }

    /// The samples that a selector such as `name class=ready` or `name` matches.
    pub fn matching(&self, selector: &str) -> impl Iterator<Item = (&str, f64)> {
        let mut words = selector.split(' ');
        let name = words.next().unwrap().to_owned();
        let pairs: Vec<_> = words
            .map(|pair| pair.replacen('=', "=\"", 1) + "\"")
            .collect();
        let samples = self
            .0
            .iter()
            .map(|(series, &value)| (series.as_str(), value));
        samples.filter(move |(series, _)| {
            let has = |pair: &String| {
                series.contains(&format!("{{{pair}")) || series.contains(&format!(",{pair}"))
            };
            series.split('{').next() == Some(&name) && pairs.iter().all(has)
        })
    }

    /// The sum of the samples that a selector matches, if it matches any.
    pub fn get(&self, selector: &str) -> Option<f64> {
        self.matching(selector)
            .map(|(_, value)| value)
            .reduce(|a, b| a + b)
    }

    /// Asserts each selector's sum.
    #[track_caller]
    pub fn assert(&self, expected: &[(&str, f64)]) {
        for &(selector, value) in expected {
            let name = selector.split(' ').next().unwrap();
            let family: Vec<_> = self.matching(name).take(50).collect();
            assert_eq!(self.get(selector), Some(value), "{selector} in {family:#?}");
        }
    }
}
