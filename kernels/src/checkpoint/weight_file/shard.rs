//! One file of a model, in either format.

use std::collections::HashMap;
use std::io::Cursor;

use serde_json::{Map, Value};

use super::bytes::ByteSource;
use super::entry::{Entry, Stored};
use super::gguf::{self, Stop};
use crate::checkpoint::checksum::Checksum;
use crate::checkpoint::format::{MOST_HEADER_BYTES, damaged, io_error};
use crate::checkpoint::header::{Header, PREFIX_BYTES, check_within};
use crate::error::Result;

const READ: &str = "read the weights";
/// Most headers are no longer.
const FIRST_READ: u64 = 1 << 16;

#[derive(Debug)]
pub(super) struct Shard<R> {
    source: R,
    /// The metadata of safetensors, which may have each tensor's checksum.
    texts: Option<HashMap<String, String>>,
}

/// What a shard's header says.
pub(super) struct Contents {
    pub(super) metadata: Map<String, Value>,
    pub(super) entries: Vec<Entry>,
}

impl<R: ByteSource> Shard<R> {
    pub(super) async fn open(mut source: R) -> Result<(Self, Contents)> {
        let size = source.size().map_err(io_error(READ))?;
        let mut shard = Self { source, texts: None };
        let start = shard.read(0, size.min(FIRST_READ)).await?;
        let contents = match start.starts_with(gguf::MAGIC) {
            true => shard.read_gguf(start, size).await?,
            false => shard.read_safetensors(start, size).await?,
        };
        Ok((shard, contents))
    }

    async fn read(&mut self, offset: u64, len: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len as usize];
        self.source.read_at(offset, &mut bytes).await.map_err(io_error(READ))?;
        Ok(bytes)
    }

    /// Nothing says how long the header is, so ever more of the file is tried.
    async fn read_gguf(&mut self, mut start: Vec<u8>, size: u64) -> Result<Contents> {
        loop {
            let end = match gguf::Header::parse(&start, size) {
                Ok(gguf::Header { metadata, entries }) => {
                    return Ok(Contents { metadata, entries });
                }
                Err(Stop::Refused(error)) => return Err(error),
                Err(Stop::GoesOn { end }) => end,
            };
            check_within(size, "a part of its header", end)?;
            if end > MOST_HEADER_BYTES {
                return Err(damaged(format!(
                    "its header goes on to byte {end}, and at most {MOST_HEADER_BYTES} are read"
                )));
            }
            start = self.read(0, (4 * end).min(size).min(MOST_HEADER_BYTES)).await?;
        }
    }

    async fn read_safetensors(&mut self, mut start: Vec<u8>, size: u64) -> Result<Contents> {
        let header_len = start.first_chunk().map_or(0, |&prefix| u64::from_le_bytes(prefix));
        if header_len <= MOST_HEADER_BYTES && PREFIX_BYTES + header_len > FIRST_READ {
            start = self.read(0, size.min(PREFIX_BYTES + header_len)).await?;
        }
        let header = Header::read_start(&mut Cursor::new(start), size)?;
        header.check_end()?;
        let entry = |key: String| {
            let info = header.metadata.info(&key)?;
            Some(Entry {
                name: Some(key.clone()),
                key,
                stored: Stored::of(info.dtype),
                shape: info.shape.clone(),
                shard: 0,
                start: header.data_start + info.data_offsets.0 as u64,
            })
        };
        let entries = header.metadata.offset_keys().into_iter().filter_map(entry).collect();
        self.texts = header.metadata.metadata().clone();
        let texts = self.texts.iter().flatten();
        let metadata = texts.map(|(key, text)| (key.clone(), text.as_str().into())).collect();
        Ok(Contents { metadata, entries })
    }

    /// Gives `take` the bytes of `step` of a tensor's elements at a time, with the index of the first.
    /// Only its end shows that it is damaged.
    pub(super) async fn read_tensor(
        &mut self,
        entry: &Entry,
        step: usize,
        mut take: impl AsyncFnMut(usize, Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let bytes_of = |len| entry.stored.bytes(len).unwrap_or(0);
        let mut checksum = Checksum::default();
        for first in (0..entry.len()).step_by(step) {
            let len = step.min(entry.len() - first);
            let bytes = self.read(entry.start + bytes_of(first), bytes_of(len)).await?;
            if self.texts.is_some() {
                checksum = checksum.then(&bytes);
            }
            // Damage is the likelier cause of a bad value, so it is named first where it can be.
            if first + len == entry.len() {
                checksum.verify(&entry.key, &self.texts)?;
            }
            entry.check_scales(&bytes)?;
            take(first, bytes).await?;
        }
        Ok(())
    }
}
