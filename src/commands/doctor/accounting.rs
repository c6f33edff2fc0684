//! The settings of slurm.conf that leave the efficiency and GPU graphs empty.

use anyhow::Result;

use super::findings::{Finding, Report};
use crate::slurm::config::Config;

pub fn check(config: &Config, report: &mut Report) -> Result<()> {
    if config.has_accounting {
        report.add("job accounting", gathering(config))?;
    }
    report.add("GPUs", gpus(config))
}

fn lists(config: &Config, key: &str, item: &str) -> bool {
    let mut items = config.settings.text(key).split(',');
    items.any(|listed| listed.trim().eq_ignore_ascii_case(item))
}

fn gathering(config: &Config) -> Finding {
    let plugin = config.settings.text("JobAcctGatherType");
    let no_efficiency = "CPU and memory efficiency stay empty";
    if lists(config, "AccountingStorageEnforce", "nojobs") {
        Finding::warning("no job is recorded, so finished jobs and efficiency stay empty")
            .advise("Take nojobs out of AccountingStorageEnforce in slurm.conf.")
    } else if plugin.is_empty() || plugin.ends_with("/none") {
        Finding::warning(format!("no job's usage is gathered, so {no_efficiency}")).advise(
            "Set JobAcctGatherType=jobacct_gather/cgroup (or jobacct_gather/linux) in \
             slurm.conf, and restart slurmctld and every slurmd.",
        )
    } else if lists(config, "AccountingStorageEnforce", "nosteps") {
        Finding::warning(format!("no step is recorded, so {no_efficiency}"))
            .advise("Take nosteps out of AccountingStorageEnforce in slurm.conf.")
    } else if ["0", "task=0"]
        .iter()
        .any(|never| lists(config, "JobAcctGatherFrequency", never))
    {
        Finding::warning("usage is sampled only as a step ends, so peak memory can read low")
            .advise("Set JobAcctGatherFrequency=task=30 in slurm.conf.")
    } else {
        Finding::good(format!("{plugin} gathers each job's usage"))
    }
}

fn gpus(config: &Config) -> Finding {
    if config.shows_all_gpus() {
        return Finding::good("any that a job has are in AccountingStorageTRES");
    }
    Finding::warning("gres/gpu is not in AccountingStorageTRES, so jobs' GPUs go uncounted").advise(
        "Add gres/gpu to AccountingStorageTRES in slurm.conf, which needs slurmdbd, and restart \
         slurmctld. The nodes' GPUs are counted without it.",
    )
}
