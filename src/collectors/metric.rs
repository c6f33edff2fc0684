//! How a collector declares its metrics. `docs/metrics.md` is generated from these declarations.

/// What kind of value a metric has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A gauge whose series add up.
    Gauge,
    /// A gauge kept as a numerator and a denominator, so that series can be pooled.
    Ratio,
    /// A gauge that means nothing once pooled, and so is left out where names are hidden.
    Score,
    /// A counter. Its name ends in `_total`.
    Counter,
    /// Labels with the value 1, left out if they hold hidden names. Its name ends in `_info`.
    Info,
    /// A histogram.
    Histogram,
}

/// A metric's name and meaning.
#[derive(Debug, PartialEq)]
pub struct Descriptor {
    /// The name as it is queried.
    pub name: &'static str,
    /// The kind of value.
    pub kind: Kind,
    /// The labels' names.
    pub labels: &'static [&'static str],
    /// The meaning.
    pub help: &'static str,
}

/// A metric with `N` labels.
pub struct Metric<const N: usize>(pub(crate) &'static Descriptor);

/// Declares a [`Metric`] constant for each line, and lists them all in `METRICS`.
macro_rules! metrics {
    ($($constant:ident = $kind:ident $name:literal [$($label:ident),*] $help:literal;)*) => {
        $(const $constant: $crate::collectors::metric::Metric<{ <[&str]>::len(&[$(stringify!($label)),*]) }> =
            $crate::collectors::metric::Metric(&$crate::collectors::metric::Descriptor {
                name: $name,
                kind: $crate::collectors::metric::Kind::$kind,
                labels: &[$(stringify!($label)),*],
                help: $help,
            });)*

        /// Every metric that is declared here.
        pub const METRICS: &[&$crate::collectors::metric::Descriptor] = &[$($constant.0),*];
    };
}
pub(crate) use metrics;
