//! A progress bar on standard error, which shows only on a terminal and only once work is slow.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::Format;

const PATIENCE: Duration = Duration::from_millis(700);

/// How far the work has come. Dropping it clears the bar, so drop it before printing a table.
pub struct Progress {
    bar: ProgressBar,
    is_waiting_to_show: bool,
}

impl Progress {
    /// For work of `total` units. CSV and JSON that flow to the terminal are their own progress.
    pub fn new(total: u64, format: Format) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg}, {elapsed}");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Self {
            bar,
            is_waiting_to_show: io::stderr().is_terminal()
                && (format == Format::Table || !io::stdout().is_terminal()),
        }
    }

    /// Notes that `done` units are done, in which `jobs` jobs were read.
    pub fn set(&mut self, done: u64, jobs: u64) {
        self.bar.set_position(done);
        self.bar.set_message(super::human::counted(jobs, "job"));
        if self.is_waiting_to_show && self.bar.elapsed() > PATIENCE {
            self.is_waiting_to_show = false;
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            self.bar.enable_steady_tick(Duration::from_millis(250));
        }
    }
}
