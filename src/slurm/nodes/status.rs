//! A node's state as Slurm prints it: a base state and flags, such as `IDLE+DRAIN`.

/// A base state or flag that matters here.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "these are Slurm's own names")]
pub enum Flag {
    Idle,
    Mixed,
    Allocated,
    Down,
    Future,
    Blocked,
    Completing,
    Drain,
    Maintenance,
    NotResponding,
    Planned,
    PowerDown,
    PoweredDown,
    PoweringDown,
    PoweringUp,
    RebootIssued,
    RebootRequested,
    Reserved,
}

impl Flag {
    fn parse(word: &str) -> Option<Self> {
        Some(match word {
            "IDLE" => Self::Idle,
            "MIXED" => Self::Mixed,
            "ALLOCATED" => Self::Allocated,
            "DOWN" | "ERROR" => Self::Down,
            "FUTURE" => Self::Future,
            "BLOCKED" => Self::Blocked,
            "COMPLETING" => Self::Completing,
            "DRAIN" | "FAIL" | "INVALID_REG" => Self::Drain,
            "MAINTENANCE" => Self::Maintenance,
            "NOT_RESPONDING" => Self::NotResponding,
            "PLANNED" => Self::Planned,
            "POWER_DOWN" => Self::PowerDown,
            "POWERED_DOWN" => Self::PoweredDown,
            "POWERING_DOWN" => Self::PoweringDown,
            "POWERING_UP" => Self::PoweringUp,
            "REBOOT_ISSUED" => Self::RebootIssued,
            "REBOOT_REQUESTED" => Self::RebootRequested,
            "RESERVED" => Self::Reserved,
            _ => return None,
        })
    }
}

/// A set of [`Flag`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Status(u32);

impl Status {
    /// Parses a state, passing over words that change nothing here or come from a later Slurm.
    pub fn parse(text: &str) -> Self {
        let flags = text.split('+').filter_map(Flag::parse);
        Self(flags.fold(0, |bits, flag| bits | 1 << flag as u32))
    }

    /// Whether it has this flag.
    pub fn has(self, flag: Flag) -> bool {
        self.0 & 1 << flag as u32 != 0
    }
}
