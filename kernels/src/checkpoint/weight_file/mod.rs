//! Loads weights from safetensors and GGUF files.

// Each module uses only those above it, and this one.
mod bytes;

mod entry;

mod gguf;

mod shard;

mod pace;

#[cfg(not(target_family = "wasm"))]
mod open;

mod tensors;

mod arena;

use std::io;

use serde_json::{Map, Value};

pub use arena::Skipped;
pub use bytes::ByteSource;

use self::bytes::at_once;
use self::entry::Entry;
use self::pace::Pace;
use self::shard::{Contents, Shard};
use super::format::damaged;
use crate::error::Result;

/// A model's safetensors or GGUF files, whose headers have been read. Their tensors load as an
/// [`Arena`](crate::Arena) of floats, or one by one as [`Weights`](crate::Weights) that keep their format.
///
/// Loading streams: it holds about 16 MiB of one tensor at a time.
///
/// ```
/// use wgpu_barrier_kernels::{Arena, Precision, WeightFile};
///
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("model.safetensors");
/// Arena::<f32>::zeros(&gpu, [("bert.weight", [2, 3]), ("head.weight", [3, 1])])?.save(&path, Precision::F16)?;
///
/// let file = WeightFile::open(&path)?.rename(|name| Some(name.strip_prefix("bert.")?.into()));
/// let (weights, skipped) = file.load::<f32>(&gpu)?;
/// assert_eq!(weights.read("weight")?.len(), 6);
/// assert_eq!(skipped.in_file, ["head.weight"]);
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is loaded until `load`, `load_into` or `weights` is called"]
pub struct WeightFile<R> {
    shards: Vec<Shard<R>>,
    metadata: Map<String, Value>,
    /// In the order of the files.
    entries: Vec<Entry>,
    allows_missing: bool,
    pace: Pace,
}

impl<R: io::Read + io::Seek> WeightFile<R> {
    /// Reads the header of all of `reader`, such as a `Cursor` over some bytes.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is cut short or damaged, or is neither safetensors nor GGUF.
    pub fn from_reader(reader: R) -> Result<Self> {
        at_once(Self::from_sources([reader]))
    }
}

impl<R: ByteSource> WeightFile<R> {
    /// Reads the header of each of a model's files. Fails as [`from_reader`](Self::from_reader), or if
    /// a part of a split GGUF file is missing.
    pub async fn from_sources(sources: impl IntoIterator<Item = R>) -> Result<Self> {
        let mut file = Self::empty();
        for source in sources {
            file.add(source).await?;
        }
        file.check_whole()
    }

    fn empty() -> Self {
        Self {
            shards: Vec::new(),
            metadata: Map::new(),
            entries: Vec::new(),
            allows_missing: false,
            pace: Pace::default(),
        }
    }

    async fn add(&mut self, source: R) -> Result<()> {
        let (own, Contents { metadata, entries }) = Shard::open(source).await?;
        let shard = self.shards.len();
        self.shards.push(own);
        self.entries.extend(entries.into_iter().map(|entry| Entry { shard, ..entry }));
        self.metadata.extend(metadata);
        Ok(())
    }

    fn check_whole(self) -> Result<Self> {
        let given = self.shards.len() as u64;
        match self.metadata.get("split.count").and_then(Value::as_u64) {
            Some(parts) if parts > given => Err(damaged(format!(
                "it is split into {parts} files, and has only {given} of them"
            ))),
            _ => Ok(self),
        }
    }

    /// What the files say of the model. GGUF has its sizes and its tokenizer there.
    pub fn metadata(&self) -> &Map<String, Value> {
        &self.metadata
    }

    /// Gives each tensor the name that `rename` makes of its present one. `None` leaves it out.
    pub fn rename(mut self, mut rename: impl FnMut(&str) -> Option<String>) -> Self {
        for entry in &mut self.entries {
            entry.name = entry.name.as_deref().and_then(&mut rename);
        }
        self
    }

    /// Lets [`load_into`](Self::load_into) leave a tensor as it is where the file has none of its name.
    pub fn allow_missing(self) -> Self {
        Self { allows_missing: true, ..self }
    }

    /// The name and shape of each tensor that can be loaded, in the order of the files. A matrix has
    /// its rows first, as in PyTorch, although GGUF lists them last.
    pub fn tensors(&self) -> impl Iterator<Item = (&str, &[usize])> {
        let loadable = self.entries.iter().filter(|entry| entry.can_load());
        loadable.filter_map(|entry| Some((entry.name.as_deref()?, &entry.shape[..])))
    }
}
