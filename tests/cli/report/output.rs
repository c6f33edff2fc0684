//! The figures, in each format.

use std::fs::File;
use std::io;

use serde_json::json;

use super::{JOB, Job, PENDING, RUNNING, cluster, column, json, report};
use crate::support::{Run, exporter};

#[test]
fn what_has_no_figure_never_reads_as_zero() {
    let cluster = cluster(&[
        JOB,
        Job {
            id: "2",
            steps: &[],
            ..JOB
        },
        Job {
            id: "3",
            state: "CANCELLED",
            tres: "",
            steps: &[],
            ..JOB
        },
        Job { id: "4", ..RUNNING },
        Job {
            id: "5_[1-3]",
            ..PENDING
        },
    ]);
    let expected = "\
JOB      USER     STATE      ENDED             ELAPSED  LIMIT  TIME%  CPUS  CPU%  MEMORY     PEAK  MEM%  NAME
1        watcher  COMPLETED  2027-01-15 07:00      10m     1h    17%     4   25%   4 GiB  614 MiB   15%  sim
2        watcher  COMPLETED  2027-01-15 07:00      10m     1h    17%     4   n/a   4 GiB        -   n/a  sim
3        watcher  CANCELLED  2027-01-15 07:00        -     1h      -     -     -       -        -     -  sim
4        watcher  RUNNING    -                     10m     1h      -     4     -   4 GiB        -     -  sim
5_[1-3]  watcher  PENDING    -                       -     1h      -     -     -       -        -     -  sim

7 jobs of watcher in the recording: 3 pending, 2 completed, 1 running, 1 cancelled.
Used 25% of the CPU time, 15% of the memory and 17% of the time limit.
Left idle 0.5 CPU-hours and 0.6 GiB-hours.
Unmeasured (n/a): 1 job, for which Slurm has no usable CPU or memory figure.
";
    assert_eq!(report(&cluster, &[]).stdout, expected);
    let csv = report(&cluster, &["1", "2", "--format=csv"]).stdout;
    let times = "2027-01-15T06:50:00+00:00,2027-01-15T06:50:00+00:00,2027-01-15T07:00:00+00:00";
    let given = format!("sim,watcher,physics,cpu,completed,1,{times},600,3600,1,4,0,4294967296");
    assert_eq!(
        csv.lines().skip(1).collect::<Vec<_>>(),
        [
            format!("1,{given},600.0,644245094,0.25,0.15,0.166667,"),
            format!("2,{given},,,,,0.166667,")
        ]
    );
    let jobs = &json(&cluster, &[])["jobs"];
    let cpu = [0, 1, 2, 3, 4].map(|row| jobs[row]["cpu_efficiency"].as_f64());
    assert_eq!(cpu, [Some(0.25), None, None, None, None]);
}

#[test]
fn groups_are_weighted_by_size_and_ranked_by_waste() {
    let ann = Job {
        user: "ann",
        account: "biology",
        name: "fold",
        ..JOB
    };
    let cluster = cluster(&[
        Job {
            id: "1",
            partition: "big",
            tres: "cpu=2,mem=100G,node=1",
            ..JOB
        },
        Job {
            id: "2_1",
            tres: "cpu=1,mem=4G,node=1",
            ..ann
        },
        Job {
            id: "2_2",
            tres: "cpu=9,mem=4G,node=1",
            ..ann
        },
        Job {
            id: "2_3",
            state: "TIMEOUT",
            steps: &[],
            ..ann
        },
    ]);
    for (by, order) in [
        ("user", "ann watcher"),
        ("account", "biology physics"),
        ("partition", "cpu big"),
        ("name", "fold sim"),
        ("array", "2 1"),
    ] {
        let groups = &json(&cluster, &["-a", "--group-by", by])["groups"];
        assert_eq!(column(groups, by), order);
        let fields = [
            "jobs",
            "unmeasured_jobs",
            "timed_out_jobs",
            "cpu_efficiency",
            "unused_cpu_seconds",
        ];
        assert_eq!(
            json!(fields.map(|field| &groups[0][field])),
            json!([3, 1, 1, 0.2, 4800])
        );
    }
    let table = report(&cluster, &["--group-by=USER", "--sort-by=memory"]).stdout;
    let expected = "\
USER     JOBS  TIMEOUT  CPU-H  TIME%  CPU%  MEM%  IDLE CPU-H  IDLE GiB-H
watcher     1             0.3    17%   50%    1%         0.2          17
ann         3        1    2.3    17%   20%   15%         1.3         1.1
";
    assert!(table.starts_with(expected), "{table}");
}

#[test]
fn a_name_stays_text_in_rows_groups_and_advice() {
    let name = "=a¦b,\n\x1b[J\u{202e}";
    let cluster = cluster(&["1", "2", "3", "4", "5"].map(|id| Job { id, name, ..JOB }));
    for flags in [&[][..], &["--group-by=name"]] {
        let printed = |format| report(&cluster, &[flags, &["--format", format]].concat()).stdout;
        assert!(printed("table").contains("named \"=a¦b,��[J�\""));
        assert!(printed("csv").contains("\"'=a¦b,��[J�\","));
        for format in ["table", "csv", "json"] {
            assert!(!printed(format).contains(['\x1b', '\u{202e}']));
        }
    }
    assert_eq!(json(&cluster, &[])["jobs"][0]["name"], name);
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is() {
    let ids: Vec<_> = (1..1500).map(|id| id.to_string()).collect();
    let many: Vec<_> = ids.iter().map(|id| Job { id, ..JOB }).collect();
    for cluster in [cluster(&[JOB]), cluster(&many)] {
        for format in ["table", "csv", "json"] {
            let mut command = cluster.replayed("report");
            command.args(["--format", format]);
            let (_, closed) = io::pipe().unwrap();
            let run = Run::of(command.stdout(closed));
            assert_eq!((run.code, &*run.stderr), (0, ""), "{format}");
            let full = File::options().write(true).open("/dev/full").unwrap();
            Run::of(command.stdout(full)).failed_with("cannot write the report: No space left");
        }
    }
}

#[test]
fn an_empty_report_is_still_well_formed() {
    let cluster = cluster(&[]);
    let table = report(&cluster, &[]).stdout;
    assert!(table.starts_with("No jobs of watcher in the recording.\nTry --all-users."));
    assert_eq!(
        report(&cluster, &["--format=csv"]).stdout.lines().count(),
        1
    );
    assert_eq!(json(&cluster, &[])["jobs"], json!([]));
}

#[test]
fn the_demo_needs_no_selection() {
    let run = Run::of(exporter().args(["report", "--demo"]));
    assert_eq!((run.code, &*run.stderr), (0, ""));
    assert!(run.stdout.contains("jobs of all users") && run.stdout.contains("try --mem="));
}
