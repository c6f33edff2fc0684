//! The one state of a node, from its base state and flags.

use crate::slurm::nodes::{Flag, Status};

/// A node's state. `docs/capacity.md` has the table.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "`of` defines each")]
pub enum NodeState {
    Idle,
    Mixed,
    Allocated,
    Planned,
    Reserved,
    Maintenance,
    Draining,
    Drained,
    Down,
    NotResponding,
    Rebooting,
    PoweredDown,
    PoweringUp,
    PoweringDown,
    Future,
    Unknown,
}

impl NodeState {
    /// The label of each state, in the order of their declaration.
    pub const NAMES: [&str; 16] = [
        "idle",
        "mixed",
        "allocated",
        "planned",
        "reserved",
        "maintenance",
        "draining",
        "drained",
        "down",
        "not_responding",
        "rebooting",
        "powered_down",
        "powering_up",
        "powering_down",
        "future",
        "unknown",
    ];

    /// The first state that fits.
    pub fn of(status: Status) -> Self {
        use Flag::*;
        let has = |flag| status.has(flag);
        let is_busy = has(Allocated) || has(Mixed) || has(Completing);
        let is_at_rest = !is_busy && !has(Down);
        let rules = [
            (has(Future), Self::Future),
            (
                has(Maintenance) && (!is_busy || has(Down) || has(NotResponding)),
                Self::Maintenance,
            ),
            (
                has(RebootIssued) || (has(RebootRequested) && is_at_rest),
                Self::Rebooting,
            ),
            // `state=power_down_asap` drains a node, though nothing is wrong with it.
            (has(PowerDown) && is_at_rest, Self::PoweringDown),
            (has(Drain) && !is_busy, Self::Drained),
            (has(Down), Self::Down),
            (has(PoweringUp), Self::PoweringUp),
            (has(PoweringDown), Self::PoweringDown),
            (has(PoweredDown), Self::PoweredDown),
            (has(NotResponding), Self::NotResponding),
            (has(Drain), Self::Draining),
            (has(Allocated), Self::Allocated),
            (is_busy, Self::Mixed),
            (!has(Idle), Self::Unknown),
            (has(Reserved) || has(Blocked), Self::Reserved),
            (has(Planned), Self::Planned),
        ];
        let first = rules.into_iter().find(|&(fits, _)| fits);
        first.map_or(Self::Idle, |(_, state)| state)
    }

    /// Its label.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Whether the node is out of service, and no plan accounts for that.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Down | Self::NotResponding | Self::Drained)
    }

    /// Whether jobs can run on the node as usual.
    pub fn is_in_service(self) -> bool {
        matches!(
            self,
            Self::Idle | Self::Mixed | Self::Allocated | Self::Planned | Self::Reserved
        )
    }
}

/// Whether a job without a reservation could start on what the node has free.
pub(super) fn takes_jobs(status: Status) -> bool {
    let is_kept = [Flag::Reserved, Flag::Maintenance, Flag::Blocked].map(|flag| status.has(flag));
    NodeState::of(status).is_in_service() && !is_kept.contains(&true)
}
