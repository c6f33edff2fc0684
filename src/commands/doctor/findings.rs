//! What a check found, and the report that prints each finding as it is made.

use std::io::Write;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::Result;

use crate::slurm::value::printable;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Good,
    /// An earlier problem keeps the check from being made.
    Skipped,
    /// The numbers are right, but some that could be there are not.
    Warning,
    /// The exporter would not start, or would fail, lose or miscount something.
    Problem,
}

impl Verdict {
    fn word_and_style(self) -> (&'static str, Style) {
        match self {
            Self::Good => ("ok", AnsiColor::Green.on_default()),
            Self::Skipped => ("skip", Style::new().dimmed()),
            Self::Warning => ("warn", AnsiColor::Yellow.on_default().bold()),
            Self::Problem => ("FAIL", AnsiColor::Red.on_default().bold()),
        }
    }
}

/// The outcome of one check.
pub struct Finding {
    verdict: Verdict,
    text: String,
    advice: Option<String>,
}

impl Finding {
    fn new(verdict: Verdict, text: impl Into<String>) -> Self {
        Self {
            verdict,
            text: text.into(),
            advice: None,
        }
    }

    pub fn good(text: impl Into<String>) -> Self {
        Self::new(Verdict::Good, text)
    }

    pub fn skipped(text: impl Into<String>) -> Self {
        Self::new(Verdict::Skipped, text)
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self::new(Verdict::Warning, text)
    }

    pub fn problem(text: impl Into<String>) -> Self {
        Self::new(Verdict::Problem, text)
    }

    /// Adds a line that says what to do.
    pub fn advise(self, advice: impl Into<String>) -> Self {
        Self {
            advice: Some(advice.into()),
            ..self
        }
    }
}

#[derive(Default)]
pub struct Report {
    warnings: usize,
    problems: usize,
}

impl Report {
    pub fn add(&mut self, check: &str, finding: Finding) -> Result<()> {
        self.warnings += usize::from(finding.verdict == Verdict::Warning);
        self.problems += usize::from(finding.verdict == Verdict::Problem);
        let (word, style) = finding.verdict.word_and_style();
        let mut out = anstream::stdout();
        let text = printable(&finding.text);
        writeln!(out, "{style}{word:<4}{style:#}  {check:<14}  {text}")?;
        if let Some(advice) = finding.advice {
            writeln!(out, "{:22}{}", "", printable(&advice))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<ExitCode> {
        let counted = |count, noun| match count {
            0 => format!("no {noun}s"),
            1 => format!("1 {noun}"),
            _ => format!("{count} {noun}s"),
        };
        let problems = counted(self.problems, "problem");
        let warnings = counted(self.warnings, "warning");
        writeln!(anstream::stdout(), "\nFound {problems} and {warnings}.")?;
        Ok(ExitCode::from(u8::from(self.problems > 0)))
    }
}
