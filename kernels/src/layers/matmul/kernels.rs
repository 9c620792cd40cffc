//! The kernels of the product, and the choice among them.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, WgslFloat, WgslType, Write};

use super::Matmul;
use super::piece::{Axis, Piece, Storage, Window};
use crate::error::Result;
use crate::layers::Activation;

/// Up to this many rows, reading `b` once for each costs less than a tile's unused sums.
const FEW_ROWS: usize = 4;
/// Larger tiles do more for each load, and pay once there are enough to fill a large GPU.
const ENOUGH_TILES: usize = 256;
const LARGE_TILE_BYTES: u32 = 17 << 10;

/// A way to divide a product among workgroups. All give the same result, up to rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tiling {
    /// Tiles of 128 × 128. It needs a little more workgroup memory than WebGPU's default.
    Large,
    /// Tiles of 128 × 64.
    Medium,
    /// Tiles of 64 × 64.
    Small,
    /// A row at a time, with many invocations to each sum.
    Row,
    /// No barrier and no workgroup memory, for a driver that runs on the CPU.
    Direct,
}

#[derive(WgslType)]
struct Place {
    start: u32,
    stride: u32,
    batch_stride: u32,
}

#[derive(WgslType)]
struct Product {
    rows: u32,
    inner: u32,
    columns: u32,
    scale: f32,
    bias_start: u32,
    #[wgsl(align = 16)]
    a: Place,
    #[wgsl(align = 16)]
    b: Place,
    #[wgsl(align = 16)]
    c: Place,
}

/// Declares a kernel for each tiling, and `Tiling::dispatch`, which gives it the fields of a `Call`.
macro_rules! kernels {
    (@struct [$($attribute:tt)*] $name:ident $fields:tt) => { $($attribute)* struct $name<'p, T> $fields };
    (@from $call:ident $name:ident { $($field:ident: $ty:ty,)* }) => { $name { $($field: $call.$field),* } };
    ($fields:tt $($tiling:ident: $name:ident($($shader:tt)*),)*) => {
        kernels!(@struct [] Call $fields);
        $(kernels!(@struct [
            #[derive(Kernel)]
            #[kernel(proved, types(T = [f32, f16]), wgsl = ["src/layers/element.wgsl", "src/layers/activate.wgsl"])]
            #[kernel(wgsl = ["src/layers/matmul/product.wgsl", "src/layers/matmul/loads.wgsl"], $($shader)*)]
        ] $name $fields);)*

        impl Tiling {
            fn dispatch<'p, T: WgslFloat>(self, encoder: &mut Encoder, call: Call<'p, T>, grid: Grid<'p>) -> Result<()> {
                match self {
                    $(Self::$tiling => Ok(encoder.run(kernels!(@from call $name $fields), grid)?),)*
                }
            }
        }
    };
}

kernels! {
    {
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
    }
    Large: MatmulLarge(wgsl = "src/layers/matmul/tiled.wgsl", source = "const DOWN = 2u; const ACROSS = 2u;", constants(TILE)),
    Medium: MatmulMedium(wgsl = "src/layers/matmul/tiled.wgsl", source = "const DOWN = 2u; const ACROSS = 1u;", constants(TILE)),
    Small: MatmulSmall(wgsl = "src/layers/matmul/tiled.wgsl", source = "const DOWN = 1u; const ACROSS = 1u;", constants(TILE)),
    Row: MatmulRow(wgsl = "src/layers/matmul/row.wgsl", constants(TILE)),
    Direct: MatmulDirect(wgsl = "src/layers/matmul/direct.wgsl", constants(TILE)),
}

impl Tiling {
    pub(super) fn best<T>(encoder: &Encoder, product: &Matmul<'_, T>) -> Self {
        let fills_the_gpu = |tiling: Self| {
            Piece::whole(product).workgroups(tiling).iter().product::<usize>() >= ENOUGH_TILES
        };
        let has_room = encoder.limits().max_compute_workgroup_storage_size >= LARGE_TILE_BYTES;
        if encoder.is_on_cpu() {
            Self::Direct
        } else if product.rows <= FEW_ROWS {
            Self::Row
        } else if has_room && product.rows.min(product.columns) > 64 && fills_the_gpu(Self::Large) {
            Self::Large
        } else if product.rows > 64 && fills_the_gpu(Self::Medium) {
            Self::Medium
        } else {
            Self::Small
        }
    }

    /// The rows and columns of `c` that one workgroup makes.
    pub(super) fn tile(self) -> [usize; 2] {
        let tile = match self {
            Self::Large => MatmulLarge::<f32>::TILE,
            Self::Medium => MatmulMedium::<f32>::TILE,
            Self::Small => MatmulSmall::<f32>::TILE,
            Self::Row => MatmulRow::<f32>::TILE,
            Self::Direct => MatmulDirect::<f32>::TILE,
        };
        tile.map(|side| side as usize)
    }

    pub(super) fn run<T: WgslFloat>(
        self,
        encoder: &mut Encoder,
        whole: &Matmul<'_, T>,
        piece: &Piece,
        a: Read<'_, [T]>,
        b: Read<'_, [T]>,
        c: Write<'_, [T]>,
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
        // A sum that is cut leaves its earlier parts in `c`, and only the last one finishes it.
        let is_last = steps.end == whole.inner;
        let bias = whole.bias.filter(|_| is_last);
        let residual = whole.residual.filter(|_| is_last);
        let call = Call {
            a_is_transposed: whole.a_is_transposed,
            b_is_transposed: whole.b_is_transposed,
            accumulates: whole.accumulates || steps.start > 0,
            activation: if is_last { whole.activation } else { Activation::Identity }.number(),
            product: Product {
                rows: piece.range(Axis::Rows).len() as u32,
                inner: steps.len() as u32,
                columns: piece.range(Axis::Columns).len() as u32,
                scale: whole.scale,
                bias_start: bias_window.start,
                a: place(piece.a),
                b: place(piece.b),
                c: place(piece.c),
            },
            a: a.slice(elements(piece.a))?,
            b: b.slice(elements(piece.b))?,
            bias: bias.map(|bias| bias.slice(bias_window.elements)).transpose()?,
            residual: residual.map(|residual| residual.slice(elements(piece.c))).transpose()?,
            c: c.slice(elements(piece.c))?,
        };
        self.dispatch(encoder, call, Grid::workgroups(piece.workgroups(self)))
    }
}
