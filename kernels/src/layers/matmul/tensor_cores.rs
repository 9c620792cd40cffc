//! The `f16` product on cooperative matrices.

use wgpu_barrier::wgpu::CooperativeScalarType::{F16, F32};
use wgpu_barrier::{Encoder, Grid, Kernel, Read, Vec4, WgslFloat, Write, f16};

use super::kernels::{Call, Product};
use crate::error::Result;

/// The shader reads its operands this many elements at a time.
pub(super) const QUAD: usize = 4;

/// A size of matrix, together with the size of subgroup that adapters have with it.
#[derive(Clone, Copy)]
enum Cores {
    /// NVIDIA's.
    Side16,
    /// lavapipe's.
    Side8,
}

macro_rules! kernel {
    ($name:ident, side = $side:literal, subgroup = $subgroup:literal) => {
        #[derive(Kernel)]
        #[kernel(proved, subgroup_sizes($subgroup), constants(TILE, SIDE, SUBGROUP))]
        #[kernel(wgsl = ["src/layers/activate.wgsl", "src/layers/matmul/product.wgsl", "src/layers/matmul/tensor_cores.wgsl"])]
        #[kernel(source = concat!(
            "alias T = f16; const SIDE = ", $side, "u; const SUBGROUP = ", $subgroup, "u;",
            "alias OfA = coop_mat", $side, "x", $side, "<f16, A>;",
            "alias OfB = coop_mat", $side, "x", $side, "<f16, B>;",
            "alias Sums = coop_mat", $side, "x", $side, "<f32, C>;",
        ))]
        struct $name<'p> {
            a_is_transposed: bool,
            b_is_transposed: bool,
            accumulates: bool,
            activation: u32,
            product: Product,
            a: Read<'p, [Vec4<f16>]>,
            b: Read<'p, [Vec4<f16>]>,
            bias: Option<Read<'p, [f16]>>,
            residual: Option<Read<'p, [f16]>>,
            c: Write<'p, [f16]>,
        }

        impl<'p> $name<'p> {
            /// `T` is `f16`, so only the casts of `a` and `b` change anything.
            fn new<T: WgslFloat>(call: Call<'p, T>) -> Result<Self> {
                Ok(Self {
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
                })
            }
        }
    };
}

kernel!(MatmulCores16, side = 16, subgroup = 32);
kernel!(MatmulCores8, side = 8, subgroup = 8);

impl Cores {
    fn of(encoder: &Encoder) -> Option<Self> {
        let has = |side: u32, subgroup: u32| {
            encoder.subgroup_sizes() == (subgroup..=subgroup)
                && encoder.cooperative_matrices().iter().any(|offered| {
                    [offered.m_size, offered.n_size, offered.k_size] == [side; 3]
                        && [offered.ab_type, offered.cr_type] == [F16, F32]
                })
        };
        if has(MatmulCores16::SIDE, MatmulCores16::SUBGROUP) {
            return Some(Self::Side16);
        }
        has(MatmulCores8::SIDE, MatmulCores8::SUBGROUP).then_some(Self::Side8)
    }
}

/// Why tensor cores cannot make a product of `T`, if they cannot.
pub(super) fn obstacle<T>(encoder: &Encoder) -> Option<String> {
    if size_of::<T>() != size_of::<f16>() {
        return Some("tensor cores take `f16`, and not `f32`".into());
    }
    Cores::of(encoder)
        .is_none()
        .then(|| "this context has no cooperative matrices that the product can use".into())
}

pub(super) fn tile(encoder: &Encoder) -> [u32; 2] {
    match Cores::of(encoder) {
        Some(Cores::Side8) => MatmulCores8::TILE,
        Some(Cores::Side16) | None => MatmulCores16::TILE,
    }
}

pub(super) fn dispatch<'p, T: WgslFloat>(
    encoder: &mut Encoder,
    call: Call<'p, T>,
    grid: Grid<'p>,
) -> Result<()> {
    match Cores::of(encoder) {
        Some(Cores::Side8) => Ok(encoder.run(MatmulCores8::new(call)?, grid)?),
        Some(Cores::Side16) | None => Ok(encoder.run(MatmulCores16::new(call)?, grid)?),
    }
}
