//! The controller's statistics, from `sdiag`.
//!
//! Releases add and omit lines, and sections repeat labels, so a value is known by its section
//! and label, and none is required to be there.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::aliases::Aliases;
use super::value::{self, number};
use super::{BadRow, Call, Slurm, Target};

/// The controller counts the RPCs of this many users, and ignores any who come later.
pub const USER_TABLE_SIZE: usize = 200;

/// A part of the report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    /// What comes before the first heading.
    #[default]
    General,
    /// The main scheduler's cycles.
    Main,
    /// Why they ended.
    MainExits,
    /// The backfill scheduler's cycles.
    Backfill,
    /// Why they ended.
    BackfillExits,
    /// RPCs received, by type.
    RpcTypes,
    /// RPCs received, by user.
    RpcUsers,
    /// RPCs that the controller has yet to send, by type.
    PendingRpcs,
    /// Host lists, or a section from a later release.
    Ignored,
}

const HEADINGS: [(&str, Section); 7] = [
    ("Main schedule statistics", Section::Main),
    ("Main scheduler exit", Section::MainExits),
    ("Backfilling stats", Section::Backfill),
    ("Backfill exit", Section::BackfillExits),
    (
        "Remote Procedure Call statistics by message type",
        Section::RpcTypes,
    ),
    (
        "Remote Procedure Call statistics by user",
        Section::RpcUsers,
    ),
    ("Pending RPC statistics", Section::PendingRpcs),
];

/// A row of one of the RPC tables.
#[derive(Clone, Debug, PartialEq)]
pub struct RpcRow {
    /// The RPC's type or the user's name.
    pub name: String,
    /// Each column's value, by its label.
    pub columns: BTreeMap<String, u64>,
}

/// One report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    /// The value of each labelled line. A date is given in seconds since 1970.
    pub values: BTreeMap<Section, BTreeMap<String, u64>>,
    /// The RPC tables.
    pub rpcs: BTreeMap<Section, Vec<RpcRow>>,
    /// Whether a backfill cycle was under way, if the report has that section.
    pub is_backfilling: Option<bool>,
    section: Section,
}

impl Statistics {
    /// Asks the controller.
    pub fn read(slurm: &Slurm) -> Result<Self> {
        let call = Call::new("sdiag", Target::Unlocked, "sdiag", &[], scrub);
        let mut statistics = Self::default();
        slurm
            .ask(&call)?
            .each_line(|line| statistics.insert(line))?;
        ensure!(
            statistics
                .value(Section::General, "Server thread count")
                .is_some(),
            "sdiag printed no statistics"
        );
        Ok(statistics)
    }

    /// The value of one line.
    pub fn value(&self, section: Section, label: &str) -> Option<u64> {
        self.values.get(&section)?.get(label).copied()
    }

    /// The rows of one RPC table.
    pub fn table(&self, section: Section) -> &[RpcRow] {
        self.rpcs.get(&section).map_or(&[], Vec::as_slice)
    }

    fn insert(&mut self, line: &str) -> Result<(), BadRow> {
        let text = line.trim();
        if !line.starts_with(char::is_whitespace) {
            let heading = HEADINGS
                .iter()
                .find(|(heading, _)| text.starts_with(heading));
            self.section = heading.map_or(Section::Ignored, |&(_, section)| section);
            if self.section == Section::Backfill {
                self.is_backfilling = Some(text.contains("WARNING"));
            }
            // Each general value has a line that is not indented. Any other such line is a heading.
            if let Ok(Some(entry)) = labelled_value(text) {
                self.values
                    .entry(Section::General)
                    .or_default()
                    .extend([entry]);
            }
            return Ok(());
        }
        match self.section {
            Section::Ignored => {}
            Section::RpcTypes | Section::RpcUsers | Section::PendingRpcs
                if text.starts_with("No ") => {}
            section @ (Section::RpcTypes | Section::RpcUsers | Section::PendingRpcs) => {
                self.rpcs
                    .entry(section)
                    .or_default()
                    .push(rpc_row(text, section)?);
            }
            section => self
                .values
                .entry(section)
                .or_default()
                .extend(labelled_value(text)?),
        }
        Ok(())
    }
}

/// Parses `Label: 12`, `Label: 12 microseconds`, `Label: Sat Jan 02 13:22:20 2027 (1798896140)`
/// and `Label: N/A`.
fn labelled_value(text: &str) -> Result<Option<(String, u64)>, BadRow> {
    let without_colon = ["sdiag output at", "Data since"];
    let (label, rest) = match without_colon.iter().find(|&label| text.starts_with(label)) {
        Some(label) => text.split_at(label.len()),
        None => text
            .split_once(':')
            .ok_or_else(|| BadRow::not_a("statistic", text))?,
    };
    let digits = match rest
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once('('))
    {
        Some((_, seconds)) => seconds,
        None => rest.split_whitespace().next().unwrap_or("N/A"),
    };
    if digits == "N/A" {
        return Ok(None);
    }
    let value = number(digits).or_else(|_| value::wrapped_u32(digits).map(u64::from))?;
    Ok(Some((label.to_owned(), value)))
}

/// The three parts of `NAME ( id) count:3 total_time:90`. A long name touches the bracket.
fn split_rpc_row(text: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = text.rsplit_once('(')?;
    let (id, columns) = rest.split_once(')')?;
    columns
        .contains("count:")
        .then_some((name.trim(), id.trim(), columns))
}

fn rpc_row(text: &str, section: Section) -> Result<RpcRow, BadRow> {
    let (name, id, columns) = split_rpc_row(text).ok_or_else(|| BadRow::not_a("RPC row", text))?;
    let name = match section {
        Section::RpcUsers => value::user_name(name, value::wrapped_u32(id)?).into_owned(),
        _ => name.to_owned(),
    };
    let column = |column: &str| {
        let (label, value) = column.split_once(':')?;
        Some((label.to_owned(), value.parse().ok()?))
    };
    let columns: BTreeMap<_, _> = columns.split_whitespace().filter_map(column).collect();
    if !columns.contains_key("count") {
        return Err(BadRow::not_a("RPC row", text));
    }
    Ok(RpcRow { name, columns })
}

fn scrub(line: &str, aliases: &mut Aliases) -> String {
    // Slurm gives a user's uid eight columns, and an RPC's number five.
    let is_user = |line: &str| {
        line.rsplit_once('(')
            .is_some_and(|(_, rest)| rest.find(')') >= Some(8))
    };
    match split_rpc_row(line) {
        Some((name, uid, columns)) if is_user(line) => {
            format!(
                "\t{:<16}({:>8}){columns}",
                aliases.user(name),
                aliases.uid_text(uid)
            )
        }
        // A numbered line lists the hosts that an RPC is for.
        None if line
            .trim_start()
            .starts_with(|first: char| first.is_ascii_digit()) =>
        {
            String::new()
        }
        _ => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(text: &str) -> Statistics {
        let mut statistics = Statistics::default();
        text.lines()
            .try_for_each(|line| statistics.insert(line))
            .unwrap();
        statistics
    }

    #[test]
    fn a_new_section_or_column_disturbs_nothing() {
        let found = parse(
            "Jobs submitted: -1\nMain schedule statistics (microseconds):\n\tLast cycle: 5\n\
             Future scheduler\n\tLast cycle: 99\nBackfilling stats (WARNING: data obtained)\n\
             \tLast cycle when: N/A\n\tLast cycle: 7\nBackfill exit\n\tEnd of job queue:12\n\
             Remote Procedure Call statistics by user\n\
             \ta.very-long@name.example(    7001) count:3 novel:x total_time:90\n\
             \tnobody          (    7002) count:1\nPending RPCs\n\t 1: REQUEST_PING n[1-4]",
        );
        assert_eq!(
            found.value(Section::General, "Jobs submitted"),
            Some(u32::MAX.into())
        );
        assert_eq!(found.value(Section::Main, "Last cycle"), Some(5));
        assert_eq!(found.value(Section::Backfill, "Last cycle"), Some(7));
        assert_eq!(found.value(Section::Backfill, "Last cycle when"), None);
        assert_eq!(
            found.value(Section::BackfillExits, "End of job queue"),
            Some(12)
        );
        assert_eq!(found.is_backfilling, Some(true));
        let users = found.table(Section::RpcUsers);
        assert_eq!(
            (&*users[0].name, users[0].columns["total_time"]),
            ("a.very-long@name.example", 90)
        );
        assert_eq!(users[1].name, "7002");
    }

    #[test]
    fn a_recording_loses_users_and_hosts_but_not_rpc_names() {
        let scrubbed = |line| scrub(line, &mut Aliases::default());
        assert_eq!(
            scrubbed("\tADA (    7001) count:3"),
            "\tuser1           (  100001) count:3"
        );
        assert_eq!(
            scrubbed("\tREQUEST_PING ( 1008) count:3"),
            "\tREQUEST_PING ( 1008) count:3"
        );
        assert_eq!(scrubbed("\t 1: REQUEST_PING n[1-4]"), "");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_same_label_lands_in_each_scheduler(main in any::<u64>(), backfill in any::<u64>(), pad in " {0,3}") {
            let found = parse(&format!(
                "Main schedule statistics\n\tMax cycle:{pad}{main}\nBackfilling stats\n\tMax cycle:{pad}{backfill}"
            ));
            prop_assert_eq!(found.value(Section::Main, "Max cycle"), Some(main));
            prop_assert_eq!(found.value(Section::Backfill, "Max cycle"), Some(backfill));
        }
    }
}
