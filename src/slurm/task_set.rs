//! The tasks of a job array, as Slurm lists them: `1-99:2`, `1-5,7%10`.

use super::BadRow;
use super::value::number;

/// The task ids of an array, and its throttle.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskSet {
    /// In rising order.
    runs: Vec<Run>,
    /// The most tasks that may run at once.
    pub throttle: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Run {
    first: u32,
    last: u32,
    step: u32,
}

impl TaskSet {
    /// Parses the text between the brackets of `123_[...]`.
    pub fn parse(text: &str) -> Result<Self, BadRow> {
        let (list, throttle) = match text.split_once('%') {
            Some((list, throttle)) => (list, Some(number(throttle)?)),
            None => (text, None),
        };
        let mut runs = Vec::<Run>::with_capacity(1);
        for item in list.split(',') {
            let (range, step) = item.split_once(':').unwrap_or((item, "1"));
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let (first, last, step) = (number(first)?, number(last)?, number(step)?);
            if step == 0 || last < first || runs.last().is_some_and(|run| run.last >= first) {
                return Err(BadRow::not_a("list of tasks", text));
            }
            runs.push(Run { first, last, step });
        }
        Ok(Self { runs, throttle })
    }

    /// How many tasks there are.
    pub fn count(&self) -> u64 {
        let length = |run: &Run| u64::from((run.last - run.first) / run.step) + 1;
        self.runs.iter().map(length).sum()
    }

    /// Whether `task` is one of them.
    pub fn contains(&self, task: u32) -> bool {
        let candidate = self
            .runs
            .get(self.runs.partition_point(|run| run.last < task));
        candidate
            .is_some_and(|run| run.first <= task && (task - run.first).is_multiple_of(run.step))
    }

    /// Whether it was written with a step.
    pub fn is_stepped(&self) -> bool {
        self.runs.iter().any(|run| run.step > 1)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_stepped_range_includes_its_end() {
        let tasks = TaskSet::parse("1-99:2%4").unwrap();
        assert_eq!((tasks.count(), tasks.throttle), (50, Some(4)));
        assert!(tasks.contains(99) && !tasks.contains(98));
    }

    #[test]
    fn a_cut_or_impossible_list_is_refused() {
        for text in ["", "1-5,7...", "5-1", "1-9:0", "1-5,3", "1-5%"] {
            assert!(TaskSet::parse(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn agrees_with_listing_every_task(
            shapes in prop::collection::vec((1_u32..9, 0_u32..30, 1_u32..5), 1..6)
        ) {
            let (mut items, mut tasks, mut last) = (Vec::new(), Vec::new(), 0);
            for (gap, span, step) in shapes {
                let first = last + gap;
                last = first + span;
                items.push(format!("{first}-{last}:{step}"));
                tasks.extend((first..=last).step_by(step as usize));
            }
            let set = TaskSet::parse(&items.join(",")).unwrap();
            prop_assert_eq!(set.count(), tasks.len() as u64);
            prop_assert_eq!((0..last + 9).filter(|&t| set.contains(t)).collect::<Vec<_>>(), tasks);
        }
    }
}
