//! A time axis, with its ticks at round local times.

use jiff::civil::{DateTime, Time, date};
use jiff::{SignedDuration, Timestamp};

use crate::commands::terminal::Clock;
use crate::slurm::UnixTime;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const MONTH: i64 = 30 * DAY;

/// The columns from one tick to the next: the longest label, and a gap.
const ROOM: i64 = 10;

/// The distances between ticks. Those of a month or more go by the calendar.
const SPACINGS: [i64; 19] = [
    1,
    5,
    15,
    30,
    MINUTE,
    5 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    4 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
    14 * DAY,
    MONTH,
    3 * MONTH,
    12 * MONTH,
];

/// The rule and the line of labels, for the columns that lie between these times.
pub fn draw(clock: &Clock, edges: &[UnixTime]) -> [String; 2] {
    let width = edges.len() - 1;
    let least = (edges[width] - edges[0]) * ROOM / width as i64;
    let spacing = SPACINGS.into_iter().find(|&spacing| spacing >= least);
    let spacing = spacing.unwrap_or(12 * MONTH);
    let (mut rule, mut labels) = (String::new(), String::new());
    for (column, edges) in edges.windows(2).enumerate() {
        let [before, last] = [edges[0], edges[1]].map(|edge| last_tick(clock, edge - 1, spacing));
        let label = label(last, spacing);
        let is_clear = labels.is_empty() || labels.len() < column;
        // An hour that comes twice has a tick only where the clock moves on.
        if last > before && is_clear && column + label.len() <= width {
            labels = format!("{labels:column$}{label}");
            rule.push('┬');
        } else {
            rule.push('─');
        }
    }
    [rule, labels]
}

/// The latest round local time at or before `time`.
fn last_tick(clock: &Clock, time: UnixTime, spacing: i64) -> DateTime {
    let instant = Timestamp::from_second(time).unwrap_or_default();
    let local = clock.zone.to_datetime(instant);
    if spacing >= MONTH {
        let month = local.month() - (local.month() - 1) % (spacing / MONTH) as i8;
        return date(local.year(), month, 1).into();
    }
    let monday = DateTime::from(date(2001, 1, 1));
    let beyond = local.duration_since(monday).as_secs().rem_euclid(spacing);
    local - SignedDuration::from_secs(beyond)
}

fn label(tick: DateTime, spacing: i64) -> String {
    let format = match spacing {
        ..MINUTE => "%T",
        MONTH.. => "%b %Y",
        _ if tick.time() == Time::midnight() => "%b %-d",
        _ => "%R",
    };
    tick.strftime(format).to_string()
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    /// 2026-10-24 00:00 in Berlin, where the next day has 25 hours.
    const SATURDAY: UnixTime = 1_792_792_800;

    fn axis(seconds_per_column: i64, width: i64) -> [String; 2] {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let edges = (0..=width).map(|column| SATURDAY + column * seconds_per_column);
        draw(&Clock { now: 0, zone }, &edges.collect::<Vec<_>>())
    }

    #[test]
    fn ticks_keep_to_local_time_when_the_clocks_change() {
        assert_eq!(
            axis(HOUR, 56),
            [
                "┬───────────┬───────────┬────────────┬───────────┬──────",
                "Oct 24      12:00       Oct 25       12:00       Oct 26",
            ]
        );
    }

    #[test]
    fn a_long_period_goes_by_the_calendar() {
        assert_eq!(axis(3 * DAY, 31)[1], "  Nov 2026  Dec 2026   Jan 2027");
    }
}
