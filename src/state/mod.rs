//! What survives a restart: versioned, written atomically, and locked against a second process.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::marker::PhantomData;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::versioned::{self, Unusable};

const UNFINISHED_PREFIX: &str = ".slurm-exporter-";

/// The folder that holds one exporter's state.
pub struct StateDir {
    path: PathBuf,
    lock: OnceLock<File>,
}

impl StateDir {
    /// Opens the folder. Only another process's hold on it is an error: a bad disk stops no metric.
    pub fn open(path: PathBuf) -> Result<Arc<Self>> {
        let dir = Self {
            path,
            lock: OnceLock::new(),
        };
        if dir
            .hold()
            .is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
        {
            bail!(
                "another slurm-exporter is using the state folder {}; give each its own --state.dir",
                dir.path.display()
            );
        }
        Ok(Arc::new(dir))
    }

    /// Creates and locks the folder, unless that is done.
    fn hold(&self) -> io::Result<()> {
        if self.lock.get().is_some() {
            return Ok(());
        }
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.path)?;
        // Locking the folder itself works on a full or read-only disk too.
        let folder = File::open(&self.path)?;
        // A file system that has no locks can still keep state.
        if let Err(TryLockError::WouldBlock) = folder.try_lock() {
            return Err(ErrorKind::WouldBlock.into());
        }
        for entry in fs::read_dir(&self.path)?.flatten() {
            if entry
                .file_name()
                .to_string_lossy()
                .starts_with(UNFINISHED_PREFIX)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
        self.lock.get_or_init(|| folder);
        Ok(())
    }
}

/// A value that can be kept in the state folder.
pub trait Stored: Serialize + DeserializeOwned {
    /// The name of its file.
    const FILE: &str;
    /// The version of its format. Every older one must still deserialize.
    const VERSION: u32;
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    state: T,
}

/// The file of one stored value. Without a folder, it loads and saves nothing.
pub struct StateFile<T> {
    dir: Option<Arc<StateDir>>,
    /// Set when the file there must not be replaced.
    is_foreign: bool,
    is_saved: Option<bool>,
    value: PhantomData<fn(T)>,
}

impl<T: Stored> StateFile<T> {
    /// Opens the file, and returns what it holds if that is usable.
    pub fn open(dir: Option<Arc<StateDir>>) -> (Self, Option<T>) {
        let mut file = Self {
            dir,
            is_foreign: false,
            is_saved: None,
            value: PhantomData,
        };
        let value = file.load();
        (file, value)
    }

    fn path(&self) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.path.join(T::FILE))
    }

    fn load(&mut self) -> Option<T> {
        let path = self.path()?;
        let parse = |json| versioned::parse::<Envelope<T>>(json, T::VERSION);
        match fs::read(&path).map(parse) {
            Ok(Ok(envelope)) => return Some(envelope.state),
            Ok(Err(why @ Unusable::Damaged(_))) => self.set_aside(&why.to_string()),
            Ok(Err(why @ Unusable::Newer(_))) => self.leave_alone(&path, &why.to_string()),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(error) => self.leave_alone(&path, &format!("it cannot be read: {error}")),
        }
        None
    }

    fn leave_alone(&mut self, path: &Path, why: &str) {
        let path = path.display();
        tracing::error!("leaving {path} alone and saving nothing to it, because {why}");
        self.is_foreign = true;
        self.is_saved = Some(false);
    }

    /// Moves the file to a name of its own, so that it is never overwritten.
    pub fn set_aside(&mut self, why: &str) {
        let Some(path) = self.path() else { return };
        let mut names =
            (1_u32..).map(|n| path.with_file_name(format!("{}.set-aside-{n}", T::FILE)));
        let aside = names.find(|name| !name.exists()).unwrap_or_default();
        match fs::rename(&path, &aside) {
            Ok(()) => tracing::error!(
                "moved {} to {} and started afresh, because {why}",
                path.display(),
                aside.display()
            ),
            Err(error) => self.leave_alone(&path, &format!("{why}, and cannot be moved: {error}")),
        }
    }

    /// Replaces the file. A failure is logged when it starts and when it ends.
    pub fn save(&mut self, state: &T) {
        let Some(dir) = self.dir.as_ref().filter(|_| !self.is_foreign) else {
            return;
        };
        let envelope = Envelope {
            version: T::VERSION,
            state,
        };
        let path = dir.path.join(T::FILE);
        let outcome = (dir.hold())
            .with_context(|| format!("cannot use the state folder {}", dir.path.display()))
            .and_then(|()| {
                write_atomically(&path, 0o600, |out| {
                    Ok(serde_json::to_writer(out, &envelope)?)
                })
            });
        match (&outcome, self.is_saved) {
            (Err(error), None | Some(true)) => {
                tracing::warn!(
                    "{error:#}; metrics go on, but a restart will forget what is not saved"
                );
            }
            (Ok(()), Some(false)) => tracing::info!("saving {} works again", path.display()),
            _ => {}
        }
        self.is_saved = Some(outcome.is_ok());
    }

    /// Whether the last save worked, if there is a folder and a save was due.
    pub fn is_saved(&self) -> Option<bool> {
        self.is_saved
    }
}

/// Replaces a file so that a reader, even after a crash, finds the old one or the whole new one.
pub fn write_atomically(
    path: &Path,
    mode: u32,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let replace = || -> io::Result<()> {
        // A link stays a link, and what it points to is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let dir = path.parent().unwrap_or(&path);
        let folder = File::open(dir)?;
        let file = tempfile::Builder::new()
            .prefix(UNFINISHED_PREFIX)
            .tempfile_in(dir)?;
        let mut out = BufWriter::with_capacity(64 << 10, file.as_file());
        write(&mut out)?;
        out.flush()?;
        drop(out);
        file.as_file()
            .set_permissions(fs::Permissions::from_mode(mode))?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        folder.sync_all()
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Stored for Vec<u8> {
        const FILE: &str = "test.json";
        const VERSION: u32 = 1;
    }

    fn open(dir: &Path) -> (StateFile<Vec<u8>>, Option<Vec<u8>>) {
        StateFile::open(Some(StateDir::open(dir.to_owned()).unwrap()))
    }

    #[test]
    fn a_saved_value_comes_back_and_a_second_holder_is_refused() {
        let dir = tempfile::tempdir().unwrap();
        let (mut file, found) = open(dir.path());
        assert_eq!(found, None);
        file.save(&vec![7]);
        let refusal = StateDir::open(dir.path().to_owned()).err().unwrap();
        assert!(refusal.to_string().contains("another slurm-exporter"));
        drop(file);
        assert_eq!(open(dir.path()).1, Some(vec![7]));
    }

    #[test]
    fn each_damaged_file_is_kept_under_its_own_name() {
        let dir = tempfile::tempdir().unwrap();
        for (n, damage) in [
            (1, r#"{"version":1,"sta"#),
            (2, r#"{"version":1,"state":"x"}"#),
        ] {
            fs::write(dir.path().join("test.json"), damage).unwrap();
            let (mut file, found) = open(dir.path());
            file.save(&vec![1]);
            assert_eq!((found, file.is_saved()), (None, Some(true)));
            let aside = dir.path().join(format!("test.json.set-aside-{n}"));
            assert_eq!(fs::read_to_string(aside).unwrap(), damage);
        }
    }

    #[test]
    fn a_newer_file_is_left_alone() {
        let dir = tempfile::tempdir().unwrap();
        let (path, newer) = (dir.path().join("test.json"), r#"{"version":2,"state":{}}"#);
        fs::write(&path, newer).unwrap();
        let (mut file, found) = open(dir.path());
        file.save(&vec![1]);
        assert_eq!((found, file.is_saved()), (None, Some(false)));
        assert_eq!(fs::read_to_string(path).unwrap(), newer);
    }

    #[test]
    fn saving_resumes_once_the_folder_can_be_made() {
        let dir = tempfile::tempdir().unwrap();
        let obstacle = dir.path().join("obstacle");
        fs::write(&obstacle, "").unwrap();
        let (mut file, _) = open(&obstacle.join("state"));
        file.save(&vec![1]);
        assert_eq!(file.is_saved(), Some(false));
        fs::remove_file(obstacle).unwrap();
        file.save(&vec![1]);
        assert_eq!(file.is_saved(), Some(true));
    }
}
