//! `--since` and `--until`, as people type them.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use regex::Regex;

use crate::commands::flags::duration;
use crate::slurm::UnixTime;

const EXPECTED: &str = "expected a time such as 7d, 36h, yesterday, 2026-12-01 or 2026-12-01T14:30";

/// A day, a time of day and an offset from UTC.
static WITH_TIME: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"([0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?)";
    let offset = "(z|utc|[+-][0-9]{2}(?::?[0-9]{2})?|)";
    Regex::new(&format!("^(.*?)(?:^|[t ]){time} ?{offset}$")).expect("the pattern is valid")
});

/// The period that a command covers.
#[derive(clap::Args)]
pub struct PeriodFlags {
    /// The start of the period: 7d, 36h, yesterday, 2026-12-01 or "2026-12-01 14:30", in local time
    #[arg(
        long,
        short = 'S',
        alias = "starttime",
        value_name = "TIME",
        allow_hyphen_values = true
    )]
    since: Option<String>,
    /// Its end. A date without a time includes the whole of that day [default: now]
    #[arg(
        long,
        short = 'E',
        alias = "endtime",
        value_name = "TIME",
        allow_hyphen_values = true
    )]
    until: Option<String>,
}

impl PeriodFlags {
    /// The period, which is never empty and ends now at the latest. With no `--since` it has the
    /// `usual` length.
    pub fn resolve(&self, clock: &Clock, usual: Duration) -> Result<Range<UnixTime>> {
        let read = |flag: &str, text: &Option<String>| {
            let parse = |text| {
                clock
                    .parse(text)
                    .with_context(|| format!("--{flag} {text:?}"))
            };
            text.as_deref().map(parse).transpose()
        };
        let end = read("until", &self.until)?.map_or(clock.now, |until| until.end.min(clock.now));
        let start = read("since", &self.since)?
            .map_or(end - usual.as_secs() as i64, |since| since.start)
            .max(0);
        ensure!(
            start <= clock.now,
            "--since is in the future: {}",
            clock.minute(start)
        );
        ensure!(
            start < end,
            "the period is empty: it must start ({}) before it ends ({})",
            clock.minute(start),
            clock.minute(end)
        );
        Ok(start..end)
    }
}

/// The time now, and the zone in which times are typed and shown.
#[derive(Clone)]
pub struct Clock {
    /// The time now.
    pub now: UnixTime,
    /// The zone.
    pub zone: TimeZone,
}

impl Clock {
    /// In the zone of `TZ`, or of this host, or in UTC if neither has one.
    pub fn local(now: UnixTime) -> Result<Self> {
        let zone = match (TimeZone::try_system(), std::env::var_os("TZ")) {
            (Ok(zone), _) => zone,
            (Err(_), None) => TimeZone::UTC,
            (Err(_), Some(name)) => bail!(
                "TZ is {name:?}, which is no time zone that this host knows: expected a name such \
                 as Europe/Berlin or UTC"
            ),
        };
        Ok(Self { now, zone })
    }

    /// A time in a `strftime` format.
    pub fn format(&self, time: UnixTime, format: &str) -> String {
        let zoned = timestamp(time).to_zoned_datetime(self.zone.clone());
        zoned.strftime(format).to_string()
    }

    /// As in `2026-12-01 14:30`.
    pub fn minute(&self, time: UnixTime) -> String {
        self.format(time, "%Y-%m-%d %H:%M")
    }

    /// As in `2026-12-01T14:30:00+01:00`.
    pub fn rfc3339(&self, time: UnixTime) -> String {
        self.format(time, "%Y-%m-%dT%H:%M:%S%:z")
    }

    /// The stretch that the text names: a whole day, or an instant.
    fn parse(&self, text: &str) -> Result<Range<UnixTime>> {
        let typed = text.replace(',', " ");
        let typed = typed.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = typed.to_lowercase();
        let instant = if let Some(parts) = WITH_TIME.captures(&text) {
            let (_, [day, time, offset]) = parts.extract();
            let date = self.date(if day.is_empty() { "today" } else { day })?;
            self.instant(date.context(EXPECTED)?, time, offset)?
        } else if let Some(date) = self.date(&text)? {
            let midnight = |date: Date| self.zone.to_timestamp(DateTime::from(date));
            return Ok(midnight(date)?.as_second()..midnight(date.tomorrow()?)?.as_second());
        } else if let Some(seconds) = epoch_seconds(&text) {
            seconds?
        } else {
            self.now - time_ago(&typed)?.as_secs() as i64
        };
        Ok(instant..instant)
    }

    fn date(&self, text: &str) -> Result<Option<Date>> {
        let today = self.zone.to_datetime(timestamp(self.now)).date();
        match text {
            "today" => return Ok(Some(today)),
            "yesterday" => return Ok(Some(today.yesterday()?)),
            _ => {}
        }
        let dashed = text.replace(['/', '.', ' '], "-");
        let read = |format: &str| Date::strptime(format, &dashed).ok();
        let lengths: Vec<_> = dashed.split('-').map(str::len).collect();
        let is_numeric = dashed.bytes().all(|b| b.is_ascii_digit() || b == b'-');
        let found = match (is_numeric, &lengths[..]) {
            (true, [8]) => read("%Y%m%d"),
            (true, [4, _, _]) => read("%Y-%m-%d"),
            (true, [_, _, 4]) => match (read("%d-%m-%Y"), read("%m-%d-%Y")) {
                (Some(one), Some(other)) if one != other => {
                    bail!("it is ambiguous which is the day: write {one} or {other}")
                }
                (one, other) => one.or(other),
            },
            (true, [1..=2, 1..=2] | [1..=2, 1..=2, 2]) => {
                bail!("it is ambiguous which is the day, month or year: write it as in 2026-12-01")
            }
            (false, [_, _, 4]) => {
                let formats = ["%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y"];
                return Ok(formats.into_iter().find_map(read));
            }
            _ => return Ok(None),
        };
        found.context("there is no such date").map(Some)
    }

    fn instant(&self, date: Date, time: &str, offset: &str) -> Result<UnixTime> {
        let padding = if time.find(':') == Some(1) { "0" } else { "" };
        let time = format!("{padding}{time}").parse::<Time>();
        let local = date.to_datetime(time.ok().context("there is no such time of day")?);
        if !offset.is_empty() {
            let exact = format!("{local}{}", offset.replace("utc", "z")).parse::<Timestamp>();
            return Ok(exact.ok().context("there is no such offset")?.as_second());
        }
        let found = self.zone.to_ambiguous_timestamp(local);
        let written = |time: Timestamp| self.rfc3339(time.as_second());
        match found.offset() {
            AmbiguousOffset::Unambiguous { .. } => Ok(found.compatible()?.as_second()),
            AmbiguousOffset::Gap { .. } => bail!(
                "the clocks skipped that time for daylight saving, so it is ambiguous: write {} or {}",
                written(found.earlier()?),
                written(found.later()?)
            ),
            AmbiguousOffset::Fold { .. } => bail!(
                "that time came twice when daylight saving ended, so it is ambiguous: write {} or {}",
                written(found.earlier()?),
                written(found.later()?)
            ),
        }
    }
}

fn timestamp(time: UnixTime) -> Timestamp {
    Timestamp::from_second(time).unwrap_or(Timestamp::MAX)
}

/// Reads `@1796083200`, and a bare number that is too long to be anything else.
fn epoch_seconds(text: &str) -> Option<Result<UnixTime>> {
    let is_long_number = text.len() > 8 && text.bytes().all(|b| b.is_ascii_digit());
    let digits = text.strip_prefix('@').or(is_long_number.then_some(text))?;
    let seconds = digits.trim().parse::<u32>().ok().map(UnixTime::from);
    Some(seconds.context("expected whole seconds since 1970, not milliseconds"))
}

/// Reads `now`, `7d`, `-7d`, `7 days ago` and Slurm's `now-7days`, whose unit is seconds by default.
fn time_ago(text: &str) -> Result<Duration> {
    // The length keeps its letter case, since 3M is not plainly 3m.
    let lower = text.to_ascii_lowercase();
    let after_now = lower.starts_with("now").then(|| text[3..].trim_start());
    let length = match after_now {
        Some("") => return Ok(Duration::ZERO),
        Some(rest) => rest.strip_prefix('-').context(EXPECTED)?,
        None => text[..lower.trim_end_matches(" ago").len()].trim_start_matches('-'),
    };
    match length.trim().parse::<u32>() {
        Ok(seconds) if after_now.is_some() => Ok(Duration::from_secs(seconds.into())),
        Ok(number) => bail!("it needs a unit, as in {number}d or {number}h"),
        Err(_) if duration(&length.to_lowercase()).is_err() => bail!(EXPECTED),
        Err(_) => duration(length).map_err(|ambiguity| anyhow!(ambiguity)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const DAY: i64 = 86_400;
    /// Midnight on 2026-12-01 in central Europe.
    const FIRST: i64 = 1_796_079_600;
    const NOW: i64 = FIRST + 20 * DAY + 3600;

    fn clock() -> Clock {
        Clock {
            now: NOW,
            zone: TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap(),
        }
    }

    fn period(since: Option<&str>, until: Option<&str>) -> Result<Range<i64>, String> {
        let flags = PeriodFlags {
            since: since.map(Into::into),
            until: until.map(Into::into),
        };
        let found = flags.resolve(&clock(), Duration::from_secs(DAY as u64));
        found.map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn every_spelling_gives_the_same_time() {
        for (time, spellings) in [
            (
                NOW - 7 * DAY,
                "7d| 7D |168h|1w|-7d|7 days ago|7 Days AGO|10080m|now-7days|NOW - 1week|now-604800",
            ),
            (
                FIRST,
                "2026-12-01|2026/12/1|2026.12.01|20261201|1 Dec 2026|December 1, 2026|@1796079600|1796079600",
            ),
            (
                FIRST + 9 * 3600 + 1800,
                "2026-12-01  9:30|2026-12-01T09:30:00|2026-12-01t08:30:00.5z|2026-12-01 8:30 UTC|2026-12-01T03:30:00-05:00",
            ),
            (FIRST + 12 * DAY, "13/12/2026|12/13/2026|13.12.2026"),
            (NOW - 3600, "Today|0:00|today 00:00"),
            (NOW - 3600 - DAY, "YESTERDAY"),
        ] {
            for text in spellings.split('|') {
                assert_eq!(period(Some(text), None), Ok(time..NOW), "{text}");
            }
        }
    }

    #[test]
    fn a_date_as_the_end_includes_that_day_up_to_now() {
        let first = Some("2026-12-01");
        assert_eq!(period(first, first), Ok(FIRST..FIRST + DAY));
        assert_eq!(period(None, first), Ok(FIRST..FIRST + DAY));
        assert_eq!(period(first, Some("today")), Ok(FIRST..NOW));
        assert_eq!(period(first, Some("now")), Ok(FIRST..NOW));
        let long_day = period(Some("2026-10-25"), Some("2026-10-25")).unwrap();
        assert_eq!(long_day.end - long_day.start, 25 * 3600);
    }

    #[test]
    fn what_is_unclear_is_named() {
        for (since, until, message) in [
            ("01/02/2026", "now", "write 2026-02-01 or 2026-01-02"),
            ("12/01/26", "now", "ambiguous"),
            (
                "2026-10-25 02:30",
                "now",
                "02:30:00+02:00 or 2026-10-25T02:30:00+01:00",
            ),
            ("2026-03-29 02:30", "now", "the clocks skipped"),
            ("2026-02-30", "now", "no such date"),
            ("2026-02-03 25:00", "now", "no such time"),
            ("3M", "now", "M may mean minutes or months: write 3m"),
            ("NOW-3M", "now", "minutes or months"),
            ("1d", "3 M ago", "minutes or months"),
            ("7", "now", "as in 7d or 7h"),
            ("1796079600000", "now", "not milliseconds"),
            ("1d", "soon", "--until \"soon\": expected"),
            ("", "now", "expected"),
            ("1d", "2d", "the period is empty"),
            ("now", "now", "the period is empty"),
            ("2030-01-01", "now", "in the future"),
        ] {
            let error = period(Some(since), Some(until)).unwrap_err();
            assert!(error.contains(message), "{since}: {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_printed_time_reads_back(time in 0..NOW) {
            prop_assert_eq!(period(Some(&clock().rfc3339(time)), None), Ok(time..NOW));
        }
    }
}
