//! What follows the table: which jobs these are, their totals, and the advice.

use std::io::{self, Write};

use super::rows::{GIB_HOUR, UNMEASURED, percent};
use super::selection::Selection;
use super::tally::Tally;
use super::wording;
use crate::analysis::advice::Advice;
use crate::commands::terminal::{Clock, Screen, Tone, human};
use crate::slurm::sacct::RunState;

const MOST_ADVICE: usize = 10;
const WITHHELD: &str = "A group in which jobs ran out of memory or time is not advised to ask for \
                        less. --group-by name has advice for its other jobs.";

pub struct Summary<'a> {
    pub selection: &'a Selection,
    pub clock: &'a Clock,
    pub total: Tally,
    /// The most wasteful first.
    pub advice: Vec<Advice>,
    /// Whether there is advice that the grouping hides.
    pub has_withheld: bool,
}

impl Summary<'_> {
    pub fn write(&self, out: &mut impl Write, screen: Screen) -> io::Result<()> {
        screen.paragraph(out, Tone::Strong, "", &self.headline())?;
        for line in [self.used(), self.unused(), self.caveat()]
            .into_iter()
            .flatten()
        {
            screen.paragraph(out, Tone::Plain, "", &line)?;
        }
        for advice in self.advice.iter().take(MOST_ADVICE) {
            writeln!(out)?;
            screen.paragraph(out, Tone::Strong, "", &wording::subject(advice))?;
            for tip in &advice.tips {
                screen.paragraph(out, Tone::Plain, "  - ", &wording::sentence(advice, tip))?;
            }
        }
        let more = (self.advice.len() > MOST_ADVICE).then(|| {
            let more = human::count((self.advice.len() - MOST_ADVICE) as u64);
            format!("And {more} more: narrow the selection, or see --format json.")
        });
        for note in [more.as_deref(), self.has_withheld.then_some(WITHHELD)]
            .into_iter()
            .flatten()
        {
            writeln!(out)?;
            screen.paragraph(out, Tone::Faint, "", note)?;
        }
        Ok(())
    }

    fn headline(&self) -> String {
        let scope = self.scope();
        if self.total.jobs() == 0 {
            return format!("No jobs{scope}.");
        }
        let mut states = RunState::ALL.to_vec();
        states.retain(|&state| self.total.jobs_in(state) > 0);
        states.sort_by_key(|&state| std::cmp::Reverse(self.total.jobs_in(state)));
        let counted = |state| {
            format!(
                "{} {}",
                human::count(self.total.jobs_in(state)),
                words(state)
            )
        };
        let states: Vec<_> = states.into_iter().map(counted).collect();
        format!(
            "{}{scope}: {}.",
            human::counted(self.total.jobs(), "job"),
            states.join(", ")
        )
    }

    fn scope(&self) -> String {
        let Selection { filter, period, .. } = self.selection;
        let list = |lead: &str, names: &[String]| match names {
            [] => String::new(),
            _ => format!(" {lead} {}", names.join(" or ")),
        };
        let is_everyone = filter.users.is_empty() && self.selection.ids.is_none();
        let states: Vec<_> = filter.states.iter().map(|&state| words(state)).collect();
        let (start, end) = (
            self.clock.minute(period.start),
            self.clock.minute(period.end),
        );
        [
            if is_everyone {
                " of all users".into()
            } else {
                list("of", &filter.users)
            },
            list("in account", &filter.accounts),
            list("in partition", &filter.partitions),
            list("in state", &states),
            if self.selection.is_recorded {
                " in the recording".into()
            } else {
                String::new()
            },
            match (period.start > 0, self.selection.reaches_now) {
                (false, true) => String::new(),
                (false, false) => format!(" until {end}"),
                (true, true) => format!(" since {start}"),
                (true, false) => format!(" from {start} to {end}"),
            },
        ]
        .concat()
    }

    fn used(&self) -> Option<String> {
        let Tally {
            cpu, memory, time, ..
        } = self.total;
        let shares = [(cpu, "CPU time"), (memory, "memory"), (time, "time limit")];
        let parts =
            shares.map(|(share, what)| Some(format!("{} of the {what}", percent(share.ratio()?))));
        sentence("Used", &parts)
    }

    fn unused(&self) -> Option<String> {
        let shares = [
            (self.total.cpu, 3600.0, "CPU"),
            (self.total.memory, GIB_HOUR, "GiB"),
        ];
        let parts = shares.map(|(share, unit, what)| {
            let hours = share.unused() / unit;
            (hours >= 0.1).then(|| format!("{} {what}-hours", human::amount(hours)))
        });
        sentence("Left idle", &parts)
    }

    fn caveat(&self) -> Option<String> {
        if self.total.jobs() == 0 && self.selection.is_own_by_default {
            return Some(match self.selection.period.start {
                0 => "Try --all-users.".into(),
                _ => "Try an earlier --since, or --all-users.".into(),
            });
        }
        (self.total.unmeasured > 0).then(|| {
            let jobs = human::counted(self.total.unmeasured, "job");
            format!("Unmeasured ({UNMEASURED}): {jobs}, for which Slurm has no usable CPU or memory figure.")
        })
    }
}

fn words(state: RunState) -> String {
    state.label().replace('_', " ")
}

fn sentence(lead: &str, parts: &[Option<String>]) -> Option<String> {
    let parts: Vec<_> = parts.iter().flatten().map(String::as_str).collect();
    Some(match parts.split_last()? {
        (only, []) => format!("{lead} {only}."),
        (last, others) => format!("{lead} {} and {last}.", others.join(", ")),
    })
}
