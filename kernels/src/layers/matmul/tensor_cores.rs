//! The `f16` product on cooperative matrices.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Vec4, WgslFloat, Write, f16};

use super::kernels::{Multiply, Product};
use super::piece::Piece;
use crate::error::Result;
use crate::layers::cores::Cores;
use crate::layers::shape::is_f16;

/// Large tiles load less for each sum, and pay once there are enough to fill most of a large GPU.
const ENOUGH_LARGE_TILES: usize = 90;

#[derive(Kernel)]
#[kernel(proved, types(T = [f16]), constants(TILE), subgroup_sizes(32))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/activate.wgsl"])]
#[kernel(wgsl = ["src/layers/matmul/product.wgsl", "src/layers/matmul/tensor_cores.wgsl"])]
struct MultiplyOnCores<'p, T> {
    #[variant(Large16, wgsl = ["src/layers/cores/side_16.wgsl", "src/layers/cores/quads.wgsl"], PARTS_A_SIDE = 4, DOWN = 4)]
    #[variant(Small16, wgsl = ["src/layers/cores/side_16.wgsl", "src/layers/cores/quads.wgsl"])]
    #[variant(Large8, wgsl = ["src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl"], PARTS_A_SIDE = 4, DOWN = 4, SUBGROUP = 8, subgroup_sizes(8))]
    #[variant(Small8, wgsl = ["src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl"], SUBGROUP = 8, subgroup_sizes(8))]
    #[variant(LargeApple, wgsl = ["src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl"], PARTS_A_SIDE = 4, DOWN = 4)]
    #[variant(SmallApple, wgsl = ["src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl"])]
    tiling: CoresKernel,
    a_is_transposed: bool,
    b_is_transposed: bool,
    accumulates: bool,
    activation: u32,
    product: Product,
    a: Read<'p, [Vec4<f16>]>,
    b: Read<'p, [Vec4<f16>]>,
    bias: Option<Read<'p, [T]>>,
    residual: Option<Read<'p, [T]>>,
    c: Write<'p, [T]>,
    carried: Option<Write<'p, [f32]>>,
}

/// Why tensor cores cannot make a product of `T`, if they cannot.
pub(super) fn obstacle<T: WgslFloat>(encoder: &Encoder) -> Option<&'static str> {
    match Cores::of::<T>(encoder) {
        Some(_) => None,
        None if !is_f16::<T>() => Some("tensor cores take `f16`, and not `f32`"),
        None => Some(Cores::MISSING),
    }
}

#[derive(Clone, Copy)]
pub(super) enum CoresKernel {
    Large16,
    Small16,
    Large8,
    Small8,
    LargeApple,
    SmallApple,
}

impl CoresKernel {
    pub(super) fn best(encoder: &Encoder, piece: &Piece) -> Self {
        let [large, small] = match Cores::of::<f16>(encoder) {
            Some(Cores::Side8) => [Self::Large8, Self::Small8],
            Some(Cores::Apple) => [Self::LargeApple, Self::SmallApple],
            Some(Cores::Side16) | None => [Self::Large16, Self::Small16],
        };
        let tiles: usize = piece.tiles(large.tile()).iter().product();
        if tiles >= ENOUGH_LARGE_TILES { large } else { small }
    }

    pub(super) fn tile(self) -> [u32; 2] {
        MultiplyOnCores::<f16>::tile(self)
    }

    pub(super) fn run<'p, T: WgslFloat>(
        self,
        encoder: &mut Encoder,
        call: Multiply<'p, T>,
        grid: Grid<'p>,
    ) -> Result<()> {
        let kernel = MultiplyOnCores::<f16> {
            tiling: self,
            a_is_transposed: call.a_is_transposed,
            b_is_transposed: call.b_is_transposed,
            accumulates: call.accumulates,
            activation: call.activation,
            product: call.product,
            a: call.a.cast()?,
            b: call.b.cast()?,
            bias: call.bias.map(Read::cast).transpose()?,
            residual: call.residual.map(Read::cast).transpose()?,
            c: call.c.cast()?,
            carried: call.carried,
        };
        Ok(encoder.run(kernel, grid)?)
    }
}
