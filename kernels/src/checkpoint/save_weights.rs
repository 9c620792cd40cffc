//! Saves an arena by itself, under its own names.

use std::io;

use super::fingerprint;
use super::format::{CHUNK, io_error};
use super::header::HeaderWriter;
use crate::arena::Arena;
use crate::error::{Error, Result};
use crate::float::{Float, Precision};

const WRITE: &str = "write the weights";

impl<T: Float> Arena<T> {
    /// Saves the tensors as a plain safetensors file, which [`WeightFile`](crate::WeightFile) and
    /// PyTorch can read. A file is replaced whole or not at all.
    ///
    /// # Errors
    ///
    /// As [`save_to`](Self::save_to), or if the file cannot be written.
    #[cfg(not(target_family = "wasm"))]
    pub fn save(&self, path: impl AsRef<std::path::Path>, precision: Precision) -> Result<()> {
        super::destination::write(path.as_ref(), |writer| self.save_to(writer, precision))
    }

    /// Writes that file to `writer`, holding at most 16 MiB of one tensor at a time. This is the way
    /// to save in a browser.
    ///
    /// # Errors
    ///
    /// If a tensor is called `__metadata__`, a plan changes one before it has been read, or the
    /// writer fails. What was written until then is cut short, so it cannot be loaded by mistake.
    pub async fn save_to(&self, mut writer: impl io::Write, precision: Precision) -> Result<()> {
        let gpu = &self.untyped.gpu;
        let mut encoder = gpu.encoder();
        let chunk_len = fingerprint::most_floats(&encoder).min(CHUNK);
        let mut header = HeaderWriter::default();
        let mut chunks = Vec::new();
        let mut names = Vec::new();
        for (tensor, values) in self.tensors().iter().zip(self.untyped.tensors()) {
            // The format keeps this name for itself.
            if tensor.name() == "__metadata__" {
                return Err(Error::DuplicateName { kind: "tensor", name: tensor.name().into() });
            }
            header.add_floats(tensor.name(), precision, tensor);
            chunks.extend(values.chunks(chunk_len)?);
            names.resize(chunks.len(), tensor.name());
        }
        let fingerprints = fingerprint::download(gpu, &mut encoder, &chunks)?;
        encoder.submit()?;
        let fingerprints = fingerprints.await?;

        let mut write = |bytes: &[u8]| writer.write_all(bytes).map_err(io_error(WRITE));
        // The `transformers` library looks for this.
        write(&header.finish([("format".into(), "pt".into())].into())?)?;
        for ((chunk, name), expected) in chunks.into_iter().zip(names).zip(fingerprints) {
            let values = fingerprint::download_unchanged(gpu, chunk, expected).await?;
            let values = values.ok_or_else(|| Error::ChangedWhileSaving { key: name.into() })?;
            write(bytemuck::cast_slice(&T::PRECISION.recode(values.to_vec(), precision)))?;
        }
        writer.flush().map_err(io_error(WRITE))
    }
}
