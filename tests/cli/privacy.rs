//! Private clusters, and recordings that name nobody.

use std::fs;

use crate::accounting::{JOB, Job, store};
use crate::queue::{READY, Row, table};
use crate::support::{Cluster, Metrics, NOW, Run, exporter, only};

const COLLECTORS: [&str; 5] = ["config", "scheduler", "queue", "partitions", "accounting"];
const NEWEST: &str = "SLURM_VERSION = 26.05.3";

fn cluster() -> Cluster {
    let cluster = Cluster::default();
    let reason = "ReqNodeNotAvail, UnavailableNodes:secret-host";
    cluster.answer(
        "squeue",
        table(
            NOW,
            &[
                READY,
                Row {
                    id: "2",
                    user: "bob",
                    uid: 7002,
                    reason,
                    ..READY
                },
            ],
            0,
        ),
    );
    cluster.answer("sdiag", "Server thread count: 3\nRemote Procedure Call statistics by user\n\tann (    7001) count:4\n");
    store(
        &cluster,
        &[Job {
            end: NOW - 600,
            ..JOB
        }],
    );
    cluster
}

#[track_caller]
fn assert_nameless(text: &str) {
    for name in ["ann", "bob", "physics", "watcher", "secret-host", "7001"] {
        let is_name = |word: &str| word == name;
        assert!(
            !text
                .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '.')
                .any(is_name),
            "{name} in {text}"
        );
    }
}

#[test]
fn an_ordinary_account_fails_with_the_remedy_where_its_view_is_partial() {
    let remedy = "sacctmgr modify user watcher set adminlevel=operator";
    let run = cluster()
        .configure("PrivateData = jobs,usage")
        .once(&COLLECTORS, &[]);
    let metrics = run.failed_with(remedy);
    metrics.assert(&[
        ("slurm_exporter_poll_success collector=queue", 0.0),
        ("slurm_exporter_poll_success", 4.0),
    ]);
    assert_eq!(metrics.get("slurm_pending_jobs"), None);
    assert_nameless(&run.stdout);

    let metrics = cluster()
        .configure_database("PrivateData = jobs")
        .once(&COLLECTORS, &[])
        .failed_with(remedy);
    metrics.assert(&[
        ("slurm_exporter_poll_success collector=accounting", 0.0),
        ("slurm_pending_jobs", 2.0),
    ]);
}

#[test]
fn an_operator_gets_totals_and_names_only_on_request() {
    for configure in [Cluster::configure, Cluster::configure_database] {
        let cluster = cluster();
        configure(&cluster, "PrivateData = jobs").answer("rights", "Operator||\n");
        let run = cluster.once(&COLLECTORS, &[]);
        run.metrics().assert(&[
            (
                "slurm_user_pending_jobs user=__other__ account=__other__",
                2.0,
            ),
            ("slurm_user_rpc_requests_total user=__other__", 4.0),
            (
                "slurm_user_efficiency_ratio user=__other__ resource=cpu",
                0.25,
            ),
        ]);
        assert_nameless(&run.stdout);
        let named = cluster.once(&COLLECTORS, &["--users.publish"]).metrics();
        named.assert(&[
            ("slurm_user_pending_jobs user=bob", 1.0),
            ("slurm_user_recent_jobs user=ann", 1.0),
        ]);
    }
}

#[test]
fn nothing_is_published_per_user_until_both_settings_are_read() {
    for unread in ["config.txt", "dbd-config.txt"] {
        let cluster = cluster();
        fs::remove_file(cluster.path().join(unread)).unwrap();
        let run = cluster.once(&["config", "scheduler", "queue"], &[]);
        let metrics = Metrics::parse(&run.stdout);
        metrics.assert(&[("slurm_pending_jobs", 2.0)]);
        assert!(!run.stdout.contains("user=\""), "{}", run.stdout);
    }
}

#[test]
fn where_slurmdbd_does_not_tell_its_setting_only_an_ordinary_view_proves_it_public() {
    let cluster = cluster();
    cluster.configure_database(NEWEST);
    cluster
        .once(&COLLECTORS, &[])
        .metrics()
        .assert(&[("slurm_user_recent_jobs user=ann", 1.0)]);

    let run = cluster
        .answer("rights", "Operator||\n")
        .once(&COLLECTORS, &[]);
    run.metrics().assert(&[
        ("slurm_user_recent_jobs user=__other__", 1.0),
        ("slurm_user_pending_jobs user=ann", 1.0),
    ]);
    assert!(run.stderr.contains("treated as private"));

    cluster
        .answer("rights", "None|physics|\n")
        .once(&COLLECTORS, &[])
        .failed_with("treated as private");
    store(
        &cluster,
        &[Job {
            user: "watcher",
            uid: 7000,
            end: NOW - 600,
            ..JOB
        }],
    );
    cluster
        .answer("rights", "None||\n")
        .once(&COLLECTORS, &[])
        .failed_with("treated as private");
}

#[test]
fn a_recording_names_nobody_and_replays_the_same_numbers() {
    let cluster = cluster();
    let end = slurm_exporter::slurm::value::wall_clock() - 1;
    store(
        &cluster,
        &[Job {
            end,
            state: "CANCELLED by 7001",
            ..JOB
        }],
    );
    cluster.configure("SlurmctldHost[0] = secret-host");
    let dir = cluster.path().join("recorded");
    let record = || Run::of(cluster.live("record").arg(&dir).args(only(&COLLECTORS)));
    assert_eq!(record().code, 0);
    for file in fs::read_dir(&dir).unwrap() {
        assert_nameless(&fs::read_to_string(file.unwrap().path()).unwrap());
    }
    let metrics = Run::of(
        exporter()
            .args(["once", "--collector.accounting.settle=0s", "--replay"])
            .arg(&dir)
            .args(only(&COLLECTORS)),
    )
    .metrics();
    metrics.assert(&[
        ("slurm_pending_jobs class=ready", 1.0),
        ("slurm_reason_pending_jobs reason=ReqNodeNotAvail", 1.0),
        ("slurm_cluster_efficiency_ratio resource=cpu", 0.25),
    ]);
    assert_eq!(metrics.matching("slurm_user_pending_jobs").count(), 2);
    record().failed_with("is not empty");
    fs::remove_dir_all(&dir).unwrap();
    cluster.script("sdiag", "exit 1");
    record().failed_with("lacks what failed: scheduler");
}

#[test]
fn a_folder_that_is_no_recording_or_a_newer_one_is_refused() {
    let cluster = Cluster::default();
    fs::write(cluster.path().join("recording.json"), r#"{"version":2}"#).unwrap();
    cluster
        .once(&COLLECTORS, &[])
        .failed_with("from a newer slurm-exporter");
    fs::remove_file(cluster.path().join("recording.json")).unwrap();
    cluster
        .once(&COLLECTORS, &[])
        .failed_with("should come from `slurm-exporter record`");
}

#[test]
fn an_operator_whose_uid_the_controller_does_not_know_is_no_operator() {
    let cluster = cluster();
    cluster
        .configure("PrivateData = jobs")
        .answer("rights", "Operator||\n");
    cluster
        .answer("own-uid", "UserName=watcher(7000) DefAccount=physics\n")
        .once(&COLLECTORS, &[])
        .metrics();
    let run = cluster
        .answer("own-uid", "UserName=watcher(4294967294)\n")
        .once(&COLLECTORS, &[]);
    assert_eq!(
        run.failed_with("does not know it as uid 7000")
            .get("slurm_pending_jobs"),
        None
    );
}

#[test]
fn the_settings_are_read_and_obeyed_with_the_config_collector_off() {
    let named = |cluster: &Cluster| {
        let metrics = cluster.once(&["queue"], &[]).metrics();
        metrics.get("slurm_user_pending_jobs user=ann")
    };
    assert_eq!(named(&cluster()), Some(1.0));
    assert_eq!(
        named(cluster().configure_database("PrivateData = jobs")),
        None
    );
}
