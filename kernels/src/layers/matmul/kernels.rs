//! The kernels of the product, and the choice among them.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, WgslFloat, WgslType, Write};

use super::Matmul;
use super::piece::{Axis, Piece, Storage};
use super::tensor_cores::{self, CoresKernel};
use crate::error::Result;
use crate::layers::Activation;
use crate::layers::same_fields::same_fields;
use crate::layers::shape::Window;

/// Up to this many rows, reading `b` once for each costs less than a tile's unused sums.
const FEW_ROWS: usize = 4;
/// Larger tiles do more for each load, and pay once there are enough to fill a large GPU.
pub(super) const ENOUGH_TILES: usize = 256;

/// A way to divide a product among workgroups. All give the same result, up to rounding.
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

#[derive(WgslType)]
pub(super) struct Place {
    start: u32,
    stride: u32,
    batch_stride: u32,
}

#[derive(WgslType)]
pub(super) struct Product {
    rows: u32,
    inner: u32,
    columns: u32,
    scale: f32,
    bias_start: u32,
    goes_on: u32,
    #[wgsl(align = 16)]
    a: Place,
    #[wgsl(align = 16)]
    b: Place,
    #[wgsl(align = 16)]
    c: Place,
}

same_fields! {
    Call {
        a_is_transposed: bool,
        b_is_transposed: bool,
        accumulates: bool,
        activation: u32,
        product: Product,
        a: Read<'p, [T]>,
        b: Read<'p, [T]>,
        bias: Option<Read<'p, [T]>>,
        residual: Option<Read<'p, [T]>>,
        c: Write<'p, [T]>,
        carried: Option<Write<'p, [f32]>>,
    }
    #[kernel(wgsl = ["src/layers/activate.wgsl", "src/layers/matmul/product.wgsl", "src/layers/matmul/loads.wgsl"])]
    MatmulLarge(wgsl = "src/layers/matmul/tiled.wgsl", source = "const HEIGHT = 16u; const ACROSS = 2u;", constants(TILE)),
    MatmulMedium(wgsl = "src/layers/matmul/tiled.wgsl", source = "const HEIGHT = 8u; const ACROSS = 2u;", constants(TILE)),
    MatmulSmall(wgsl = "src/layers/matmul/tiled.wgsl", source = "const HEIGHT = 8u; const ACROSS = 1u;", constants(TILE)),
    MatmulRow(wgsl = "src/layers/matmul/row.wgsl", constants(TILE)),
    MatmulDirect(wgsl = "src/layers/matmul/direct.wgsl", constants(TILE)),
}

impl Tiling {
    pub(super) fn best<T>(encoder: &Encoder, product: &Matmul<'_, T>) -> Self {
        let tiles = |tiling: Self| {
            Piece::whole(product).workgroups(encoder, tiling).iter().product::<usize>()
        };
        if encoder.is_on_cpu() {
            Self::Direct
        } else if product.rows <= FEW_ROWS {
            Self::Row
        } else if tensor_cores::obstacle::<T>(encoder).is_none() {
            Self::TensorCores
        } else if product.rows.min(product.columns) > 64 && tiles(Self::Large) >= 3 * ENOUGH_TILES {
            Self::Large
        } else if product.columns > 64 && tiles(Self::Medium) >= ENOUGH_TILES {
            Self::Medium
        } else {
            Self::Small
        }
    }

    /// The rows and columns of `c` that one workgroup makes.
    pub(super) fn tile(self, encoder: &Encoder, piece: &Piece) -> [u32; 2] {
        match self {
            Self::Large => MatmulLarge::<f32>::TILE,
            Self::Medium => MatmulMedium::<f32>::TILE,
            Self::Small => MatmulSmall::<f32>::TILE,
            Self::Row => MatmulRow::<f32>::TILE,
            Self::Direct => MatmulDirect::<f32>::TILE,
            Self::TensorCores => CoresKernel::best(encoder, piece).tile(),
        }
    }

    pub(super) fn run<T: WgslFloat>(
        self,
        encoder: &mut Encoder,
        whole: &Matmul<'_, T>,
        piece: &Piece,
        [a, b]: [Read<'_, [T]>; 2],
        c: Write<'_, [T]>,
        carried: Option<Write<'_, [f32]>>,
    ) -> Result<()> {
        // A stride that 32 bits cannot hold is only ever multiplied by 0, since a window is smaller.
        let place = |operand: Storage| Place {
            start: piece.window(operand).start,
            stride: operand.stride as u32,
            batch_stride: operand.batch_stride as u32,
        };
        let elements = |operand| piece.window(operand).elements;
        let steps = piece.range(Axis::Inner);
        let bias_window = Window::around(piece.range(Axis::Columns));
        // A sum that is cut leaves its earlier parts in `carried` or `c`, and the last one finishes it.
        let is_last = steps.end == whole.inner;
        let bias = whole.bias.filter(|_| is_last);
        let residual = whole.residual.filter(|_| is_last);
        let call = Call {
            a_is_transposed: whole.a_is_transposed,
            b_is_transposed: whole.b_is_transposed,
            accumulates: whole.accumulates || (steps.start > 0 && carried.is_none()),
            activation: if is_last { whole.activation } else { Activation::Identity }.number(),
            product: Product {
                rows: piece.range(Axis::Rows).len() as u32,
                inner: steps.len() as u32,
                columns: piece.range(Axis::Columns).len() as u32,
                scale: whole.scale,
                bias_start: bias_window.start,
                goes_on: (!is_last).into(),
                a: place(piece.a),
                b: place(piece.b),
                c: place(piece.c),
            },
            a: a.slice(elements(piece.a))?,
            b: b.slice(elements(piece.b))?,
            bias: bias.map(|bias| bias.slice(bias_window.elements)).transpose()?,
            residual: residual.map(|residual| residual.slice(elements(piece.c))).transpose()?,
            c: c.slice(elements(piece.c))?,
            carried,
        };
        let grid = Grid::workgroups(piece.workgroups(encoder, self));
        match self {
            Self::Large => encoder.run(MatmulLarge::from(call), grid)?,
            Self::Medium => encoder.run(MatmulMedium::from(call), grid)?,
            Self::Small => encoder.run(MatmulSmall::from(call), grid)?,
            Self::Row => encoder.run(MatmulRow::from(call), grid)?,
            Self::Direct => encoder.run(MatmulDirect::from(call), grid)?,
            Self::TensorCores => CoresKernel::best(encoder, piece).run(encoder, call, grid)?,
        }
        Ok(())
    }
}
