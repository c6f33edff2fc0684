//! Reservations, and whether maintenance is under way.

use std::sync::Arc;

use anyhow::Result;

use super::families::Families;
use super::labels::{Names, OTHER};
use super::site::Site;
use super::{Collector, Reading};
use crate::slurm::Slurm;
use crate::slurm::config::Private;
use crate::slurm::reservations::{self, Reservation};

const MAX_RESERVATIONS: usize = 200;

super::metric::metrics! {
    START = Gauge "slurm_reservation_start_timestamp_seconds" [reservation] "When the reservation starts.";
    END = Gauge "slurm_reservation_end_timestamp_seconds" [reservation] "When the reservation ends.";
    NODES = Gauge "slurm_reservation_size_nodes" [reservation] "The nodes that the reservation holds some or all of.";
    CORES = Gauge "slurm_reservation_size_cores" [reservation] "The cores that the reservation holds.";
    ACTIVE = Gauge "slurm_reservation_active" [reservation] "1 if the reservation has started and not ended.";
    MAINTENANCE = Gauge "slurm_reservation_active_maintenance" [reservation] "1 if the reservation is active and has the MAINT flag.";
}

pub struct Reservations(pub Arc<Site>);

impl Collector for Reservations {
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading> {
        let read = || reservations::read(slurm);
        let mut all = self.0.if_visible(slurm, Private::Reservations, read)?;
        all.sort_by_key(|one| (!is_under_maintenance(one), one.start));
        let most = if all.is_empty() || self.may_name(slurm) {
            MAX_RESERVATIONS
        } else {
            0
        };
        let (named, pooled) = all.split_at(all.len().min(most));
        let mut out = Families::default();
        for one in named {
            out.add(&START, [&one.name], one.start);
            out.add_known(&END, [&one.name], one.end);
            out.add(&NODES, [&one.name], one.nodes);
            out.add_known(&CORES, [&one.name], one.cores);
            out.add(&ACTIVE, [&one.name], one.is_active);
            out.add(&MAINTENANCE, [&one.name], is_under_maintenance(one));
        }
        // The times and sizes of several reservations have no sum.
        if !pooled.is_empty() {
            out.add(&ACTIVE, [OTHER], pooled.iter().any(|one| one.is_active));
            let is_any = pooled.iter().any(is_under_maintenance);
            out.add(&MAINTENANCE, [OTHER], is_any);
        }
        Ok(out.into())
    }
}

impl Reservations {
    /// A reservation is often named after a user or an account, so its name is as private as theirs.
    fn may_name(&self, slurm: &Slurm) -> bool {
        let site = &self.0;
        if site.options.publishes_names {
            return true;
        }
        let is_public = site
            .known_config()
            .is_some_and(|config| !config.private.hides(Private::Reservations));
        // On the first poll, slurmdbd's setting may not have been read yet.
        is_public
            && (site.privacy().controller != Names::Withheld || site.database(slurm).is_ok())
            && site.privacy().controller == Names::Published
    }
}

fn is_under_maintenance(reservation: &Reservation) -> bool {
    reservation.is_active && reservation.is_maintenance
}
