//! Keeps each collector's last reading, and publishes them all as one immutable value.

use std::sync::{Arc, Mutex};

use arc_swap::ArcSwap;
use jiff::Timestamp;

use super::exposition::{Exposition, Part};
use super::health::{self, Health};
use super::poller::Attempt;
use crate::collectors::families::{Families, View};
use crate::collectors::labels::Names;
use crate::collectors::queue::Backlog;
use crate::collectors::site::{Privacy, Site};
use crate::collectors::{CollectorId, Reading};
use crate::slurm::config::Config;

/// Everything that a request can be answered with.
#[derive(Default)]
pub struct Published {
    /// The metrics.
    pub exposition: Exposition,
    /// What the status page shows.
    pub status: Status,
}

/// The state of the exporter and of the queue, in brief.
#[derive(Default)]
pub struct Status {
    /// Each collector that is on.
    pub collectors: Vec<Health>,
    /// The queue, unless it is unread or expired.
    pub backlog: Option<Arc<Backlog>>,
    /// The cluster's configuration, once it is read.
    pub config: Option<Arc<Config>>,
    /// Whether people may be named.
    pub privacy: Option<Privacy>,
    /// Whether all this comes from a recording.
    pub is_replay: bool,
}

impl Status {
    /// Whether every collector has made its first attempt. Once true, it stays true.
    pub fn is_ready(&self) -> bool {
        self.collectors.iter().all(|health| health.polls > 0)
    }
}

struct Entry {
    health: Health,
    reading: Reading,
    /// The reading as it was last encoded, and how.
    encoded: Option<(View, Part)>,
}

/// Where the collectors put their readings, and requests find them.
pub struct Board {
    site: Arc<Site>,
    entries: Mutex<Vec<Entry>>,
    published: ArcSwap<Published>,
    started: Timestamp,
    /// For a recording, the seconds to add to its timestamps.
    replay_shift: Option<i64>,
}

impl Board {
    /// A board for the collectors that are on, with nothing read yet.
    pub fn new(site: Arc<Site>, replay_shift: Option<i64>) -> Arc<Self> {
        let entries = site.options.intervals.iter().map(|(&id, &interval)| Entry {
            health: Health::new(id, interval),
            reading: Reading::default(),
            encoded: None,
        });
        let board = Self {
            entries: Mutex::new(entries.collect()),
            site,
            published: ArcSwap::default(),
            started: Timestamp::now(),
            replay_shift,
        };
        board.publish();
        Arc::new(board)
    }

    /// What was last published. This never waits.
    pub fn published(&self) -> Arc<Published> {
        self.published.load_full()
    }

    pub(super) fn site(&self) -> &Site {
        &self.site
    }

    fn change(&self, id: CollectorId, change: impl FnOnce(&mut Entry)) {
        let mut entries = crate::lock(&self.entries);
        entries
            .iter_mut()
            .find(|entry| entry.health.id == id)
            .map(change);
    }

    /// Takes in a poll's outcome. A failure is logged when it starts and when it ends.
    pub(super) fn record(&self, attempt: Attempt) {
        let collector = attempt.id.name();
        self.change(attempt.id, |entry| {
            let health = &mut entry.health;
            health.polls += 1;
            health.duration = attempt.duration;
            health.commands = attempt.commands;
            health.skipped_rows = attempt.skipped_rows;
            match attempt.outcome {
                Ok(reading) => {
                    if health.error.take().is_some() {
                        tracing::info!(collector, "polling works again");
                    }
                    tracing::debug!(collector, "polled in {:?}", attempt.duration);
                    health.last_success = Some(Timestamp::now());
                    health.is_expired = false;
                    health.is_state_saved = reading.is_state_saved;
                    (entry.reading, entry.encoded) = (reading, None);
                }
                Err(error) => {
                    health.failures += 1;
                    if health.error.replace(format!("{error:#}")).is_none() {
                        tracing::error!(collector, "polling failed: {error:#}");
                    }
                }
            }
        });
    }

    /// Withdraws a collector's gauges until it next succeeds.
    pub(super) fn expire(&self, id: CollectorId) {
        self.change(id, |entry| entry.health.is_expired = true);
    }

    /// Encodes whatever has changed, and makes it what requests see.
    pub(super) fn publish(&self) {
        let mut entries = crate::lock(&self.entries);
        let privacy = self.site.privacy();
        for entry in entries.iter_mut() {
            let is_accounting = entry.health.id == CollectorId::Accounting;
            let view = View {
                names: if is_accounting {
                    privacy.accounting
                } else {
                    privacy.controller
                },
                is_expired: entry.health.is_expired,
                time_shift: self.replay_shift.unwrap_or(0),
            };
            if entry
                .encoded
                .as_ref()
                .is_none_or(|(encoded_as, _)| *encoded_as != view)
            {
                let part = encode(&entry.reading.families, view, false);
                entry.health.series = part.series;
                entry.encoded = Some((view, part));
            }
        }
        let current = entries.iter().filter(|entry| !entry.health.is_expired);
        let status = Status {
            collectors: entries.iter().map(|entry| entry.health.clone()).collect(),
            backlog: current
                .into_iter()
                .find_map(|entry| entry.reading.backlog.clone()),
            config: self.site.known_config(),
            privacy: Some(privacy),
            is_replay: self.replay_shift.is_some(),
        };
        let as_it_is = View {
            names: Names::Published,
            is_expired: false,
            time_shift: 0,
        };
        let mut own = health::describe(&status.collectors, privacy, self.started);
        if self.site.options.polls_once {
            health::remove_process(&mut own);
        }
        let own = encode(&own, as_it_is, true);
        let parts = entries
            .iter()
            .filter_map(|entry| Some(&entry.encoded.as_ref()?.1));
        let exposition = Exposition::join(&parts.chain([&own]).collect::<Vec<_>>());
        self.published
            .store(Arc::new(Published { exposition, status }));
    }
}

fn encode(families: &Families, view: View, is_last: bool) -> Part {
    Part::encode(families.viewed(view), is_last).unwrap_or_else(|error| {
        tracing::error!("cannot encode metrics, which is a bug in slurm-exporter: {error:#}");
        Part::default()
    })
}
