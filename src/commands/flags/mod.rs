//! The flags that several commands share, and the parsers of their values.

mod collectors;
mod log;
mod slurm;
mod web;

use std::time::Duration;

pub use collectors::{CollectorFlags, StateFlags};
use jiff::{Span, SpanRelativeTo};
pub use log::LogFlags;
pub use slurm::{ClientFlags, SourceFlags};
pub use web::WebFlags;

const MAX_DURATION: Duration = Duration::from_secs(100 * 366 * 86_400);

/// Parses `90s`, `2m`, `1h 30m`, `7 days` and the like.
pub fn duration(text: &str) -> Result<Duration, String> {
    if let Some(number) = text
        .trim()
        .strip_suffix('M')
        .filter(|number| number.trim().parse::<f64>().is_ok())
    {
        return Err(format!(
            "M may mean minutes or months: write {}m, or a number of days such as 90d",
            number.trim()
        ));
    }
    let text = text.trim().to_lowercase();
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    if text.parse::<f64>().is_ok() {
        return Err(format!("it needs a unit, as in {text}s or {text}m"));
    }
    // Slurm would read 5:00 as minutes and seconds, and others as hours and minutes.
    let span = text.parse::<Span>().ok().filter(|_| !text.contains(':'));
    span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
        .and_then(|duration| Duration::try_from(duration).ok())
        .filter(|&duration| duration <= MAX_DURATION)
        .ok_or_else(|| "expected a length of time such as 90s, 5m, 1h30m or 7d".to_owned())
}

/// Parses a duration of at least `seconds`.
fn duration_from(seconds: u64) -> impl Fn(&str) -> Result<Duration, String> + Clone {
    move |text| match duration(text)? {
        short if short.as_secs() < seconds => Err(format!("the least allowed is {seconds}s")),
        duration => Ok(duration),
    }
}

fn count(text: &str) -> Result<usize, String> {
    text.trim()
        .parse()
        .map_err(|_| "expected a whole number, 0 or more".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for text in ["90s", "1m30s", " 1M 30S ", "1.5m", "90 seconds"] {
            assert_eq!(duration(text), Ok(Duration::from_secs(90)), "{text}");
        }
        assert_eq!(
            duration("30"),
            Err("it needs a unit, as in 30s or 30m".into())
        );
        for text in ["", "-5m", "5:00", "3M", "1 month", "soon", "99999w"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
