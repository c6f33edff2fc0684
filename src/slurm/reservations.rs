//! The reservations, from `scontrol show reservation`.

use anyhow::Result;

use super::aliases::Aliases;
use super::listing::{self, Heading, only, required};
use super::value::{number, wrapped_u32};
use super::{BadRow, Call, Slurm, Target, UnixTime};

/// What Slurm prints for a count that is not set.
const NO_VALUE: u32 = u32::MAX - 1;

/// One reservation. For one that repeats, this is its present or next turn.
#[derive(Debug, PartialEq)]
pub struct Reservation {
    /// Its name, which is often that of a user or an account.
    pub name: String,
    /// When it starts.
    pub start: UnixTime,
    /// When it ends.
    pub end: Option<UnixTime>,
    /// How many nodes it holds some or all of.
    pub nodes: u32,
    /// How many cores it holds.
    pub cores: Option<u32>,
    /// Whether it has started and not ended.
    pub is_active: bool,
    /// Whether it has the `MAINT` flag.
    pub is_maintenance: bool,
}

/// Reads every reservation.
pub fn read(slurm: &Slurm) -> Result<Vec<Reservation>> {
    let args = ["--local", "--verbose", "show", "reservation"];
    let call = Call::new("reservations", Target::Controller, "scontrol", &args, scrub)
        .large()
        .with_marked_times();
    let mut answer = slurm.ask(&call)?;
    let heading = Heading::read(&mut answer)?;
    let mut reservations = Vec::new();
    let mut may_be_comment = false;
    answer.each_record(listing::paragraphs("ReservationName="), |text| {
        if text.starts_with("No reservations") {
            return Ok(());
        }
        let record = Record::of(text).ok_or_else(|| BadRow::not_a("reservation", text));
        match record.and_then(|record| record.parse(&heading)) {
            Err(_) if may_be_comment && !heading.vouches_for(text) => Ok(()),
            parsed => {
                may_be_comment = text.contains(COMMENT);
                parsed.map(|reservation| reservations.push(reservation))
            }
        }
    })?;
    Ok(reservations)
}

const COMMENT: &str = "\n   Comment=";

/// The name and the lines that are read.
struct Record<'a> {
    name: &'a str,
    times: &'a str,
    size: &'a str,
    access: &'a str,
}

impl<'a> Record<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let (head, rest) = text.split_once("\n   Nodes=")?;
        let head = head.strip_prefix("ReservationName=")?;
        let (name, times) = head.split_at(head.rfind(" StartTime=")?);
        let mut lines = rest.split('\n');
        Some(Self {
            name,
            times,
            size: lines.next()?,
            access: lines.find(|line| line.starts_with("   Users="))?,
        })
    }

    fn parse(&self, heading: &Heading) -> Result<Reservation, BadRow> {
        let start = heading.time(required(self.times, "StartTime=")?)?;
        let cores = wrapped_u32(required(self.size, "CoreCnt=")?)?;
        let mut flags = required(self.size, "Flags=")?.split(',');
        Ok(Reservation {
            name: self.name.to_owned(),
            start: start.ok_or_else(|| BadRow::not_a("start", self.times))?,
            end: heading.time(required(self.times, "EndTime=")?)?,
            nodes: number(required(self.size, "NodeCnt=")?)?,
            cores: Some(cores).filter(|&cores| cores != NO_VALUE),
            is_active: required(self.access, "State=")? == "ACTIVE",
            is_maintenance: flags.any(|flag| flag == "MAINT"),
        })
    }
}

fn scrub(text: &str, aliases: &mut Aliases) -> String {
    let Some(record) = Record::of(text) else {
        return String::new();
    };
    format!(
        "\nReservationName={} {}\n   Nodes= {}\n   Users= {}{}",
        aliases.name("reservation", record.name),
        only(record.times, &["StartTime=", "EndTime="]),
        only(record.size, &["NodeCnt=", "CoreCnt=", "Flags="]),
        only(record.access, &["State="]),
        if text.contains(COMMENT) { COMMENT } else { "" },
    )
}
