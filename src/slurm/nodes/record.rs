//! One node's paragraph.

use super::gres::SHARD_TRES;
use super::{Gres, Node, Status, Stock};
use crate::slurm::BadRow;
use crate::slurm::aliases::Aliases;
use crate::slurm::listing::{Heading, field, only, required};
use crate::slurm::value::number;

const INDENT: &str = "   ";
/// What starts each later line of a reason, after the usual indent.
const REASON_INDENT: &str = "       ";

/// The lines that are read, each empty if it is missing.
#[derive(Default)]
pub struct Record<'a> {
    name: &'a str,
    cpus: &'a str,
    gres: &'a str,
    gres_used: &'a str,
    middle: Middle<'a>,
    allocated_tres: &'a str,
    reason: Vec<&'a str>,
    reason_time: Option<&'a str>,
    /// Whether it ends in text that Slurm prints as it was typed.
    pub has_free_text: bool,
}

/// The lines between `OS` and `CfgTRES`.
#[derive(Default)]
struct Middle<'a> {
    memory: &'a str,
    specialised: &'a str,
    state: &'a str,
    partitions: &'a str,
    boot: &'a str,
    last_busy: &'a str,
}

impl<'a> Record<'a> {
    /// Finds the lines. Each counts only in its own part of the record, where no free text is.
    pub fn of(text: &'a str) -> Self {
        let mut record = Self::default();
        let mut lines = text.split('\n');
        record.name = field(lines.next().unwrap_or_default(), "NodeName=").unwrap_or_default();
        let mut lines = lines.filter_map(|line| line.strip_prefix(INDENT));
        let mut is_past_os = false;
        for line in lines.by_ref() {
            let (key, value) = line.split_once('=').unwrap_or_default();
            let middle = &mut record.middle;
            match key {
                "CPUAlloc" if record.cpus.is_empty() => record.cpus = line,
                "Gres" if !is_past_os => record.gres = value,
                "GresUsed" if !is_past_os => record.gres_used = value,
                "OS" => is_past_os = true,
                "RealMemory" => {
                    *middle = Middle::default();
                    middle.memory = line;
                }
                "CoreSpecCount" | "CPUSpecList" | "MemSpecLimit" => middle.specialised = line,
                "State" => middle.state = line,
                "Partitions" => middle.partitions = value.trim_end(),
                "BootTime" => middle.boot = line,
                "LastBusyTime" => middle.last_busy = line,
                "CfgTRES" => break,
                _ => {}
            }
        }
        record.read_end(lines);
        record
    }

    fn read_end(&mut self, lines: impl Iterator<Item = &'a str>) {
        for line in lines {
            if let Some(more) = line.strip_prefix(REASON_INDENT) {
                self.reason.push(more);
            } else if let Some(list) = line.strip_prefix("AllocTRES=") {
                self.allocated_tres = list;
            } else if let Some(first) = line.strip_prefix("Reason=") {
                let signed = without_signature(first);
                self.reason.push(signed.map_or(first, |(text, _)| text));
                self.reason_time = signed.map(|(_, time)| time);
            } else if ["Comment=", "Extra=", "Instance"]
                .iter()
                .any(|key| line.starts_with(key))
            {
                self.has_free_text = true;
                return;
            }
        }
    }

    fn times(&self) -> impl Iterator<Item = &'a str> {
        let boot = field(self.middle.boot, "BootTime=");
        let last_busy = field(self.middle.last_busy, "LastBusyTime=");
        [boot, last_busy, self.reason_time].into_iter().flatten()
    }

    /// Whether it has a time that this call printed.
    pub fn has_time(&self, heading: &Heading) -> bool {
        self.times()
            .any(|time| matches!(heading.time(time), Ok(Some(_))))
    }

    /// Whether it is real, even if it cannot be read.
    pub fn is_vouched_for(&self, heading: &Heading) -> bool {
        self.times().any(|time| heading.vouches_for(time))
    }

    pub fn parse(&self, heading: &Heading) -> Result<Node, BadRow> {
        if self.name.is_empty() {
            return Err(BadRow("a record has no NodeName=".into()));
        }
        let Middle { memory, state, .. } = self.middle;
        heading.time(field(self.middle.boot, "BootTime=").unwrap_or_default())?;
        heading.time(field(self.middle.last_busy, "LastBusyTime=").unwrap_or_default())?;
        let count = |line, key| number::<u32>(required(line, key)?).map(u64::from);
        let cpus = count(self.cpus, "CPUTot=")?;
        let specialised_memory = field(self.middle.specialised, "MemSpecLimit=");
        Ok(Node {
            name: self.name.to_owned(),
            status: Status::parse(required(state, "State=")?),
            partitions: self.middle.partitions.to_owned(),
            cpus: Stock {
                total: cpus,
                withheld: cpus.saturating_sub(count(self.cpus, "CPUEfctv=")?),
                allocated: count(self.cpus, "CPUAlloc=")?,
            },
            memory_mib: Stock {
                total: count(memory, "RealMemory=")?,
                withheld: specialised_memory.map_or(Ok(0), number)?,
                allocated: count(memory, "AllocMem=")?,
            },
            gres: Gres::parse_list(self.gres),
            gres_used: Gres::parse_used(self.gres_used, self.allocated_tres),
            reason: self.reason.join(" ").trim().to_owned(),
            reason_time: self.reason_time.and_then(|time| heading.time(time).ok()?),
        })
    }

    /// The record with only what is read, and no names.
    pub fn scrubbed(&self, aliases: &mut Aliases) -> String {
        let middle = &self.middle;
        if self.name.is_empty() || middle.state.is_empty() {
            return String::new();
        }
        let tres = self.allocated_tres.split(',');
        let shards: Vec<_> = tres.filter(|it| it.starts_with(SHARD_TRES)).collect();
        let mut lines = vec![
            format!("\nNodeName={}", aliases.host(self.name)),
            only(self.cpus, &["CPUAlloc=", "CPUEfctv=", "CPUTot="]),
            format!("Gres={}", self.gres),
            format!("GresUsed={}", self.gres_used),
            only(middle.memory, &["RealMemory=", "AllocMem="]),
            only(middle.specialised, &["MemSpecLimit="]),
            only(middle.state, &["State="]),
            format!("Partitions={}", middle.partitions),
            only(middle.boot, &["BootTime="]),
            only(middle.last_busy, &["LastBusyTime="]),
            "CfgTRES=".to_owned(),
            format!("AllocTRES={}", shards.join(",")),
        ];
        if !self.reason.is_empty() {
            let reason = aliases.name("reason", &self.reason.join(" "));
            let signature = self.reason_time.map(|time| format!(" [root@{time}]"));
            lines.push(format!("Reason={reason}{}", signature.unwrap_or_default()));
        }
        if self.has_free_text {
            lines.push("Comment=".to_owned());
        }
        lines.retain(|line| !line.is_empty());
        lines.join(&format!("\n{INDENT}"))
    }
}

/// Splits `text [user@time]` into the text and the time. A user's name can hold an `@`.
fn without_signature(line: &str) -> Option<(&str, &str)> {
    let (text, signature) = line.strip_suffix(']')?.rsplit_once(" [")?;
    let (_, time) = signature.rsplit_once('@')?;
    time.starts_with(char::is_numeric).then_some((text, time))
}
