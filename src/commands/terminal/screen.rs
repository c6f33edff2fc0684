//! What standard output can show.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

/// What a piece of text means to the reader.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    /// Nothing special.
    Plain,
    /// A heading.
    Strong,
    /// Of little weight.
    Faint,
    /// All is well.
    Good,
    /// Could be better.
    Fair,
    /// Needs a look.
    Bad,
}

/// Where text for people goes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// Its columns. A pipe or a file has no limit.
    pub width: Option<usize>,
    /// Whether to use colour.
    pub is_coloured: bool,
}

impl Screen {
    /// Standard output, which is plain when it is piped or `NO_COLOR` is set.
    pub fn of_stdout() -> Self {
        let size = rustix::termios::tcgetwinsize(io::stdout()).ok();
        Self {
            width: size.map(|size| size.ws_col.into()).filter(|&n| n > 0),
            is_coloured: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        }
    }

    /// The style of a tone here. Print `{style}text{style:#}`.
    pub fn style(self, tone: Tone) -> Style {
        match tone {
            _ if !self.is_coloured => Style::new(),
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Fair => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default(),
        }
    }

    /// Writes a paragraph after `lead`, broken between words and indented to line up.
    pub fn paragraph(
        self,
        out: &mut impl Write,
        tone: Tone,
        lead: &str,
        text: &str,
    ) -> io::Result<()> {
        let (style, indent) = (self.style(tone), lead.width());
        write!(out, "{style}{lead}")?;
        let mut column = indent;
        for word in super::inert(text).split(' ') {
            let is_full = |width| column + 1 + word.width() > width;
            if column > indent && self.width.is_some_and(is_full) {
                write!(out, "\n{:indent$}", "")?;
                column = indent;
            }
            let gap = usize::from(column > indent);
            write!(out, "{:gap$}{word}", "")?;
            column += gap + word.width();
        }
        writeln!(out, "{style:#}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paragraph_breaks_between_words() {
        let screen = Screen {
            width: Some(12),
            is_coloured: false,
        };
        let mut out = Vec::new();
        let written = screen.paragraph(&mut out, Tone::Bad, "- ", "please try --mem=800M now");
        written.unwrap();
        assert_eq!(out, b"- please try\n  --mem=800M\n  now\n");
    }
}
