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
use wgpu_barrier::Read;

use super::fingerprint;
use super::format::{self, Notes, io_error, state_key, weight_key};
use super::header::HeaderWriter;
use crate::adamw::{AdamW, History, Scaler};
use crate::arena::Tensor;
use crate::error::{Error, Result};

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
    chunks: Vec<Read<'t, [f32]>>,
}

impl<Storage> AdamW<Storage> {
    /// Saves the weights and the optimiser's state, as they are after all submitted work.
    ///
    /// `weights` is an arena of this optimiser's tensors, or a token for each of
    /// [`tensors`](Self::tensors), in that order.
    ///
    /// A file is replaced whole or not at all, and keeps its mode. A symbolic link is followed, and
    /// a pipe or a device is written to.
    ///
    /// ```
    /// # use wgpu_barrier_kernels::{AdamW, Arena, Notes, Settings};
    /// # let gpu = wgpu_barrier::Context::blocking()?;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("run.safetensors");
    /// let mut weights = Arena::zeros(&gpu, [("weight", [4, 4])])?;
    /// let mut optimiser = AdamW::builder(Settings::new()).build(&weights)?;
    /// optimiser.save(&path, &weights, &Notes::from([("epoch".into(), "3".into())]))?;
    ///
    /// let notes = optimiser.load(&path, &mut weights)?;
    /// assert_eq!(notes["epoch"], "3");
    /// # Ok::<(), wgpu_barrier_kernels::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`save_to`](Self::save_to), or if the file cannot be written.
    #[cfg(not(target_family = "wasm"))]
    pub fn save<'t>(
        &self,
        path: impl AsRef<std::path::Path>,
        weights: impl IntoIterator<Item = Read<'t, [f32]>>,
        notes: &Notes,
    ) -> Result<()> {
        super::destination::write(path.as_ref(), |writer| self.save_to(writer, weights, notes))
    }

    /// Writes a checkpoint to `writer`, holding at most 16 MiB of one tensor at a time. This is
    /// the way to save in a browser.
    ///
    /// # Errors
    ///
    /// If the weights are not this optimiser's tensors, the notes and names take more than 100 MB,
    /// a plan changes the run before it has all been read, or the writer fails. What was written
    /// until then is cut short, so it cannot be loaded by mistake.
    pub async fn save_to<'t>(
        &self,
        mut writer: impl io::Write,
        weights: impl IntoIterator<Item = Read<'t, [f32]>>,
        notes: &Notes,
    ) -> Result<()> {
        let weights = self.checked_weights(weights, Read::len)?;
        let mut encoder = self.gpu().encoder();
        let arrays = self.arrays(weights, fingerprint::most_floats(&encoder).min(format::CHUNK))?;
        let chunks = Vec::from_iter(arrays.iter().flat_map(|array| &array.chunks).copied());

        let histories = encoder.download(self.tables.histories.read())?;
        let scaler = encoder.download(self.tables.scaler.read())?;
        let fingerprints = fingerprint::download(self.gpu(), &mut encoder, &chunks)?;
        encoder.submit()?;
        let scalars = self.scalars(&histories.await?, &scaler.await?);
        let mut fingerprints = fingerprints.await?.into_iter();

        let mut write = |bytes: &[u8]| writer.write_all(bytes).map_err(io_error(WRITE));
        write(&header(&scalars, &arrays, notes)?)?;
        for scalar in &scalars {
            write(&scalar.bytes)?;
        }
        for array in &arrays {
            for (&chunk, expected) in array.chunks.iter().zip(&mut fingerprints) {
                let changed = || Error::ChangedWhileSaving { key: array.key.clone() };
                let values = fingerprint::download_unchanged(self.gpu(), chunk, expected).await?;
                write(bytemuck::cast_slice(&values.ok_or_else(changed)?))?;
            }
        }
        writer.flush().map_err(io_error(WRITE))
    }

    fn scalars(&self, histories: &[History], scaler: &Scaler) -> Vec<Scalar> {
        let mut scalars = Vec::new();
        let mut add = |key, dtype, bytes: &[u8]| {
            scalars.push(Scalar { key, dtype, bytes: bytes.into() });
        };
        // PyTorch counts in f32, so counts are saved that way for as long as it is exact.
        let fits_f32 = histories.iter().all(|history| history.steps <= 1 << f32::MANTISSA_DIGITS);
        for (tensor, history) in self.tensors().iter().zip(histories) {
            let key = state_key(tensor, format::STEP);
            if fits_f32 {
                add(key, Dtype::F32, &(history.steps as f32).to_le_bytes());
            } else {
                add(key, Dtype::F64, &f64::from(history.steps).to_le_bytes());
            }
        }
        if self.scales_loss {
            add(format::SCALE.into(), Dtype::F32, &scaler.scale.to_le_bytes());
            add(format::GROWTH_TRACKER.into(), Dtype::U32, &scaler.good_steps.to_le_bytes());
        }
        scalars
    }

    fn arrays<'t>(
        &'t self,
        weights: Vec<Read<'t, [f32]>>,
        chunk_len: usize,
    ) -> Result<Vec<Array<'t>>> {
        let mut arrays = Vec::new();
        for (tensor, values) in self.tensors().iter().zip(weights) {
            arrays.push(Array {
                key: weight_key(tensor),
                tensor,
                chunks: values.chunks(chunk_len)?,
            });
        }
        let moments = [
            (format::EXP_AVG, Some(&self.moments.exp_avg)),
            (format::EXP_AVG_SQ, Some(&self.moments.exp_avg_sq)),
            (format::MAX_EXP_AVG_SQ, self.moments.max_exp_avg_sq.as_ref()),
        ];
        for (field, arena) in moments {
            for (tensor, values) in self.tensors().iter().zip(arena.into_iter().flatten()) {
                let key = state_key(tensor, field);
                arrays.push(Array { key, tensor, chunks: values.chunks(chunk_len)? });
            }
        }
        Ok(arrays)
    }
}

fn header(scalars: &[Scalar], arrays: &[Array<'_>], notes: &Notes) -> Result<Vec<u8>> {
    let mut writer = HeaderWriter::default();
    for Scalar { key, dtype, bytes } in scalars {
        writer.add(key, *dtype, &[], bytes.len());
    }
    for Array { key, tensor, .. } in arrays {
        writer.add(key, Dtype::F32, tensor.shape(), tensor.len() * size_of::<f32>());
    }

    let mut metadata = std::collections::HashMap::new();
    metadata.insert(format::VERSION_KEY.into(), format::VERSION.to_string());
    for (name, text) in notes {
        metadata.insert(format!("{}{name}", format::NOTE_PREFIX), text.clone());
    }

    writer.finish(metadata)
}
