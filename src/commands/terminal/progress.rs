//! A progress bar on standard error, which shows only on a terminal and only once work is slow.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::Format;

const PATIENCE: Duration = Duration::from_millis(700);

/// How far the work has come. Dropping it clears the bar, so drop it before printing a table.
pub struct Progress {
    bar: ProgressBar,
    /// The thread that shows the bar in a while, and a way to call that off.
    timer: Option<(JoinHandle<()>, Sender<()>)>,
}

impl Progress {
    /// For work of `total` units. CSV and JSON that flow to the terminal are their own progress.
    pub fn new(total: u64, format: Format) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg}, {elapsed}");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is valid"))
            .with_message("0 jobs");
        let is_wanted =
            io::stderr().is_terminal() && (format == Format::Table || !io::stdout().is_terminal());
        let timer = is_wanted.then(|| {
            let (bar, (call_off, called_off)) = (bar.clone(), mpsc::channel());
            let show_later = move || {
                if called_off.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    bar.enable_steady_tick(Duration::from_millis(250));
                }
            };
            (thread::spawn(show_later), call_off)
        });
        Self { bar, timer }
    }

    /// Notes that `done` units are done, in which `jobs` jobs were read.
    pub fn set(&mut self, done: u64, jobs: u64) {
        self.bar.set_position(done);
        self.bar.set_message(super::human::counted(jobs, "job"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((thread, call_off)) = self.timer.take() {
            drop(call_off);
            let _ = thread.join();
        }
        self.bar.finish_and_clear();
    }
}
