//! What a caller asks of a product.

use wgpu_barrier::{Read, WgslFloat};

use crate::error::{Result, Rule};
use crate::layers::Activation;
use crate::layers::shape::Layer;

/// A way to divide a matmul among workgroups. All give the same result, up to rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tiling {
    /// Tiles of 128 × 128.
    Large,
    /// Tiles of 64 × 128.
    Medium,
    /// Tiles of 64 × 64.
    Small,
    /// A row at a time, with many invocations to each sum.
    Row,
    /// No barrier and no workgroup memory, for a driver that runs on the CPU.
    Direct,
    /// Cooperative matrices, for `f16` in a context that was opened with
    /// [`cooperative_matrices`](wgpu_barrier::ContextBuilder::cooperative_matrices). An operand whose
    /// stored rows are no multiple of 4 long is first copied.
    TensorCores,
}

/// The shape of a matmul, and what is fused into it. In full, it is
/// `c = activation(scale * a b + bias + c) + residual`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Matmul<'p, T> {
    pub(super) batch: usize,
    pub(super) rows: usize,
    pub(super) inner: usize,
    pub(super) columns: usize,
    pub(super) a_is_transposed: bool,
    pub(super) b_is_transposed: bool,
    pub(super) scale: f32,
    pub(super) bias: Option<Read<'p, [T]>>,
    pub(super) accumulates: bool,
    pub(super) activation: Activation,
    pub(super) residual: Option<Read<'p, [T]>>,
    pub(super) tiling: Option<Tiling>,
}

impl<'p, T: WgslFloat> Matmul<'p, T> {
    /// `a` is `rows` × `inner`, `b` is `inner` × `columns`, and `c` is `rows` × `columns`.
    pub fn new(rows: usize, inner: usize, columns: usize) -> Self {
        Self {
            batch: 1,
            rows,
            inner,
            columns,
            a_is_transposed: false,
            b_is_transposed: false,
            scale: 1.0,
            bias: None,
            accumulates: false,
            activation: Activation::Identity,
            residual: None,
            tiling: None,
        }
    }

    /// Each buffer has this many matrices, one after the other. If all share one `b`, multiply
    /// `rows` instead.
    pub fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// `a` is stored as `inner` × `rows`.
    pub fn transpose_a(self) -> Self {
        Self { a_is_transposed: true, ..self }
    }

    /// `b` is stored as `columns` × `inner`, as the weight of PyTorch's `Linear` is.
    pub fn transpose_b(self) -> Self {
        Self { b_is_transposed: true, ..self }
    }

    /// Multiplies the product by this.
    pub fn scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Adds this to each row.
    pub fn bias(self, bias: Read<'p, [T]>) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// Adds what `c` held before.
    pub fn accumulate(self) -> Self {
        Self { accumulates: true, ..self }
    }

    /// Applies this to the sum.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Adds this last. It has the shape of `c`.
    pub fn residual(self, residual: Read<'p, [T]>) -> Self {
        Self { residual: Some(residual), ..self }
    }

    /// Takes this kernel, in place of the one that suits the shape and the adapter.
    pub fn tiling(self, tiling: Tiling) -> Self {
        Self { tiling: Some(tiling), ..self }
    }

    pub(super) fn check(&self, layer: Layer, [a, b, c]: [usize; 3]) -> Result<()> {
        let &Self { batch, rows, inner, columns, .. } = self;
        layer.count("batch", batch)?;
        layer.count("rows", rows)?;
        layer.side("inner", inner)?;
        layer.count("columns", columns)?;
        Rule::FINITE.check("`scale`", self.scale.into())?;
        layer.check("a", a, &[batch, rows, inner])?;
        layer.check("b", b, &[batch, inner, columns])?;
        layer.check("c", c, &[batch, rows, columns])?;
        layer.check("bias", self.bias.map_or(columns, |bias| bias.len()), &[columns])?;
        layer.check(
            "residual",
            self.residual.map_or(c, |residual| residual.len()),
            &[batch, rows, columns],
        )
    }
}
