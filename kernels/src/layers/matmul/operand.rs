//! An operand of a product, which tensor cores may need a padded copy of.

use wgpu_barrier::{Buffer, Encoder, Read, WgslFloat, f16};

use crate::columns::Columns;
use crate::error::Result;

pub(super) struct Operand<'p, T> {
    values: Read<'p, [T]>,
    /// It is kept, since both gradients of a product read the same `dc`.
    padded: Option<Buffer<[T]>>,
}

impl<'p, T: WgslFloat> Operand<'p, T> {
    pub(super) fn new(values: Read<'p, [T]>) -> Self {
        Self { values, padded: None }
    }

    /// Its rows of `width`, `stride` apart and with zeros between. Only `f16` is ever padded.
    pub(super) fn with_stride(
        &mut self,
        encoder: &mut Encoder,
        width: usize,
        stride: usize,
    ) -> Result<Read<'_, [T]>> {
        if stride == width {
            return Ok(self.values);
        }
        let padded = match self.padded.take() {
            Some(padded) => padded,
            None => {
                let columns = Columns { rows: self.values.len() / width, stride, offset: 0, width };
                let mut padded = encoder.scratch::<T>(columns.rows * stride)?;
                columns.join::<f16>(encoder, self.values.cast()?, padded.write().cast()?)?;
                padded
            }
        };
        Ok(self.padded.insert(padded).read())
    }
}
