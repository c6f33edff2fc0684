//! JSON that users keep from one release to the next, marked with its format's version.

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Why stored JSON cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("it has format {0}, from a newer slurm-exporter")]
    Newer(u32),
    #[error("it is damaged: {0}")]
    Damaged(serde_json::Error),
}

/// Parses an object whose `version` is at most `newest`.
pub fn parse<T: DeserializeOwned>(json: impl AsRef<[u8]>, newest: u32) -> Result<T, Unusable> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let json = json.as_ref();
    let Header { version } = serde_json::from_slice(json).map_err(Unusable::Damaged)?;
    if version > newest {
        return Err(Unusable::Newer(version));
    }
    serde_json::from_slice(json).map_err(Unusable::Damaged)
}
