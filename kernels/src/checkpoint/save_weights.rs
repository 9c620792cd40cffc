//! Saves an arena by itself, under its own names.

use std::io;

use super::format::METADATA;
use super::snapshot::{Array, Snapshot};
use crate::arena::Arena;
use crate::error::{Error, Result};
use crate::float::{Float, Precision};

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

    /// Writes that file to `writer`, holding about 16 MiB at a time. This is the way to save in a
    /// browser.
    ///
    /// # Errors
    ///
    /// If a number is not finite or is too large for `precision`, or a tensor is called
    /// `__metadata__`. Nothing has been written then. Also if a plan changes a tensor meanwhile, or
    /// the writer fails. What was written until then is cut short, so it cannot be loaded by mistake.
    pub async fn save_to(&self, writer: impl io::Write, precision: Precision) -> Result<()> {
        if self.read(METADATA).is_ok() {
            return Err(Error::DuplicateName { kind: "tensor", name: METADATA.into() });
        }
        let tensors = self.tensors().iter().zip(self.untyped.tensors());
        let arrays = Vec::from_iter(tensors.map(|(tensor, values)| Array {
            key: tensor.name().into(),
            shape: tensor.shape(),
            values,
            copy: None,
            precision,
            must_be_finite: true,
        }));
        // The `transformers` library looks for this.
        let metadata = [("format".into(), "pt".into())].into();
        Snapshot::take(&self.untyped.gpu, arrays).await?.write(writer, metadata, &[]).await
    }
}
