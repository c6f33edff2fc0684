//! Numbers for people to read.

pub use crate::thousands::count;

/// As in `1 job` or `1,200 jobs`.
pub fn counted(number: u64, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", count(number))
}

/// With one decimal below ten, as in `0.6` or `1,200`.
pub fn amount(value: f64) -> String {
    if value < 9.95 {
        format!("{value:.1}").trim_end_matches(".0").to_owned()
    } else {
        count(value.round() as u64)
    }
}

/// In its two largest units, as in `45s`, `3m20s`, `2h` or `1d04h`.
pub fn duration(seconds: u64) -> String {
    let (large, unit, small, small_unit) = match seconds {
        ..60 => return format!("{seconds}s"),
        60..3600 => (seconds / 60, 'm', seconds % 60, 's'),
        3600..86_400 => (seconds / 3600, 'h', seconds / 60 % 60, 'm'),
        _ => (seconds / 86_400, 'd', seconds / 3600 % 24, 'h'),
    };
    match small {
        0 => format!("{large}{unit}"),
        _ => format!("{large}{unit}{small:02}{small_unit}"),
    }
}

/// As in `800 MiB` or `3.9 GiB`.
pub fn size(bytes: f64) -> String {
    let (mut value, mut unit) = (bytes, "B");
    for larger in ["KiB", "MiB", "GiB", "TiB", "PiB"] {
        if value >= 1023.5 {
            (value, unit) = (value / 1024.0, larger);
        }
    }
    format!("{} {unit}", amount(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well_at_each_boundary() {
        assert_eq!(
            [0, 59, 60, 200, 3599, 7200, 86_399, 100_800].map(duration),
            [
                "0s", "59s", "1m", "3m20s", "59m59s", "2h", "23h59m", "1d04h"
            ]
        );
        assert_eq!(
            [0.0, 800.0, 1023.9, 4000.0, 10_240.0].map(|mib| size(mib * 1048576.0)),
            ["0 B", "800 MiB", "1 GiB", "3.9 GiB", "10 GiB"]
        );
        assert_eq!(
            [1, 1_002_030].map(|jobs| counted(jobs, "job")),
            ["1 job", "1,002,030 jobs"]
        );
    }
}
