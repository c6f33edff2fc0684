//! Turns the census of the queue into series.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Backlog;
use super::census::{Counts, Load};
use crate::analysis::ready_age::{Ages, BANDS, Blocks};
use crate::analysis::waiting::{Class, Verdict};
use crate::collectors::families::Families;
use crate::collectors::labels::{MAX_PARTITIONS, MULTIPLE, People, Shortlist};
use crate::collectors::metric::{Descriptor, Metric};
use crate::collectors::symbols::Symbol;
use crate::slurm::partitions::Partitions;
use crate::slurm::value::Resources;

crate::collectors::metric::metrics! {
    PENDING = Gauge "slurm_pending_jobs" [class, eligible] "Pending jobs by whose move it is. Each array task and heterogeneous component is a job.";
    PENDING_CPUS = Gauge "slurm_pending_cpus" [class] "CPUs that pending jobs ask for. A lower bound, as Slurm does not count whole nodes for an exclusive job.";
    PENDING_GPUS = Gauge "slurm_pending_gpus" [class] "GPUs that pending jobs ask for. No GPU figure of the queue is published unless AccountingStorageTRES has gres/gpu.";
    PENDING_MEMORY = Gauge "slurm_pending_memory_bytes" [class] "Memory that pending jobs ask for.";
    BY_REASON = Gauge "slurm_reason_pending_jobs" [reason, class] "Pending jobs by Slurm's reason code.";
    BY_QOS = Gauge "slurm_qos_pending_jobs" [qos, class] "Pending jobs by QOS, which is __multiple__ for a job that names several.";
    BY_USER = Gauge "slurm_user_pending_jobs" [user, account, class] "Pending jobs by user and account.";
    BY_PARTITION = Gauge "slurm_partition_pending_jobs" [partition, reason, class, eligible] "Pending jobs in each partition that they name.";
    PARTITION_CPUS = Gauge "slurm_partition_pending_cpus" [partition, class] "CPUs that pending jobs ask for, in each partition that they name.";
    PARTITION_GPUS = Gauge "slurm_partition_pending_gpus" [partition, class] "GPUs that pending jobs ask for, in each partition that they name.";
    PARTITION_MEMORY = Gauge "slurm_partition_pending_memory_bytes" [partition, class] "Memory that pending jobs ask for, in each partition that they name.";
    OLDEST = Gauge "slurm_partition_oldest_ready_timestamp_seconds" [partition] "Since when the longest-waiting ready job has been ready. Absent if none is.";
    BY_AGE = Gauge "slurm_ready_jobs_by_age" [age] "Ready jobs by how long they have been ready: under_10m, 10m_to_1h, 1h_to_6h, 6h_to_1d, 1d_to_3d or over_3d.";
    PARTITION_BY_AGE = Gauge "slurm_partition_ready_jobs_by_age" [partition, age] "Ready jobs by how long they have been ready, in each partition that they name.";
    ACTIVE = Gauge "slurm_active_jobs" [partition, state] "Jobs that hold resources: running, suspended, configuring, completing and so on.";
    ACTIVE_CPUS = Gauge "slurm_active_cpus" [partition, state] "CPUs that active jobs were given.";
    ACTIVE_GPUS = Gauge "slurm_active_gpus" [partition, state] "GPUs that active jobs were given.";
    ACTIVE_MEMORY = Gauge "slurm_active_memory_bytes" [partition, state] "Memory that active jobs were given.";
    USER_ACTIVE = Gauge "slurm_user_active_jobs" [user, account] "Active jobs by user and account.";
    USER_CPUS = Gauge "slurm_user_active_cpus" [user, account] "CPUs that active jobs were given, by user and account.";
    USER_GPUS = Gauge "slurm_user_active_gpus" [user, account] "GPUs that active jobs were given, by user and account.";
    STARTS = Counter "slurm_partition_started_jobs_total" [partition] "Jobs seen to start. It misses any that start and leave Slurm's table (MinJobAge) between two polls. `once` needs --state.dir for it.";
    TABLE = Gauge "slurm_job_table_entries" [] "Jobs that count against MaxJobCount: pending, active and lately ended.";
    UNVERIFIED = Gauge "slurm_exporter_unverified_arrays" [] "Arrays whose tasks may be in the wrong class because the cap on look-ups was reached. Totals are exact regardless.";
}

pub const STARTED_JOBS: &Descriptor = STARTS.0;

const READY: Verdict = Verdict {
    class: Class::Ready,
    is_eligible: true,
};

pub struct Sources<'a> {
    pub counts: &'a Counts,
    pub partitions: &'a Partitions,
    /// Since when each partition that was seen down has been up.
    pub closures: &'a Blocks<String>,
    pub max_users: usize,
    pub unverified_arrays: usize,
    /// Whether a job with no GPU among its resources is known to have none.
    pub sees_gpus: bool,
}

fn add_resources<const N: usize>(
    out: &mut Families,
    metrics: [Metric<N>; 3],
    labels: [&str; N],
    resources: Resources,
) {
    let values = [resources.cpus, resources.gpus, resources.memory_bytes];
    for (metric, value) in metrics.iter().zip(values) {
        out.add(metric, labels, value);
    }
}

fn flag(is_set: bool) -> &'static str {
    if is_set { "true" } else { "false" }
}

impl<'a> Sources<'a> {
    /// `starts` holds the counters of starts from one poll to the next.
    pub fn describe(&self, starts: &mut BTreeMap<String, u64>) -> (Families, Backlog) {
        let mut out = Families::default();
        let mut backlog = Backlog {
            time: self.counts.now,
            ..Backlog::default()
        };
        let known = self.partition_names(starts);
        let listed = Shortlist::of(
            known.iter().map(|(&name, &jobs)| (name, jobs)),
            MAX_PARTITIONS,
        );
        let names: Vec<_> = known.keys().map(|name| listed.label(name)).collect();

        self.describe_cluster(&mut out, &mut backlog);
        self.describe_pending_partitions(&names, &listed, &mut out);
        self.describe_ages(&names, &listed, &mut out, &mut backlog);
        self.describe_active(&names, &listed, &mut out);
        self.describe_users(&mut out);
        let mut loads = self
            .counts
            .pending
            .values()
            .chain(self.counts.active.values());
        if !self.sees_gpus && loads.all(|load| load.resources.gpus == 0.0) {
            for descriptor in METRICS
                .iter()
                .filter(|descriptor| descriptor.name.ends_with("_gpus"))
            {
                out.remove(descriptor);
            }
        }

        let mut counters: BTreeMap<_, _> = names
            .iter()
            .map(|&name| (name.to_owned(), starts.get(name).copied().unwrap_or(0)))
            .collect();
        for (&partition, new) in &self.counts.new_starts {
            *counters
                .entry(listed.label(self.name(partition)).to_owned())
                .or_default() += new;
        }
        for (partition, &count) in &counters {
            out.add(&STARTS, [partition], count);
        }
        *starts = counters;
        (out, backlog)
    }

    fn name(&self, symbol: Symbol) -> &'a str {
        &self.counts.symbols[symbol]
    }

    /// Every partition that gets series, with its jobs.
    fn partition_names<'s>(&self, starts: &'s BTreeMap<String, u64>) -> HashMap<&'s str, f64>
    where
        'a: 's,
    {
        let counts = self.counts;
        let mut names: HashMap<_, _> = self
            .partitions
            .keys()
            .map(|name| (name.as_str(), 0.0))
            .collect();
        // Without Slurm's list, a partition that has emptied is known from earlier polls.
        if names.is_empty() {
            names.extend(starts.keys().map(|name| (name.as_str(), 0.0)));
        }
        let pending = counts
            .pending
            .iter()
            .map(|((list, _), load)| (*list, load.jobs));
        let active = counts
            .active
            .iter()
            .map(|((name, _), load)| (*name, load.jobs));
        let started = counts.new_starts.iter().map(|(name, jobs)| (*name, *jobs));
        for (list, jobs) in pending.chain(active).chain(started) {
            for name in self.name(list).split(',') {
                *names.entry(name).or_default() += jobs as f64;
            }
        }
        names
    }

    /// Each partition in a job's list, once, and whether it is one of several and starts no jobs.
    fn members(&self, list: Symbol) -> impl Iterator<Item = (&'a str, bool)> {
        let mut names: Vec<_> = self.name(list).split(',').collect();
        names.sort_unstable();
        names.dedup();
        // For a job in one partition, Slurm's own reason is more recent than our list.
        let is_one_of_several = names.len() > 1;
        let is_down = |name| {
            self.partitions
                .get(name)
                .is_some_and(|state| !state.starts_jobs())
        };
        names
            .into_iter()
            .map(move |name| (name, is_one_of_several && is_down(name)))
    }

    fn describe_cluster(&self, out: &mut Families, backlog: &mut Backlog) {
        let mut totals = HashMap::<_, Load>::default();
        for (&(_, why), &load) in &self.counts.pending {
            totals.entry(why).or_default().add(load);
        }
        let mut add = |Verdict { class, is_eligible }, load: Load| {
            out.add(&PENDING, [class.name(), flag(is_eligible)], load.jobs);
            add_resources(
                out,
                [PENDING_CPUS, PENDING_GPUS, PENDING_MEMORY],
                [class.name()],
                load.resources,
            );
            *backlog.by_class.entry(class).or_default() += load.jobs;
            backlog.eligible += if is_eligible { load.jobs } else { 0 };
        };
        for class in Class::ALL {
            for &is_eligible in class.eligibilities() {
                add(Verdict { class, is_eligible }, Load::default());
            }
        }
        for (why, load) in &totals {
            add(why.verdict, *load);
        }
        for (why, load) in totals {
            let (reason, class) = (self.name(why.reason), why.verdict.class);
            out.add(&BY_REASON, [reason, class.name()], load.jobs);
            *backlog
                .by_reason
                .entry((reason.to_owned(), class))
                .or_default() += load.jobs;
        }
        backlog.active = self.counts.active.values().map(|load| load.jobs).sum();

        let by_qos = self
            .counts
            .pending_by_qos
            .iter()
            .map(|(&(qos, class), &jobs)| {
                let qos = self.name(qos);
                (if qos.contains(',') { MULTIPLE } else { qos }, class, jobs)
            });
        let listed = Shortlist::of(
            by_qos.clone().map(|(qos, _, jobs)| (qos, jobs as f64)),
            MAX_PARTITIONS,
        );
        for (qos, class, jobs) in by_qos {
            out.add(&BY_QOS, [listed.label(qos), class.name()], jobs);
        }
        out.add(&TABLE, [], self.counts.table_entries);
        out.add(&UNVERIFIED, [], self.unverified_arrays);
    }

    fn describe_pending_partitions(
        &self,
        names: &[&str],
        listed: &Shortlist<&str>,
        out: &mut Families,
    ) {
        let mut totals: HashMap<_, _> = names
            .iter()
            .map(|&name| ((name, "None", READY), Load::default()))
            .collect();
        for (&(list, why), &load) in &self.counts.pending {
            for (partition, is_down) in self.members(list) {
                let (reason, verdict) = if is_down && why.verdict == READY {
                    (
                        "PartitionDown",
                        Verdict {
                            class: Class::Unavailable,
                            ..READY
                        },
                    )
                } else {
                    (self.name(why.reason), why.verdict)
                };
                totals
                    .entry((listed.label(partition), reason, verdict))
                    .or_default()
                    .add(load);
            }
        }
        for ((partition, reason, Verdict { class, is_eligible }), load) in totals {
            out.add(
                &BY_PARTITION,
                [partition, reason, class.name(), flag(is_eligible)],
                load.jobs,
            );
            let metrics = [PARTITION_CPUS, PARTITION_GPUS, PARTITION_MEMORY];
            add_resources(out, metrics, [partition, class.name()], load.resources);
        }
    }

    fn describe_ages(
        &self,
        names: &[&str],
        listed: &Shortlist<&str>,
        out: &mut Families,
        backlog: &mut Backlog,
    ) {
        let now = self.counts.now;
        let mut cluster = Ages::default();
        let mut by_partition: HashMap<_, _> =
            names.iter().map(|&name| (name, Ages::default())).collect();
        for (&list, ages) in &self.counts.ready_ages {
            cluster.merge(ages, None, now);
            let is_list = self.name(list).contains(',');
            for (partition, _) in self.members(list).filter(|(_, is_down)| !is_down) {
                let up_since = self.closures.free_since(partition, now).filter(|_| is_list);
                by_partition
                    .entry(listed.label(partition))
                    .or_default()
                    .merge(ages, up_since, now);
            }
        }
        for ((age, _), jobs) in BANDS.iter().zip(cluster.jobs) {
            out.add(&BY_AGE, [age], jobs);
        }
        for (partition, ages) in by_partition {
            for ((age, _), jobs) in BANDS.iter().zip(ages.jobs) {
                out.add(&PARTITION_BY_AGE, [partition, age], jobs);
            }
            if let Some(oldest) = ages.oldest {
                out.add(&OLDEST, [partition], oldest);
                backlog
                    .ready
                    .insert(partition.to_owned(), (ages.jobs.iter().sum(), oldest));
            }
        }
    }

    fn describe_active(&self, names: &[&str], listed: &Shortlist<&str>, out: &mut Families) {
        let empty = names
            .iter()
            .map(|&name| ([name, "running"], Load::default()));
        let found = self
            .counts
            .active
            .iter()
            .map(|(&(partition, state), &load)| {
                ([listed.label(self.name(partition)), state.name()], load)
            });
        for (labels, load) in empty.chain(found) {
            out.add(&ACTIVE, labels, load.jobs);
            add_resources(
                out,
                [ACTIVE_CPUS, ACTIVE_GPUS, ACTIVE_MEMORY],
                labels,
                load.resources,
            );
        }
    }

    fn describe_users(&self, out: &mut Families) {
        let names = |pair: [Symbol; 2]| pair.map(|symbol| self.name(symbol));
        let pending = self
            .counts
            .pending_by_user
            .iter()
            .map(|(&(pair, class), &jobs)| (names(pair), class, jobs));
        let active = self
            .counts
            .active_by_user
            .iter()
            .map(|(&pair, &load)| (names(pair), load));
        // One job on a thousand CPUs is as much a reason to be named as a thousand small ones.
        let activity = (pending.clone().map(|(pair, _, jobs)| (pair, jobs as f64))).chain(
            active
                .clone()
                .map(|(pair, load)| (pair, load.resources.cpus.max(load.jobs as f64))),
        );
        let people = People::of(activity, self.max_users);
        for (pair, class, jobs) in pending {
            let [user, account] = people.labels(pair);
            out.add(&BY_USER, [user, account, class.name()], jobs);
        }
        for (pair, load) in active {
            let labels = people.labels(pair);
            out.add(&USER_ACTIVE, labels, load.jobs);
            out.add(&USER_CPUS, labels, load.resources.cpus);
            out.add(&USER_GPUS, labels, load.resources.gpus);
        }
    }
}
