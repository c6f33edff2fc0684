//! An answer from Slurm that several collectors need, read by whichever needs it first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use arc_swap::ArcSwapOption;

/// For how long one failure answers everyone who asks.
const FAILURE_LASTS: Duration = Duration::from_secs(5);

/// A value that is read at most about once in an interval, however many ask for it.
pub struct SharedRead<T> {
    good_for: Duration,
    latest: ArcSwapOption<T>,
    last_attempt: Mutex<Option<Attempt<T>>>,
    is_outdated: AtomicBool,
}

struct Attempt<T> {
    good_until: Instant,
    outcome: Result<Arc<T>, String>,
}

impl<T> SharedRead<T> {
    pub fn new(interval: Duration) -> Self {
        Self {
            // A little short, so that its own collector's next tick finds it due.
            good_for: interval.mul_f64(0.9),
            latest: ArcSwapOption::empty(),
            last_attempt: Mutex::new(None),
            is_outdated: AtomicBool::new(false),
        }
    }

    /// The last value that was read, however old. This never waits.
    pub fn latest(&self) -> Option<Arc<T>> {
        self.latest.load_full()
    }

    /// Makes the next [`Self::current`] ask Slurm.
    pub fn outdate(&self) {
        self.is_outdated.store(true, Ordering::Relaxed);
    }

    /// The outcome of a recent read, or of a new one.
    pub fn current(&self, read: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut last = crate::lock(&self.last_attempt);
        let is_outdated = self.is_outdated.swap(false, Ordering::Relaxed);
        last.take_if(|attempt| is_outdated || Instant::now() >= attempt.good_until);
        let attempt = last.get_or_insert_with(|| {
            let started = Instant::now();
            let outcome = read().map(Arc::new).map_err(|error| format!("{error:#}"));
            // A failure counts from its end, or all who waited for a timeout would wait out another.
            let good_until = match outcome {
                Ok(_) => started + self.good_for,
                Err(_) => Instant::now() + FAILURE_LASTS,
            };
            Attempt {
                good_until,
                outcome,
            }
        });
        let value = attempt
            .outcome
            .clone()
            .map_err(|message| anyhow!(message))?;
        self.latest.store(Some(value.clone()));
        Ok(value)
    }

    /// As [`Self::current`], but an older value is better than a failure.
    pub fn current_or_latest(&self, read: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        self.current(read)
            .or_else(|error| self.latest().ok_or(error))
    }
}
