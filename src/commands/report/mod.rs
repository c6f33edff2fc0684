//! `report`: how efficient jobs were, and what to ask for next time. It asks only slurmdbd.

mod filter;
mod groups;
mod ids;
mod output;
mod privacy;
mod read;
mod rows;
mod selection;
mod summary;
mod tally;
mod wording;

use std::process::ExitCode;

use anyhow::Result;

use super::flags::SourceFlags;
use super::signals;
use super::terminal::{Clock, Format, human};
use crate::analysis::advice::{self, Adviser};
use crate::analysis::efficiency::Efficiency;
use crate::slurm::{Slurm, sacct};
use groups::{GroupBy, Groups, Waste};
use output::Output;
use selection::{Selection, SelectionFlags};
use summary::Summary;
use tally::Tally;

const EXAMPLES: &str = "\
With no arguments, it shows your own jobs of the last seven days.

Examples:
  slurm-exporter report 4211 4300_[1-5]
  slurm-exporter report logs/
  slurm-exporter report --state oom,timeout --since 30d
  slurm-exporter report --account physics --group-by user --format csv";

const INELIGIBLE: &str = "accounting lists only the pending jobs that are eligible to start. For \
                          those that are held, dependent, throttled or deferred, see squeue";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    source: SourceFlags,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Output")]
struct Layout {
    /// A row for each group in place of each job, the most wasteful first
    #[arg(long, short, value_name = "WHAT", ignore_case = true)]
    group_by: Option<GroupBy>,
    /// What counts as waste, for the order of groups and of advice
    #[arg(
        long,
        value_name = "RESOURCE",
        default_value = "cpu",
        ignore_case = true
    )]
    sort_by: Waste,
    /// How to print it
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Format,
}

pub fn run(flags: Flags) -> Result<ExitCode> {
    let slurm = flags.source.connect()?;
    signals::interruptible(&slurm, move |slurm| {
        let clock = Clock::local(slurm.now())?;
        // One's own row is no ranking of users, and nobody has jobs of their own in the demo.
        let means_everyone = flags.layout.group_by == Some(GroupBy::User) || flags.source.is_demo();
        let selection = flags.selection.resolve(slurm, &clock, means_everyone)?;
        report(slurm, &clock, selection, flags.layout).map_err(explain)
    })
}

fn report(
    slurm: &Slurm,
    clock: &Clock,
    mut selection: Selection,
    layout: Layout,
) -> Result<ExitCode> {
    let mut groups = layout.group_by.map(Groups::new);
    let mut output = Output::new(
        layout.format,
        match layout.group_by {
            Some(by) => rows::group_heading(by),
            None => rows::job_heading(selection.filter.has_one_user()),
        },
    );
    let (mut total, mut adviser) = (Tally::default(), Adviser::default());
    let (own_uid, mut has_seen_others) = (selection.own_uid, false);
    read::each_run(
        slurm,
        &mut selection,
        layout.format,
        |run, usage, is_shown| {
            has_seen_others |= run.uid != own_uid;
            if layout.format != Format::Csv {
                adviser.add(run, usage, is_shown);
            }
            if let Some(groups) = groups.as_mut().filter(|_| advice::has_run_out(run, usage)) {
                groups.note_run_out(run);
            }
            if is_shown {
                let efficiency = Efficiency::of(run, usage);
                total.add(run, &efficiency);
                match &mut groups {
                    Some(groups) => groups.add(run, &efficiency),
                    None => output.row(&rows::Job {
                        run,
                        usage,
                        efficiency,
                        clock,
                    })?,
                }
            }
            Ok(())
        },
    )?;
    let mut advice = adviser.advice();
    let has_withheld = groups
        .as_ref()
        .is_some_and(|groups| groups.withhold(&mut advice));
    for group in groups.map_or_else(Vec::new, |groups| groups.ranked(layout.sort_by)) {
        output.row(&group)?;
    }
    advice.sort_by(|one, other| {
        (layout.sort_by).most_first((one.cpu, one.memory), (other.cpu, other.memory))
    });
    output.finish(&Summary {
        selection: &selection,
        clock,
        total,
        advice,
        has_withheld,
    })?;

    let missing = selection.ids.as_ref().and_then(ids::Ids::missing);
    let may_be_partial = missing.is_some() || selection.reaches_others;
    let skipped = (slurm.skipped_rows() > 0).then(|| {
        let rows = human::counted(slurm.skipped_rows(), "row");
        format!("left out {rows} from sacct that could not be read")
    });
    let seeks_pending = selection.filter.states.contains(&sacct::RunState::Pending);
    let ineligible = (seeks_pending && selection.ids.is_none()).then(|| INELIGIBLE.to_owned());
    let hidden = may_be_partial.then(|| privacy::caveat(slurm, has_seen_others));
    for note in [&missing, &skipped, &hidden.flatten(), &ineligible]
        .into_iter()
        .flatten()
    {
        anstream::eprintln!("slurm-exporter: {note}");
    }
    Ok(ExitCode::from(u8::from(missing.is_some())))
}

fn explain(error: anyhow::Error) -> anyhow::Error {
    if sacct::is_disabled(&error) {
        error.context(
            "this cluster keeps no accounting (slurmdbd), so there are no jobs to report on",
        )
    } else if format!("{error:#}").contains("Invalid user id") {
        error.context("this host knows no such user (letter case matters in a user's name)")
    } else {
        error
    }
}
