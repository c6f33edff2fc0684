//! The command line, and one module for each thing that it can do.

mod doctor;
mod flags;
mod history;
mod manual;
mod once;
mod record;
mod report;
mod serve;
mod signals;
mod terminal;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::BoolishValueParser;
use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::slurm::value::printable;

/// A Prometheus exporter for the Slurm scheduler.
///
/// With no command it serves metrics. It polls Slurm at a fixed low rate, and answers every scrape
/// from a cache. Flags go after the command.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Serve metrics (the default)
    Serve(serve::Flags),
    /// Run every collector once, and print the metrics or write them to a file
    Once(once::Flags),
    /// Check the set-up, and say how to mend it
    ///
    /// It judges the account and the settings that it is run with. To check the packaged service,
    /// run `sudo slurm-exporter-doctor [NAME]`, which takes the service's own and no flags. NAME is
    /// as in slurm-exporter@NAME.service.
    Doctor(doctor::Flags),
    /// Save what Slurm answers, for --replay and bug reports
    Record(record::Flags),
    /// Show how efficient jobs were, and what to ask for next time
    Report(report::Flags),
    /// Show how many jobs were waiting and running in the past
    History(history::Flags),
    /// Write the man pages and shell completions
    #[command(hide = true)]
    Manual(manual::Flags),
}

/// The whole command line, in which each flag also has a `SLURM_EXPORTER_*` variable.
fn definition() -> clap::Command {
    fn with_variable(arg: Arg) -> Arg {
        let Some(long) = arg.get_long() else {
            return arg;
        };
        let variable = variable_of(long);
        match arg.get_action() {
            ArgAction::SetTrue => arg.value_parser(BoolishValueParser::new()),
            _ => arg,
        }
        .env(variable)
        .hide_env_values(true)
    }
    Cli::command()
        .mut_args(with_variable)
        .mut_subcommands(|command| command.mut_args(with_variable))
}

fn variable_of(flag: &str) -> String {
    let name = flag.to_uppercase().replace(['.', '-'], "_");
    format!("SLURM_EXPORTER_{name}")
}

/// The variable that holds the value which was refused. clap names only the flag.
fn variable_at_fault(error: &clap::Error) -> Option<String> {
    let usage = error.get(ContextKind::InvalidArg)?.to_string();
    let refused = error.get(ContextKind::InvalidValue)?.to_string();
    let variable = variable_of(usage.strip_prefix("--")?.split([' ', '=', '[']).next()?);
    let value = std::env::var(&variable).ok()?;
    (value == refused || value.split(',').any(|item| item == refused)).then_some(variable)
}

fn run() -> Result<ExitCode> {
    let matches = definition().try_get_matches();
    let parsed = matches.and_then(|matches| Cli::from_arg_matches(&matches));
    let cli = parsed.unwrap_or_else(|mut error| {
        if let Some(variable) = variable_at_fault(&error) {
            let tip = format!("the variable {variable} sets this; correct it or remove it");
            error.insert(
                ContextKind::Suggested,
                ContextValue::StyledStrs(vec![tip.into()]),
            );
        }
        error.exit()
    });
    match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Serve(flags) => serve::run(flags),
        Command::Once(flags) => once::run(flags),
        Command::Doctor(flags) => doctor::run(flags),
        Command::Record(flags) => record::run(flags),
        Command::Report(flags) => report::run(flags),
        Command::History(flags) => history::run(flags),
        Command::Manual(flags) => manual::run(flags),
    }
}

/// Does what the command line says. An error is printed once, here.
pub fn main() -> ExitCode {
    let is_closed_pipe = |cause: &(dyn std::error::Error + 'static)| {
        cause
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    };
    run().unwrap_or_else(|error| {
        if error.chain().any(is_closed_pipe) {
            return ExitCode::SUCCESS;
        }
        if let Some(signal) = error.downcast_ref::<signals::Interrupted>() {
            return signal.exit_code();
        }
        let message = format!("{error:#}");
        let lines: Vec<_> = message.lines().map(printable).collect();
        anstream::eprintln!("slurm-exporter: {}", lines.join("\n"));
        ExitCode::FAILURE
    })
}
