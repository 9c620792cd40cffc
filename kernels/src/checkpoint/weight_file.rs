//! Loads an arena from any safetensors file.

use std::collections::HashMap;
use std::io;

use safetensors::tensor::TensorInfo;
use wgpu_barrier::Context;

use super::format::CHUNK;
use super::header::{Header, printable};
use crate::arena::{Arena, Tensor};
use crate::error::{Error, Result};
use crate::float::{Float, FloatsMut, Precision};

/// A safetensors file whose header has been read. Its F32, F16 and BF16 tensors load as any
/// of the three, rounded to the nearest.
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
        let floats = self.entries.iter().filter(|entry| Precision::of(entry.info.dtype).is_some());
        floats.filter_map(|entry| Some((entry.name.as_deref()?, &entry.info.shape[..])))
    }

    /// A new arena of [`tensors`](Self::tensors). Those of other types, such as integers, are skipped.
    ///
    /// # Errors
    ///
    /// As [`Arena::zeros`] and [`load_into`](Self::load_into).
    pub fn load<T: Float>(self, gpu: &Context) -> Result<(Arena<T>, Skipped)> {
        let mut arena = Arena::zeros(gpu, self.tensors())?;
        let skipped = self.load_into(&mut arena)?;
        Ok((arena, skipped))
    }

    /// Overwrites each of the arena's tensors with the file's of the same name.
    ///
    /// # Errors
    ///
    /// If two tensors have one name, or one of the arena's is missing or has another shape or type.
    /// Nothing has changed then. If the reader or the GPU fails midway, some tensors have.
    pub fn load_into<T: Float>(self, arena: &mut Arena<T>) -> Result<Skipped> {
        let Self { mut reader, header, entries, allows_missing } = self;
        let mut by_name = HashMap::new();
        for entry in &entries {
            if let Some(name) = &entry.name
                && by_name.insert(name.as_str(), entry).is_some()
            {
                return Err(Error::DuplicateName { kind: "tensor", name: printable(name) });
            }
        }

        let mut skipped = Skipped::default();
        let mut sources = Vec::new();
        for tensor in arena.tensors() {
            let entry = by_name.get(tensor.name());
            if entry.is_none() && allows_missing {
                skipped.in_arena.push(tensor.name().into());
                sources.push(None);
                continue;
            }
            let entry = entry.ok_or_else(|| differs(tensor, no_such(tensor, &entries)))?;
            sources.push(Some((&entry.info, entry.precision_for(tensor)?)));
        }
        let is_loaded =
            |entry: &Entry| entry.name.as_ref().is_some_and(|name| arena.read(name).is_ok());
        let unused = entries.iter().filter(|entry| !is_loaded(entry));
        skipped.in_file = unused.map(|entry| entry.key.clone()).collect();

        let gpu = arena.untyped.gpu.clone();
        for (to, source) in arena.untyped.tensors_mut().zip(sources) {
            if let Some((info, precision)) = source {
                header.seek(&mut reader, info)?;
                stream(&gpu, &mut reader, precision, to)?;
            }
        }
        Ok(skipped)
    }
}

impl Entry {
    fn precision_for(&self, tensor: &Tensor) -> Result<Precision> {
        let TensorInfo { dtype, shape, .. } = &self.info;
        let found = || format!("`{}` as {dtype} of shape {shape:?}", printable(&self.key));
        let precision = Precision::of(*dtype).filter(|_| shape == tensor.shape());
        precision.ok_or_else(|| differs(tensor, found()))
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
        expected: format!("{tensor}, as F32, F16 or BF16,"),
        found,
    }
}

fn stream(
    gpu: &Context,
    reader: &mut impl io::Read,
    precision: Precision,
    to: FloatsMut<'_>,
) -> Result<()> {
    for chunk in to.chunks(CHUNK)? {
        let halves = precision.read(reader, chunk.len())?;
        let mut encoder = gpu.encoder();
        encoder.upload(chunk.halves, &precision.recode(halves, chunk.precision))?;
        encoder.submit()?;
        // The next chunk can then reuse this one's staging memory.
        #[cfg(not(target_family = "wasm"))]
        gpu.sync().wait()?;
    }
    Ok(())
}
