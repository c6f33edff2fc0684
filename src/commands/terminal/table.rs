//! A table that fits the terminal. All its text lies in one buffer, so a long one stays small.

use std::borrow::Cow;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{Screen, Tone, inert};

const GAP: usize = 2;
/// One long value would otherwise pad every row.
const WIDEST_PADDING: usize = 64;

/// How a column is laid out.
#[derive(Clone, Debug)]
pub struct Column {
    title: String,
    is_right_aligned: bool,
    narrowest: usize,
    drop_order: Option<u8>,
    /// Whether it is left out until a row has text in it.
    is_dormant: bool,
}

impl Column {
    /// A column aligned to the left.
    pub fn text(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            is_right_aligned: false,
            narrowest: usize::MAX,
            drop_order: None,
            is_dormant: false,
        }
    }

    /// A column aligned to the right.
    pub fn number(title: impl Into<String>) -> Self {
        Self {
            is_right_aligned: true,
            ..Self::text(title)
        }
    }

    /// Lets a narrow terminal cut its text down to this width.
    #[must_use]
    pub fn cut_to(self, narrowest: usize) -> Self {
        Self { narrowest, ..self }
    }

    /// Leaves it out if no row has text in it.
    #[must_use]
    pub fn unless_empty(self) -> Self {
        Self {
            is_dormant: true,
            ..self
        }
    }

    /// Lets a narrow terminal leave it out. The lowest `order` goes first.
    #[must_use]
    pub fn optional(self, order: u8) -> Self {
        Self {
            drop_order: Some(order),
            ..self
        }
    }
}

/// A cell's text, which may be a user's own, and its tone.
pub struct Cell(pub String, pub Tone);

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self(text.into(), Tone::Plain)
    }
}

/// Rows, kept until the widths of their columns are known.
pub struct Table {
    columns: Vec<Column>,
    widths: Vec<usize>,
    /// Each cell's text and a line break, which no cell holds.
    text: String,
    tones: Vec<Tone>,
}

impl Table {
    /// A table with only its heading.
    pub fn new(columns: Vec<Column>) -> Self {
        let mut table = Self {
            widths: vec![0; columns.len()],
            columns: columns.clone(),
            text: String::new(),
            tones: Vec::new(),
        };
        let titles = columns.into_iter().map(|column| column.title);
        table.push(titles.map(|title| Cell(title, Tone::Strong)));
        table
    }

    /// Adds a row. Cells that it lacks are empty.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        let mut row = row.into_iter();
        let is_heading = self.tones.is_empty();
        for (column, width) in self.columns.iter_mut().zip(&mut self.widths) {
            let Cell(text, tone) = row.next().unwrap_or_else(|| "".into());
            let text = inert(&text);
            column.is_dormant &= is_heading || text.is_empty();
            *width = text.width().max(*width);
            self.text.push_str(&text);
            self.text.push('\n');
            self.tones.push(tone);
        }
    }

    /// Writes the table. Where the screen has no width, nothing is cut or left out.
    pub fn write(&self, out: &mut impl Write, screen: Screen) -> io::Result<()> {
        let widths = match screen.width {
            Some(room) => self.widths_within(room),
            None => self.widths_up_to(|_| WIDEST_PADDING),
        };
        let mut cells = self.text.split('\n').zip(&self.tones).peekable();
        while cells.peek().is_some() {
            // Spaces are written only when text follows them.
            let mut owed = 0;
            for ((column, width), (text, &tone)) in self.columns.iter().zip(&widths).zip(&mut cells)
            {
                let Some(width) = *width else { continue };
                let text = screen.width.map_or(text.into(), |_| cut(text, width));
                let padding = width.saturating_sub(text.width());
                let before = if column.is_right_aligned { padding } else { 0 };
                owed += before;
                if !text.is_empty() {
                    let style = screen.style(tone);
                    write!(out, "{:owed$}{style}{text}{style:#}", "")?;
                    owed = 0;
                }
                owed += padding - before + GAP;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn widths_up_to(&self, limit: impl Fn(&Column) -> usize) -> Vec<Option<usize>> {
        let columns = self.columns.iter().zip(&self.widths);
        columns
            .map(|(column, &width)| (!column.is_dormant).then(|| width.min(limit(column))))
            .collect()
    }

    /// Leaves out columns until the rest fit at their narrowest, then shares out what room is left.
    fn widths_within(&self, room: usize) -> Vec<Option<usize>> {
        let mut widths = self.widths_up_to(|column| column.narrowest);
        let needed = |widths: &[Option<usize>]| {
            let with_gaps = widths.iter().flatten().map(|width| width + GAP);
            with_gaps.sum::<usize>().saturating_sub(GAP)
        };
        let mut optional: Vec<_> = (self.columns.iter().enumerate())
            .filter_map(|(index, column)| Some((column.drop_order?, index)))
            .collect();
        optional.sort_unstable();
        for (_, index) in optional {
            if needed(&widths) > room {
                widths[index] = None;
            }
        }
        for _ in needed(&widths)..room {
            let cut_short = (widths.iter_mut().zip(&self.widths))
                .filter_map(|(width, whole)| width.as_mut().filter(|width| **width < *whole));
            match cut_short.min() {
                Some(narrowest) => *narrowest += 1,
                None => break,
            }
        }
        widths
    }
}

fn cut(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let ends = text.char_indices().map(|(end, _)| &text[..end]);
    let fitting = ends.take_while(|start| start.width() < width).last();
    format!("{}…", fitting.unwrap_or("")).into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn shown(name: &str, width: Option<usize>, is_coloured: bool) -> String {
        let mut table = Table::new(vec![
            Column::text("NAME").cut_to(5),
            Column::text("USER").optional(0),
            Column::number("CPU"),
        ]);
        table.push([name.into(), "ada".into(), Cell("5%".into(), Tone::Bad)]);
        let mut out = Vec::new();
        let screen = Screen { width, is_coloured };
        table.write(&mut out, screen).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn text_is_cut_and_then_columns_are_left_out() {
        let at = |width| shown("模拟模拟", width, false);
        assert_eq!(at(None), "NAME      USER  CPU\n模拟模拟  ada    5%\n");
        assert_eq!(at(Some(17)), "NAME    USER  CPU\n模拟…   ada    5%\n");
        assert_eq!(at(Some(15)), "NAME      CPU\n模拟模拟   5%\n");
    }

    #[test]
    fn only_the_table_itself_steers_the_terminal() {
        let table = shown("\x1b[2J\n\u{202e}", None, true);
        assert!(
            table.ends_with("\n�[2J��  ada    \x1b[31m5%\x1b[0m\n"),
            "{table:?}"
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_name_fits_and_keeps_the_columns(name in "[a 模é\u{301}\t\n🙂]{0,40}", room in 10_usize..60) {
            let table = shown(&name, Some(room), false);
            let widths: Vec<_> = table.lines().map(UnicodeWidthStr::width).collect();
            prop_assert!(widths.len() == 2 && widths[0] == widths[1] && widths[0] <= room);
        }
    }
}
