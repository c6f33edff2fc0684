//! The description of one run of a Slurm client.

use super::aliases::Aliases;

/// Stands in an argument for the text that ends each field.
///
/// Slurm escapes nothing, so any fixed separator could be typed into an account or job name.
/// Each call therefore gets a random one, which no job that already exists can hold.
pub const MARK: &str = "{mark}";

pub(super) fn fresh_mark() -> String {
    let letters = std::iter::repeat_with(fastrand::alphabetic).take(7);
    std::iter::once('|').chain(letters).collect()
}

/// What a call costs, which decides its deadline and whether it waits its turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// slurmctld, taking locks that hold up scheduling. One such call runs at a time.
    Controller,
    /// Something quick that takes none of those locks.
    Unlocked,
    /// A job query to slurmdbd.
    Database,
}

/// Rewrites one record for a recording without real names. An empty result drops it.
/// A table's row comes with `|` after each field.
pub type Scrub = fn(&str, &mut Aliases) -> String;

/// One run of a Slurm client.
#[derive(Debug)]
pub struct Call {
    /// Its name in a recording. Calls with the same name share a file.
    pub name: String,
    /// The client.
    pub program: &'static str,
    /// The client's arguments, which may hold [`MARK`].
    pub args: Vec<String>,
    /// What it costs.
    pub target: Target,
    /// How much output is too much.
    pub max_bytes: u64,
    /// How to take real names out of its output.
    pub scrub: Scrub,
    /// Whether each time that it prints is followed by [`MARK`], which tells it from a user's text.
    pub marks_times: bool,
}

impl Call {
    /// A call whose output does not grow with the number of jobs or nodes.
    pub fn new(
        name: impl Into<String>,
        target: Target,
        program: &'static str,
        args: &[&str],
        scrub: Scrub,
    ) -> Self {
        Self {
            name: name.into(),
            program,
            args: args.iter().map(|&arg| arg.to_owned()).collect(),
            target,
            max_bytes: 16 << 20,
            scrub,
            marks_times: false,
        }
    }

    /// Has each time followed by [`MARK`].
    #[must_use]
    pub fn with_marked_times(self) -> Self {
        Self {
            marks_times: true,
            ..self
        }
    }

    /// Allows the output of about twenty million jobs.
    #[must_use]
    pub fn large(self) -> Self {
        Self {
            max_bytes: 4 << 30,
            ..self
        }
    }
}
