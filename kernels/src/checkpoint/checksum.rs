//! The CRC-32 of each tensor and of the notes, which a file keeps in its metadata.

use std::collections::HashMap;

use crc32fast::Hasher;

use super::format::{Notes, damaged};
use crate::error::{Result, printable};

const PREFIX: &str = "wgpu_barrier.checksum.";

/// The checksum of some bytes so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Checksum(u32);

impl Checksum {
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self::default().then(bytes)
    }

    pub(super) fn of_notes(notes: &Notes) -> Self {
        let texts = notes.iter().flat_map(|(name, text)| [name, text]);
        texts.fold(Self::default(), |sum, text| sum.then(text.as_bytes()).then(b"\0"))
    }

    pub(super) fn then(self, bytes: &[u8]) -> Self {
        let mut hasher = Hasher::new_with_initial(self.0);
        hasher.update(bytes);
        Self(hasher.finalize())
    }

    /// Its entry in the metadata.
    pub(super) fn entry(self, key: &str) -> (String, String) {
        (format!("{PREFIX}{key}"), format!("{:08x}", self.0))
    }

    /// Compares it with the one that a file's metadata has for `key`, if there is one.
    pub(super) fn verify(
        self,
        key: &str,
        metadata: &Option<HashMap<String, String>>,
    ) -> Result<()> {
        let (name, found) = self.entry(key);
        match metadata.as_ref().and_then(|metadata| metadata.get(&name)) {
            Some(stored) if *stored != found => Err(damaged(printable(&format!(
                "`{key}` is damaged: its checksum is {found}, and was {stored} when it was saved; \
                 if you changed it on purpose, delete `{name}` from the metadata"
            )))),
            _ => Ok(()),
        }
    }
}
