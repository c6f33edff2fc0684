//! The long form of `scontrol --verbose show`: a heading, then a paragraph for each record.
//!
//! Slurm prints comments as they were typed, so one can hold what looks like a record. What a
//! comment cannot hold is the mark that this call has asked for after each time.

use std::cell::Cell;

use anyhow::Result;

use crate::slurm::{Answer, BadRow, UnixTime, value};

/// The line before the records.
pub struct Heading {
    /// The most records that can follow. Slurm counts unused and hidden ones too.
    pub records: usize,
    mark: String,
}

impl Heading {
    pub fn read(answer: &mut Answer) -> Result<Self> {
        answer.skip_to("heading", Self::parse)
    }

    pub fn parse(line: &str) -> Option<Self> {
        let (time, records) = line
            .strip_prefix("last_update_time=")?
            .split_once(", records=")?;
        Some(Self {
            records: records.parse().ok()?,
            mark: time.trim_start_matches(char::is_numeric).to_owned(),
        })
    }

    /// Parses a time that may be unset. One without the mark is refused.
    pub fn time(&self, text: &str) -> Result<Option<UnixTime>, BadRow> {
        match (text.strip_suffix(&self.mark), value::time(text)) {
            (Some(time), _) => value::time(time),
            (None, Ok(None)) => Ok(None),
            (None, _) => Err(BadRow::not_a("time", text)),
        }
    }

    /// Whether Slurm itself must have printed some of this text.
    pub fn vouches_for(&self, text: &str) -> bool {
        !self.mark.is_empty() && text.contains(&self.mark)
    }
}

/// Accepts each line that starts with `key` and follows an empty line or the heading.
pub fn paragraphs(key: &str) -> impl Fn(&str) -> bool {
    let follows_gap = Cell::new(true);
    move |line| follows_gap.replace(line.is_empty()) && line.starts_with(key)
}

/// The value of the first word that starts with `key`, such as `State=`.
pub fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split(' ').find_map(|word| word.strip_prefix(key))
}

/// The same for a field that must be there.
pub fn required<'a>(line: &'a str, key: &str) -> Result<&'a str, BadRow> {
    field(line, key).ok_or_else(|| BadRow(format!("a record has no {key}")))
}

/// The words of a line that start with one of `keys`.
pub fn only(line: &str, keys: &[&str]) -> String {
    let is_kept = |word: &&str| keys.iter().any(|key| word.starts_with(key));
    let kept: Vec<_> = line.split(' ').filter(is_kept).collect();
    kept.join(" ")
}
