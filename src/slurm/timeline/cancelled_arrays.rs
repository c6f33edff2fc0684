//! Takes out of a cancelled array's row the tasks that have rows of their own.
//!
//! The controller rewrites that row lazily, so it can still list the last tasks that started.

use anyhow::Result;
use foldhash::HashSet;

use super::{Timeline, accounted};
use crate::slurm::Slurm;
use crate::slurm::squeue::JobId;
use crate::slurm::task_set::TaskSet;

const ARRAYS_PER_CALL: usize = 100;
const TASKS_PER_CALL: usize = 1000;
/// The most that `MaxArraySize` allows.
const LAST_TASK: u32 = 4_000_000;

/// The rows that are yet to be checked.
#[derive(Default)]
pub(super) struct CancelledArrays(Vec<Array>);

struct Array {
    id: u32,
    tasks: TaskSet,
    unchecked_from: u32,
    run: Timeline,
}

impl CancelledArrays {
    pub fn push(&mut self, id: u32, tasks: TaskSet, run: Timeline) {
        self.0.push(Array {
            id,
            tasks,
            unchecked_from: 0,
            run,
        });
    }

    /// Whether there are enough to be worth a call.
    pub fn is_full(&self) -> bool {
        self.0.len() >= ARRAYS_PER_CALL
    }

    /// Visits each row, corrected. Tasks start in order, so only the first are asked for: all of a
    /// large array's rows would be too much for one answer.
    pub fn drain(&mut self, slurm: &Slurm, mut visit: impl FnMut(Timeline)) -> Result<()> {
        while !self.0.is_empty() {
            let batch = (self.0).split_off(self.0.len().saturating_sub(ARRAYS_PER_CALL));
            let share = TASKS_PER_CALL / batch.len();
            let ids: Vec<_> = (batch.iter())
                .flat_map(|array| {
                    let tasks = array.next_tasks(share).into_iter();
                    tasks.map(|task| format!("{}_{task}", array.id))
                })
                .collect();
            let mut own_rows = HashSet::default();
            let selection = [format!("--jobs={}", ids.join(","))];
            accounted::list(slurm, &selection, |id, _, run| {
                if let JobId::Task { array, task } = id {
                    own_rows.insert((array, task, run.key.submit));
                }
            })?;
            for mut array in batch {
                let mut has_more = false;
                for task in array.next_tasks(share) {
                    has_more = own_rows.contains(&(array.id, task, array.run.key.submit));
                    array.run.jobs -= u64::from(has_more);
                    array.unchecked_from = task + 1;
                }
                if has_more && !array.next_tasks(1).is_empty() {
                    self.0.push(array);
                } else {
                    visit(array.run);
                }
            }
        }
        Ok(())
    }
}

impl Array {
    fn next_tasks(&self, most: usize) -> Vec<u32> {
        let tasks = (self.unchecked_from..=LAST_TASK).filter(|&task| self.tasks.contains(task));
        tasks.take(most.min(self.run.jobs as usize)).collect()
    }
}
