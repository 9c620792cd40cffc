//! Loading.

use std::collections::BTreeMap;
use std::io::{self, SeekFrom};

use safetensors::tensor::{Dtype, Metadata, TensorInfo};
use wgpu_barrier::{Encoder, Write};

use super::format::{self, Notes, damaged, io_error, state_key, weight_key};
use crate::adamw::{AdamW, LossScaling, Scaler};
use crate::error::{Error, Result, Rule};

const READ: &str = "read the checkpoint";
/// The limit that safetensors itself sets.
const MOST_HEADER_BYTES: u64 = 100_000_000;
const COUNT: Rule = Rule(|x| f64::from(x as u32) == x, "a whole number from 0 to 2^32 - 1");

/// A checkpoint whose header and length agree.
struct Source<R> {
    reader: R,
    data_start: u64,
    untaken: BTreeMap<String, TensorInfo>,
    notes: Notes,
}

/// A checkpoint's notes alone, such as to learn which model to build before loading it.
///
/// # Errors
///
/// If it cannot be read, is cut short or has a newer format.
pub fn read_notes(reader: impl io::Read + io::Seek) -> Result<Notes> {
    Ok(Source::open(reader)?.notes)
}

impl<Storage> AdamW<Storage> {
    /// Restores the weights and the optimiser's state from a file that [`save`](Self::save)
    /// wrote, and gives its notes. Settings are the program's, and are not in the file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is cut short or damaged, has a newer format, or does not have
    /// exactly this optimiser's tensors and shapes. Nothing has changed then.
    #[cfg(not(target_family = "wasm"))]
    pub fn load<'t>(
        &mut self,
        path: impl AsRef<std::path::Path>,
        weights: impl IntoIterator<Item = Write<'t, [f32]>>,
    ) -> Result<Notes> {
        let action = format!("read {}", path.as_ref().display());
        self.load_from(std::fs::File::open(path).map_err(io_error(action))?, weights)
    }

    /// Restores a checkpoint from all of `reader`, and gives its notes. This is the way to load in
    /// a browser.
    ///
    /// # Errors
    ///
    /// If it is not a whole checkpoint of this optimiser's tensors. Nothing has changed then.
    pub fn load_from<'t>(
        &mut self,
        reader: impl io::Read + io::Seek,
        weights: impl IntoIterator<Item = Write<'t, [f32]>>,
    ) -> Result<Notes> {
        let weights = Vec::from_iter(weights);
        self.check_lengths("weight", weights.iter().map(|it| Some(it.len())))?;
        let mut source = Source::open(reader)?;
        let (layout, moments) = (self.moments.exp_avg.layout.clone(), &mut self.moments);

        // Everything goes on one encoder, which an error drops.
        let mut encoder = moments.exp_avg.gpu.encoder();
        for (tensor, to) in layout.tensors.iter().zip(weights) {
            source.upload(&mut encoder, &weight_key(tensor), tensor.shape(), to)?;
        }
        let arenas = [&mut moments.exp_avg, &mut moments.exp_avg_sq];
        let arenas = arenas.into_iter().chain(&mut moments.max_exp_avg_sq);
        for (arena, field) in arenas.zip(format::MOMENTS) {
            for (tensor, to) in layout.tensors.iter().zip(arena) {
                source.upload(&mut encoder, &state_key(tensor, field), tensor.shape(), to)?;
            }
        }
        let steps = layout.tensors.iter().map(|it| source.number(&state_key(it, "step"), COUNT));
        let steps: Vec<_> = steps.map(|count| Ok(count? as u32)).collect::<Result<_>>()?;
        encoder.upload_at(self.tables.steps.write(), 0, &steps)?;
        if self.scales_loss {
            let scale = source.number(format::SCALE, LossScaling::SCALE)? as f32;
            let good_steps = source.number(format::GROWTH_TRACKER, COUNT)? as u32;
            encoder.upload(self.tables.scaler.write(), &Scaler { scale, good_steps })?;
        }
        if let Some(key) = source.untaken.keys().next() {
            return Err(differs("only this optimiser's tensors".into(), format!("`{key}`")));
        }
        encoder.submit()?;
        Ok(source.notes)
    }
}

impl<R: io::Read + io::Seek> Source<R> {
    fn open(mut reader: R) -> Result<Self> {
        let len = reader.seek(SeekFrom::End(0)).map_err(io_error(READ))?;
        let check_len = |needed: u64, part: &str| match len < needed {
            true => Err(damaged(format!("it has {len} bytes, and {part} ends at {needed}"))),
            false => Ok(()),
        };
        check_len(8, "its header's length")?;
        let mut prefix = [0; 8];
        reader.rewind().and_then(|()| reader.read_exact(&mut prefix)).map_err(io_error(READ))?;
        let header_len = u64::from_le_bytes(prefix);
        if header_len > MOST_HEADER_BYTES {
            return Err(damaged(format!(
                "its header claims {header_len} bytes, and safetensors allows {MOST_HEADER_BYTES}"
            )));
        }
        let data_start = 8 + header_len;
        check_len(data_start, "its header")?;
        let mut json = vec![0; header_len as usize];
        reader.read_exact(&mut json).map_err(io_error(READ))?;
        let header: Metadata = serde_json::from_slice(&json)
            .map_err(|error| damaged(format!("its header is not safetensors ({error})")))?;

        let metadata = header.metadata().clone().unwrap_or_default();
        check_version(metadata.get(format::VERSION_KEY))?;
        let end = data_start.saturating_add(header.data_len() as u64);
        check_len(end, "its last tensor")?;
        if len > end {
            return Err(damaged(format!("it has {len} bytes, and should end at {end}")));
        }
        let note =
            |(key, text): (String, _)| Some((key.strip_prefix(format::NOTE_PREFIX)?.into(), text));
        let untaken = header.tensors().into_iter().map(|(key, info)| (key, info.clone())).collect();
        Ok(Self {
            reader,
            data_start,
            untaken,
            notes: metadata.into_iter().filter_map(note).collect(),
        })
    }

    /// Moves to the start of a tensor's data, and gives its type.
    fn take(&mut self, key: &str, shape: &[usize], dtypes: &[Dtype]) -> Result<Dtype> {
        let describe = |dtype, shape| format!("`{key}` as {dtype} of shape {shape:?}");
        let expected = || describe(dtypes[0], shape);
        let info =
            self.untaken.remove(key).ok_or_else(|| differs(expected(), "no such tensor".into()))?;
        if info.shape != shape || !dtypes.contains(&info.dtype) {
            return Err(differs(expected(), format!("{} of shape {:?}", info.dtype, info.shape)));
        }
        let start = self.data_start + info.data_offsets.0 as u64;
        self.reader.seek(SeekFrom::Start(start)).map_err(io_error(READ))?;
        Ok(info.dtype)
    }

    fn upload(
        &mut self,
        encoder: &mut Encoder,
        key: &str,
        shape: &[usize],
        to: Write<'_, [f32]>,
    ) -> Result<()> {
        self.take(key, shape, &[Dtype::F32])?;
        for chunk in to.chunks(format::CHUNK)? {
            let mut floats = vec![0.0; chunk.len()];
            self.reader
                .read_exact(bytemuck::cast_slice_mut(&mut floats))
                .map_err(io_error(READ))?;
            encoder.upload(chunk, &floats)?;
        }
        Ok(())
    }

    fn number(&mut self, key: &str, rule: Rule) -> Result<f64> {
        let value = match self.take(key, &[], &[Dtype::F32, Dtype::F64, Dtype::I32, Dtype::U32])? {
            Dtype::F64 => f64::from_le_bytes(self.bytes()?),
            Dtype::I32 => i32::from_le_bytes(self.bytes()?).into(),
            Dtype::U32 => u32::from_le_bytes(self.bytes()?).into(),
            _ => f32::from_le_bytes(self.bytes()?).into(),
        };
        rule.check(format_args!("`{key}`"), value).map_err(|error| damaged(error.to_string()))?;
        Ok(value)
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes).map_err(io_error(READ))?;
        Ok(bytes)
    }
}

fn check_version(version: Option<&String>) -> Result<()> {
    let (key, newest) = (format::VERSION_KEY, format::VERSION);
    let version = version.ok_or_else(|| damaged(format!("its metadata has no `{key}`")))?;
    match version.parse() {
        Ok(found) if found > newest => Err(Error::NewerCheckpoint { found, newest }),
        Ok(1..) => Ok(()),
        _ => Err(damaged(format!("`{key}` is {version:?}, but must be a number from 1"))),
    }
}

fn differs(expected: String, found: String) -> Error {
    Error::DifferentTensors { what: "the checkpoint", expected, found }
}
