//! Whether `PrivateData` has left jobs out, which `sacct` never says.

use crate::slurm::Slurm;
use crate::slurm::config::Private;
use crate::slurm::sacctmgr::{Database, Rights};

/// What to tell a caller who may have been shown only some jobs.
pub fn caveat(slurm: &Slurm, has_seen_others: bool) -> Option<String> {
    // The report stands without this, so a failure here is not one of its own.
    let database = Database::read(slurm).ok()?;
    let whose = match database.rights {
        Rights::Operator => return None,
        Rights::Ordinary if has_seen_others => return None,
        Rights::Ordinary => "your own jobs",
        Rights::Coordinator => "your own jobs and those of the accounts that you coordinate",
    };
    match database.private {
        Some(private) => (private.hides(Private::Jobs))
            .then(|| format!("slurmdbd has PrivateData=jobs, so you see only {whose}")),
        None => (!has_seen_others).then(|| {
            format!("found no job of another user: if slurmdbd has PrivateData=jobs, you see only {whose}")
        }),
    }
}
