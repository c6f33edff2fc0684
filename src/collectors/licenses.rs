//! Licence tokens: how many there are, and how many are in use or reserved.

use anyhow::Result;

use super::families::Families;
use super::labels::Shortlist;
use super::{Collector, Reading};
use crate::slurm::{Slurm, licenses};

const MAX_LICENSES: usize = 500;

super::metric::metrics! {
    TOTAL = Gauge "slurm_license_tokens" [license] "The licence's tokens.";
    USED = Gauge "slurm_license_used_tokens" [license] "The tokens that jobs hold.";
    FREE = Gauge "slurm_license_free_tokens" [license] "The tokens that Slurm counts as free. For a remote licence, that allows for use outside the cluster.";
    RESERVED = Gauge "slurm_license_reserved_tokens" [license] "The tokens that reservations hold.";
}

/// `PrivateData` does not cover licences, so this needs nothing of the site.
pub struct Licenses;

impl Collector for Licenses {
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading> {
        let licenses = licenses::read(slurm)?;
        let in_use = licenses
            .iter()
            .map(|license| (&*license.name, f64::from(license.used)));
        let names = Shortlist::of(in_use, MAX_LICENSES);
        let mut out = Families::default();
        for license in &licenses {
            let name = names.label(&license.name);
            out.add(&TOTAL, [name], license.total);
            out.add(&USED, [name], license.used);
            out.add_known(&FREE, [name], license.free);
            out.add(&RESERVED, [name], license.reserved);
        }
        Ok(out.into())
    }
}
