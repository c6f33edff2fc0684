//! `history`, against a made-up accounting database that answers as slurmdbd does.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Cluster, Run};

/// 2025-10-26 00:00 in Berlin, a day of 25 hours.
const START: i64 = 1_761_429_600;
const BERLIN: &str = "CET-1CEST,M3.5.0,M10.5.0/3";

/// Selects rows by their end, with both ends of the window included, and refuses one over 3 hours.
const DATABASE: &str = r#"
for arg; do
  case $arg in --starttime=*) from=${arg#*uts} ;; --endtime=*) to=${arg#*uts} ;; esac
done
[ $((to - from)) -le 10800 ] || { echo "sacct: error: Too wide of a date range in query" >&2; exit 1; }
awk -F'|' -v from="$from" -v to="$to" \
  '$8 == "Unknown" ? from > 4e9 : from <= $8 && $8 <= to + (from == to)' "$dir/$name.txt" | marked
"#;

/// Rows, with each `@N` as the time N seconds after `start`.
fn timed(start: i64, rows: &str) -> String {
    let field = |field: &str| match field.strip_prefix('@') {
        Some(offset) => format!("{}|", start + offset.parse::<i64>().unwrap()),
        None => format!("{field}|"),
    };
    let row = |row: &str| row.trim().split('|').map(field).collect::<String>() + "\n";
    rows.trim().lines().map(row).collect()
}

fn table(records: usize, rows: &str) -> String {
    let now = START + 2 * 86_400;
    format!("last_update_time={now} records={records}\n") + &timed(START, rows)
}

/// A cluster as it was two days after [`START`].
fn cluster(accounted: &str, queued: &str) -> Cluster {
    let cluster = Cluster::default();
    cluster
        .answer("sacct-jobs", timed(START, accounted))
        .script("sacct-jobs", DATABASE)
        .answer("squeue", table(queued.trim().lines().count(), queued));
    cluster
}

/// The command for the 100 seconds from [`START`], in steps of 10.
fn history(cluster: &Cluster, flags: &[&str]) -> Command {
    let mut command = cluster.live("history");
    let [since, until] = [START, START + 100].map(|time| format!("@{time}"));
    command.args(["--since", &since, "--until", &until, "--step=10s"]);
    command.args(flags);
    command
}

fn document(command: &mut Command) -> Value {
    let run = Run::of(command.arg("--format=JSON"));
    assert_eq!(run.code, 0, "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

fn column(document: &Value, partition: &str, name: &str) -> Vec<i64> {
    let samples = document["samples"].as_array().unwrap().iter();
    let own = samples.filter(|sample| sample["partition"] == partition);
    own.map(|sample| sample[name].as_i64().unwrap()).collect()
}

#[test]
fn a_job_counts_whenever_it_began_and_ended() {
    let cluster = cluster(
        "1|1|COMPLETED|cpu|@-900|@-900|@-800|@20|cpu=1|cpu=1
         2|2|TIMEOUT|cpu|@10|@30|@50|@90000|cpu=2,gres/gpu=1|cpu=64,gres/gpu=4
         3|3|COMPLETED|cpu|@-50|@100000|@100001|@100002|cpu=1|cpu=1
         4|4|CANCELLED by 7|cpu|@80|Unknown|None|@150000|cpu=1|
         5|5|COMPLETED|cpu|@100|@100|@100|@200|cpu=1|cpu=1",
        "",
    );
    let found = document(&mut history(&cluster, &[]));
    for (name, expected) in [
        ("ineligible", [1, 2, 2, 1, 1, 1, 1, 1, 2, 2]),
        ("eligible", [0, 0, 0, 1, 1, 0, 0, 0, 0, 0]),
        ("running", [1, 1, 0, 0, 0, 1, 1, 1, 1, 1]),
        ("eligible_cpus", [0, 0, 0, 2, 2, 0, 0, 0, 0, 0]),
        ("running_cpus", [1, 1, 0, 0, 0, 64, 64, 64, 64, 64]),
        ("ineligible_gpus", [0, 1, 1, 0, 0, 0, 0, 0, 0, 0]),
        ("running_gpus", [0, 0, 0, 0, 0, 4, 4, 4, 4, 4]),
    ] {
        assert_eq!(column(&found, "", name), expected, "{name}");
    }
    let all = |seconds| json!({"p50": seconds, "p90": seconds, "p99": seconds});
    assert_eq!(
        found["waits"][0],
        json!({"partition": "", "started": 1, "since_submit_seconds": all(40), "since_eligible_seconds": all(20)})
    );
}

#[test]
fn a_job_counts_once_on_either_side_of_every_window() {
    let ends = (0..48 * 3600)
        .step_by(900)
        .flat_map(|end| [end + 899, end + 900, end + 901]);
    let rows: Vec<_> = (ends.filter(|&end| end <= 48 * 3600).enumerate())
        .map(|(id, end)| format!("{id}|{id}|FAILED|cpu|@-9|@-9|@-9|@{end}|cpu=1|cpu=1"))
        .collect();
    let cluster = cluster(&rows.join("\n"), "");
    let found = document(&mut history(&cluster, &[]));
    assert_eq!(column(&found, "", "running"), [rows.len() as i64; 10]);
    let calls = cluster.calls();
    let windows = calls.iter().filter(|call| call.contains("--state=CD"));
    assert!(windows.count() > 16, "{calls:#?}");
}

#[test]
fn a_run_counts_once_whichever_of_accounting_and_the_controller_has_it() {
    let cluster = cluster(
        "1|1|COMPLETED|cpu|@0|@0|@10|@172799|cpu=1|cpu=1
         2|2|RUNNING|cpu|@0|@0|@20|Unknown|cpu=1|cpu=1
         3|3|RUNNING|cpu|@0|@0|@30|Unknown|cpu=1|cpu=64
         4|4|REQUEUED|cpu|@0|@0|@40|@60|cpu=1|cpu=1
         4|4|PENDING|cpu|@60|@80|Unknown|Unknown|cpu=1|
         5|5|COMPLETED|cpu|@0|@0|@50|@172800|cpu=1|cpu=1
         6|6|RUNNING|cpu|@-90|@-90|@-90|Unknown|cpu=1|cpu=1",
        "1|1|COMPLETED|cpu|9|@0|@0|@10|@172799|N/A|n1|cpu=1|None
         2|2|COMPLETING|cpu|9|@0|@0|@20|@172799|N/A|n1|cpu=1|None
         3|3|RUNNING|cpu|9|@0|@0|@30|@999999|N/A|n1|cpu=64|None
         4|4|PENDING|cpu|9|@60|@80|@999999|N/A|N/A|n1|cpu=1|Priority
         5|5|RUNNING|cpu|9|@0|@0|@50|@999999|N/A|n1|cpu=1|None",
    );
    let found = document(&mut history(&cluster, &[]));
    for (name, expected) in [
        ("ineligible", [0, 0, 0, 0, 0, 0, 1, 1, 0, 0]),
        ("eligible_cpus", [5, 4, 3, 2, 1, 0, 0, 0, 1, 1]),
        ("running", [0, 1, 2, 3, 4, 5, 4, 4, 4, 4]),
    ] {
        assert_eq!(column(&found, "", name), expected, "{name}");
    }
    let warning = found["warnings"][0].as_str().unwrap();
    assert!(warning.contains("leave out 1 job ") && warning.contains("runawayjobs"));
}

#[test]
fn each_task_of_an_array_counts_with_its_own_times() {
    let cluster = cluster("7_[1-9:2]|7|CANCELLED by 0|gpu|@0|@0|@20|@20|cpu=2|", "");
    let compact = "8_1|20|RUNNING|cpu|9|@30|@30|@30|N/A|N/A|n1|cpu=1|None
                   8_[2-11%3]|8|PENDING|cpu|9|@30|@30|N/A|N/A|N/A|n/a|cpu=1|Priority
                   9_[1-100]|9|PENDING|closed|9|@50|@50|N/A|N/A|N/A|n/a|cpu=1|Priority,JobHeldUser";
    let unfolded = "9_1|9|PENDING|closed|9|@50|@50|N/A|N/A|N/A|n/a|cpu=1|Priority
                    9_2|21|PENDING|closed|0|@70|@70|N/A|N/A|N/A|n/a|cpu=1|JobHeldUser";
    cluster
        .answer("squeue", table(4, compact))
        .answer("unfolded", table(4, unfolded))
        .script(
            "squeue",
            "case $* in *--array*) name=unfolded ;; esac; answer",
        );
    let found = document(&mut history(&cluster, &[]));
    for (partition, name, expected) in [
        ("gpu", "eligible_cpus", [10, 10, 0, 0, 0, 0, 0, 0, 0, 0]),
        ("cpu", "eligible", [0, 0, 0, 2, 2, 2, 2, 2, 2, 2]),
        ("cpu", "ineligible", [0, 0, 0, 8, 8, 8, 8, 8, 8, 8]),
        ("closed", "eligible", [0, 0, 0, 0, 0, 99, 99, 99, 99, 99]),
        ("closed", "ineligible", [0, 0, 0, 0, 0, 0, 0, 1, 1, 1]),
    ] {
        assert_eq!(column(&found, partition, name), expected, "{partition}");
    }
}

#[test]
fn a_task_that_started_is_not_counted_again_with_its_cancelled_array() {
    let task = |task| {
        format!(
            "7_{task}|{}|COMPLETED|cpu|@0|@0|@10|@20|cpu=1|cpu=1\n",
            task + 7
        )
    };
    let rows = (1..=1200).map(task).collect::<String>()
        + "7_1|8|CANCELLED|cpu|@20|Unknown|None|@30|cpu=1|
           7_[1-1500]|7|CANCELLED|cpu|@0|@0|None|@30|cpu=1|";
    let cluster = cluster(&rows, "");
    cluster.answer("sacct-steps", timed(START, &rows));
    let found = document(&mut history(&cluster, &[]));
    assert_eq!(column(&found, "", "eligible")[..4], [1500, 300, 300, 0]);
}

#[test]
fn csv_has_a_job_in_each_of_its_partitions_and_once_in_the_cluster() {
    let cluster = cluster(
        "1|1|CANCELLED|gpu,=cmd\x1b[2J|@0|@0|None|@10|cpu=3,gres/gpu=2|",
        "",
    );
    let run = Run::of(&mut history(&cluster, &["--format=csv"]));
    let expected = format!(
        "time,partition,ineligible,eligible,running,ineligible_cpus,eligible_cpus,running_cpus,\
         ineligible_gpus,eligible_gpus,running_gpus\n\
         {START},,0,1,0,0,3,0,0,2,0\n\
         {START},'=cmd\u{fffd}[2J,0,1,0,0,3,0,0,2,0\n\
         {START},closed,0,0,0,0,0,0,0,0,0\n\
         {START},cpu,0,0,0,0,0,0,0,0,0\n\
         {START},gpu,0,1,0,0,3,0,0,2,0\n"
    );
    assert!(run.stdout.starts_with(&expected), "{run:#?}");
    assert_eq!(run.stdout.lines().count(), 1 + 5 * 10);
    assert!(!Run::of(&mut history(&cluster, &[])).stdout.contains('\x1b'));
}

#[test]
fn a_partition_may_be_idle_or_removed_but_not_unknown() {
    let cluster = cluster("1|1|CANCELLED|gpu,old|@0|@0|None|@10|cpu=1|", "");
    let found = document(&mut history(&cluster, &["-p", "old, cpu"]));
    assert_eq!(column(&found, "old", "eligible")[..2], [1, 0]);
    assert_eq!(column(&found, "cpu", "eligible"), [0; 10]);
    assert_eq!(found["samples"].as_array().unwrap().len(), 20);

    let run = Run::of(&mut history(&cluster, &["--partition=GPU"]));
    run.failed_with("no partition is called \"GPU\"");
    assert!(run.stderr.contains("closed, cpu, gpu, old") && run.stdout.is_empty());
}

#[test]
fn the_day_that_daylight_saving_ends_has_25_hours() {
    // It runs from the first 02:00 of the day to the second.
    let cluster = cluster("1|1|COMPLETED|cpu|@0|@0|@7200|@10800|cpu=1|cpu=1", "");
    let mut command = cluster.live("history");
    command.env("TZ", BERLIN);
    let found = document(command.args(["--since=2025-10-26", "--until=2025-10-26", "--step=1h"]));
    let hours: Vec<_> = (0..25).map(|hour| START + hour * 3600).collect();
    assert_eq!(column(&found, "", "time"), hours);
    assert_eq!(column(&found, "", "running")[..5], [0, 0, 1, 0, 0]);
}

#[test]
fn the_axis_ends_with_the_period_however_long_the_step() {
    let cluster = cluster("1|1|COMPLETED|cpu|@0|@0|@20|@80|cpu=1|cpu=1", "");
    let flags = [
        "-S",
        "2025-10-26 09:00",
        "-E",
        "2025-10-26 10:00",
        "--step=1d",
    ];
    let run = Run::of(cluster.live("history").args(flags));
    let mut from_rule = run.stdout.lines().skip_while(|line| !line.contains('└'));
    let labels: Vec<_> = from_rule.nth(1).unwrap().split_whitespace().collect();
    assert_eq!(labels, ["09:00", "09:15", "09:30", "09:45"]);
}

#[test]
fn a_misspelt_time_zone_is_named() {
    let cluster = Cluster::default();
    for command in ["history", "report"] {
        Run::of(cluster.live(command).env("TZ", "Europe/Berlni"))
            .failed_with("TZ is \"Europe/Berlni\"");
    }
}

#[test]
fn piped_output_is_a_plain_chart_and_the_waits() {
    let cluster = cluster(
        "1|1|COMPLETED|cpu|@0|@0|@20|@80|cpu=1|cpu=1
         2|2|COMPLETED|cpu|@-60|@10|@50|@70|cpu=1|cpu=1",
        "",
    );
    let run = Run::of(history(&cluster, &["-p", "cpu"]).env("TZ", BERLIN));
    let expected = "\
Partition cpu, 2025-10-26 00:00:00 CEST to 2025-10-26 00:01:40 CEST, every 10s
Ineligible jobs: mean 0.1, peak 1 at 2025-10-26 00:00:00
1 ┤████████
  │████████
0 ┤████████
Eligible jobs: mean 0.6, peak 2 at 2025-10-26 00:00:10
2 ┤        ████████
  │▄▄▄▄▄▄▄▄████████▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄
0 ┤███████████████████████████████████████
Running jobs: mean 0.8, peak 2 at 2025-10-26 00:00:50
2 ┤                                       ███████████████
  │                ▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄███████████████▄▄▄▄▄▄▄▄
0 ┤                ██████████████████████████████████████████████
  └┬───────────┬──────────┬───────────┬──────────┬───────────┬──────────────────
   00:00:00    00:00:15   00:00:30    00:00:45   00:01:00    00:01:15

Waits of the jobs that started, from being submitted and from being eligible
PARTITION  STARTED  SUBMIT p50    p90    p99  ELIGIBLE p50  p90  p99  PEAK ELIGIBLE
cpu              2         20s  1m50s  1m50s           20s  40s  40s              2
";
    assert_eq!(run.stdout, expected, "\n{}", run.stdout);
}

#[test]
fn without_the_controller_it_says_what_is_missing() {
    let cluster = cluster("", "");
    let now = jiff::Timestamp::now().as_second();
    let waiting = "1_[1-4]|1|PENDING|cpu|@-9000|@-9000|Unknown|Unknown|cpu=1|";
    cluster.answer("sacct-jobs", timed(now, waiting)).script(
        "config",
        "echo 'Unable to contact slurm controller' >&2; exit 1",
    );
    let run = Run::of(cluster.live("history").args(["--since=1h", "--format=csv"]));
    assert_eq!(run.stdout.matches(",,0,4,0,").count(), 12, "{run:#?}");
    assert!(run.stderr.contains("still held") && run.stderr.contains("Unable to contact"));
    let calls = cluster.calls();
    assert!(!calls.iter().any(|call| call.starts_with("squeue")));
}

#[test]
fn a_failed_window_gives_no_counts() {
    let cluster = cluster("1|1|COMPLETED|cpu|@0|@0|@20|@80|cpu=1|cpu=1", "");
    let fails_late = format!(
        "{DATABASE}\n[ $from -lt {} ] || [ $from = $to ]",
        START + 9000
    );
    cluster.script("sacct-jobs", &fails_late);
    let run = Run::of(&mut history(&cluster, &["--format=csv"]));
    run.failed_with("sacct");
    assert_eq!(run.stdout, "");
}

#[test]
fn an_absurd_request_is_refused_before_any_job_is_read() {
    let cluster = cluster("", "");
    let many = (0..20).map(|n| format!("PartitionName=p{n} State=UP\n"));
    cluster.answer("partitions", many.collect::<String>());
    for (flags, message) in [
        ("--since=30d --step=1s", "the limit is 500000"),
        ("--since=5d --step=1s", "the limit of 5000000 rows"),
        ("--since=1970-01-02 --step=30d", "the limit is 20 years"),
        ("--step=0s", "1s or more"),
        ("--step=1.5s", "whole seconds"),
        ("--step=5", "needs a unit"),
    ] {
        Run::of(cluster.live("history").args(flags.split(' '))).failed_with(message);
    }
    let calls = cluster.calls();
    assert!(!calls.iter().any(|call| call.starts_with("sacct-jobs")));
}
