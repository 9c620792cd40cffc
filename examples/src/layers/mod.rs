//! The model's kernels. Each `.rs` lies beside its `.wgsl`, and has the forward and backward pass.

pub(crate) mod attention;
pub(crate) mod column_sums;
pub(crate) mod cross_entropy;
pub(crate) mod embedding;
pub(crate) mod gelu;
pub(crate) mod layer_norm;
pub(crate) mod linear;
pub(crate) mod matmul;

use wgpu_barrier::{Buffer, Context, Encoder, Read, Write};

use crate::error::Result;

/// A row-major matrix of activations, or of their gradients.
#[derive(Debug)]
pub(crate) struct Rows {
    pub(crate) buffer: Buffer<[f32]>,
    pub(crate) rows: usize,
    pub(crate) width: usize,
}

impl Rows {
    pub(crate) fn read(&self) -> Read<'_, [f32]> {
        self.buffer.read()
    }

    pub(crate) fn write(&mut self) -> Write<'_, [f32]> {
        self.buffer.write()
    }
}

/// Where layers allocate their outputs and record their work.
///
/// Outputs are dropped as soon as the Rust code is done with them. The encoder keeps their memory
/// for as long as its commands need it.
pub(crate) struct Recorder {
    pub(crate) gpu: Context,
    pub(crate) encoder: Encoder,
}

impl Recorder {
    pub(crate) fn new(gpu: &Context) -> Self {
        Self { gpu: gpu.clone(), encoder: gpu.encoder() }
    }

    pub(crate) fn output(&self, label: &'static str, rows: usize, width: usize) -> Result<Rows> {
        Ok(Rows {
            buffer: self.gpu.labelled(label).zeros(rows.saturating_mul(width))?,
            rows,
            width,
        })
    }

    /// Adds `part` to `total`, as a residual connection does in both directions.
    pub(crate) fn add(&mut self, part: &Rows, mut total: Rows) -> Result<Rows> {
        wgpu_barrier_kernels::accumulate(&mut self.encoder, 1.0, part.read(), total.write())?;
        Ok(total)
    }
}
