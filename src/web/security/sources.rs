//! The files that a web configuration was read from, and whether they have changed since.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ring::digest::{SHA256, digest};

/// Several times a system's whole bundle of certificate authorities.
const MAX_FILE_BYTES: u64 = 4 << 20;

/// Each file with a digest of its content, if it could be read. Unlike a time stamp, that also
/// shows a swapped link or mended permissions.
#[derive(Clone, Default)]
pub struct Sources(Vec<(PathBuf, Option<Vec<u8>>)>);

impl Sources {
    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        let content = read_bounded(path);
        self.0.push((path.to_owned(), fingerprint(&content)));
        content.with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn have_changed(&self) -> bool {
        (self.0.iter()).any(|(path, known)| fingerprint(&read_bounded(path)) != *known)
    }
}

fn fingerprint(content: &io::Result<Vec<u8>>) -> Option<Vec<u8>> {
    Some(digest(&SHA256, content.as_ref().ok()?).as_ref().to_vec())
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe could wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut content = Vec::new();
    let mut file = File::open(path)?.take(MAX_FILE_BYTES + 1);
    if file.read_to_end(&mut content)? as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!(
            "it is larger than the limit of {limit} MiB"
        )));
    }
    Ok(content)
}
