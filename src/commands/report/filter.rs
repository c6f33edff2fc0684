//! Users, accounts, partitions and states, as people type them.

use anyhow::{Context, Result, ensure};

use crate::slurm::sacct::{Run, RunState};

/// Spellings beside Slurm's own, as [`squeezed`] leaves them.
const OTHER_SPELLINGS: [(&str, RunState); 7] = [
    ("canceled", RunState::Cancelled),
    ("complete", RunState::Completed),
    ("fail", RunState::Failed),
    ("timedout", RunState::Timeout),
    ("outofme", RunState::OutOfMemory),
    ("nodefailed", RunState::NodeFail),
    ("queued", RunState::Pending),
];

/// An empty list lets everything through.
pub struct Filter {
    pub users: Vec<String>,
    pub accounts: Vec<String>,
    pub partitions: Vec<String>,
    pub states: Vec<RunState>,
}

impl Filter {
    /// The arguments for `sacct`. States are not among them, since advice must see every state.
    pub fn arguments(&self) -> Vec<String> {
        [
            ("user", &self.users),
            ("accounts", &self.accounts),
            ("partition", &self.partitions),
        ]
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(option, names)| format!("--{option}={}", names.join(",")))
        .collect()
    }

    pub fn has_one_user(&self) -> bool {
        self.users.len() == 1
    }

    pub fn admits_user(&self, run: &Run) -> bool {
        lets_through(&self.users, |user| {
            user.eq_ignore_ascii_case(&run.user) || user.parse() == Ok(run.uid)
        })
    }

    pub fn admits_account_and_partition(&self, run: &Run) -> bool {
        lets_through(&self.accounts, |name| {
            name.eq_ignore_ascii_case(&run.account)
        }) && lets_through(&self.partitions, |name| {
            (run.partition.split(',')).any(|own| own.eq_ignore_ascii_case(name))
        })
    }

    pub fn admits_state(&self, state: RunState) -> bool {
        lets_through(&self.states, |&wanted| wanted == state)
    }
}

fn lets_through<T>(list: &[T], matches: impl FnMut(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(matches)
}

/// Cuts values at commas and spaces. Slurm gives quotes, brackets and `-1` meanings of their own,
/// and puts the rest into SQL, so only what a name can hold gets through.
pub fn names(values: &[String]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for value in values {
        let words = value.split(|c: char| c == ',' || c.is_whitespace());
        let known = names.len();
        for name in words.filter(|word| !word.is_empty()) {
            let is_plain = |c: char| c.is_alphanumeric() || "_-.@+$/:".contains(c);
            // A directory service may put a domain first, as in AD\ada.
            let is_valid = |part: &str| part.chars().all(is_plain) && !part.is_empty();
            ensure!(
                !name.starts_with('-') && name.splitn(2, '\\').all(is_valid),
                "{name:?} is not a valid name"
            );
            names.push(name.to_owned());
        }
        ensure!(names.len() > known, "the value is empty");
    }
    Ok(names)
}

/// Reads `oom`, `CD`, `canceled`, `out of memory` and lists of them.
pub fn states(values: &[String]) -> Result<Vec<RunState>> {
    let mut states = Vec::new();
    for item in values
        .iter()
        .flat_map(|value| value.trim_matches([',', ' ']).split(','))
    {
        let each_word = || {
            item.split_whitespace()
                .map(state)
                .collect::<Option<Vec<_>>>()
        };
        let found = state(item).map(|one| vec![one]).or_else(each_word);
        states.extend(found.filter(|found| !found.is_empty()).with_context(|| {
            let known: Vec<_> = RunState::ALL.iter().map(|state| state.label()).collect();
            format!("{item:?} is not one of {}", known.join(", "))
        })?);
    }
    Ok(states)
}

fn state(text: &str) -> Option<RunState> {
    let own = (RunState::ALL.iter()).flat_map(|&state| {
        [state.printed(), state.code(), state.label()].map(|name| (name, state))
    });
    let mut spellings = own.chain(OTHER_SPELLINGS);
    let found = spellings.find(|(name, _)| squeezed(name) == squeezed(text));
    found.map(|(_, state)| state)
}

/// Without case, spaces, or the `+` with which `sacct` ends a word that it cut.
fn squeezed(text: &str) -> String {
    text.to_lowercase().replace([' ', '_', '-', '+'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_are_read_in_any_spelling() {
        use RunState::{Cancelled, OutOfMemory};
        for text in [
            "oom,CA",
            "Out of memory, canceled,",
            "OUT_OF_ME+ CANCELLED+",
            " out-of-memory  cancelled",
        ] {
            assert_eq!(
                states(&[text.into()]).unwrap(),
                [OutOfMemory, Cancelled],
                "{text}"
            );
        }
        for text in ["", "done?", "cd nonsense"] {
            assert!(states(&[text.into()]).is_err(), "{text}");
        }
    }

    #[test]
    fn only_names_reach_sacct() {
        let typed = [" ada, j.doe-2@lab  AD\\bo,".into(), "7001".into()];
        assert_eq!(
            names(&typed).unwrap(),
            ["ada", "j.doe-2@lab", "AD\\bo", "7001"]
        );
        for text in [
            "",
            " ,",
            "-1",
            "ada --allusers",
            "o'neil",
            "a\\",
            "gpu[1-9]",
            "{mark}",
            "a%",
        ] {
            assert!(names(&[text.into()]).is_err(), "{text}");
        }
    }
}
