//! A panel of bars for each stage, over one time axis. Each has its own scale, since a single held
//! array can outnumber all other jobs, and none needs colour to be read.

use std::io::{self, Write};
use std::ops::Range;

use super::axis;
use crate::analysis::history::{Series, Stage, Steps};
use crate::commands::terminal::{Clock, Screen, Tone, human};

const HEIGHT: u64 = 3;
const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const PIPED_WIDTH: usize = 80;

const PANELS: [(Stage, &str, Tone); 3] = [
    (Stage::Ineligible, "Ineligible", Tone::Faint),
    (Stage::Eligible, "Eligible", Tone::Fair),
    (Stage::Running, "Running", Tone::Good),
];

pub fn write(
    out: &mut impl Write,
    screen: Screen,
    clock: &Clock,
    steps: &Steps,
    series: &Series,
) -> io::Result<()> {
    let highest = series.samples().flatten().map(|load| load.jobs).max();
    let margin = human::count(highest.unwrap_or(0)).len() + 1;
    let width = screen.width.unwrap_or(PIPED_WIDTH);
    let width = width.saturating_sub(margin + 1).max(1);
    let seconds = (steps.period().end - steps.period().start) as usize;
    let columns = columns(seconds, steps.seconds() as usize, width);
    for (stage, name, tone) in PANELS {
        let samples = series.samples();
        let jobs: Vec<_> = samples.map(|sample| sample[stage as usize].jobs).collect();
        let peak = highest_of(&jobs);
        let mean = jobs.iter().map(|&jobs| jobs as f64).sum::<f64>() / jobs.len() as f64;
        let title = match jobs.iter().position(|&jobs| jobs == peak) {
            Some(index) if peak > 0 => format!(
                "{name} jobs: mean {}, peak {} at {}",
                human::amount(mean),
                human::count(peak),
                clock.format(steps.time(index), time_format(steps))
            ),
            _ => format!("{name} jobs: none"),
        };
        screen.paragraph(out, Tone::Plain, "", &title)?;
        if peak == 0 {
            continue;
        }
        let bars: Vec<_> = (columns.iter())
            .map(|steps| highest_of(&jobs[steps.clone()]))
            .collect();
        let style = screen.style(tone);
        for row in (0..HEIGHT).rev() {
            let scale = match row {
                0 => "0 ┤".into(),
                _ if row + 1 == HEIGHT => format!("{} ┤", human::count(peak)),
                _ => "│".into(),
            };
            let blocks: String = bars.iter().map(|&bar| block(bar, peak, row)).collect();
            let blocks = blocks.trim_end();
            writeln!(out, "{scale:>0$}{style}{blocks}{style:#}", margin + 1)?;
        }
    }
    let edges: Vec<_> = (0..=columns.len())
        .map(|column| steps.time(0) + (column * seconds / columns.len()) as i64)
        .collect();
    let [rule, labels] = axis::draw(clock, &edges);
    writeln!(out, "{:margin$}└{rule}\n{:margin$} {labels}", "", "")
}

/// Shows seconds only where they tell steps apart.
pub fn time_format(steps: &Steps) -> &'static str {
    if steps.seconds() < 60 {
        "%F %T"
    } else {
        "%F %R"
    }
}

/// The steps that each column shows. Where there are few, a step fills several columns. The
/// columns divide the period evenly, so a last step that it cuts short has fewer.
fn columns(period_seconds: usize, step_seconds: usize, width: usize) -> Vec<Range<usize>> {
    let first = |column| {
        if column == width {
            period_seconds.div_ceil(step_seconds)
        } else {
            column * period_seconds / width / step_seconds
        }
    };
    (0..width)
        .map(|column| first(column)..first(column + 1).max(first(column) + 1))
        .collect()
}

fn highest_of(jobs: &[u64]) -> u64 {
    jobs.iter().copied().max().unwrap_or(0)
}

/// One row of a bar. It rounds up, so that only no job at all shows as nothing.
fn block(jobs: u64, peak: u64, row: u64) -> char {
    let eighths = jobs.saturating_mul(HEIGHT * 8).div_ceil(peak);
    EIGHTHS[eighths.saturating_sub(row * 8).min(8) as usize]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_step_is_in_a_column(seconds in 1_usize..2000, step in 1_usize..50, width in 1_usize..200) {
            let mut shown: Vec<_> = columns(seconds, step, width).into_iter().flatten().collect();
            shown.dedup();
            prop_assert_eq!(shown, (0..seconds.div_ceil(step)).collect::<Vec<_>>());
        }
    }
}
