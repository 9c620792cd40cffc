//! The `f16` product on cooperative matrices.

use wgpu_barrier::{Encoder, Grid, Read, Vec4, WgslFloat, Write, f16};

use super::kernels::{Call, Product};
use crate::error::Result;
use crate::layers::cores::{Cores, cores_kernels};

cores_kernels! {
    [MatmulCores16, MatmulCores8]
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
        c: Write<'p, [f16]> = c.cast()?,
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

pub(super) fn tile(encoder: &Encoder) -> [u32; 2] {
    match Cores::of::<f16>(encoder) {
        Some(Cores::Side8) => MatmulCores8::TILE,
        Some(Cores::Side16) | None => MatmulCores16::TILE,
    }
}

pub(super) fn dispatch<'p, T: WgslFloat>(
    encoder: &mut Encoder,
    call: Call<'p, T>,
    grid: Grid<'p>,
) -> Result<()> {
    match Cores::of::<T>(encoder) {
        Some(Cores::Side8) => Ok(encoder.run(MatmulCores8::new(call)?, grid)?),
        Some(Cores::Side16) | None => Ok(encoder.run(MatmulCores16::new(call)?, grid)?),
    }
}
