//! Saving.
//!
//! A run may fill the GPU's memory, so it is never copied whole. It is downloaded a chunk at a
//! time, and between two chunks another task or thread can replay a plan that writes it. The borrow
//! checker cannot stop that, because a plan borrows nothing.
//!
//! So one encoder first downloads the small state, and a fingerprint of every chunk. That is the
//! moment that the checkpoint stands for. Each chunk then comes with its fingerprint again, and is
//! written only if the two agree.

use std::io;

use safetensors::tensor::Dtype;

use super::fingerprint;
use super::format::{self, Notes, io_error, state_key, weight_key};
use super::header::HeaderWriter;
use crate::arena::Tensor;
use crate::error::{Error, Result};
use crate::float::{Floats, Precision};
use crate::optimiser::{Common, History, Progress};

const WRITE: &str = "write the checkpoint";

/// A tensor of the file that is one number, and is on the host.
struct Scalar {
    key: String,
    dtype: Dtype,
    bytes: Vec<u8>,
}

/// A tensor of the file that is still on the GPU.
struct Array<'t> {
    key: String,
    tensor: &'t Tensor,
    precision: Precision,
    chunks: Vec<Floats<'t>>,
}

impl Common {
    pub(super) async fn save(
        &self,
        mut writer: impl io::Write,
        weights: Vec<Floats<'_>>,
        notes: &Notes,
    ) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        let arrays = self.arrays(weights, fingerprint::most_floats(&encoder).min(format::CHUNK))?;
        let chunks = Vec::from_iter(arrays.iter().flat_map(|array| &array.chunks).copied());

        let histories = encoder.download(self.gate.histories.read())?;
        let progress = encoder.download(self.gate.progress.read())?;
        let fingerprints = fingerprint::download(&self.gpu, &mut encoder, &chunks)?;
        encoder.submit()?;
        let scalars = self.scalars(&histories.await?, &progress.await?);
        let mut fingerprints = fingerprints.await?.into_iter();

        let mut write = |bytes: &[u8]| writer.write_all(bytes).map_err(io_error(WRITE));
        let is_plain =
            self.average.is_none() && arrays.iter().all(|array| array.precision == Precision::F32);
        let version = if is_plain { format::PLAIN_VERSION } else { format::NEWEST_VERSION };
        write(&header(version, &scalars, &arrays, notes)?)?;
        for scalar in &scalars {
            write(&scalar.bytes)?;
        }
        for array in &arrays {
            for (&chunk, expected) in array.chunks.iter().zip(&mut fingerprints) {
                let changed = || Error::ChangedWhileSaving { key: array.key.clone() };
                let values = fingerprint::download_unchanged(&self.gpu, chunk, expected).await?;
                write(bytemuck::cast_slice(&values.ok_or_else(changed)?))?;
            }
        }
        writer.flush().map_err(io_error(WRITE))
    }

    fn scalars(&self, histories: &[History], progress: &Progress) -> Vec<Scalar> {
        let mut scalars = Vec::new();
        let mut add = |key, dtype, bytes: &[u8]| {
            scalars.push(Scalar { key, dtype, bytes: bytes.into() });
        };
        // PyTorch counts in f32, so counts are saved that way for as long as it is exact.
        let fits_f32 = histories.iter().all(|history| history.steps <= 1 << f32::MANTISSA_DIGITS);
        for (tensor, history) in self.layout.tensors.iter().zip(histories) {
            let key = state_key(tensor, format::STEP);
            if fits_f32 {
                add(key, Dtype::F32, &(history.steps as f32).to_le_bytes());
            } else {
                add(key, Dtype::F64, &f64::from(history.steps).to_le_bytes());
            }
        }
        if self.scales_loss {
            add(format::SCALE.into(), Dtype::F32, &progress.loss_scale.to_le_bytes());
            add(format::GROWTH_TRACKER.into(), Dtype::U32, &progress.good_steps.to_le_bytes());
        }
        if self.average.is_some() {
            add(format::AVERAGED_STEPS.into(), Dtype::U32, &progress.steps_taken.to_le_bytes());
        }
        scalars
    }

    fn arrays<'t>(&'t self, weights: Vec<Floats<'t>>, chunk_len: usize) -> Result<Vec<Array<'t>>> {
        let tensors = &self.layout.tensors;
        let mut arrays = Vec::new();
        let mut add = |key, tensor, values: Floats<'t>| -> Result<()> {
            arrays.push(Array {
                key,
                tensor,
                precision: values.precision,
                chunks: values.chunks(chunk_len)?,
            });
            Ok(())
        };
        // A copy is only its master rounded, so a load makes it again.
        let weights =
            self.master.as_ref().map_or(weights, |master| master.untyped.tensors().collect());
        for (tensor, values) in tensors.iter().zip(weights) {
            add(weight_key(tensor), tensor, values)?;
        }
        let state = self.state.iter().map(|state| (state.field.name, &state.arena));
        let average = self.average.iter().map(|average| (format::AVERAGE, &average.untyped));
        for (field, arena) in state.chain(average) {
            for (tensor, values) in tensors.iter().zip(arena.tensors()) {
                add(state_key(tensor, field), tensor, values)?;
            }
        }
        Ok(arrays)
    }
}

fn header(
    version: u64,
    scalars: &[Scalar],
    arrays: &[Array<'_>],
    notes: &Notes,
) -> Result<Vec<u8>> {
    let mut writer = HeaderWriter::default();
    for Scalar { key, dtype, bytes } in scalars {
        writer.add(key, *dtype, &[], bytes.len());
    }
    for Array { key, tensor, precision, .. } in arrays {
        writer.add_floats(key, *precision, tensor);
    }

    let mut metadata = std::collections::HashMap::new();
    metadata.insert(format::VERSION_KEY.into(), version.to_string());
    for (name, text) in notes {
        metadata.insert(format!("{}{name}", format::NOTE_PREFIX), text.clone());
    }

    writer.finish(metadata)
}
