//! Loads an arena from any safetensors file.

use std::collections::HashMap;
use std::io;

use safetensors::tensor::{Dtype, TensorInfo};
use wgpu_barrier::Context;

use super::encoding::{FLOATS, FLOATS_IN_WORDS};
use super::format::printable;
use super::header::Header;
use crate::arena::{Arena, Tensor};
use crate::error::{Error, Result};
use crate::float::Float;

/// These hold no weights, so a new arena is whole without them.
const INTEGERS: [Dtype; 9] = {
    use Dtype::*;
    [BOOL, U8, I8, U16, I16, U32, I32, U64, I64]
};

/// A safetensors file whose header has been read. Its F64, F32, F16 and BF16 tensors load as `f32`,
/// `f16` or `bf16`, rounded to the nearest.
///
/// Loading streams: it holds 16 MiB of one tensor at a time. In a browser nothing can wait, so there
/// the browser decides how many of those are on their way.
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
#[must_use = "nothing is loaded until `load` or `load_into` is called"]
pub struct WeightFile<R> {
    reader: R,
    header: Header,
    /// In the order of the file.
    entries: Vec<Entry>,
    allows_missing: bool,
}

#[derive(Debug)]
struct Entry {
    key: String,
    /// What it is called in the arena. There is none if it is left out.
    name: Option<String>,
    info: TensorInfo,
}

/// The tensors that a load did not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// Those of the file, by the names that it has for them.
    pub in_file: Vec<String>,
    /// Those of the arena, which only [`allow_missing`](WeightFile::allow_missing) lets through.
    pub in_arena: Vec<String>,
}

#[cfg(not(target_family = "wasm"))]
impl WeightFile<std::fs::File> {
    /// Opens a file. Fails as [`from_reader`](Self::from_reader).
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let action = format!("read {}", path.as_ref().display());
        Self::from_reader(std::fs::File::open(path).map_err(super::format::io_error(action))?)
    }
}

impl<R: io::Read + io::Seek> WeightFile<R> {
    /// Reads the header of all of `reader`. In a browser, that is a `Cursor` over the bytes.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is cut short or is not safetensors.
    pub fn from_reader(mut reader: R) -> Result<Self> {
        let header = Header::read(&mut reader)?;
        header.check_end()?;
        let entry = |key: String| {
            let info = header.metadata.info(&key)?.clone();
            Some(Entry { name: Some(key.clone()), key, info })
        };
        let entries = header.metadata.offset_keys().into_iter().filter_map(entry).collect();
        Ok(Self { reader, header, entries, allows_missing: false })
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

    /// The name and shape of each tensor that can be loaded, in the order of the file.
    pub fn tensors(&self) -> impl Iterator<Item = (&str, &[usize])> {
        let floats = self.entries.iter().filter(|entry| FLOATS.contains(&entry.info.dtype));
        floats.filter_map(|entry| Some((entry.name.as_deref()?, &entry.info.shape[..])))
    }

    /// A new arena of [`tensors`](Self::tensors). Those of integers are skipped.
    ///
    /// # Errors
    ///
    /// As [`Arena::zeros`] and [`load_into`](Self::load_into). Also if a tensor is of another type
    /// of float, such as F8, unless [`rename`](Self::rename) leaves it out.
    pub fn load<T: Float>(mut self, gpu: &Context) -> Result<(Arena<T>, Skipped)> {
        let is_weights =
            |entry: &&Entry| entry.name.is_some() && !INTEGERS.contains(&entry.info.dtype);
        for entry in self.entries.iter().filter(is_weights) {
            if !FLOATS.contains(&entry.info.dtype) {
                let expected = format!("weights as {FLOATS_IN_WORDS}");
                return Err(Error::DifferentTensors {
                    what: "the file",
                    expected,
                    found: entry.to_string(),
                });
            }
        }
        let mut arena = Arena::zeros(gpu, self.tensors())?;
        let (sources, skipped) = self.sources(&arena)?;
        self.upload(&sources, &mut arena)?;
        Ok((arena, skipped))
    }

    /// Overwrites each of the arena's tensors with the file's of the same name. It reads them twice,
    /// so that a bad one is found before any is overwritten.
    ///
    /// # Errors
    ///
    /// If there is nothing to load, or two tensors have one name. If one of the arena's is missing,
    /// has another shape or type, is damaged, or has a number that is too large for `T`. Nothing has
    /// changed then. If the reader or the GPU fails midway, some tensors have.
    pub fn load_into<T: Float>(mut self, arena: &mut Arena<T>) -> Result<Skipped> {
        let (sources, skipped) = self.sources(arena)?;
        for &source in sources.iter().flatten() {
            let Entry { key, info, .. } = &self.entries[source];
            self.header.read_floats(&mut self.reader, key, info, T::PRECISION, |_, _| Ok(()))?;
        }
        self.upload(&sources, arena)?;
        Ok(skipped)
    }

    /// For each of the arena's tensors, the position of the entry to load it from.
    fn sources<T: Float>(&self, arena: &Arena<T>) -> Result<(Vec<Option<usize>>, Skipped)> {
        let mut unused = HashMap::new();
        for (position, entry) in self.entries.iter().enumerate() {
            if let Some(name) = &entry.name
                && unused.insert(name.as_str(), position).is_some()
            {
                return Err(Error::DuplicateName { kind: "tensor", name: printable(name) });
            }
        }

        let mut skipped = Skipped::default();
        let mut sources = Vec::new();
        for tensor in arena.tensors() {
            let source = unused.remove(tensor.name());
            match source {
                Some(source) => self.entries[source].check_suits(tensor)?,
                None if self.allows_missing => skipped.in_arena.push(tensor.name().into()),
                None => return Err(differs(tensor, no_such(tensor, &self.entries))),
            }
            sources.push(source);
        }
        if sources.iter().all(Option::is_none) {
            let reason = why_nothing(arena.tensors().first(), &self.entries);
            return Err(Error::NoTensors { what: "this load".into(), reason });
        }
        let is_skipped =
            |entry: &&Entry| entry.name.as_deref().is_none_or(|name| unused.contains_key(name));
        skipped.in_file =
            self.entries.iter().filter(is_skipped).map(|entry| entry.key.clone()).collect();
        Ok((sources, skipped))
    }

    fn upload<T: Float>(&mut self, sources: &[Option<usize>], arena: &mut Arena<T>) -> Result<()> {
        let gpu = arena.untyped.gpu.clone();
        for (mut to, source) in arena.untyped.tensors_mut().zip(sources) {
            let Some(source) = *source else { continue };
            let Entry { key, info, .. } = &self.entries[source];
            self.header.read_floats(
                &mut self.reader,
                key,
                info,
                T::PRECISION,
                |first, halves| {
                    let mut encoder = gpu.encoder();
                    encoder.upload_at(to.halves.reborrow(), T::PRECISION.halves(first), halves)?;
                    // The next chunk can then reuse this one's staging memory. A `sync` would also fail
                    // for a fault in other work, and leave the arena half loaded.
                    #[cfg(not(target_family = "wasm"))]
                    let end = encoder.download(to.halves.reborrow().into_read().slice(..0)?)?;
                    encoder.submit()?;
                    #[cfg(not(target_family = "wasm"))]
                    end.wait()?;
                    Ok(())
                },
            )?;
        }
        Ok(())
    }
}

impl Entry {
    fn check_suits(&self, tensor: &Tensor) -> Result<()> {
        if !FLOATS.contains(&self.info.dtype) || self.info.shape != tensor.shape() {
            return Err(differs(tensor, self.to_string()));
        }
        Ok(())
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let TensorInfo { dtype, shape, .. } = &self.info;
        write!(f, "`{}` as {dtype} of shape {shape:?}", printable(&self.key))
    }
}

fn why_nothing(wanted: Option<&Tensor>, entries: &[Entry]) -> String {
    match (wanted, entries.iter().find(|entry| entry.name.is_some())) {
        _ if entries.is_empty() => "the file has none".into(),
        (_, None) => format!("`rename` leaves out each, such as {}", entries[0]),
        (Some(tensor), _) => {
            format!("for {tensor}, as for each other, the file has {}", no_such(tensor, entries))
        }
        (None, Some(entry)) => format!("the arena would have none for the file's, such as {entry}"),
    }
}

/// A wrapper around a model often adds a prefix to its names.
fn no_such(tensor: &Tensor, entries: &[Entry]) -> String {
    match entries.iter().find(|entry| entry.key.ends_with(tensor.name())) {
        Some(entry) => {
            format!("no such tensor; `rename` could make one of `{}`", printable(&entry.key))
        }
        None => "no such tensor".into(),
    }
}

fn differs(tensor: &Tensor, found: String) -> Error {
    Error::DifferentTensors {
        what: "the file",
        expected: format!("{tensor}, as {FLOATS_IN_WORDS},"),
        found,
    }
}
