//! The kernels of attention over whole sequences, and the choice among them.

use wgpu_barrier::{
    Encoder, Grid, Kernel, Mat4, Read, Vec2, Vec4, WgslFloat, WgslType, Write, f16,
};

use super::qkv::Place;
use super::shape::Attention;
use super::stretch::{Division, Stretch};
use crate::error::Result;
use crate::layers::cores::{Cores, QUAD, cores_kernels};
use crate::layers::same_fields::same_fields;

#[derive(WgslType)]
pub(super) struct Sizes {
    pub(super) queries: u32,
    pub(super) keys: u32,
    pub(super) heads: u32,
    pub(super) scale: f32,
    pub(super) mask_start: u32,
    pub(super) first_row: u32,
    pub(super) dy_start: u32,
    #[wgsl(align = 16)]
    pub(super) q: Place,
    #[wgsl(align = 16)]
    pub(super) k: Place,
    #[wgsl(align = 16)]
    pub(super) v: Place,
    #[wgsl(align = 16)]
    pub(super) out: Place,
}

#[derive(WgslType)]
pub(super) struct Progress {
    sums: Mat4,
    largest: Vec4,
    total: Vec4,
}

same_fields! {
    Forward {
        head_width: u32,
        causal: bool,
        sizes: Sizes,
        stretch: Stretch,
        q: Read<'p, [T]>,
        k: Read<'p, [T]>,
        v: Read<'p, [T]>,
        mask: Option<Read<'p, [u32]>>,
        out: Write<'p, [T]>,
        carried: Option<Write<'p, [Progress]>>,
        log_sums: Option<Write<'p, [f32]>>,
    }
    #[kernel(wgsl = [
        "src/layers/exponentials.wgsl",
        "src/layers/attention/stretch.wgsl",
        "src/layers/attention/tiles.wgsl",
        "src/layers/attention/not_finite.wgsl",
        "src/layers/attention/forward.wgsl",
        "src/layers/attention/portable.wgsl",
    ])]
    Attend(source = "const SIDE = 16u;", constants(TILE)),
    AttendShort(source = "const SIDE = 4u;", constants(TILE)),
}

same_fields! {
    Backward {
        wanted: u32,
        head_width: u32,
        causal: bool,
        sizes: Sizes,
        stretch: Stretch,
        q: Read<'p, [T]>,
        k: Read<'p, [T]>,
        v: Read<'p, [T]>,
        mask: Option<Read<'p, [u32]>>,
        out: Write<'p, [T]>,
        carried: Option<Write<'p, [Progress]>>,
        dy: Read<'p, [T]>,
        summaries: Read<'p, [Vec2]>,
    }
    #[kernel(wgsl = [
        "src/layers/exponentials.wgsl",
        "src/layers/attention/stretch.wgsl",
        "src/layers/attention/tiles.wgsl",
        "src/layers/attention/not_finite.wgsl",
        "src/layers/attention/backward.wgsl",
        "src/layers/attention/portable.wgsl",
    ])]
    AttendBackward(source = "const SIDE = 16u;"),
    AttendShortBackward(source = "const SIDE = 4u;"),
}

cores_kernels! {
    AttendCores16(16, 32),
    AttendCores8(8, 8)
    #[kernel(wgsl = [
        "src/layers/exponentials.wgsl",
        "src/layers/attention/stretch.wgsl",
        "src/layers/attention/tiles.wgsl",
        "src/layers/attention/not_finite.wgsl",
        "src/layers/attention/forward.wgsl",
        "src/layers/attention/tensor_cores.wgsl",
    ])]
    from Forward {
        head_width: u32 = head_width,
        causal: bool = causal,
        sizes: Sizes = sizes,
        stretch: Stretch = stretch,
        q: Read<'p, [Vec4<f16>]> = q.cast()?,
        k: Read<'p, [Vec4<f16>]> = k.cast()?,
        v: Read<'p, [Vec4<f16>]> = v.cast()?,
        mask: Option<Read<'p, [u32]>> = mask,
        out: Write<'p, [T]> = out.cast()?,
        carried: Option<Write<'p, [Progress]>> = carried,
        log_sums: Option<Write<'p, [f32]>> = log_sums,
    }
}

cores_kernels! {
    AttendCores16Backward(16, 32),
    AttendCores8Backward(8, 8)
    #[kernel(wgsl = [
        "src/layers/exponentials.wgsl",
        "src/layers/attention/stretch.wgsl",
        "src/layers/attention/tiles.wgsl",
        "src/layers/attention/not_finite.wgsl",
        "src/layers/attention/backward.wgsl",
        "src/layers/attention/tensor_cores.wgsl",
    ])]
    from Backward {
        wanted: u32 = wanted,
        head_width: u32 = head_width,
        causal: bool = causal,
        sizes: Sizes = sizes,
        stretch: Stretch = stretch,
        q: Read<'p, [Vec4<f16>]> = q.cast()?,
        k: Read<'p, [Vec4<f16>]> = k.cast()?,
        v: Read<'p, [Vec4<f16>]> = v.cast()?,
        mask: Option<Read<'p, [u32]>> = mask,
        out: Write<'p, [T]> = out.cast()?,
        carried: Option<Write<'p, [Progress]>> = carried,
        dy: Read<'p, [Vec4<f16>]> = dy.cast()?,
        summaries: Read<'p, [Vec2]> = summaries,
    }
}

/// A way to attend, which has a kernel for each pass.
#[derive(Clone, Copy)]
pub(super) enum Method {
    Portable,
    /// For sequences that would leave a large tile mostly empty.
    Short,
    Cores16,
    Cores8,
}

impl Method {
    pub(super) fn best<T>(encoder: &Encoder, shape: &Attention<'_>) -> Self {
        if shape.queries.max(shape.keys) <= 2 * Self::Short.tile() {
            return Self::Short;
        }
        match Cores::of::<T>(encoder).filter(|_| shape.head_width.is_multiple_of(QUAD)) {
            Some(Cores::Side16) => Self::Cores16,
            Some(Cores::Side8) => Self::Cores8,
            // The shader needs eight subgroups in a workgroup of as many as a matrix has elements.
            Some(Cores::Apple) | None => Self::Portable,
        }
    }

    fn tile(self) -> usize {
        let tile = match self {
            Self::Portable => Attend::<f32>::TILE,
            Self::Short => AttendShort::<f32>::TILE,
            Self::Cores16 => AttendCores16::<f16>::TILE,
            Self::Cores8 => AttendCores8::<f16>::TILE,
        };
        tile as usize
    }

    /// For a pass whose workgroups share out `own` positions, and each go through `others`.
    pub(super) fn division(self, own: usize, others: usize) -> Division {
        let tile = self.tile();
        Division {
            workgroups: own.div_ceil(tile),
            // Each has a block of 4 × 4.
            lanes: tile * tile / 16,
            others,
            others_a_step: tile,
            channels_a_step: tile,
        }
    }

    pub(super) fn forward<'p, T: WgslFloat>(
        self,
        encoder: &mut Encoder,
        call: Forward<'p, T>,
        grid: Grid<'p>,
    ) -> Result<()> {
        match self {
            Self::Portable => encoder.run(Attend::from(call), grid)?,
            Self::Short => encoder.run(AttendShort::from(call), grid)?,
            Self::Cores16 => encoder.run(AttendCores16::new(call)?, grid)?,
            Self::Cores8 => encoder.run(AttendCores8::new(call)?, grid)?,
        }
        Ok(())
    }

    pub(super) fn backward<'p, T: WgslFloat>(
        self,
        encoder: &mut Encoder,
        call: Backward<'p, T>,
        grid: Grid<'p>,
    ) -> Result<()> {
        match self {
            Self::Portable => encoder.run(AttendBackward::from(call), grid)?,
            Self::Short => encoder.run(AttendShortBackward::from(call), grid)?,
            Self::Cores16 => encoder.run(AttendCores16Backward::new(call)?, grid)?,
            Self::Cores8 => encoder.run(AttendCores8Backward::new(call)?, grid)?,
        }
        Ok(())
    }
}
