//! Chooses a format and a compression from a request's `Accept` headers.

use hyper::HeaderMap;
use hyper::header::{ACCEPT, ACCEPT_ENCODING, HeaderName};

use crate::cache::exposition::Format;

/// The highest weight that a header gives to any of `names`.
fn weight(headers: &HeaderMap, header: HeaderName, names: &[&str]) -> Option<f32> {
    let values = headers
        .get_all(header)
        .into_iter()
        .filter_map(|value| value.to_str().ok());
    let weigh = |offer: &str| {
        let mut parts = offer.split(';').map(str::trim);
        let name = parts.next()?;
        names
            .iter()
            .find(|wanted| wanted.eq_ignore_ascii_case(name))?;
        let weight = parts.find_map(|part| part.strip_prefix("q=").or(part.strip_prefix("Q=")));
        weight.map_or(Some(1.0), |weight| weight.parse().ok())
    };
    values
        .flat_map(|value| value.split(','))
        .filter_map(weigh)
        .reduce(f32::max)
}

/// OpenMetrics if it is asked for by name and nothing else is preferred.
pub fn format(headers: &HeaderMap) -> Format {
    let classic = weight(headers, ACCEPT, &["text/plain"]).unwrap_or(0.0);
    match weight(headers, ACCEPT, &["application/openmetrics-text"]) {
        Some(open_metrics) if open_metrics > 0.0 && open_metrics >= classic => Format::OpenMetrics,
        _ => Format::Classic,
    }
}

pub fn accepts_gzip(headers: &HeaderMap) -> bool {
    let named = weight(headers, ACCEPT_ENCODING, &["gzip", "x-gzip"]);
    named
        .or_else(|| weight(headers, ACCEPT_ENCODING, &["*"]))
        .is_some_and(|weight| weight > 0.0)
}
