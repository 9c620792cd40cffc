//! The arguments of one piece of a product, and the kernels that need no tensor cores.

use wgpu_barrier::{Kernel, Read, WgslType, Write};

use super::piece::{Axis, Piece, Storage};
use super::product::Matmul;
use crate::error::Result;
use crate::layers::Activation;
use crate::layers::shape::Window;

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

/// The ways to multiply that need no tensor cores.
#[derive(Clone, Copy)]
pub(super) enum Portable {
    Large,
    Medium,
    Small,
    Row,
    Direct,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), constants(TILE))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/activate.wgsl"])]
#[kernel(wgsl = ["src/layers/matmul/product.wgsl", "src/layers/matmul/loads.wgsl"])]
pub(super) struct Multiply<'p, T> {
    #[variant(Large, wgsl = "src/layers/matmul/tiled.wgsl", HEIGHT = 16, ACROSS = 2)]
    #[variant(Medium, wgsl = "src/layers/matmul/tiled.wgsl", HEIGHT = 8, ACROSS = 2)]
    #[variant(Small, wgsl = "src/layers/matmul/tiled.wgsl", HEIGHT = 8, ACROSS = 1)]
    #[variant(Row, wgsl = "src/layers/matmul/row.wgsl")]
    #[variant(Direct, wgsl = "src/layers/matmul/direct.wgsl")]
    pub(super) tiling: Portable,
    pub(super) a_is_transposed: bool,
    pub(super) b_is_transposed: bool,
    pub(super) accumulates: bool,
    pub(super) activation: u32,
    pub(super) product: Product,
    pub(super) a: Read<'p, [T]>,
    pub(super) b: Read<'p, [T]>,
    pub(super) bias: Option<Read<'p, [T]>>,
    pub(super) residual: Option<Read<'p, [T]>>,
    pub(super) c: Write<'p, [T]>,
    pub(super) carried: Option<Write<'p, [f32]>>,
}

impl<'p, T: WgslType> Multiply<'p, T> {
    /// Its tiling is yet to be set.
    pub(super) fn new(
        whole: &Matmul<'p, T>,
        piece: &Piece,
        [a, b]: [Read<'p, [T]>; 2],
        c: Write<'p, [T]>,
        carried: Option<Write<'p, [f32]>>,
    ) -> Result<Self> {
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
        Ok(Self {
            tiling: Portable::Direct,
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
        })
    }
}
