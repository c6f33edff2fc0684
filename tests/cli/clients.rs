//! Clients that misbehave, and what surrounds them: the environment, deadlines and shutdown.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::queue::{READY, Row, table};
use crate::support::{Cluster, NOW, Run, Server, eventually, exporter, only};

fn one_job() -> Cluster {
    let cluster = Cluster::default();
    cluster.answer("squeue", table(NOW, &[READY], 0));
    cluster
}

fn once(cluster: &Cluster) -> Command {
    let mut command = cluster.live("once");
    command.args(only(&["config", "scheduler", "queue"]));
    command
}

#[track_caller]
fn assert_only_the_queue_fails(script: &str, flags: &[&str], message: &str) -> Cluster {
    let cluster = one_job();
    let metrics = Run::of(once(cluster.script("squeue", script)).args(flags)).failed_with(message);
    metrics.assert(&[
        ("slurm_exporter_poll_success collector=queue", 0.0),
        ("slurm_exporter_poll_success collector=scheduler", 1.0),
    ]);
    assert_eq!(metrics.get("slurm_pending_jobs"), None);
    cluster
}

/// Waits for the end of the process whose id a script has written to the file `pid`.
fn assert_ends(cluster: &Cluster) {
    let pid = fs::read_to_string(cluster.path().join("pid")).unwrap();
    let status = Path::new("/proc").join(pid.trim()).join("status");
    let is_gone = || fs::read_to_string(&status).map_or(true, |status| status.contains("(zombie)"));
    eventually("the child to end", || is_gone().then_some(()));
}

const FORK: &str = "sleep 600 & echo $! >\"$dir/pid.new\"; mv \"$dir/pid.new\" \"$dir/pid\"";

#[test]
fn an_error_or_a_death_half_way_publishes_nothing_partial() {
    for (script, message) in [
        (
            "answer; echo 'squeue: error: Invalid job format' >&2",
            "squeue: error: Invalid job format",
        ),
        ("answer; kill -9 $$", "SIGKILL"),
        ("answer | head -c 70", "stopped in the middle of a line"),
        (
            "echo 'slurm_load_jobs error: Unable to contact' >&2; exit 1",
            "Unable to contact",
        ),
        ("true", "printed no count of job records"),
        (
            "answer | head -n 1; echo garbage",
            "none of the 1 rows from squeue could be read",
        ),
        ("answer; answer | tail -n 1", "printed 2 rows for 1 records"),
    ] {
        assert_only_the_queue_fails(script, &[], message);
    }
}

#[test]
fn output_without_end_is_cut_off() {
    assert_only_the_queue_fails(
        "tr '\\0' x </dev/zero",
        &[],
        "a line longer than the limit of 32 MiB",
    );
    assert_only_the_queue_fails("yes >&2", &["--slurm.timeout=3s"], "did not finish in 3s");
    let cluster = one_job();
    Run::of(&mut once(
        cluster.script("sdiag", "yes \"$(printf %0999d 0)\""),
    ))
    .failed_with("more than the limit of 16 MiB");
}

#[test]
fn a_deadline_kills_the_whole_process_group() {
    let cluster = assert_only_the_queue_fails(
        &format!("{FORK}; wait"),
        &["--slurm.timeout=3s"],
        "did not finish in 3s",
    );
    assert_ends(&cluster);
}

#[test]
fn a_child_that_keeps_the_pipe_open_holds_nothing_up() {
    let cluster = one_job();
    let run = Run::of(&mut once(
        cluster.script("squeue", &format!("{FORK}; answer")),
    ));
    run.metrics().assert(&[("slurm_pending_jobs", 1.0)]);
    assert_ends(&cluster);
}

#[test]
fn warnings_are_harmless_however_many() {
    let script = "yes 'squeue: warning: no errors here' | head -n 9000 >&2; \
                  echo 'squeue: error: Ignoring BackupController since SlurmctldHost is set' >&2; answer";
    Run::of(&mut once(one_job().script("squeue", script)))
        .metrics()
        .assert(&[("slurm_pending_jobs", 1.0)]);
}

#[test]
fn a_bad_row_is_counted_and_logged_once_and_the_others_count() {
    let ids: Vec<_> = (1..=1000).map(|id| id.to_string()).collect();
    let mut rows: Vec<_> = ids.iter().map(|id| Row { id, ..READY }).collect();
    rows[500].state = "?";
    let text = [table(NOW, &rows, 0).as_bytes(), b"\xff\xfe\n"].concat();
    let run = Run::of(&mut once(Cluster::default().answer("squeue", text)));
    run.metrics().assert(&[
        ("slurm_pending_jobs", 999.0),
        ("slurm_exporter_skipped_rows_total collector=queue", 2.0),
    ]);
    assert_eq!(
        run.stderr.matches("unreadable").count(),
        1,
        "{}",
        run.stderr
    );
}

#[test]
fn a_users_text_cannot_forge_a_row() {
    let forged = format!(
        "x¦\"\n{}",
        Row {
            id: "2_[1-999]",
            ..READY
        }
        .line()
        .replace('|', "¦")
    );
    let rows = [Row {
        account: &forged,
        reason: &forged,
        ..READY
    }];
    let run = Run::of(&mut once(
        Cluster::default().answer("squeue", table(NOW, &rows, 0)),
    ));
    run.metrics().assert(&[
        ("slurm_pending_jobs", 1.0),
        ("slurm_reason_pending_jobs reason=Other", 1.0),
        ("slurm_exporter_skipped_rows_total", 0.0),
    ]);
}

#[test]
fn the_environment_does_not_reach_a_client() {
    let cluster = one_job();
    let hostile = [
        "SQUEUE_USERS",
        "SACCT_FORMAT",
        "SLURM_CLUSTERS",
        "SLURM_TIME_FORMAT",
        "SLURM_BITSTR_LEN",
        "TZ",
    ];
    let mut command = once(cluster.script("squeue", "env >\"$dir/env\"; answer"));
    Run::of(
        command
            .envs(hostile.map(|name| (name, "hostile")))
            .env("SLURM_CONF", "/site.conf"),
    )
    .metrics();
    let seen = fs::read_to_string(cluster.path().join("env")).unwrap();
    assert!(
        !seen.contains("hostile")
            && seen.contains("SLURM_CONF=/site.conf")
            && seen.contains("TZ=UTC0"),
        "{seen}"
    );
}

#[test]
fn calls_that_take_locks_never_overlap_and_sdiag_does_not_wait_for_them() {
    let cluster = one_job();
    let alone = "mkdir \"$dir/busy\" || exit 1; \
                 until [ -e \"$dir/sdiag-ran\" ]; do sleep 0.05; done; sleep 0.1; rmdir \"$dir/busy\"; answer";
    for call in ["squeue", "config", "partitions"] {
        cluster.script(call, alone);
    }
    cluster.script(
        "sdiag",
        "until [ -e \"$dir/busy\" ]; do sleep 0.05; done; touch \"$dir/sdiag-ran\"; answer",
    );
    let run =
        Run::of(
            cluster
                .live("once")
                .args(only(&["config", "scheduler", "queue", "partitions"])),
        );
    run.metrics()
        .assert(&[("slurm_exporter_poll_success", 4.0)]);
}

#[test]
fn scrapes_cause_no_call_and_sigterm_leaves_no_child() {
    let cluster = one_job();
    cluster.script("squeue", &format!("{FORK}; wait"));
    let mut server = Server::start(
        cluster
            .live("serve")
            .args(only(&["queue"]))
            .arg("--log.format=JSON"),
    );
    eventually("squeue to start", || {
        cluster.path().join("pid").exists().then_some(())
    });
    let pid = server.pid().to_string();
    assert!(
        Command::new("sh")
            .args(["-c", "kill -HUP $0", &pid])
            .status()
            .unwrap()
            .success()
    );
    for _ in 0..100 {
        server
            .metrics()
            .assert(&[("slurm_exporter_polls_total", 0.0)]);
    }
    assert_eq!(cluster.calls().len(), 1);
    assert!(server.terminate().success());
    assert_ends(&cluster);
    let levels =
        |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["level"].clone();
    assert!(
        server
            .log()
            .lines()
            .map(levels)
            .all(|level| level == "INFO"),
        "{}",
        server.log()
    );
}

#[test]
fn with_no_slurm_it_says_so_and_mentions_the_demo() {
    let empty = tempfile::tempdir().unwrap();
    let run = Run::of(exporter().env("PATH", empty.path()));
    run.failed_with("there is no squeue on PATH");
    run.failed_with("--demo");
}

#[test]
fn an_interval_under_ten_seconds_is_refused_from_a_flag_or_a_variable() {
    Run::of(exporter().args(["once", "--demo", "--collector.queue.interval=9s"]))
        .failed_with("the least allowed is 10s");
    let variable = ("SLURM_EXPORTER_COLLECTOR_QUEUE_INTERVAL", "1s");
    Run::of(exporter().args(["once", "--demo"]).envs([variable]))
        .failed_with("the least allowed is 10s");
}

#[test]
fn once_replaces_a_file_that_another_account_can_read() {
    use std::os::unix::fs::PermissionsExt;
    let cluster = one_job();
    let path = cluster.path().join("slurm.prom");
    fs::write(&path, "old").unwrap();
    assert_eq!(
        Run::of(once(&cluster).arg("--output").arg(&path)).stdout,
        ""
    );
    assert!(
        fs::read_to_string(&path)
            .unwrap()
            .contains("\nslurm_job_table_entries 1\n")
    );
    assert_eq!(
        fs::metadata(&path).unwrap().permissions().mode() & 0o777,
        0o644
    );
    assert!(!cluster.state_dir().exists());
    // node_exporter has these itself.
    assert!(!fs::read_to_string(&path).unwrap().contains("\nprocess_"));
}

#[test]
fn once_writes_through_a_link_or_a_pipe_and_replaces_neither() {
    let cluster = one_job();
    let [link, target, pipe] = ["link", "target", "pipe"].map(|name| cluster.path().join(name));
    fs::write(&target, "old").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    Run::of(once(&cluster).arg("--output").arg(&link)).metrics();
    assert!(
        link.is_symlink()
            && fs::read_to_string(target)
                .unwrap()
                .contains("slurm_pending_jobs")
    );

    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let mut writer = once(&cluster).arg("--output").arg(&pipe).spawn().unwrap();
    assert!(
        fs::read_to_string(&pipe)
            .unwrap()
            .contains("slurm_pending_jobs")
    );
    assert!(writer.wait().unwrap().success() && !pipe.is_file());
}
