//! Stand-ins for the names in a recording. One name gets the same stand-in in every file.

use foldhash::HashMap;

use super::recording::SAVED_MARK;
use super::value::NOBODY_UID;

/// Names that are the same on every cluster, and words that Slurm prints in place of a name.
const IMPERSONAL: [&str; 6] = ["", "root", "nobody", "(null)", "n/a", "N/A"];

/// The stand-ins handed out so far.
#[derive(Default)]
pub struct Aliases {
    by_kind: HashMap<&'static str, HashMap<String, usize>>,
}

impl Aliases {
    fn number(&mut self, kind: &'static str, name: &str) -> usize {
        let known = self.by_kind.entry(kind).or_default();
        let next = known.len() + 1;
        *known.entry(name.to_owned()).or_insert(next)
    }

    /// `kind` and a number, such as `reservation3`.
    pub fn name(&mut self, kind: &'static str, name: &str) -> String {
        if IMPERSONAL.contains(&name) {
            return name.to_owned();
        }
        format!("{kind}{}", self.number(kind, name))
    }

    /// The stand-in for a user's name.
    pub fn user(&mut self, name: &str) -> String {
        self.name("user", name)
    }

    /// The stand-in for an account's name.
    pub fn account(&mut self, name: &str) -> String {
        self.name("account", name)
    }

    /// The stand-in for a host's name.
    pub fn host(&mut self, name: &str) -> String {
        self.name("host", name)
    }

    /// The stand-in for a user id.
    pub fn uid(&mut self, uid: u32) -> u32 {
        match uid {
            0 | NOBODY_UID => uid,
            _ => 100_000 + self.number("uid", &uid.to_string()) as u32,
        }
    }

    /// The stand-in for a user id as Slurm printed it.
    pub fn uid_text(&mut self, text: &str) -> String {
        super::value::wrapped_u32(text)
            .map_or_else(|_| String::new(), |uid| self.uid(uid).to_string())
    }
}

/// Rewrites a table's row, given the columns' names. `replace` returns `None` to keep a field.
pub fn rewrite_row(
    row: &str,
    columns: &[&str],
    mut replace: impl FnMut(&str, &str) -> Option<String>,
) -> String {
    std::iter::zip(columns, row.split(SAVED_MARK))
        .map(|(column, field)| replace(column, field).unwrap_or_else(|| field.into()) + SAVED_MARK)
        .collect()
}
