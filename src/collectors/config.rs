//! The cluster's name and release, and the limits that alerts compare against.

use std::sync::Arc;

use anyhow::Result;

use super::families::Families;
use super::labels::Names;
use super::site::Site;
use super::{Collector, Reading};
use crate::slurm::Slurm;

super::metric::metrics! {
    CLUSTER = Info "slurm_cluster_info" [name, version] "The cluster's name and the controller's release.";
    STARTED = Gauge "slurm_controller_start_timestamp_seconds" [] "When slurmctld started.";
    ACCOUNTING = Gauge "slurm_config_accounting_enabled" [] "1 if jobs are recorded in slurmdbd.";
    MAX_JOBS = Gauge "slurm_config_max_jobs" [] "MaxJobCount: the size of the job table.";
    MAX_DBD = Gauge "slurm_config_max_dbd_messages" [] "MaxDBDMsgs: the records that slurmctld queues for slurmdbd before it drops some.";
    MAX_RPCS = Gauge "slurm_config_max_rpc_threads" [] "max_rpc_cnt: the server threads at which scheduling is put off. Absent unless set.";
    INTERVAL = Gauge "slurm_config_scheduler_interval_seconds" [scheduler] "sched_interval or bf_interval. Absent for a scheduler that is off.";
    MAX_CYCLE = Gauge "slurm_config_scheduler_max_cycle_seconds" [scheduler] "max_sched_time or bf_max_time.";
    MAX_DEPTH = Gauge "slurm_config_scheduler_max_depth" [scheduler] "default_queue_depth or bf_max_job_test.";
    SERVICE_USER = Info "slurm_config_service_user_info" [user] "root, SlurmUser and the exporter's own account, whose RPCs are no user's doing.";
}

pub struct ConfigCollector {
    site: Arc<Site>,
    logged_names: Option<Names>,
}

impl ConfigCollector {
    pub fn new(site: Arc<Site>) -> Self {
        Self {
            site,
            logged_names: None,
        }
    }

    fn log_privacy(&mut self, database_error: Option<anyhow::Error>) {
        let names = self.site.privacy().controller;
        let before = self.logged_names.replace(names);
        match (names, database_error) {
            _ if before == Some(names) => {}
            (Names::Withheld, Some(error)) => tracing::warn!(
                "publishing nothing per user until slurmdbd's PrivateData can be read: {error:#}"
            ),
            (Names::Pooled, _) => tracing::info!(
                "PrivateData hides users from each other, so users and accounts are pooled as \
                 __other__; --users.publish names them"
            ),
            (Names::Published, _) if before.is_some() => tracing::info!("publishing users' names"),
            _ => {}
        }
    }
}

impl Collector for ConfigCollector {
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading> {
        let config = self.site.config(slurm)?;
        // The limits below are needed most while slurmdbd is down, so that is no failure here.
        let database = config.has_accounting.then(|| self.site.database(slurm));
        if matches!(database, Some(Ok(_))) && self.site.privacy().accounting != Names::Published {
            // The accounting collector needs this answer, and asks the controller nothing.
            let _ = self.site.is_operator(slurm, &config);
        }
        self.log_privacy(database.and_then(Result::err));

        let mut out = Families::default();
        out.add(&CLUSTER, [&config.cluster, &config.version], 1);
        out.add_known(&STARTED, [], config.started_at);
        out.add(&ACCOUNTING, [], config.has_accounting);
        out.add_known(&MAX_JOBS, [], config.settings.number("MaxJobCount"));
        out.add_known(
            &MAX_DBD,
            [],
            config
                .settings
                .number("MaxDBDMsgs")
                .filter(|_| config.has_accounting),
        );
        out.add_known(
            &MAX_RPCS,
            [],
            config
                .scheduler_parameter("max_rpc_cnt")
                .filter(|&max| max > 0),
        );
        for (scheduler, limits) in [
            ("main", config.main_limits()),
            ("backfill", config.backfill_limits()),
        ] {
            if let Some(limits) = limits {
                out.add(&INTERVAL, [scheduler], limits.interval);
                out.add(&MAX_CYCLE, [scheduler], limits.max_cycle);
                out.add(&MAX_DEPTH, [scheduler], limits.max_depth);
            }
        }
        let identity = slurm.identity();
        let own_name = identity.name.unwrap_or_else(|| identity.uid.to_string());
        for user in ["root", &config.slurm_user, &own_name] {
            out.add(&SERVICE_USER, [user], 1);
        }
        Ok(out.into())
    }
}
