//! What a client says on stderr: whether it is an error, and the line worth showing.

use std::sync::LazyLock;

use regex::Regex;

use crate::slurm::value::printable;

const MAX_LINE_BYTES: usize = 500;

/// Clients exit 0 after some errors that leave their output incomplete.
static ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(^|[ :])(error|fatal):").expect("a valid pattern"));

/// Remarks on slurm.conf, which every client prints as errors and which change no answer, and
/// munge's advice, which comes before the error that names the cause.
const REMARKS: [&str; 4] = [
    "If munged is up",
    "error: Ignoring ",
    " is defunct",
    "specified more than once",
];

#[derive(Default)]
pub struct Complaints {
    unfinished: Vec<u8>,
    first_error: Option<String>,
    last_line: Option<String>,
}

impl Complaints {
    /// Takes the next bytes. An empty slice marks the end.
    pub fn extend(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let room = MAX_LINE_BYTES - self.unfinished.len();
            self.unfinished.extend(piece.iter().take(room));
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
        if bytes.is_empty() {
            self.end_line();
        }
    }

    fn end_line(&mut self) {
        let line = printable(String::from_utf8_lossy(&self.unfinished).trim()).into_owned();
        self.unfinished.clear();
        if line.is_empty() || REMARKS.iter().any(|remark| line.contains(remark)) {
            return;
        }
        if self.first_error.is_none() && ERROR.is_match(&line) {
            self.first_error = Some(line);
        } else {
            self.last_line = Some(line);
        }
    }

    pub fn has_error(&self) -> bool {
        self.first_error.is_some()
    }

    /// The first error names the cause, and a later one often only its consequence.
    pub fn message(&self) -> Option<String> {
        match (&self.first_error, &self.last_line) {
            (Some(first), Some(last)) if last != first && ERROR.is_match(last) => {
                Some(format!("{first}; {last}"))
            }
            (first, last) => first.clone().or_else(|| last.clone()),
        }
    }
}
