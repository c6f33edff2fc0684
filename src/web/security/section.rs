//! Reads YAML strictly, with errors that name a key but never quote a value, which may be a secret.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Map, Value};

/// A mapping, from which each supported key is taken in turn.
pub struct Section {
    /// The keys that lead to it, each followed by a dot.
    prefix: String,
    entries: Map<String, Value>,
    supported: Vec<String>,
}

/// A key as it may be printed. A slip such as a missing space can make a hash part of one.
pub fn shown(key: &str) -> &str {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-.@ ".contains(letter);
    if key.len() <= 40 && key.chars().all(is_plain) {
        key
    } else {
        "(a key that is not shown)"
    }
}

impl Section {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).context("it must be saved as UTF-8")?;
        // The parser's own messages quote the file.
        let value = serde_saphyr::from_str(text).map_err(|error| {
            let line = error.location().map(|at| format!(" at line {}", at.line()));
            anyhow!(
                "it is not valid YAML{}. Look for a tab or non-breaking space, uneven indentation, \
                 an open quote or a key that stands twice",
                line.unwrap_or_default()
            )
        })?;
        match value {
            Value::Null => Ok(Self::new(String::new(), Map::new())),
            Value::Object(entries) => Ok(Self::new(String::new(), entries)),
            _ => bail!("expected YAML with keys such as tls_server_config and basic_auth_users"),
        }
    }

    fn new(prefix: String, entries: Map<String, Value>) -> Self {
        Self {
            prefix,
            entries,
            supported: Vec::new(),
        }
    }

    /// A key's full name, for a message.
    pub fn name_of(&self, key: &str) -> String {
        format!("{}{}", self.prefix, shown(key))
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        self.supported.push(key.to_owned());
        let mut keys = self.entries.keys();
        let typed = keys.find(|typed| typed.eq_ignore_ascii_case(key))?.clone();
        self.entries.remove(&typed)
    }

    /// An empty section is an error: it is more likely to be half written than meant.
    pub fn section(&mut self, key: &str) -> Result<Option<Self>> {
        let name = self.name_of(key);
        match self.take(key) {
            None => Ok(None),
            Some(Value::Object(entries)) if !entries.is_empty() => {
                Ok(Some(Self::new(name + ".", entries)))
            }
            Some(_) => bail!(
                "{name} needs indented `key: value` lines below it, with a space after each colon"
            ),
        }
    }

    fn value<T>(
        &mut self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let value = (self.take(key)).filter(|value| !value.is_null() && value != "");
        let converted = value.map(|value| {
            convert(value).with_context(|| format!("{} must be {expected}", self.name_of(key)))
        });
        converted.transpose()
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        self.value(key, "text", |value| match value {
            Value::String(text) => Some(text),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        })
    }

    pub fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        self.value(key, "true or false", |value| value.as_bool())
    }

    pub fn list(&mut self, key: &str) -> Result<Option<Vec<String>>> {
        let name = self.name_of(key);
        let list = self.take(key).map(|value| {
            let list: Option<Vec<String>> = serde_json::from_value(value).ok();
            list.filter(|list| !list.is_empty())
                .with_context(|| format!("{name} must be a list of names, as in [a.example.org]"))
        });
        list.transpose()
    }

    /// The meaning of a value that must be one of some words.
    pub fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
        self.value(key, &format!("one of {}", words.join(", ")), |value| {
            let typed = value.as_str()?.trim();
            let found = (choices.iter()).find(|(word, _)| word.eq_ignore_ascii_case(typed));
            found.map(|&(_, meaning)| meaning)
        })
    }

    /// Everything that is left, for a section whose keys are the site's own.
    pub fn into_entries(self) -> Map<String, Value> {
        self.entries
    }

    /// Refuses any key that was not taken.
    pub fn finish(self) -> Result<()> {
        let left = self.entries.keys().map(|key| self.name_of(key));
        let names: Vec<_> = left.take(10).collect();
        if !names.is_empty() {
            bail!(
                "not supported: {}. The keys allowed there are {}",
                names.join(", "),
                self.supported.join(", ")
            );
        }
        Ok(())
    }
}
