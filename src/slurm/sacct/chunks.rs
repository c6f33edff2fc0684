//! Cuts a span of time into windows that each hold a few thousand jobs.
//!
//! `sacct` and slurmdbd hold a whole answer in memory, at up to 6 KiB a job.

use std::ops::Range;

use anyhow::Result;

use crate::slurm::{Slurm, UnixTime};

const TARGET_ROWS: usize = 5000;
const FIRST_SPAN: i64 = 30 * 60;

/// The windows of a span of time, oldest first, each sized by how full the last one was.
pub struct Chunks {
    rest: Range<UnixTime>,
    span: i64,
    longest: i64,
    target_rows: usize,
    /// What `MaxQueryTimeRange` has been found to allow.
    allowed: i64,
    sparse: Range<UnixTime>,
}

impl Chunks {
    /// A window this long holds ten thousand jobs on a cluster that ends 120,000 a day.
    pub const LONGEST: i64 = 2 * 3600;

    /// Windows of at most `longest` seconds, since a quiet hour says nothing of the next.
    pub fn new(slurm: &Slurm, range: Range<UnixTime>, longest: i64) -> Self {
        // A recording is read whole for each window.
        let (span, longest) = if slurm.is_replay() {
            (i64::MAX, i64::MAX)
        } else {
            (FIRST_SPAN.min(longest), longest)
        };
        Self {
            sparse: 0..0,
            target_rows: TARGET_ROWS,
            rest: range,
            span,
            longest,
            allowed: i64::MAX,
        }
    }

    /// Lets windows grow freely in a stretch that was empty when it was last listed.
    #[must_use]
    pub fn sparse_in(self, sparse: Range<UnixTime>) -> Self {
        Self { sparse, ..self }
    }

    /// Aims at this many rows a window, for a reader that has many to get through.
    #[must_use]
    pub fn holding(self, target_rows: usize) -> Self {
        Self {
            target_rows,
            ..self
        }
    }

    /// Begins with the longest window, for a selection that is seldom busy.
    #[must_use]
    pub fn starting_wide(self) -> Self {
        Self {
            span: self.longest,
            ..self
        }
    }

    /// Reads the next window, and returns it. `list` says how many rows it got.
    pub fn read_next(
        &mut self,
        mut list: impl FnMut(&Range<UnixTime>) -> Result<usize>,
    ) -> Result<Option<Range<UnixTime>>> {
        while !self.rest.is_empty() {
            let start = self.rest.start;
            let sparse = if self.sparse.contains(&start) {
                self.sparse.end - start
            } else {
                0
            };
            let longest = self.longest.max(sparse).min(self.allowed);
            let span = self.span.min(longest).min(self.rest.end - start);
            let window = start..start + span;
            match list(&window) {
                Ok(rows) => {
                    let fitting = span.saturating_mul(self.target_rows as i64) / rows.max(1) as i64;
                    self.span = fitting.clamp(1, span.saturating_mul(4));
                    self.rest.start = window.end;
                    return Ok(Some(window));
                }
                Err(error) if span > 30 && is_too_wide(&error) => self.allowed = span / 2,
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }
}

/// Whether slurmdbd refused a window for being longer than `MaxQueryTimeRange`.
fn is_too_wide(error: &anyhow::Error) -> bool {
    format!("{error:#}").contains("Too wide of a date range")
}

#[cfg(test)]
mod tests {
    use anyhow::ensure;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn windows_tile_the_range_and_settle_within_every_limit(
            length in 0_i64..200_000, per_second in 0_i64..50, max_range in 60_i64..20_000
        ) {
            let rest = 1000..1000 + length;
            let mut chunks = Chunks { rest, span: FIRST_SPAN, longest: Chunks::LONGEST, allowed: i64::MAX, sparse: 0..0, target_rows: TARGET_ROWS };
            let list = |window: &Range<i64>| {
                ensure!(window.end - window.start <= max_range, "Too wide of a date range in query");
                Ok(((window.end - window.start) * per_second) as usize)
            };
            let mut reached = 1000;
            while let Some(window) = chunks.read_next(list).unwrap() {
                prop_assert_eq!(window.start, reached);
                prop_assert!(window.end - window.start <= Chunks::LONGEST);
                prop_assert!(reached == 1000 || list(&window).unwrap() <= TARGET_ROWS);
                reached = window.end;
            }
            prop_assert_eq!(reached, 1000 + length);
        }
    }
}
