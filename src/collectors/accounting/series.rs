//! Turns the books into series.

use super::Books;
use super::ledger::Measure;
use super::recent::{Recent, Totals};
use super::waits::{BOUNDS, RESOURCES};
use crate::collectors::families::Families;
use crate::collectors::labels::Shortlist;
use crate::collectors::metric::Metric;
use crate::slurm::UnixTime;

crate::collectors::metric::metrics! {
    JOBS = Counter "slurm_finished_jobs_total" [user, account, partition, state] "Runs of jobs that ended. The partition is __multiple__ for a job that named several and never started.";
    SHORT = Counter "slurm_finished_short_jobs_total" [user, account, partition] "Runs that lasted under five minutes.";
    ALL_CPU = Counter "slurm_finished_cpu_seconds_total" [user, account, partition] "CPU-seconds allocated to finished jobs, measured or not.";
    ALL_GPU = Counter "slurm_finished_gpu_seconds_total" [user, account, partition] "GPU-seconds allocated to finished jobs, measured or not.";
    CPU_ALLOCATED = Counter "slurm_efficiency_cpu_allocated_seconds_total" [user, account, partition] "CPU-seconds allocated to jobs whose CPU time was measured.";
    CPU_USED = Counter "slurm_efficiency_cpu_used_seconds_total" [user, account, partition] "CPU time that those jobs used.";
    MEMORY_ALLOCATED = Counter "slurm_efficiency_memory_allocated_byte_seconds_total" [user, account, partition] "Memory allocated times run time, for jobs whose memory was measured.";
    MEMORY_PEAK = Counter "slurm_efficiency_memory_peak_byte_seconds_total" [user, account, partition] "Peak memory times run time, for those jobs.";
    TIME_REQUESTED = Counter "slurm_efficiency_time_requested_seconds_total" [user, account, partition] "Time limits of the jobs that had one.";
    TIME_USED = Counter "slurm_efficiency_time_used_seconds_total" [user, account, partition] "Run time of those jobs.";
    GPU_ALLOCATED = Counter "slurm_efficiency_gpu_allocated_seconds_total" [user, account, partition] "GPU-seconds allocated to jobs whose GPU utilisation was measured.";
    GPU_PEAK = Counter "slurm_efficiency_gpu_peak_seconds_total" [user, account, partition] "Peak GPU utilisation times run time, for those jobs. Slurm records no average.";
    UNMEASURED = Counter "slurm_efficiency_unmeasured_jobs_total" [partition, resource] "Runs that have no trustworthy figure for cpu, memory, time or gpu.";
    ELIGIBLE_WAIT = Histogram "slurm_finished_job_eligible_wait_seconds" [partition] "From eligible to started, counted when the job ends.";
    SUBMIT_WAIT = Histogram "slurm_finished_job_submit_wait_seconds" [partition] "From submitted to started, counted when the job ends.";
    USER_RATIO = Ratio "slurm_user_efficiency_ratio" [user, resource] "The part of cpu, memory or time that was used, by jobs that ended in the last 24 hours, weighted by size.";
    CLUSTER_RATIO = Ratio "slurm_cluster_efficiency_ratio" [resource] "The same for all users together.";
    UNUSED_CPU = Gauge "slurm_user_unused_cpu_seconds" [user] "CPU-seconds allocated and not used, by jobs that ended in the last 24 hours.";
    UNUSED_MEMORY = Gauge "slurm_user_unused_memory_byte_seconds" [user] "Memory above the peak times run time, for jobs that ended in the last 24 hours.";
    RECENT_JOBS = Gauge "slurm_user_recent_jobs" [user] "Runs that ended in the last 24 hours, without those that never started.";
    COMPLETE = Gauge "slurm_exporter_accounting_complete_timestamp_seconds" [] "Jobs that ended before this have been read. It lags while slurmctld holds records back, and while the exporter catches up.";
}

fn metric(measure: Measure) -> Metric<3> {
    match measure {
        Measure::CpuUsed => CPU_USED,
        Measure::CpuAllocated => CPU_ALLOCATED,
        Measure::MemoryPeak => MEMORY_PEAK,
        Measure::MemoryAllocated => MEMORY_ALLOCATED,
        Measure::TimeUsed => TIME_USED,
        Measure::TimeRequested => TIME_REQUESTED,
        Measure::GpuPeak => GPU_PEAK,
        Measure::GpuAllocated => GPU_ALLOCATED,
        Measure::AllCpuSeconds => ALL_CPU,
        Measure::AllGpuSeconds => ALL_GPU,
        Measure::ShortJobs => SHORT,
    }
}

/// `recent_users` is the cap on users for the last 24 hours, or `None` to leave those out.
pub fn describe(books: &Books, counted_until: UnixTime, recent_users: Option<usize>) -> Families {
    let mut out = Families::default();
    out.add(&COMPLETE, [], counted_until);
    for (labels @ [user, account, partition], page) in books.ledger.pages() {
        for (state, counter) in &page.jobs {
            out.add(&JOBS, [user, account, partition, state], counter.shown());
        }
        for (&measure, counter) in &page.sums {
            out.add(&metric(measure), labels, counter.shown());
        }
    }
    for (name, partition) in books.partitions.shown() {
        for (metric, waits) in [
            (ELIGIBLE_WAIT, partition.eligible_wait),
            (SUBMIT_WAIT, partition.submit_wait),
        ] {
            out.set_histogram(
                &metric,
                [name],
                waits.sum,
                BOUNDS.into_iter().zip(waits.counts),
            );
        }
        for (resource, jobs) in RESOURCES.into_iter().zip(partition.unmeasured) {
            out.add(&UNMEASURED, [name, resource], jobs);
        }
    }
    if let Some(max_users) = recent_users {
        describe_recent(&books.recent, max_users, &mut out);
    }
    out
}

fn describe_recent(recent: &Recent, max_users: usize, out: &mut Families) {
    let users: Vec<_> = recent.by_user().collect();
    // Whoever takes a large part of the cluster's CPUs or of its memory is named.
    let all = |resource: usize| {
        users
            .iter()
            .map(|(_, totals)| totals.1[resource].given)
            .sum::<f64>()
            .max(1.0)
    };
    let (all_cpu, all_memory) = (all(0), all(1));
    let size =
        |Totals(_, [cpu, memory, _]): Totals| cpu.given / all_cpu + memory.given / all_memory;
    let named = Shortlist::of(
        users.iter().map(|&(user, totals)| (user, size(totals))),
        max_users,
    );
    for (user, Totals(runs, shares @ [cpu, memory, _])) in users {
        let user = named.label(user);
        out.add(&RECENT_JOBS, [user], runs);
        out.add_known(&UNUSED_CPU, [user], cpu.ratio().map(|_| cpu.unused()));
        out.add_known(
            &UNUSED_MEMORY,
            [user],
            memory.ratio().map(|_| memory.unused()),
        );
        for (resource, share) in RESOURCES.into_iter().zip(shares) {
            out.add_ratio(&USER_RATIO, [user, resource], share.used, share.given);
            out.add_ratio(&CLUSTER_RATIO, [resource], share.used, share.given);
        }
    }
}
