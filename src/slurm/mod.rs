//! Runs Slurm's command-line clients, or replays a recording of them, and parses what they print.

pub mod aliases;
mod answer;
pub mod array;
pub mod assoc_mgr;
mod call;
pub mod config;
pub mod licenses;
mod listing;
pub mod nodes;
pub mod partitions;
pub mod reason;
pub mod recording;
pub mod reservations;
pub mod runner;
pub mod sacct;
pub mod sacctmgr;
pub mod sdiag;
pub mod squeue;
pub mod sshare;
pub mod task_set;
pub mod timeline;
pub mod value;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use answer::{Answer, BadRow};
pub use call::{Call, MARK, Scrub, Target};
use recording::{Recorder, Recording};
use runner::Runner;
pub use value::UnixTime;

/// A way to ask Slurm, which counts what is asked through it.
#[derive(Clone)]
pub struct Slurm {
    source: Arc<Source>,
    tally: Arc<Tally>,
}

enum Source {
    Live {
        runner: Runner,
        recorder: Option<Recorder>,
        identity: OnceLock<Identity>,
    },
    Replay(Recording),
}

#[derive(Default)]
struct Tally {
    commands: AtomicU64,
    skipped_rows: AtomicU64,
    /// The programs whose last answer had a bad row, so that a lasting one is logged once.
    logged: Mutex<Vec<&'static str>>,
}

/// The account that runs the clients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// Its user id.
    pub uid: u32,
    /// Its name, if this host knows one.
    pub name: Option<String>,
}

impl Slurm {
    /// Asks the real clients, and saves their answers if there is a recorder.
    pub fn live(runner: Runner, recorder: Option<Recorder>) -> Self {
        Self::new(Arc::new(Source::Live {
            runner,
            recorder,
            identity: OnceLock::new(),
        }))
    }

    /// Answers from a recording.
    pub fn replay(recording: Recording) -> Self {
        Self::new(Arc::new(Source::Replay(recording)))
    }

    fn new(source: Arc<Source>) -> Self {
        Self {
            source,
            tally: Arc::default(),
        }
    }

    /// The same source with counts of its own, for one collector.
    pub fn counted_apart(&self) -> Self {
        Self::new(self.source.clone())
    }

    /// Starts a call. Dropping the answer ends the client.
    pub fn ask<'a>(&'a self, call: &'a Call) -> Result<Answer<'a>> {
        self.tally.commands.fetch_add(1, Ordering::Relaxed);
        Ok(match &*self.source {
            Source::Live {
                runner, recorder, ..
            } => {
                let mark = call::fresh_mark();
                let output = Box::new(runner.start(call, &mark)?);
                Answer::new(call, output, &mark, &self.tally, recorder.as_ref())
            }
            Source::Replay(recording) => {
                let output = recording.open(call)?;
                Answer::new(call, output, recording::SAVED_MARK, &self.tally, None)
            }
        })
    }

    /// The time now. It stands still in a recording, and while one is made.
    pub fn now(&self) -> UnixTime {
        match &*self.source {
            Source::Live { recorder, .. } => recorder
                .as_ref()
                .map_or_else(value::wall_clock, Recorder::time),
            Source::Replay(recording) => recording.time(),
        }
    }

    /// Whether the answers come from a recording.
    pub fn is_replay(&self) -> bool {
        matches!(*self.source, Source::Replay(_))
    }

    /// The account that Slurm sees.
    pub fn identity(&self) -> Identity {
        match &*self.source {
            Source::Live {
                runner, identity, ..
            } => identity.get().cloned().unwrap_or_else(|| {
                // A name that is missing now may be there once the directory service is up.
                let found = runner.identity();
                if found.name.is_some() {
                    identity.get_or_init(|| found.clone());
                }
                found
            }),
            Source::Replay(recording) => recording.identity().clone(),
        }
    }

    /// Writes the head of the recording, if one is being made.
    pub fn start_recording(&self) -> Result<()> {
        match &*self.source {
            Source::Live {
                recorder: Some(recorder),
                ..
            } => recorder.start(&self.identity()),
            _ => Ok(()),
        }
    }

    /// Ends every running client and refuses to start another.
    pub fn stop(&self) {
        if let Source::Live { runner, .. } = &*self.source {
            runner.stop();
        }
    }

    /// Whether [`Self::stop`] was called.
    pub fn is_stopped(&self) -> bool {
        matches!(&*self.source, Source::Live { runner, .. } if runner.is_stopped())
    }

    /// How many calls were made.
    pub fn commands(&self) -> u64 {
        self.tally.commands.load(Ordering::Relaxed)
    }

    /// How many rows could not be read.
    pub fn skipped_rows(&self) -> u64 {
        self.tally.skipped_rows.load(Ordering::Relaxed)
    }
}
