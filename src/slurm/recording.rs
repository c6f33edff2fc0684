//! A folder of Slurm's answers: `recording.json`, and a text file for each kind of call.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::aliases::Aliases;
use super::{Call, Identity, UnixTime};

/// Ends each field in a recording. Where a user typed it, it is saved as `¦`.
pub(super) const SAVED_MARK: &str = "|";
const MANIFEST: &str = "recording.json";
const VERSION: u32 = 1;

static DEMO: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/slurm/demo");

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    time: UnixTime,
    identity: Identity,
}

/// A recording to replay.
pub struct Recording {
    /// `None` for the one built into the binary.
    dir: Option<PathBuf>,
    manifest: Manifest,
}

impl Recording {
    /// Opens what `slurm-exporter record` wrote.
    pub fn from_dir(dir: &Path) -> Result<Self> {
        Self::load(Some(dir.to_owned())).with_context(|| {
            let dir = dir.display();
            format!("cannot replay {dir}, which should come from `slurm-exporter record`")
        })
    }

    /// The recording of a test cluster that is built into the binary.
    pub fn demo() -> Result<Self> {
        Self::load(None)
    }

    fn load(dir: Option<PathBuf>) -> Result<Self> {
        let text = std::io::read_to_string(open(dir.as_deref(), MANIFEST)?.take(1 << 20))?;
        let manifest = crate::versioned::parse(&text, VERSION).context(MANIFEST)?;
        Ok(Self { dir, manifest })
    }

    pub(super) fn open(&self, call: &Call) -> Result<Box<dyn Read>> {
        open(self.dir.as_deref(), &file_name(call))
    }

    pub(super) fn time(&self) -> UnixTime {
        self.manifest.time
    }

    pub(super) fn identity(&self) -> &Identity {
        &self.manifest.identity
    }
}

fn file_name(call: &Call) -> String {
    format!("{}.txt", call.name)
}

fn open(dir: Option<&Path>, name: &str) -> Result<Box<dyn Read>> {
    let missing = || format!("the recording has no {name}");
    Ok(match dir {
        Some(dir) => Box::new(File::open(dir.join(name)).with_context(missing)?),
        None => Box::new(DEMO.get_file(name).with_context(missing)?.contents()),
    })
}

/// Makes a recording.
pub struct Recorder {
    dir: PathBuf,
    time: UnixTime,
    /// `None` keeps the real names.
    aliases: Option<Mutex<Aliases>>,
}

impl Recorder {
    /// Records into a folder that is new or empty.
    pub fn create(dir: &Path, keep_names: bool) -> Result<Self> {
        let shown = dir.display();
        fs::create_dir_all(dir).with_context(|| format!("cannot create {shown}"))?;
        let mut entries = fs::read_dir(dir).with_context(|| format!("cannot read {shown}"))?;
        ensure!(
            entries.next().is_none(),
            "{shown} is not empty; record into a new folder"
        );
        Ok(Self {
            dir: dir.to_owned(),
            time: super::value::wall_clock(),
            aliases: (!keep_names).then(Mutex::default),
        })
    }

    pub(super) fn time(&self) -> UnixTime {
        self.time
    }

    pub(super) fn take<'a>(&'a self, call: &'a Call) -> Take<'a> {
        Take {
            recorder: self,
            call,
            text: String::new(),
        }
    }

    pub(super) fn start(&self, identity: &Identity) -> Result<()> {
        let identity = match self.aliases.as_ref().map(crate::lock) {
            Some(mut aliases) => Identity {
                uid: aliases.uid(identity.uid),
                name: identity.name.as_deref().map(|name| aliases.user(name)),
            },
            None => identity.clone(),
        };
        let manifest = Manifest {
            version: VERSION,
            time: self.time,
            identity,
        };
        self.append(MANIFEST, &(serde_json::to_string_pretty(&manifest)? + "\n"))
    }

    fn append(&self, name: &str, text: &str) -> Result<()> {
        let path = self.dir.join(name);
        let file = File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// The answer to one call, which joins the recording only if the call succeeds.
pub(super) struct Take<'a> {
    recorder: &'a Recorder,
    call: &'a Call,
    text: String,
}

impl Take<'_> {
    pub fn verbatim(&mut self, line: &str) {
        if !line.is_empty() {
            self.text.push_str(line);
            self.text.push('\n');
        }
    }

    pub fn record(&mut self, text: &str, is_readable: bool) {
        match &self.recorder.aliases {
            None => self.verbatim(text),
            Some(aliases) if is_readable => {
                self.verbatim(&(self.call.scrub)(text, &mut crate::lock(aliases)));
            }
            // There is no telling where the names in it are.
            Some(_) => self.verbatim("(an unreadable row)"),
        }
    }

    pub fn row(&mut self, fields: &[&str], is_readable: bool) {
        let marked = |field: &&str| field.replace(SAVED_MARK, "¦") + SAVED_MARK;
        self.record(&fields.iter().map(marked).collect::<String>(), is_readable);
    }

    pub fn keep(self) -> Result<()> {
        self.recorder.append(&file_name(self.call), &self.text)
    }
}
