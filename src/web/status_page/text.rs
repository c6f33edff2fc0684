//! Text, numbers and times as they stand on the page.

use std::time::Duration;

use crate::slurm::value::printable;

pub use crate::thousands::count;

/// Text that stays text, in an element or a quoted attribute.
pub fn escaped(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

/// A length of time in its two largest units.
pub fn span(seconds: i64) -> String {
    let (minutes, hours, days) = (seconds / 60, seconds / 3600, seconds / 86_400);
    let two = |large: i64, large_unit: &str, small: i64, small_unit: &str| match small {
        0 => format!("{large} {large_unit}"),
        _ => format!("{large} {large_unit} {small} {small_unit}"),
    };
    match seconds {
        ..60 => format!("{} s", seconds.max(0)),
        60..600 => two(minutes, "min", seconds % 60, "s"),
        600..3600 => format!("{minutes} min"),
        3600..86_400 => two(hours, "h", minutes % 60, "min"),
        _ => two(days, "d", hours % 24, "h"),
    }
}

/// The same for something that may take less than a second.
pub fn short_span(duration: Duration) -> String {
    match duration.as_millis() {
        0 => "&lt;1 ms".into(),
        millis @ ..1000 => format!("{millis} ms"),
        1000..10_000 => format!("{:.1} s", duration.as_secs_f64()),
        _ => span(duration.as_secs() as i64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_times_are_easy_to_read() {
        assert_eq!(
            [0, 999, 1000, 1_010_000].map(count),
            ["0", "999", "1,000", "1,010,000"]
        );
        assert_eq!(
            [-3, 59, 90, 3599, 3600, 3725, 273_600].map(span),
            [
                "0 s",
                "59 s",
                "1 min 30 s",
                "59 min",
                "1 h",
                "1 h 2 min",
                "3 d 4 h"
            ]
        );
        assert_eq!(
            [0, 40, 1500, 61_000].map(|millis| short_span(Duration::from_millis(millis))),
            ["&lt;1 ms", "40 ms", "1.5 s", "1 min 1 s"]
        );
    }
}
