use std::sync::Mutex;

use anyhow::{Result, bail};

use super::*;
use crate::cache::exposition::Format;
use crate::collectors::families::Families;
use crate::collectors::site::Site;
use crate::collectors::{Collector, Options, Reading};
use crate::slurm::Slurm;
use crate::slurm::recording::Recording;

const MINUTE: Duration = Duration::from_secs(60);

crate::collectors::metric::metrics! {
    LEVEL = Gauge "level" [collector] "A gauge.";
    EVENTS = Counter "events_total" [collector] "A counter.";
}

/// A collector whose nth poll succeeds, fails or panics as the nth letter says, and then succeeds.
struct Scripted {
    id: CollectorId,
    script: std::str::Chars<'static>,
    polled_at: Arc<Mutex<Vec<Instant>>>,
}

impl Collector for Scripted {
    fn poll(&mut self, _: &Slurm) -> Result<Reading> {
        self.polled_at.lock().unwrap().push(Instant::now());
        match self.script.next() {
            Some('f') => bail!("no answer"),
            Some('p') => panic!("a bug"),
            _ => {}
        }
        let mut out = Families::default();
        out.add(&LEVEL, [self.id.name()], 7);
        out.add(&EVENTS, [self.id.name()], METRICS.len());
        Ok(out.into())
    }
}

struct Bench {
    board: Arc<Board>,
    started: Instant,
    polled_at: Vec<Arc<Mutex<Vec<Instant>>>>,
}

impl Bench {
    fn start(scripts: &[(CollectorId, &'static str)]) -> Self {
        let options = Options {
            intervals: scripts.iter().map(|&(id, _)| (id, MINUTE)).collect(),
            ..Options::default()
        };
        let board = Board::new(Site::new(options), None);
        let slurm = Slurm::replay(Recording::demo().unwrap());
        let spawn = |&(id, script): &(_, &'static str)| {
            let polled_at = Arc::<Mutex<_>>::default();
            let collector = Scripted {
                id,
                script: script.chars(),
                polled_at: polled_at.clone(),
            };
            tokio::spawn(keep_polling(
                Poller::new(id, MINUTE, Box::new(collector), &slurm),
                board.clone(),
            ));
            polled_at
        };
        let polled_at = scripts.iter().map(spawn).collect();
        Self {
            board,
            started: Instant::now(),
            polled_at,
        }
    }

    async fn metrics_at(&self, seconds: u64) -> String {
        sleep_until(self.started + Duration::from_secs(seconds)).await;
        let body = self
            .board
            .published()
            .exposition
            .body(Format::Classic, false)
            .concat();
        String::from_utf8(body).unwrap()
    }

    fn poll_seconds(&self, collector: usize) -> Vec<u64> {
        let times = self.polled_at[collector].lock().unwrap();
        times
            .iter()
            .map(|&time| (time - self.started).as_secs())
            .collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_failing_collector_backs_off_and_returns_to_its_rate() {
    let bench = Bench::start(&[(CollectorId::Queue, "sffff"), (CollectorId::Nodes, "")]);
    bench.metrics_at(790).await;
    assert_eq!(bench.poll_seconds(0), [0, 60, 120, 240, 480, 720, 780]);
    assert_eq!(
        bench.poll_seconds(1),
        (0..=780).step_by(60).collect::<Vec<_>>()
    );
}

#[tokio::test(start_paused = true)]
async fn gauges_outlast_failure_by_three_intervals_and_counters_stay() {
    let bench = Bench::start(&[(CollectorId::Queue, "sff")]);
    let gauge = "level{collector=\"queue\"} 7";
    let failing = bench.metrics_at(179).await;
    assert!(failing.contains(gauge) && failing.contains("poll_success{collector=\"queue\"} 0"));
    let expired = bench.metrics_at(181).await;
    assert!(!expired.contains("level") && expired.contains("events_total{collector=\"queue\"} 2"));
    let recovered = bench.metrics_at(241).await;
    assert!(recovered.contains(gauge) && recovered.contains("poll_success{collector=\"queue\"} 1"));
}

#[tokio::test(start_paused = true)]
async fn a_panic_is_one_collectors_failure_and_invents_nothing() {
    let bench = Bench::start(&[(CollectorId::Queue, "p"), (CollectorId::Nodes, "")]);
    let metrics = bench.metrics_at(1).await;
    assert!(metrics.contains("poll_success{collector=\"queue\"} 0"));
    assert!(metrics.contains("level{collector=\"nodes\"} 7"));
    assert!(!metrics.contains("level{collector=\"queue\"}"));
    assert!(!metrics.contains("last_success_timestamp_seconds{collector=\"queue\"}"));
    assert!(bench.board.published().status.is_ready());
    assert!(
        bench
            .metrics_at(61)
            .await
            .contains("level{collector=\"queue\"} 7")
    );
}

#[tokio::test(start_paused = true)]
async fn a_restart_of_the_controller_wakes_only_the_config_collector() {
    let bench = Bench::start(&[(CollectorId::Config, ""), (CollectorId::Queue, "")]);
    bench.metrics_at(10).await;
    bench.board.site().doubt_settings();
    bench.metrics_at(20).await;
    assert_eq!(
        (bench.poll_seconds(0), bench.poll_seconds(1)),
        (vec![0, 10], vec![0])
    );
}

#[test]
fn a_slow_poll_is_repeated_less_often_and_missed_ticks_are_dropped() {
    let minutes_after = |seconds| delay(MINUTE, Duration::from_secs(seconds), 0).as_secs() / 60;
    assert_eq!(
        [1, 15, 16, 50, 200, 400].map(minutes_after),
        [1, 1, 2, 4, 4, 7]
    );
    assert_eq!(delay(5 * MINUTE, Duration::ZERO, 9), 5 * MINUTE);
}
