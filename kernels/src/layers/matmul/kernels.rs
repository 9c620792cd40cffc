//! The kernels of the product, and their arguments for one piece of it.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Vec4, WgslFloat, Write, f16};

use super::piece::{Axis, Piece, Storage};
use super::product::Matmul;
use super::uniform::{Place, Product, band};
use crate::error::Result;
use crate::layers::cores::QUAD;
use crate::layers::shape::Window;
use crate::tiling::most_workgroups;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Portable {
    Large,
    Medium,
    Small,
    Row,
    Direct,
    AddParts,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), constants(TILE))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/activate.wgsl"])]
#[kernel(wgsl = ["src/layers/matmul/product.wgsl", "src/layers/matmul/loads.wgsl"])]
struct Multiply<'p, T> {
    #[variant(Large, wgsl = "src/layers/matmul/tiled.wgsl", HEIGHT = 16, DEPTH = 8)]
    #[variant(Medium, wgsl = "src/layers/matmul/tiled.wgsl")]
    #[variant(Small, wgsl = "src/layers/matmul/tiled.wgsl", ACROSS = 1)]
    #[variant(Row, wgsl = "src/layers/matmul/row.wgsl")]
    #[variant(Direct, wgsl = "src/layers/matmul/direct.wgsl")]
    #[variant(AddParts, wgsl = "src/layers/matmul/parts.wgsl")]
    tiling: Portable,
    a_is_transposed: bool,
    b_is_transposed: bool,
    accumulates: bool,
    activation: u32,
    product: Product,
    a: Read<'p, [T]>,
    b: Read<'p, [T]>,
    b_quads: Option<Read<'p, [Vec4<T>]>>,
    bias: Option<Read<'p, [T]>>,
    residual: Option<Read<'p, [T]>>,
    c: Option<Write<'p, [T]>>,
    c_quads: Option<Write<'p, [Vec4<T>]>>,
    carried: Option<Write<'p, [Vec4]>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OnCores {
    Large16,
    Small16,
    Large8,
    Small8,
    LargeApple,
    SmallApple,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f16]), constants(TILE), subgroup_sizes(32))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/activate.wgsl"])]
#[kernel(wgsl = ["src/layers/matmul/product.wgsl", "src/layers/matmul/tensor_cores.wgsl"])]
struct MultiplyOnCores<'p, T> {
    #[variant(Large16, wgsl = ["src/layers/cores/side_16.wgsl", "src/layers/cores/quads.wgsl"])]
    #[variant(Small16, wgsl = ["src/layers/cores/side_16.wgsl", "src/layers/cores/quads.wgsl"], HEIGHT = 4, WIDTH = 1, DOWN = 1, DEPTH = 64)]
    #[variant(Large8, wgsl = ["src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl"], SUBGROUP = 8, subgroup_sizes(8))]
    #[variant(Small8, wgsl = ["src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl"], HEIGHT = 4, WIDTH = 1, DOWN = 1, SUBGROUP = 8, subgroup_sizes(8))]
    #[variant(LargeApple, wgsl = ["src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl"])]
    #[variant(SmallApple, wgsl = ["src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl"], HEIGHT = 4, WIDTH = 1, DOWN = 1)]
    tiling: OnCores,
    a_is_transposed: bool,
    b_is_transposed: bool,
    accumulates: bool,
    activation: u32,
    product: Product,
    a: Read<'p, [Vec4<f16>]>,
    b: Read<'p, [Vec4<f16>]>,
    bias: Option<Read<'p, [T]>>,
    residual: Option<Read<'p, [T]>>,
    c: Option<Write<'p, [T]>>,
    c_quads: Option<Write<'p, [Vec4<T>]>>,
    carried: Option<Write<'p, [Vec4]>>,
}

#[derive(Clone, Copy)]
pub(super) enum Variant {
    Portable(Portable),
    OnCores(OnCores),
}

/// What one dispatch is to do with a piece.
pub(super) struct Work<'p, T> {
    pub(super) product: Matmul<'p, T>,
    pub(super) piece: Piece,
    pub(super) operands: [Read<'p, [T]>; 2],
    /// Without it, the sums are left in `carried`.
    pub(super) c: Option<Write<'p, [T]>>,
    pub(super) carried: Option<Write<'p, [Vec4]>>,
    /// How many sums for each element are in `carried` already.
    pub(super) earlier_sums: usize,
    /// With this, each part of so many steps gets workgroups and sums of its own.
    pub(super) part_steps: Option<usize>,
}

impl Variant {
    pub(super) fn tile(self) -> [u32; 2] {
        match self {
            Self::Portable(tiling) => Multiply::<f32>::tile(tiling),
            Self::OnCores(tiling) => MultiplyOnCores::<f16>::tile(tiling),
        }
    }

    /// What the stored rows of its operands must be a multiple of.
    pub(super) fn row_multiple(self) -> usize {
        match self {
            Self::Portable(_) => 1,
            Self::OnCores(_) => QUAD,
        }
    }

    /// `product.wgsl` says what a band is for.
    fn works_in_bands(self) -> bool {
        match self {
            Self::Portable(Portable::Row | Portable::Direct | Portable::AddParts) => false,
            Self::Portable(Portable::Large | Portable::Medium | Portable::Small)
            | Self::OnCores(_) => true,
        }
    }

    pub(super) fn run<T: WgslFloat>(self, encoder: &mut Encoder, work: Work<'_, T>) -> Result<()> {
        let [across, down, batch] = work.piece.tiles(self.tile());
        let steps = work.piece.range(Axis::Inner).len();
        let matrices = work.part_steps.map_or(batch, |part_steps| steps.div_ceil(part_steps));
        let most = most_workgroups(encoder);
        let band = if self.works_in_bands() { band(across, down, most) } else { 1 };
        let grid = Grid::workgroups([across * band, down / band, matrices]);
        let call = work.arguments(band)?;
        let tiling = match self {
            Self::Portable(tiling) => return Ok(encoder.run(Multiply { tiling, ..call }, grid)?),
            Self::OnCores(tiling) => tiling,
        };
        let kernel = MultiplyOnCores::<f16> {
            tiling,
            a_is_transposed: call.a_is_transposed,
            b_is_transposed: call.b_is_transposed,
            accumulates: call.accumulates,
            activation: call.activation,
            product: call.product,
            a: call.a.cast()?,
            b: call.b.cast()?,
            bias: call.bias.map(Read::cast).transpose()?,
            residual: call.residual.map(Read::cast).transpose()?,
            c: call.c.map(Write::cast).transpose()?,
            c_quads: call.c_quads.map(Write::cast).transpose()?,
            carried: call.carried,
        };
        Ok(encoder.run(kernel, grid)?)
    }
}

impl<'p, T: WgslFloat> Work<'p, T> {
    pub(super) fn new(product: Matmul<'p, T>, piece: Piece, operands: [Read<'p, [T]>; 2]) -> Self {
        Self { product, piece, operands, c: None, carried: None, earlier_sums: 0, part_steps: None }
    }

    fn uniform(&self, band: usize) -> Product {
        let Self { piece, part_steps, .. } = self;
        // A stride that 32 bits cannot hold is only ever multiplied by 0, since a window is smaller.
        let place = |operand: Storage| Place {
            start: piece.window(operand).start,
            stride: operand.stride as u32,
            batch_stride: part_steps
                .map_or(operand.batch_stride, |steps| steps * operand.step_stride())
                as u32,
        };
        let unit = if piece.lies_in_quads(piece.c) { QUAD } else { 1 };
        let steps = piece.range(Axis::Inner).len();
        let columns = piece.range(Axis::Columns);
        Product {
            rows: piece.range(Axis::Rows).len() as u32,
            inner: part_steps.unwrap_or(steps) as u32,
            columns: columns.len() as u32,
            quads: columns.len().div_ceil(QUAD) as u32,
            scale: self.product.scale,
            bias_start: Window::around(columns).start,
            all_steps: steps as u32,
            part_steps: part_steps.unwrap_or(0) as u32,
            earlier_sums: self.earlier_sums as u32,
            band: band as u32,
            a: place(piece.a),
            b: place(piece.b),
            c: Place {
                start: piece.window(piece.c).start / unit as u32,
                stride: (piece.c.stride / unit) as u32,
                batch_stride: 0,
            },
        }
    }

    /// Its tiling is yet to be set.
    fn arguments(self, band: usize) -> Result<Multiply<'p, T>> {
        let uniform = self.uniform(band);
        let Self { product, piece, operands: [a, b], c, carried, .. } = self;
        // What is fused waits for the dispatch that finishes the sums.
        let fused = if c.is_some() { product } else { Matmul::new(0, 0, 0) };
        let bias_window = Window::around(piece.range(Axis::Columns));
        let c_window = piece.window(piece.c);
        let b = piece.window(piece.b).of(b)?;
        let b_is_quads = !product.b_is_transposed && piece.lies_in_quads(piece.b);
        let c = c.map(|c| c.slice(c_window.elements.clone())).transpose()?;
        let (c, c_quads) = if piece.lies_in_quads(piece.c) { (None, c) } else { (c, None) };
        Ok(Multiply {
            tiling: Portable::Direct,
            a_is_transposed: product.a_is_transposed,
            b_is_transposed: product.b_is_transposed,
            accumulates: fused.accumulates,
            activation: fused.activation.number(),
            product: uniform,
            a: piece.window(piece.a).of(a)?,
            b,
            b_quads: b_is_quads.then(|| b.cast()).transpose()?,
            bias: fused.bias.map(|bias| bias_window.of(bias)).transpose()?,
            residual: fused.residual.map(|residual| c_window.of(residual)).transpose()?,
            c,
            c_quads: c_quads.map(Write::cast).transpose()?,
            carried,
        })
    }
}
