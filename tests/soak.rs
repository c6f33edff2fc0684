//! Ten thousand refreshes with ever new users, reasons and jobs leave memory and series flat.
//!
//! This is a program of its own, because it reads the memory of the whole process.

use std::fs;
use std::path::Path;
use std::time::Duration;

use slurm_exporter::collectors::families::View;
use slurm_exporter::collectors::labels::Names;
use slurm_exporter::collectors::site::Site;
use slurm_exporter::collectors::{CollectorId, Options};
use slurm_exporter::slurm::Slurm;
use slurm_exporter::slurm::recording::Recording;

const REFRESHES: i64 = 10_000;
const INTERVAL: i64 = 3600;
const COLLECTORS: [CollectorId; 3] = [
    CollectorId::Scheduler,
    CollectorId::Queue,
    CollectorId::Accounting,
];

/// Writes a cluster in which nothing is the same as in any earlier refresh.
fn write_cluster(dir: &Path, turn: i64) {
    let now = 1_800_000_000 + turn * INTERVAL;
    let (mut queue, mut users, mut ended) = (String::new(), String::new(), String::new());
    for n in turn * 4 + 1..turn * 4 + 5 {
        queue += &format!("{n}|PENDING|{n}|u{n}|a{n}|cpu|q{n}|1|{now}|0|n/a|cpu=1|Reason{n}|\n");
        users += &format!("\tu{n} ({n:8}) count:{n} total_time:{n}\n");
        ended += &format!(
            "{n}|{n}|{n}|u{n}|a{n}|cpu|FAILED|{now}|{now}|{now}|{now}|1|9|cpu=1|||||job|\n"
        );
    }
    for (name, text) in [
        (
            "recording.json",
            format!(r#"{{"version":1,"time":{now},"identity":{{"uid":0,"name":"root"}}}}"#),
        ),
        (
            "squeue.txt",
            format!("last_update_time={now} records=4\n{queue}"),
        ),
        (
            "sdiag.txt",
            format!("Server thread count: 1\nRemote Procedure Call statistics by user\n{users}"),
        ),
        ("sacct-jobs.txt", ended),
    ] {
        // Truncating a file would make some file systems write it to disk.
        let _ = fs::remove_file(dir.join(name));
        fs::write(dir.join(name), text).unwrap();
    }
}

fn resident_kib() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let (_, rest) = status.split_once("RssAnon:").unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn memory_and_series_stay_flat() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("sacct-steps.txt"), "").unwrap();
    let database = "SLURM_VERSION = 24.11.5\nSLURMDBD_VERSION = 24.11.5\nPrivateData = none\n";
    fs::write(dir.path().join("dbd-config.txt"), database).unwrap();
    let site = Site::new(Options {
        intervals: COLLECTORS
            .map(|id| (id, Duration::from_secs(INTERVAL as u64)))
            .into(),
        max_users: 2,
        ..Options::default()
    });
    let mut collectors = COLLECTORS.map(|id| id.build(site.clone(), None));
    let view = View {
        names: Names::Published,
        is_expired: false,
        time_shift: 0,
    };
    let (mut early_series, mut early_kib) = (0, 0);
    for turn in 0..REFRESHES {
        write_cluster(dir.path(), turn);
        let slurm = Slurm::replay(Recording::from_dir(dir.path()).unwrap());
        let readings = collectors
            .each_mut()
            .map(|collector| collector.poll(&slurm).unwrap());
        assert_eq!(slurm.skipped_rows(), 0);
        let series = || {
            readings
                .iter()
                .map(|reading| reading.families.viewed(view).series())
                .sum()
        };
        if turn == REFRESHES / 5 {
            (early_series, early_kib) = (series(), resident_kib());
        } else if turn > REFRESHES / 5 && turn % 97 == 0 {
            assert_eq!(series(), early_series);
        }
    }
    assert!(early_series > 100);
    let late_kib = resident_kib();
    assert!(
        late_kib < early_kib + 512,
        "from {early_kib} to {late_kib} KiB"
    );
}
