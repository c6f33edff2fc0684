//! What the commands that people run by hand share: a period as it is typed, and ways to show it.

pub mod export;
pub mod human;
mod period;
mod progress;
mod screen;
mod table;

use std::io::{self, BufWriter, StdoutLock};

pub use period::{Clock, PeriodFlags};
pub use progress::Progress;
pub use screen::{Screen, Tone};
pub use table::{Cell, Column, Table};

/// The value of `--format`.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Table,
    /// For spreadsheets
    Csv,
    /// For programs
    Json,
}

/// Standard output, buffered. Flush it at the end, or a full disk goes unnoticed.
pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

/// Whether a character steers a terminal, or reorders the text around it.
fn is_steering(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        )
}

/// A user's text, with nothing in it that steers.
pub fn inert(text: &str) -> String {
    text.replace(is_steering, "\u{fffd}")
}
