//! Writes rows in the chosen format. CSV and JSON flow out as they are read.

use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::{Context, Result};

use super::rows::{Heading, Row};
use super::summary::Summary;
use super::tally;
use crate::commands::terminal::export::{Csv, Object, json};
use crate::commands::terminal::{self, Format, Screen, Table};

const CANNOT_WRITE: &str = "cannot write the report";

type Stdout = BufWriter<StdoutLock<'static>>;

pub struct Output {
    format: Format,
    heading: Heading,
    /// Opened at the first row, so that a report that cannot start prints nothing.
    sink: Option<Sink>,
}

enum Sink {
    Table(Table),
    Csv(Box<Csv<Stdout>>),
    Json { out: Stdout, comma: &'static str },
}

impl Output {
    pub fn new(format: Format, heading: Heading) -> Self {
        Self {
            format,
            heading,
            sink: None,
        }
    }

    pub fn row(&mut self, row: &impl Row) -> Result<()> {
        self.write_row(row).context(CANNOT_WRITE)
    }

    pub fn finish(self, summary: &Summary) -> Result<()> {
        self.write_end(summary).context(CANNOT_WRITE)
    }

    fn open(&mut self) -> io::Result<Sink> {
        if let Some(sink) = self.sink.take() {
            return Ok(sink);
        }
        let mut out = terminal::stdout();
        Ok(match self.format {
            Format::Table => Sink::Table(Table::new(self.heading.columns.clone())),
            Format::Csv => Sink::Csv(Box::new(Csv::start(out, &self.heading.titles)?)),
            Format::Json => {
                write!(out, "{{\"{}\":[", self.heading.name)?;
                Sink::Json { out, comma: "" }
            }
        })
    }

    fn write_row(&mut self, row: &impl Row) -> io::Result<()> {
        let sink = self.open()?;
        match self.sink.insert(sink) {
            Sink::Table(table) => table.push(row.cells()),
            Sink::Csv(csv) => csv.row(&row.fields())?,
            Sink::Json { out, comma } => {
                writeln!(out, "{}", std::mem::replace(comma, ","))?;
                json(out, &Object(&self.heading.titles, &row.fields()))?;
            }
        }
        Ok(())
    }

    fn write_end(mut self, summary: &Summary) -> io::Result<()> {
        match self.open()? {
            Sink::Table(table) => {
                let (mut out, screen) = (terminal::stdout(), Screen::of_stdout());
                if summary.total.jobs() > 0 {
                    table.write(&mut out, screen)?;
                    writeln!(out)?;
                }
                summary.write(&mut out, screen)?;
                out.flush()
            }
            Sink::Csv(mut csv) => csv.flush(),
            Sink::Json { mut out, .. } => {
                write!(out, "\n],\n\"total\":")?;
                json(&mut out, &Object(&tally::TITLES, &summary.total.fields()))?;
                write!(out, ",\n\"advice\":")?;
                let advice: Vec<_> = summary.advice.iter().map(super::wording::as_json).collect();
                json(&mut out, &advice)?;
                writeln!(out, "}}")?;
                out.flush()
            }
        }
    }
}
