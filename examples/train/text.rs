//! The text that a run learns.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use gpt::DEFAULT_TEXT;
use sha2::{Digest, Sha256};

pub(crate) struct Text {
    /// What to call it in a message.
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

impl Text {
    pub(crate) fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self { name: "the default text".into(), bytes: DEFAULT_TEXT.into() });
        };
        let name = path.display().to_string();
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
        ensure!(!bytes.is_empty(), "{name} is empty");
        Ok(Self { name, bytes })
    }

    /// What a checkpoint knows its text by. It stays the same when the file is moved.
    pub(crate) fn identity(&self) -> String {
        let digest = Sha256::digest(&self.bytes);
        let digest = String::from_iter(digest.iter().map(|byte| format!("{byte:02x}")));
        format!("{} bytes with SHA-256 {digest}", self.bytes.len())
    }
}
