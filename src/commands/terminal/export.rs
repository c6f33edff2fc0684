//! CSV and JSON in which users' text stays text. Errors are plain `io::Error`s, so that a closed
//! pipe is known for one.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::ser::Formatter;

use super::{inert, is_steering};

/// Writes rows as CSV.
pub struct Csv<W: Write>(csv::Writer<W>);

impl<W: Write> Csv<W> {
    /// Writes the heading.
    pub fn start(out: W, titles: &[impl AsRef<str>]) -> io::Result<Self> {
        let mut csv = Self(csv::Writer::from_writer(out));
        csv.write(titles.iter().map(|title| spreadsheet_text(title.as_ref())))?;
        Ok(csv)
    }

    /// Writes a row. A string is made safe, and a null is an empty field.
    pub fn row(&mut self, fields: &[Value]) -> io::Result<()> {
        self.write(fields.iter().map(|field| match field {
            Value::Null => String::new(),
            Value::String(text) => spreadsheet_text(text),
            other => other.to_string(),
        }))
    }

    /// Flushes what is buffered, here and in the output.
    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }

    fn write(&mut self, fields: impl Iterator<Item = String>) -> io::Result<()> {
        let written = self.0.write_record(fields);
        written.map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => io::Error::other(error),
        })
    }
}

/// Puts `'` before what a spreadsheet would run as a formula. Some cut fields at `;` too.
fn spreadsheet_text(text: &str) -> String {
    let guarded = |piece: &str| {
        let start = piece.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@']);
        format!("{}{piece}", if is_formula { "'" } else { "" })
    };
    inert(text).split_inclusive(';').map(guarded).collect()
}

/// The same titles and fields as a JSON object, in their order.
pub struct Object<'a>(pub &'a [&'a str], pub &'a [Value]);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1))
    }
}

/// Writes compact JSON. Text is exact, with whatever could steer a terminal escaped.
pub fn json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::with_formatter(out, Escaping);
    Ok(value.serialize(&mut serializer)?)
}

struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (start, found) in text.char_indices().filter(|&(_, c)| is_steering(c)) {
            write!(out, "{}\\u{:04x}", &text[written..start], u32::from(found))?;
            written = start + found.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_field_is_a_formula() {
        let mut out = Vec::new();
        let mut csv = Csv::start(&mut out, &["a", "b", "c", "d", "e"]).unwrap();
        let row = [
            json!(" =1+1"),
            json!("a;@b"),
            json!("x,\"y\n"),
            json!(-1),
            json!(null),
        ];
        csv.row(&row).unwrap();
        drop(csv);
        let expected = "a,b,c,d,e\n' =1+1,a;'@b,\"x,\"\"y�\",-1,\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }

    #[test]
    fn json_is_exact_and_cannot_steer() {
        let mut out = Vec::new();
        let fields = [json!("é\x1b\u{9b}\u{202e}!"), json!(1)];
        json(&mut out, &Object(&["z", "a"], &fields)).unwrap();
        let expected = r#"{"z":"é\u001b\u009b\u202e!","a":1}"#;
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
