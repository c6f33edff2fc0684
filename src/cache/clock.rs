//! When each collector polls, and when its values grow too old to show.

use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep_until};

use super::{Board, Poller};
use crate::collectors::CollectorId;

/// The most ticks from one poll to the next, however the controller is doing.
const MAX_TICKS: u32 = 4;
/// Backing off stops here, so that a recovery is soon seen.
const MAX_BACK_OFF: Duration = Duration::from_secs(300);
/// The rest between two polls of a collector that is catching up.
const CATCH_UP_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
enum Outcome {
    Done,
    HasMore,
    Failed,
}

/// Polls once and puts the result on the board. `None` once the exporter is stopping.
fn poll(poller: &mut Poller, board: &Board) -> Option<Outcome> {
    let attempt = poller.poll()?;
    let outcome = match &attempt.outcome {
        Ok(reading) if reading.has_more => Outcome::HasMore,
        Ok(_) => Outcome::Done,
        Err(_) => Outcome::Failed,
    };
    board.record(attempt);
    Some(outcome)
}

/// Runs every collector until it has nothing more to catch up on, and publishes the result.
pub fn poll_to_completion(pollers: Vec<Poller>, board: &Board) {
    std::thread::scope(|threads| {
        for mut poller in pollers {
            threads.spawn(move || while let Some(Outcome::HasMore) = poll(&mut poller, board) {});
        }
    });
    board.publish();
}

/// How long after one poll began the next one does: a whole number of intervals, so that missed
/// ticks are dropped.
fn delay(interval: Duration, took: Duration, failures_in_a_row: u32) -> Duration {
    let ticks_in = |span: Duration| span.div_duration_f64(interval);
    let for_failing = 2_u32.saturating_pow(failures_in_a_row.saturating_sub(1));
    // A slow controller spends at most a quarter of its time on one collector.
    let for_slowness = ticks_in(took * 4).ceil() as u32;
    let most = (ticks_in(MAX_BACK_OFF) as u32).clamp(1, MAX_TICKS);
    let already_missed = ticks_in(took) as u32;
    interval
        * for_failing
            .max(for_slowness)
            .min(most)
            .max(already_missed + 1)
}

/// Withdraws a collector's gauges when their time comes, whatever else is being waited for.
struct Expiry {
    id: CollectorId,
    board: Arc<Board>,
    at: Option<Instant>,
}

impl Expiry {
    async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        if let Some(at) = self.at {
            tokio::select! {
                biased;
                done = &mut work => return done,
                () = sleep_until(at) => self.at = None,
            }
            let (id, board) = (self.id, self.board.clone());
            board.expire(id);
            let _ = spawn_blocking(move || board.publish()).await;
        }
        work.await
    }
}

/// A thread for one collector. glibc keeps freed memory by thread, so on a pool every thread would
/// come to keep as much as the largest poll needs.
struct Worker(mpsc::Sender<mpsc::Sender<Outcome>>);

impl Worker {
    fn start(mut poller: Poller, board: Arc<Board>) -> Self {
        let (requests, inbox) = mpsc::channel::<mpsc::Sender<_>>();
        let runtime = Handle::current();
        std::thread::spawn(move || {
            let _its_clock = runtime.enter();
            for reply in inbox {
                let Some(outcome) = poll(&mut poller, &board) else {
                    return;
                };
                board.publish();
                let _ = reply.send(outcome);
            }
        });
        Self(requests)
    }

    /// Polls and publishes. `None` once the exporter is stopping.
    async fn poll(&self) -> Option<Outcome> {
        let (reply, outcome) = mpsc::channel();
        self.0.send(reply).ok()?;
        // The runtime waits for a blocking task when it shuts down, and so for the client to be reaped.
        spawn_blocking(move || outcome.recv().ok()).await.ok()?
    }
}

/// Polls one collector until the exporter stops.
pub async fn keep_polling(poller: Poller, board: Arc<Board>) {
    let (id, interval) = (poller.id, poller.interval);
    let mut expiry = Expiry {
        id,
        board: board.clone(),
        at: None,
    };
    let worker = Worker::start(poller, board.clone());
    let mut failures_in_a_row = 0_u32;
    let mut tick = Instant::now();
    loop {
        let Some(outcome) = expiry.during(worker.poll()).await else {
            return;
        };
        failures_in_a_row = match outcome {
            Outcome::Failed => failures_in_a_row.saturating_add(1),
            Outcome::Done | Outcome::HasMore => 0,
        };
        let due = match outcome {
            Outcome::HasMore => Instant::now() + CATCH_UP_PAUSE,
            Outcome::Done | Outcome::Failed => {
                tick + delay(interval, tick.elapsed(), failures_in_a_row)
            }
        };
        if failures_in_a_row == 0 {
            expiry.at = Some(due + 2 * interval);
        }
        let next_tick = async {
            tokio::select! {
                () = sleep_until(due) => due,
                () = board.site().config_is_wanted.notified(), if id == CollectorId::Config => Instant::now(),
            }
        };
        tick = expiry.during(next_tick).await;
    }
}

#[cfg(test)]
mod tests;
