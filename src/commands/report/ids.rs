//! Jobs that are named by id, or by their `slurm-<id>.out` files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use crate::commands::terminal::human;
use crate::slurm::sacct::Run;
use crate::slurm::squeue::JobId;
use crate::slurm::task_set::TaskSet;

/// The size of the largest array that Slurm allows.
const MAX_TASKS: u32 = 4_000_001;
const MAX_LISTED: usize = 10;
/// What `%a` stands for in the file name of a job that is no array.
const NO_TASK: &str = "4294967294";

/// A job, its tasks or component, and a step, which stands for its job.
static ID: LazyLock<Regex> = LazyLock::new(|| {
    let part = r"(?:_([0-9]+)|_\[([^\]]*)\]|_\*|\+([0-9]+))?";
    let step = r"(?:\.(?:batch|extern|interactive|[0-9+]+))?";
    Regex::new(&format!(r"(?i)^[\s,]*([0-9]+){part}{step}(?:[\s,]+|$)")).expect("a valid pattern")
});
static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^slurm-([0-9]+(?:_[0-9]+)?)\.(?:out|err)$").expect("a valid pattern")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Whole,
    Task(u32),
    Component(u32),
}

/// An id as users know it. It sorts by job, and then by task or component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    /// The job, array or heterogeneous job.
    pub job: u32,
    part: Part,
}

impl Id {
    /// Waiting tasks that share a run sort after those that have their own.
    pub fn of(run: &Run) -> Self {
        let leader = run
            .printed_id
            .split_once('+')
            .and_then(|(job, _)| job.parse().ok());
        let (job, part) = match (&run.id, leader) {
            (&JobId::Single(id), Some(job)) => (job, Part::Component(id.wrapping_sub(job))),
            (&JobId::Single(job), None) => (job, Part::Whole),
            (&JobId::Task { array, task }, _) => (array, Part::Task(task)),
            (&JobId::Tasks { array, .. }, _) => (array, Part::Task(u32::MAX)),
        };
        Self { job, part }
    }

    fn whole(job: u32) -> Self {
        Self {
            job,
            part: Part::Whole,
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.part {
            Part::Whole => write!(out, "{}", self.job),
            Part::Task(task) => write!(out, "{}_{task}", self.job),
            Part::Component(offset) => write!(out, "{}+{offset}", self.job),
        }
    }
}

/// The ids that were named, and whether each has been found.
#[derive(Default)]
pub struct Ids(BTreeMap<Id, bool>);

impl Ids {
    /// Each argument is a list of ids, an output file or a folder of them.
    pub fn read(arguments: &[OsString]) -> Result<Self> {
        let mut ids = Self::default();
        for argument in arguments {
            let (text, path) = (argument.to_string_lossy(), Path::new(argument));
            let is_separator = |c: char| c == ',' || c.is_whitespace();
            // A folder that is named like an id is written ./123 or 123/.
            if ID.is_match(&text) || (arguments.len() > 1 && text.chars().all(is_separator)) {
                ids.add_list(text.trim_matches(is_separator))?;
            } else if path.is_dir() {
                ids.add_folder(path)?;
            } else if !ids.add_file(path)? {
                bail!(
                    "{text:?} is not a job id such as 123 or 123_4, a slurm-<id>.out file or a folder"
                );
            }
        }
        ensure!(!ids.0.is_empty(), "the list of jobs is empty");
        Ok(ids)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let unreadable = || format!("cannot read {}", folder.display());
        let mut has_any = false;
        for entry in folder.read_dir().with_context(unreadable)? {
            has_any |= self.add_file(&entry.with_context(unreadable)?.path())?;
        }
        ensure!(
            has_any,
            "there are no slurm-<id>.out files in {}",
            folder.display()
        );
        Ok(())
    }

    /// Whether it is named like an output file.
    fn add_file(&mut self, path: &Path) -> Result<bool> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(found) = FILE_NAME.captures(&name) else {
            return Ok(false);
        };
        let added = self.add_list(&found[1]);
        added
            .with_context(|| path.display().to_string())
            .map(|()| true)
    }

    fn add_list(&mut self, mut list: &str) -> Result<()> {
        while !list.is_empty() {
            let invalid =
                |text: &str| format!("{:?} is not a valid job id", text.trim_matches([',', ' ']));
            let found = ID.captures(list).with_context(|| invalid(list))?;
            let number = |digits: &str| {
                // Slurm keeps the highest numbers for meanings of its own.
                let number = digits.parse().ok().filter(|&n| n < u32::MAX - 15);
                number.with_context(|| invalid(&found[0]))
            };
            let job = number(&found[1])?;
            ensure!(job > 0, invalid(&found[0]));
            let parts = match [2, 3, 4].map(|group| Some(found.get(group)?.as_str())) {
                [Some(task), ..] if task != NO_TASK => vec![Part::Task(number(task)?)],
                [_, Some(tasks), _] => task_list(tasks).with_context(|| invalid(&found[0]))?,
                [.., Some(offset)] => vec![Part::Component(number(offset)?)],
                _ => vec![Part::Whole],
            };
            ensure!(self.0.len() + parts.len() <= MAX_TASKS as usize, too_many());
            self.0
                .extend(parts.into_iter().map(|part| (Id { job, part }, false)));
            list = &list[found[0].len()..];
        }
        Ok(())
    }

    /// The jobs to ask for. An array is listed whole, because `sacct` cannot find a waiting task by
    /// its id, and because advice must see the other tasks.
    pub fn jobs(&self) -> Vec<u32> {
        let mut jobs: Vec<_> = self.0.keys().map(|id| id.job).collect();
        jobs.dedup();
        jobs
    }

    /// Whether the run was named. One that stands for several tasks is cut down to those that were.
    pub fn claim(&mut self, run: &mut Run) -> bool {
        let own = Id::of(run);
        let mut mark = |id| self.0.get_mut(&id).map(|found| *found = true).is_some();
        // A task or component also has a plain id of its own, which `%j` puts in a file name.
        let is_named = [own, Id::whole(own.job), Id::whole(run.key.id)]
            .map(&mut mark)
            .contains(&true);
        let JobId::Tasks { array, tasks } = &run.id else {
            return is_named;
        };
        let mut named = Vec::new();
        for (id, found) in self.0.range_mut(Id::whole(*array)..=own) {
            if let Part::Task(task) = id.part
                && tasks.contains(task)
            {
                *found = true;
                named.push(task);
            }
        }
        if !is_named && !named.is_empty() {
            run.printed_id = format!("{array}_[{}]", ranges(&named));
            run.id = JobId::parse(&run.printed_id).expect("the tasks are in rising order");
        }
        is_named || !named.is_empty()
    }

    /// What to say of the ids that were not found, if there are any.
    pub fn missing(&self) -> Option<String> {
        let missing = || self.0.iter().filter(|(_, found)| !**found);
        let listed: Vec<_> = missing()
            .take(MAX_LISTED)
            .map(|(id, _)| id.to_string())
            .collect();
        let more = match missing().count() {
            0 => return None,
            1..=MAX_LISTED => String::new(),
            all => format!(" and {} more", human::count((all - MAX_LISTED) as u64)),
        };
        let parts = if missing().any(|(id, _)| id.part != Part::Whole) {
            ". A task that was cancelled while its array waited has no record, and a component \
             that never started is known only by a plain id of its own"
        } else {
            ""
        };
        Some(format!(
            "accounting has no job {}{more}. A job may be mistyped, on another cluster, purged, or \
             only seconds old{parts}",
            listed.join(", ")
        ))
    }
}

fn too_many() -> String {
    format!(
        "the limit is {} jobs or tasks",
        human::count(MAX_TASKS.into())
    )
}

/// Reads `1-5, 9`, in any order.
fn task_list(list: &str) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for item in list.replace(' ', "").split(',') {
        let tasks = TaskSet::parse(item)?;
        ensure!(
            parts.len() as u64 + tasks.count() <= MAX_TASKS.into(),
            too_many()
        );
        let first = item.split(['-', ':', '%']).next().unwrap_or(item).parse()?;
        let (count, known) = (tasks.count() as usize, parts.len());
        let members = (first..MAX_TASKS).filter(|&task| tasks.contains(task));
        parts.extend(members.take(count).map(Part::Task));
        ensure!(parts.len() == known + count, "no array has so high a task");
    }
    Ok(parts)
}

/// As in `1-5,9`.
fn ranges(tasks: &[u32]) -> String {
    let stretches = tasks
        .chunk_by(|one, next| one + 1 == *next)
        .map(|stretch| match stretch {
            [first, .., last] => format!("{first}-{last}"),
            _ => stretch[0].to_string(),
        });
    stretches.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(arguments: &[&str]) -> Result<String> {
        let ids = Ids::read(&arguments.iter().map(Into::into).collect::<Vec<_>>())?;
        Ok(ids.0.keys().map(|id| format!("{id} ")).collect())
    }

    #[test]
    fn ids_are_read_as_people_type_them() {
        for (typed, ids) in [
            (&["12,", "9", ",", " 10\r\n11, 9"][..], "9 10 11 12 "),
            (&["12.BATCH,13_4.0 14+1.extern 15_*"], "12 13_4 14+1 15 "),
            (&["12_[9, 1-5:2%2],13"], "12_1 12_3 12_5 12_9 13 "),
            (
                &["gone/slurm-12_4.out", "slurm-13_4294967294.err"],
                "12_4 13 ",
            ),
        ] {
            assert_eq!(read(typed).unwrap(), ids);
        }
    }

    #[test]
    fn what_is_no_id_is_named() {
        for (typed, message) in [
            ("", "is not a job id"),
            ("12x", "\"12x\" is not a job id"),
            ("12,--allusers", "\"--allusers\" is not a valid job id"),
            ("0", "not a valid job id"),
            ("99999999999", "not a valid job id"),
            ("12_[5-1]", "\"12_[5-1]\" is not a valid job id"),
            ("12_[0-4000000000]", "the limit is 4,000,001"),
            ("12_[5000000]", "no array has so high a task"),
        ] {
            let error = format!("{:#}", read(&[typed]).unwrap_err());
            assert!(error.contains(message), "{typed}: {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn ranges_read_back(tasks in prop::collection::btree_set(0_u32..40, 1..30)) {
            let tasks: Vec<_> = tasks.into_iter().collect();
            let parts: Vec<_> = tasks.iter().copied().map(Part::Task).collect();
            prop_assert_eq!(task_list(&ranges(&tasks)).unwrap(), parts);
        }
    }
}
