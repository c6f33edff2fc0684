//! What the steps of a run used between them.

use super::{COLUMNS, MemoryNeed};
use crate::slurm::BadRow;
use crate::slurm::value::{self, amount, number};

/// What the steps of a run used between them. `None` means that no step has a figure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// CPU time, summed over the steps.
    pub cpu_seconds: Option<f64>,
    /// The peak memory of the largest step, summed over its tasks.
    pub peak_memory_bytes: Option<f64>,
    /// The peak GPU utilisation of the busiest step, in whole GPUs.
    pub peak_gpus: Option<f64>,
    /// Whether a step has no record of its use, or an unreadable one. That may yet arrive.
    pub is_incomplete: bool,
    /// Whether the run continues one that was resized.
    pub follows_resize: bool,
    /// What advice on memory must cover.
    pub memory_need: MemoryNeed,
}

impl Usage {
    pub(super) fn add_step(
        &mut self,
        name: &str,
        fields: [&str; COLUMNS.len()],
    ) -> Result<(), BadRow> {
        self.read_step(name, fields)
            .inspect_err(|_| self.is_incomplete = true)
    }

    fn read_step(&mut self, name: &str, fields: [&str; COLUMNS.len()]) -> Result<(), BadRow> {
        let [.., elapsed, _, _, total_cpu, max_rss, tasks, totals, _] = fields;
        let total_cpu = clock_seconds(total_cpu)?;
        if totals.is_empty() && total_cpu == 0.0 && max_rss.is_empty() {
            // A step that failed to launch used nothing, and the extern step usually holds nothing.
            self.is_incomplete |= name != "extern" && elapsed != "0";
            self.memory_need.add_step(name, fields, 0.0, 0.0);
            return Ok(());
        }
        let (mut polled_cpu, mut memory, mut gpu_percent, mut gpu_memory) = (0.0, 0.0, None, 0.0);
        for (resource, total) in value::tres_entries(totals) {
            match resource {
                "cpu" => polled_cpu = clock_seconds(total)?,
                "mem" => memory = amount(total)?,
                "gres/gpuutil" => gpu_percent = Some(amount(total)?),
                "gres/gpumem" => gpu_memory = amount(total)?,
                _ => {}
            }
        }
        // Some releases lose TotalCPU for srun steps, and polling misses a step's last moments.
        *self.cpu_seconds.get_or_insert(0.0) += total_cpu.max(polled_cpu);
        // MaxRSS is one task's.
        if memory == 0.0 && !max_rss.is_empty() {
            memory = amount(max_rss)? * f64::from(number::<u32>(tasks)?);
        }
        self.memory_need
            .add_step(name, fields, total_cpu.max(polled_cpu), memory);
        raise(
            &mut self.peak_memory_bytes,
            Some(memory).filter(|&bytes| bytes > 0.0),
        );
        // A GPU that Slurm cannot measure reads zero for both.
        let gpu_percent = gpu_percent.filter(|&percent| percent > 0.0 || gpu_memory > 0.0);
        raise(
            &mut self.peak_gpus,
            gpu_percent.map(|percent| percent / 100.0),
        );
        Ok(())
    }
}

fn raise(peak: &mut Option<f64>, value: Option<f64>) {
    if value > *peak {
        *peak = value;
    }
}

/// Parses `MM:SS.mmm`, `HH:MM:SS` or `D-HH:MM:SS`. Nothing is zero.
fn clock_seconds(text: &str) -> Result<f64, BadRow> {
    if text.is_empty() {
        return Ok(0.0);
    }
    let (days, clock) = text.split_once('-').unwrap_or(("0", text));
    let (clock, thousandths) = clock.split_once('.').unwrap_or((clock, "0"));
    let whole = |digits| number::<u32>(digits).map(f64::from);
    let seconds = clock
        .split(':')
        .try_fold(0.0, |total, digits| Ok(total * 60.0 + whole(digits)?))?;
    Ok(whole(days)? * 86_400.0 + seconds + whole(thousandths)? / 1000.0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each step is its name, seconds, TotalCPU, MaxRSS, tasks and totals.
    fn usage(steps: &[[&str; 6]]) -> Usage {
        let mut usage = Usage::default();
        for &[name, elapsed, cpu, rss, tasks, totals] in steps {
            let mut fields = [""; COLUMNS.len()];
            fields[11..18].copy_from_slice(&[elapsed, "", "", cpu, rss, tasks, totals]);
            let _ = usage.add_step(name, fields);
        }
        usage
    }

    #[test]
    fn cpu_adds_up_over_steps_and_memory_over_the_tasks_of_the_largest() {
        let found = usage(&[
            [
                "batch",
                "9",
                "00:01.500",
                "300",
                "1",
                "cpu=00:00:01,mem=300",
            ],
            ["extern", "9", "00:00:00", "", "1", ""],
            [
                "0",
                "4",
                "00:00:00",
                "110",
                "4",
                "cpu=00:01:00,mem=400,gres/gpuutil=150",
            ],
            ["1", "0", "00:00:00", "", "4", ""],
        ]);
        let expected = Usage {
            cpu_seconds: Some(61.5),
            peak_memory_bytes: Some(400.0),
            peak_gpus: Some(1.5),
            memory_need: found.memory_need,
            ..Usage::default()
        };
        assert_eq!(found, expected);
        assert_eq!(
            usage(&[["0", "4", "00:01.000", "110", "4", ""]]).peak_memory_bytes,
            Some(440.0)
        );
    }

    #[test]
    fn a_missing_or_unreadable_record_is_not_zero() {
        for totals in ["", "mem=lots"] {
            let found = usage(&[["batch", "9", "00:00:00", "", "1", totals]]);
            assert_eq!(
                found,
                Usage {
                    is_incomplete: true,
                    ..Usage::default()
                }
            );
        }
        let unsupported = usage(&[[
            "0",
            "9",
            "00:01.000",
            "",
            "1",
            "gres/gpumem=0,gres/gpuutil=0",
        ]]);
        assert_eq!(
            (unsupported.peak_gpus, unsupported.peak_memory_bytes),
            (None, None)
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_form_of_clock_is_read(days in 0_u32..99_999, hours in 0_u32..24, minutes in 0_u32..60, seconds in 0_u32..60) {
            let short = f64::from(minutes * 60 + seconds);
            let long = short + f64::from(hours) * 3600.0;
            prop_assert_eq!(clock_seconds(&format!("{minutes:02}:{seconds:02}.250")), Ok(short + 0.25));
            prop_assert_eq!(clock_seconds(&format!("{hours:02}:{minutes:02}:{seconds:02}")), Ok(long));
            let with_days = format!("{days}-{hours:02}:{minutes:02}:{seconds:02}");
            prop_assert_eq!(clock_seconds(&with_days), Ok(long + f64::from(days) * 86_400.0));
        }
    }
}
