//! The `f16` product on cooperative matrices.

use wgpu_barrier::{Encoder, Grid, Read, Vec4, WgslFloat, Write, f16};

use super::kernels::{Call, Product};
use super::piece::Piece;
use crate::error::Result;
use crate::layers::cores::{Cores, cores_kernels};

/// Large tiles load less for each sum, and pay once there are enough to fill most of a large GPU.
const ENOUGH_LARGE_TILES: usize = 90;

cores_kernels! {
    MatmulCores16Large(16, 32, wgsl = "src/layers/matmul/quads.wgsl", source = "const PARTS_A_SIDE = 4u; const DOWN = 4u;"),
    MatmulCores16Small(16, 32, wgsl = "src/layers/matmul/quads.wgsl", source = "const PARTS_A_SIDE = 2u; const DOWN = 2u;"),
    MatmulCores8Large(8, 8, wgsl = "src/layers/matmul/scalars.wgsl", source = "const PARTS_A_SIDE = 4u; const DOWN = 4u;"),
    MatmulCores8Small(8, 8, wgsl = "src/layers/matmul/scalars.wgsl", source = "const PARTS_A_SIDE = 2u; const DOWN = 2u;"),
    MatmulAppleLarge(8, 32, wgsl = "src/layers/matmul/scalars.wgsl", source = "const PARTS_A_SIDE = 4u; const DOWN = 4u;"),
    MatmulAppleSmall(8, 32, wgsl = "src/layers/matmul/scalars.wgsl", source = "const PARTS_A_SIDE = 2u; const DOWN = 2u;")
    #[kernel(wgsl = ["src/layers/activate.wgsl", "src/layers/matmul/product.wgsl", "src/layers/matmul/tensor_cores.wgsl"])]
    from Call {
        a_is_transposed: bool = a_is_transposed,
        b_is_transposed: bool = b_is_transposed,
        accumulates: bool = accumulates,
        activation: u32 = activation,
        product: Product = product,
        a: Read<'p, [Vec4<f16>]> = a.cast()?,
        b: Read<'p, [Vec4<f16>]> = b.cast()?,
        bias: Option<Read<'p, [f16]>> = bias.map(Read::cast).transpose()?,
        residual: Option<Read<'p, [f16]>> = residual.map(Read::cast).transpose()?,
        c: Write<'p, [T]> = c.cast()?,
        carried: Option<Write<'p, [f32]>> = carried,
    }
}

/// Why tensor cores cannot make a product of `T`, if they cannot.
pub(super) fn obstacle<T>(encoder: &Encoder) -> Option<&'static str> {
    match Cores::of::<T>(encoder) {
        Some(_) => None,
        None if size_of::<T>() != size_of::<f16>() => {
            Some("tensor cores take `f16`, and not `f32`")
        }
        None => Some("this context has no cooperative matrices that the product can use"),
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
        match self {
            Self::Large16 => MatmulCores16Large::<f16>::TILE,
            Self::Small16 => MatmulCores16Small::<f16>::TILE,
            Self::Large8 => MatmulCores8Large::<f16>::TILE,
            Self::Small8 => MatmulCores8Small::<f16>::TILE,
            Self::LargeApple => MatmulAppleLarge::<f16>::TILE,
            Self::SmallApple => MatmulAppleSmall::<f16>::TILE,
        }
    }

    pub(super) fn run<'p, T: WgslFloat>(
        self,
        encoder: &mut Encoder,
        call: Call<'p, T>,
        grid: Grid<'p>,
    ) -> Result<()> {
        match self {
            Self::Large16 => Ok(encoder.run(MatmulCores16Large::new(call)?, grid)?),
            Self::Small16 => Ok(encoder.run(MatmulCores16Small::new(call)?, grid)?),
            Self::Large8 => Ok(encoder.run(MatmulCores8Large::new(call)?, grid)?),
            Self::Small8 => Ok(encoder.run(MatmulCores8Small::new(call)?, grid)?),
            Self::LargeApple => Ok(encoder.run(MatmulAppleLarge::new(call)?, grid)?),
            Self::SmallApple => Ok(encoder.run(MatmulAppleSmall::new(call)?, grid)?),
        }
    }
}
