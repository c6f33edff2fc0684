//! Cuts a client's output into lines, records or rows, and accounts for those that are unreadable.

use std::io::{BufRead, BufReader, Read};
use std::sync::atomic::Ordering;

use anyhow::{Result, bail, ensure};
use memchr::memmem::Finder;

use super::recording::{Recorder, Take};
use super::{Call, Tally};

/// The longest real line is the task list of an array with four million scattered tasks: 16 MiB.
const MAX_RECORD_BYTES: usize = 32 << 20;

/// Why a row could not be read.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct BadRow(pub String);

impl BadRow {
    /// `text` is not a valid `what`.
    pub fn not_a(what: &str, text: &str) -> Self {
        let excerpt: String = text.chars().take(80).collect();
        Self(format!("{excerpt:?} is not a valid {what}"))
    }
}

/// The output of one call. Each way of reading it fails if the call did, or if no row was readable.
pub struct Answer<'a> {
    lines: Lines<'a>,
    mark: Finder<'static>,
    account: Account<'a>,
}

struct Lines<'a> {
    program: &'static str,
    reader: BufReader<Box<dyn Read + 'a>>,
    bytes: Vec<u8>,
}

struct Account<'a> {
    call: &'a Call,
    tally: &'a Tally,
    take: Option<Take<'a>>,
    parsed: u64,
    skipped: u64,
    first_fault: Option<BadRow>,
}

impl<'a> Answer<'a> {
    pub(super) fn new(
        call: &'a Call,
        output: Box<dyn Read + 'a>,
        mark: &str,
        tally: &'a Tally,
        recorder: Option<&'a Recorder>,
    ) -> Self {
        Self {
            lines: Lines {
                program: call.program,
                reader: BufReader::with_capacity(64 << 10, output),
                bytes: Vec::new(),
            },
            mark: Finder::new(mark).into_owned(),
            account: Account {
                call,
                tally,
                take: recorder.map(|recorder| recorder.take(call)),
                parsed: 0,
                skipped: 0,
                first_fault: None,
            },
        }
    }

    /// Passes over lines until `parse` accepts one.
    pub fn skip_to<T>(&mut self, what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        while let Some(line) = self.lines.next()? {
            if let Some(found) = parse(&line) {
                if let Some(take) = &mut self.account.take {
                    take.verbatim(&line);
                }
                return Ok(found);
            }
        }
        bail!("{} printed no {what}", self.lines.program)
    }

    /// Parses each line that is not empty.
    pub fn each_line(mut self, mut parse: impl FnMut(&str) -> Result<(), BadRow>) -> Result<()> {
        while let Some(line) = self.lines.next()? {
            self.account.record(&line, &mut parse);
        }
        self.account.close()
    }

    /// Parses records that may span lines, each beginning at a line that `starts` accepts.
    pub fn each_record(
        mut self,
        starts: impl Fn(&str) -> bool,
        mut parse: impl FnMut(&str) -> Result<(), BadRow>,
    ) -> Result<()> {
        let mut record = String::new();
        while let Some(line) = self.lines.next()? {
            if starts(&line) {
                self.account.record(&record, &mut parse);
                record.clear();
            }
            self.account.append(&mut record, &line)?;
        }
        self.account.record(&record, &mut parse);
        self.account.close()
    }

    /// Parses rows of `N` fields, each followed by [`super::MARK`]. Any field but the first may
    /// hold line breaks.
    pub fn each_row<const N: usize>(
        mut self,
        mut parse: impl FnMut([&str; N]) -> Result<(), BadRow>,
    ) -> Result<()> {
        let broken = |text: &str| Err(BadRow::not_a("row", text));
        let mut unfinished = String::new();
        let mut marks_so_far = 0;
        while let Some(line) = self.lines.next()? {
            let (fields, marks) = split::<N>(&line, &self.mark);
            if marks_so_far > 0 && marks_so_far + marks > N {
                self.account.count(broken(&unfinished));
                marks_so_far = 0;
            }
            if marks_so_far == 0 {
                unfinished.clear();
                if marks == N {
                    self.account.row(fields, &mut parse);
                    continue;
                }
                if marks == 0 || marks > N {
                    self.account.record(&line, broken);
                    continue;
                }
            }
            self.account.append(&mut unfinished, &line)?;
            marks_so_far += marks;
            if marks_so_far == N {
                let (fields, _) = split::<N>(&unfinished, &self.mark);
                self.account.row(fields, &mut parse);
                marks_so_far = 0;
            }
        }
        if marks_so_far > 0 {
            self.account.count(broken(&unfinished));
        }
        self.account.close()
    }
}

/// The first `N` fields, and how many there are in all.
fn split<'t, const N: usize>(text: &'t str, mark: &Finder) -> ([&'t str; N], usize) {
    let mut fields = [""; N];
    let (mut start, mut count) = (0, 0);
    for end in mark.find_iter(text.as_bytes()) {
        if let Some(field) = fields.get_mut(count) {
            *field = &text[start..end];
        }
        start = end + mark.needle().len();
        count += 1;
    }
    (fields, count)
}

impl Lines<'_> {
    fn next(&mut self) -> Result<Option<std::borrow::Cow<'_, str>>> {
        self.bytes.clear();
        let mut limited = self.reader.by_ref().take(MAX_RECORD_BYTES as u64);
        let length = limited.read_until(b'\n', &mut self.bytes)?;
        match self.bytes.strip_suffix(b"\n") {
            Some(line) => Ok(Some(String::from_utf8_lossy(line))),
            None if length == 0 => Ok(None),
            None if length == MAX_RECORD_BYTES => Err(too_long(self.program)),
            None => bail!("{} stopped in the middle of a line", self.program),
        }
    }
}

fn too_long(program: &str) -> anyhow::Error {
    let limit = MAX_RECORD_BYTES >> 20;
    anyhow::anyhow!("{program} printed a line longer than the limit of {limit} MiB")
}

impl Account<'_> {
    fn append(&self, record: &mut String, line: &str) -> Result<()> {
        if record.len() + line.len() > MAX_RECORD_BYTES {
            return Err(too_long(self.call.program));
        }
        if !record.is_empty() {
            record.push('\n');
        }
        record.push_str(line);
        Ok(())
    }

    fn record(&mut self, text: &str, parse: impl FnOnce(&str) -> Result<(), BadRow>) {
        if text.is_empty() {
            return;
        }
        let outcome = parse(text);
        if let Some(take) = &mut self.take {
            take.record(text, outcome.is_ok());
        }
        self.count(outcome);
    }

    fn row<const N: usize>(
        &mut self,
        fields: [&str; N],
        parse: impl FnOnce([&str; N]) -> Result<(), BadRow>,
    ) {
        let outcome = parse(fields);
        if let Some(take) = &mut self.take {
            take.row(&fields, outcome.is_ok());
        }
        self.count(outcome);
    }

    fn count(&mut self, outcome: Result<(), BadRow>) {
        match outcome {
            Ok(()) => self.parsed += 1,
            Err(fault) => {
                self.skipped += 1;
                self.first_fault.get_or_insert(fault);
            }
        }
    }

    fn close(self) -> Result<()> {
        let (program, skipped) = (self.call.program, self.skipped);
        self.tally
            .skipped_rows
            .fetch_add(skipped, Ordering::Relaxed);
        let mut logged = crate::lock(&self.tally.logged);
        match self.first_fault {
            Some(fault) if !logged.contains(&program) => {
                tracing::warn!("skipped {skipped} unreadable rows from {program}: {fault}");
                logged.push(program);
            }
            Some(_) => {}
            None => logged.retain(|&other| other != program),
        }
        if let Some(take) = self.take {
            take.keep()?;
        }
        // The row itself goes only to the log, since this message shows on the status page.
        ensure!(
            self.parsed > 0 || skipped == 0,
            "none of the {skipped} rows from {program} could be read"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::slurm::Target;

    fn rows(output: &[u8]) -> (Result<Vec<[String; 3]>>, u64) {
        let call = Call::new("t", Target::Unlocked, "t", &[], |_, _| String::new());
        let tally = Tally::default();
        let mut rows = Vec::new();
        let outcome = Answer::new(&call, Box::new(output), "|m", &tally, None).each_row(|row| {
            rows.push(row.map(str::to_owned));
            Ok(())
        });
        (outcome.map(|()| rows), tally.skipped_rows.into_inner())
    }

    #[test]
    fn broken_rows_are_counted_and_spoil_no_neighbour() {
        let (found, skipped) =
            rows(b"1|ma|mb|m\n\xff\xfe\n2|mshort|m\n3|ma|mb|m\n4|m|m|m|m\n5|m\xe9|m|m\n6|m\n");
        let ids: Vec<_> = found.unwrap().into_iter().map(|[id, ..]| id).collect();
        assert_eq!(
            (ids, skipped),
            (vec!["1".into(), "3".into(), "5".into()], 4)
        );
    }

    #[test]
    fn only_bad_rows_or_half_a_line_is_a_failure() {
        let message = |output| rows(output).0.unwrap_err().to_string();
        assert_eq!(
            message(b"x\ny\n"),
            "none of the 2 rows from t could be read"
        );
        assert_eq!(
            message(b"1|m|m|m\n2|m"),
            "t stopped in the middle of a line"
        );
        assert!(rows(b"").0.unwrap().is_empty());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_text_keeps_its_row_and_column(
            table in prop::collection::vec(("[0-9]+", "[a|\n\"é ]*", "[a|\n\"é ]*"), 0..8)
        ) {
            let table: Vec<[String; 3]> = table.into_iter().map(Into::into).collect();
            let output: String = table.iter().map(|row| row.join("|m") + "|m\n").collect();
            prop_assert_eq!(rows(output.as_bytes()).0.unwrap(), table);
        }
    }
}
