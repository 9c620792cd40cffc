//! Attention in `f16` on cooperative matrices.

use wgpu_barrier::{Encoder, Read, Vec4, WgslFloat, Write, f16};

use super::Attention;
use super::tiled::{Backward, Forward, Sizes};
use crate::error::Result;
use crate::layers::cores::{Cores, QUAD, cores_kernels};

cores_kernels! {
    [AttendCores16, AttendCores8]("")
    #[kernel(wgsl = ["src/layers/attention/tiles.wgsl", "src/layers/attention/forward.wgsl", "src/layers/attention/tensor_cores.wgsl"])]
    from Forward {
        head_width: u32 = head_width,
        causal: bool = causal,
        sizes: Sizes = sizes,
        q: Read<'p, [Vec4<f16>]> = q.cast()?,
        k: Read<'p, [Vec4<f16>]> = k.cast()?,
        v: Read<'p, [Vec4<f16>]> = v.cast()?,
        mask: Option<Read<'p, [u32]>> = mask,
        out: Write<'p, [f16]> = out.cast()?,
        log_sums: Option<Write<'p, [f32]>> = log_sums,
    }
}

cores_kernels! {
    [AttendCores16Backward, AttendCores8Backward]("")
    #[kernel(wgsl = ["src/layers/attention/tiles.wgsl", "src/layers/attention/backward.wgsl", "src/layers/attention/tensor_cores.wgsl"])]
    from Backward {
        wanted: u32 = wanted,
        head_width: u32 = head_width,
        causal: bool = causal,
        sizes: Sizes = sizes,
        q: Read<'p, [Vec4<f16>]> = q.cast()?,
        k: Read<'p, [Vec4<f16>]> = k.cast()?,
        v: Read<'p, [Vec4<f16>]> = v.cast()?,
        mask: Option<Read<'p, [u32]>> = mask,
        out: Write<'p, [f16]> = out.cast()?,
        dy: Read<'p, [Vec4<f16>]> = dy.cast()?,
        log_sums: Read<'p, [f32]> = log_sums,
        drifts: Read<'p, [f32]> = drifts,
    }
}

impl Attention<'_> {
    pub(super) fn cores<T>(&self, encoder: &Encoder) -> Option<Cores> {
        Cores::of::<T>(encoder).filter(|_| self.head_width.is_multiple_of(QUAD) && !self.is_short())
    }
}

pub(super) fn forward<T: WgslFloat>(
    encoder: &mut Encoder,
    cores: Cores,
    shape: &Attention<'_>,
    call: Forward<'_, T>,
) -> Result<()> {
    let grid = |tile| shape.grid(shape.queries, tile);
    match cores {
        Cores::Side16 => Ok(encoder.run(AttendCores16::new(call)?, grid(AttendCores16::TILE))?),
        Cores::Side8 => Ok(encoder.run(AttendCores8::new(call)?, grid(AttendCores8::TILE))?),
    }
}

pub(super) fn backward<T: WgslFloat>(
    encoder: &mut Encoder,
    cores: Cores,
    shape: &Attention<'_>,
    positions: usize,
    call: Backward<'_, T>,
) -> Result<()> {
    let grid = |tile| shape.grid(positions, tile);
    match cores {
        Cores::Side16 => {
            Ok(encoder.run(AttendCores16Backward::new(call)?, grid(AttendCores16Backward::TILE))?)
        }
        Cores::Side8 => {
            Ok(encoder.run(AttendCores8Backward::new(call)?, grid(AttendCores8Backward::TILE))?)
        }
    }
}
