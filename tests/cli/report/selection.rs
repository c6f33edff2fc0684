//! Which jobs are shown, and what is asked of Slurm.

use std::fs;

use super::{DAY, JOB, Job, PENDING, RUNNING, cluster, column, json, report};
use crate::support::{Cluster, NOW, Run};

fn mixed() -> Cluster {
    let ann = Job { user: "ann", ..JOB };
    cluster(&[
        Job {
            id: "1",
            end: NOW - 8 * DAY,
            ..JOB
        },
        Job {
            id: "2",
            end: NOW - DAY,
            ..JOB
        },
        Job {
            id: "3",
            state: "CANCELLED by 7000",
            ..JOB
        },
        Job {
            id: "4",
            account: "biology",
            ..ann
        },
        Job {
            id: "5_1",
            partition: "gpu",
            state: "OUT_OF_MEMORY",
            ..ann
        },
        Job { id: "5_2", ..ann },
        Job {
            id: "5_[3-9%2]",
            user: "ann",
            partition: "cpu,gpu",
            ..PENDING
        },
        Job { id: "6+0", ..ann },
        Job { id: "6+1", ..ann },
        Job { id: "8", ..RUNNING },
        Job {
            id: "9",
            state: "REVOKED",
            ..JOB
        },
    ])
}

#[test]
fn each_flag_selects_its_jobs() {
    let cluster = mixed();
    for (flags, ids) in [
        ("", "1 2 3 8"),
        ("--since=7d", "2 3 8"),
        ("--since=30D", "1 2 3 8"),
        ("--until=2027-01-13", "1"),
        ("--since=2027-01-14 --until=2027-01-14", "2"),
        ("--user=7001", "4 5_1 5_2 6+0 6+1 5_[3-9%2]"),
        ("--account=Biology", "4"),
        ("--partition=gpu", "5_1 5_[3-9%2]"),
        ("--all-users --state=oom,Canceled --state=R", "3 5_1 8"),
        ("4,1.batch", "1 4"),
        ("5", "5_1 5_2 5_[3-9%2]"),
        ("5_[2-4] 5_7", "5_2 5_[3-4,7]"),
        ("-j 6", "6+0 6+1"),
        ("6+1 1004", "5_1 6+1"),
        ("1 2 3 4 --since=2d --user=watcher --state=cd", "2"),
    ] {
        let flags: Vec<_> = flags.split_whitespace().collect();
        assert_eq!(
            column(&json(&cluster, &flags)["jobs"], "job_id"),
            ids,
            "{flags:?}"
        );
    }
    assert_eq!(json(&cluster, &["5"])["total"]["jobs"], 9);
    assert_eq!(json(&cluster, &["5_[2-4]"])["total"]["jobs"], 3);
}

#[test]
fn output_files_name_their_jobs() {
    let (cluster, logs) = (mixed(), tempfile::tempdir().unwrap());
    let folder = logs.path().to_str().unwrap();
    report(&cluster, &[folder]).failed_with("there are no slurm-<id>.out files in");
    for name in [
        "slurm-1.out",
        "slurm-1.err",
        "slurm-5_2.out",
        "results-4.out",
    ] {
        fs::write(logs.path().join(name), "").unwrap();
    }
    assert_eq!(
        column(&json(&cluster, &[folder])["jobs"], "job_id"),
        "1 5_2"
    );
    let file = format!("{folder}/slurm-5_2.out");
    assert_eq!(column(&json(&cluster, &[&file])["jobs"], "job_id"), "5_2");
}

#[test]
fn ids_that_are_not_found_are_named_and_the_rest_are_shown() {
    let run = report(&mixed(), &["2", "77", "5_10", "--format=csv"]);
    assert_eq!((run.code, run.stdout.lines().count()), (1, 2));
    assert!(
        run.stderr.contains("accounting has no job 5_10, 77."),
        "{run:#?}"
    );
    let explains_parts = |id| report(&mixed(), &[id]).stderr.contains("never started");
    assert_eq!(
        ["5_10", "6+2", "77"].map(explains_parts),
        [true, true, false]
    );
}

#[test]
fn the_usual_period_is_seven_days() {
    let run = Run::of(cluster(&[]).live("report").arg("--until=2025-10-26"));
    let expected = "from 2025-10-20 00:00 to 2025-10-27 00:00.\nTry an earlier --since";
    assert!(run.stdout.contains(expected), "{run:#?}");
}

#[test]
fn a_search_for_pending_jobs_says_which_it_cannot_find() {
    let note = |flags: &[&str]| report(&mixed(), flags).stderr;
    assert!(note(&["--state=pending"]).contains("only the pending jobs that are eligible"));
    assert_eq!(note(&["--state=pending", "5"]), "");
}

#[test]
fn many_ids_go_in_bounded_batches_and_each_job_shows_once() {
    let cluster = cluster(&[Job { id: "5_1", ..JOB }]);
    let ids: Vec<_> = (1..=3000).map(|id| id.to_string()).collect();
    let run = Run::of(cluster.live("report").arg("--format=csv").args(ids));
    assert_eq!(run.stdout.lines().count(), 2);
    assert!(run.stderr.contains("and 2,988 more"), "{}", run.stderr);
    let calls = cluster.calls();
    let listings = calls.iter().filter(|call| call.ends_with("--allocations"));
    let sizes: Vec<_> = listings
        .map(|call| call.split_once("--jobs=").unwrap().1.split(',').count())
        .collect();
    assert_eq!(
        (sizes.iter().sum(), sizes.iter().max()),
        (3000, Some(&1000))
    );
}

#[test]
fn only_accounting_is_asked_and_only_with_valid_names() {
    let cluster = Cluster::default();
    for flag in [
        "--user=-1",
        "--user=",
        "--account=a' or '1",
        "--partition=a --allusers",
        "--state=x",
    ] {
        let name = flag.split('=').next().unwrap();
        Run::of(cluster.live("report").arg(flag)).failed_with(&format!("{name}: "));
    }
    assert_eq!(cluster.calls(), [""; 0]);
    let run = Run::of(
        cluster
            .live("report")
            .args(["-u", "ann, bo", "-A", "physics", "-S", "1h"]),
    );
    assert!(
        run.stdout
            .starts_with("No jobs of ann or bo in account physics since"),
        "{run:#?}"
    );
    let calls = cluster.calls();
    let (jobs, others): (Vec<_>, Vec<_>) = calls
        .iter()
        .partition(|call| call.starts_with("sacct-jobs"));
    assert!(
        !jobs.is_empty()
            && jobs
                .iter()
                .all(|call| call.contains(" --user=ann,bo --accounts=physics "))
    );
    assert!(
        others
            .iter()
            .all(|call| call.starts_with("dbd-config") || call.starts_with("rights"))
    );
}

#[test]
fn a_cluster_without_accounting_is_a_clear_error_and_no_output() {
    let cluster = Cluster::default();
    cluster.script(
        "sacct-jobs",
        "echo 'Slurm accounting storage is disabled' >&2; exit 1",
    );
    let run = Run::of(cluster.live("report").arg("--format=csv"));
    assert_eq!((run.code, &*run.stdout), (1, ""));
    assert!(
        run.stderr.contains("this cluster keeps no accounting"),
        "{run:#?}"
    );
}

#[test]
fn private_data_is_pointed_out_to_those_whom_it_limits() {
    let cluster = cluster(&[JOB]);
    let note = |flags: &[&str]| report(&cluster, flags).stderr;
    assert_eq!(note(&["--all-users"]), "");
    cluster.configure_database("PrivateData = jobs");
    assert!(note(&["--all-users"]).contains("so you see only your own jobs"));
    assert!(note(&["77"]).contains("so you see only your own jobs"));
    assert_eq!(note(&[]), "");
    cluster.configure_database("SLURM_VERSION = 26.05.1");
    assert!(note(&["--user=ann"]).contains("if slurmdbd has PrivateData=jobs"));
    cluster.answer("rights", "Operator||\n");
    assert_eq!(note(&["--all-users"]), "");
}
