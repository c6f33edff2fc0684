//! Fuzzes one file of the folder that it is started in, through everything that reads that file.
//!
//! The folder holds a recording, and `FUZZ_FILE` names the file. `run` beside this sets both up.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use prometheus_client::encoding::text;
use prometheus_client::registry::Registry;
use slurm_exporter::collectors::families::View;
use slurm_exporter::collectors::labels::Names;
use slurm_exporter::collectors::site::Site;
use slurm_exporter::collectors::{CollectorId, Options};
use slurm_exporter::slurm::Slurm;
use slurm_exporter::slurm::recording::Recording;
use slurm_exporter::slurm::timeline::{accounted, queued};
use slurm_exporter::state::StateDir;
use slurm_exporter::web::Security;

static FILE: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_FILE").unwrap());

fn reader_of(file: &str) -> CollectorId {
    match file.split(['.', '-']).next().unwrap() {
        "sdiag" => CollectorId::Scheduler,
        "squeue" | "array" | "queue" => CollectorId::Queue,
        "sacct" | "accounting" => CollectorId::Accounting,
        "sshare" => CollectorId::Fairshare,
        "dbd" | "rights" => CollectorId::Config,
        name => CollectorId::ALL
            .into_iter()
            .find(|id| id.name() == name)
            .unwrap(),
    }
}

fn replay() -> Slurm {
    Slurm::replay(Recording::from_dir(Path::new(".")).unwrap())
}

fn poll(id: CollectorId, has_state: bool) {
    let options = Options {
        intervals: [id, CollectorId::Partitions]
            .map(|id| (id, id.default_interval()))
            .into(),
        max_users: 2,
        max_lookups: 3,
        has_per_node_series: true,
        polls_once: true,
        ..Options::default()
    };

    let state = has_state.then(|| StateDir::open("state".into()).unwrap());
    let Ok(reading) = id.build(Site::new(options), state).poll(&replay()) else {
        return;
    };
    let view = View {
        names: Names::Published,
        is_expired: false,
        time_shift: 0,
    };
    let (mut registry, mut body) = (Registry::default(), String::new());
    registry.register_collector(Box::new(reading.families.viewed(view)));
    text::encode(&mut body, &registry).unwrap();
    for sample in body.lines().filter(|line| !line.starts_with('#')) {
        assert!(
            sample.starts_with("slurm_") && !sample.ends_with(" NaN"),
            "{sample}"
        );
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = FILE.as_str();
    if file.ends_with(".json") {
        let _ = std::fs::remove_dir_all("state");
        std::fs::create_dir("state").unwrap();
        std::fs::write(Path::new("state").join(file), bytes).unwrap();
        poll(reader_of(file), true);
    } else {
        std::fs::write(file, bytes).unwrap();
        match file {
            "web.yml" => drop(Security::load(Path::new(file))),
            "squeue-timeline.txt" => drop(queued::read(&replay(), |_, _| {})),
            "sacct-timeline.txt" => {
                let (slurm, mut ended) = (replay(), accounted::Ended::default());
                let _ = ended.read(&slurm, &(0..1 << 32), drop);
                let _ = ended.finish(&slurm, drop);
            }
            _ => poll(reader_of(file), false),
        }
    }
});
