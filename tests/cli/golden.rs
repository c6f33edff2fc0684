//! Recordings of real clusters against golden files, and the metrics reference against the code.
//!
//! `UPDATE_GOLDEN=1 cargo test golden` rewrites the files, so that each change is a diff to review.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use slurm_exporter::cache;
use slurm_exporter::collectors::CollectorId;
use slurm_exporter::collectors::metric::{Descriptor, Kind};

use crate::accounting::{JOB, Job, store};
use crate::support::{Cluster, Metrics, NOW, Run, Server, exporter};

const RELEASES: [&str; 3] = ["22.05", "24.11", "26.05"];

/// How the names of the series that differ from run to run begin.
const VOLATILE: [&str; 5] = [
    "slurm_exporter_build_info",
    "slurm_exporter_client_cpu",
    "slurm_exporter_commands_total",
    "slurm_exporter_poll_duration",
    "slurm_exporter_poll_last_success",
];

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
fn assert_golden(path: &str, actual: &str) {
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        fs::write(in_checkout(path), actual).unwrap();
    }
    let expected = fs::read_to_string(in_checkout(path)).unwrap();
    let difference = std::iter::zip(expected.lines(), actual.lines()).find(|(old, new)| old != new);
    assert!(
        expected == actual,
        "{path} is out of date, first at {difference:#?}"
    );
}

fn replay(release: &str, flags: &[&str]) -> Run {
    let recording = in_checkout(&format!("tests/fixtures/slurm-{release}"));
    Run::of(
        exporter()
            .args(["once", "--collector.accounting.settle=0s", "--replay"])
            .arg(recording)
            .args(flags),
    )
}

#[track_caller]
fn assert_scenario(metrics: &Metrics) {
    metrics.assert(&[
        ("slurm_exporter_poll_success", CollectorId::ALL.len() as f64),
        ("slurm_exporter_skipped_rows_total", 0.0),
        ("slurm_exporter_unverified_arrays", 0.0),
        ("slurm_active_jobs state=running", 3.0),
        ("slurm_pending_jobs", 94.0),
        ("slurm_controller_jobs state=pending", 94.0),
        ("slurm_pending_jobs eligible=true", 67.0),
        ("slurm_pending_jobs class=ready", 64.0),
        ("slurm_pending_jobs class=held", 5.0),
        ("slurm_pending_jobs class=throttled", 19.0),
    ]);
}

#[test]
fn each_release_gives_its_golden_file_and_the_scenarios_numbers() {
    for release in RELEASES {
        let run = replay(release, &[]);
        assert_scenario(&run.metrics());
        let is_steady = |line: &&str| {
            !line.starts_with('#') && !VOLATILE.iter().any(|name| line.starts_with(name))
        };
        let samples: String = run
            .stdout
            .lines()
            .filter(is_steady)
            .flat_map(|line| [line, "\n"])
            .collect();
        assert_golden(&format!("tests/fixtures/slurm-{release}.prom"), &samples);
    }
}

#[test]
fn the_demo_serves_the_scenario_with_its_waits_as_they_were_recorded() {
    let home = tempfile::tempdir().unwrap();
    let server = Server::ready(
        exporter()
            .arg("--demo")
            .env("PATH", "")
            .env("HOME", home.path()),
    );
    let metrics = server.metrics();
    assert_scenario(&metrics);
    metrics.assert(&[("slurm_user_efficiency_ratio user=lab3 resource=cpu", 0.75)]);
    let time = |selector| metrics.get(selector).unwrap();
    let waited = time("process_start_time_seconds")
        - time("slurm_partition_oldest_ready_timestamp_seconds partition=cpu");
    assert!((0.0..600.0).contains(&waited), "{waited}");
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

fn catalogue() -> impl Iterator<Item = (String, &'static [&'static Descriptor])> {
    let collectors = CollectorId::ALL.into_iter().map(|id| {
        let about = id.about();
        let minutes = id.default_interval().as_secs() / 60;
        (
            format!(
                "{}\n\nFrom `{}`, every {minutes}m by default.",
                about.name, about.command
            ),
            about.metrics,
        )
    });
    collectors.chain([("The exporter itself".to_owned(), cache::METRICS)])
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Gauge | Kind::Ratio | Kind::Score => "gauge",
        Kind::Counter => "counter",
        Kind::Info => "info",
        Kind::Histogram => "histogram",
    }
}

#[test]
fn the_reference_lists_exactly_the_declared_metrics() {
    let page = fs::read_to_string(in_checkout("docs/metrics.md")).unwrap();
    let marker = "<!-- The rest is generated: UPDATE_GOLDEN=1 cargo test golden -->\n";
    let mut text = page.split_once(marker).unwrap().0.to_owned() + marker;
    for (heading, metrics) in catalogue() {
        text +=
            &format!("\n## {heading}\n\n| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n");
        for Descriptor {
            name,
            kind,
            labels,
            help,
        } in metrics
        {
            let help = help
                .replace("__other__", "`__other__`")
                .replace("__multiple__", "`__multiple__`");
            text += &format!(
                "| `{name}` | {} | {} | {help} |\n",
                type_name(*kind),
                labels.join(", ")
            );
        }
    }
    assert_golden("docs/metrics.md", &text);
}

/// What the recorded clusters lack: an RPC queue, classic fair share, shards, GPU usage, and jobs since the first start.
fn rarer_metrics() -> String {
    let cluster = Cluster::default();
    cluster.configure("SchedulerParameters = max_rpc_cnt=150");
    cluster.answer(
        "sdiag",
        "Server thread count: 3\nRemote Procedure Call statistics by message type\n\
         \tREQUEST_PING ( 1008) count:9 queued:4 cycle_last:2 cycle_max:7 dropped:1\n\
         Pending RPC statistics\n\tREQUEST_PING ( 1008) count:5\n",
    );
    cluster.answer("sshare", "|0.0|50||||root\n1|0.5|50|0.25|0.5|| physics\n");
    let nodes = fs::read_to_string(in_checkout("tests/fixtures/slurm-26.05/nodes.txt")).unwrap();
    cluster.answer("nodes", nodes.replace("Gres=", "Gres=shard:8,"));
    store(
        &cluster,
        &[Job {
            tres: "cpu=4,gres/gpu=1,mem=4G",
            steps: &["cpu=00:01:00,mem=1G,gres/gpuutil=50"],
            ..JOB
        }],
    );
    let state = format!("--state.dir={}", cluster.state_dir().display());
    let poll = |time| {
        cluster
            .set_time(time)
            .once(&CollectorId::ALL.map(CollectorId::name), &[&state])
            .stdout
    };
    poll(NOW) + &poll(NOW + 1000)
}

#[test]
fn every_declared_metric_is_published_and_no_other() {
    let mut text = rarer_metrics()
        + &Run::of(exporter().args(["once", "--demo", "--collector.nodes.per-node"])).stdout;
    text += Server::ready(exporter().arg("--demo"))
        .request("GET /metrics", "")
        .text();
    text.extend(RELEASES.map(|release| replay(release, &[]).stdout));
    let published: BTreeSet<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next())
        .collect();
    let declared: Vec<_> = catalogue()
        .flat_map(|(_, metrics)| metrics)
        .map(|metric| metric.name)
        .collect();
    let distinct: BTreeSet<_> = declared.iter().copied().collect();
    assert_eq!(distinct.len(), declared.len());
    assert_eq!(
        published
            .symmetric_difference(&distinct)
            .collect::<Vec<_>>(),
        [""; 0].each_ref()
    );
}

#[test]
fn the_default_intervals_cause_230_rpcs_an_hour() {
    let hourly =
        |id: CollectorId| u64::from(id.about().rpcs) * 3600 / id.default_interval().as_secs();
    assert_eq!(CollectorId::ALL.map(hourly).iter().sum::<u64>(), 230);
}
