//! The kernels of attention over whole sequences, and the choice among them.

use wgpu_barrier::{
    Encoder, Grid, Kernel, Mat4, Read, Vec2, Vec4, WgslFloat, WgslType, Write, f16,
};

use super::shape::Attention;
use super::stretch::{Division, Stretch};
use crate::error::Result;
use crate::layers::by_sequence::Place;
use crate::layers::cores::{Cores, QUAD};

#[derive(Clone, Copy, WgslType)]
pub(super) struct Sizes {
    pub(super) queries: u32,
    pub(super) keys: u32,
    pub(super) heads: u32,
    pub(super) scale: f32,
    pub(super) mask_start: u32,
    pub(super) first_row: u32,
    pub(super) dy_start: u32,
    pub(super) group_size: u32,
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

#[derive(Clone, Copy, Default)]
pub(super) enum Tile {
    #[default]
    Large,
    /// For sequences that would leave a large one mostly empty.
    Small,
}

/// That of a cooperative matrix.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Side16,
    Side8,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), constants(TILE))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/exponentials.wgsl", "src/layers/attention/stretch.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/tiles.wgsl", "src/layers/attention/not_finite.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/forward.wgsl", "src/layers/attention/portable.wgsl"])]
pub(super) struct Attend<'p, T> {
    #[variant(Large)]
    #[variant(Small, SIDE = 4)]
    pub(super) tile: Tile,
    pub(super) head_width: u32,
    pub(super) causal: bool,
    pub(super) sizes: Sizes,
    pub(super) stretch: Stretch,
    pub(super) q: Read<'p, [T]>,
    pub(super) k: Read<'p, [T]>,
    pub(super) v: Read<'p, [T]>,
    pub(super) mask: Option<Read<'p, [u32]>>,
    pub(super) out: Write<'p, [T]>,
    pub(super) carried: Option<Write<'p, [Progress]>>,
    pub(super) key_counts: Option<Read<'p, [u32]>>,
    pub(super) log_sums: Option<Write<'p, [f32]>>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f16]), constants(TILE))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/exponentials.wgsl", "src/layers/attention/stretch.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/tiles.wgsl", "src/layers/attention/not_finite.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/forward.wgsl", "src/layers/attention/tensor_cores.wgsl"])]
struct AttendOnCores<'p, T> {
    #[variant(Side16, wgsl = "src/layers/cores/side_16.wgsl", subgroup_sizes(32))]
    #[variant(Side8, wgsl = "src/layers/cores/side_8.wgsl", subgroup_sizes(8), SUBGROUP = 8)]
    side: Side,
    head_width: u32,
    causal: bool,
    sizes: Sizes,
    stretch: Stretch,
    q: Read<'p, [Vec4<f16>]>,
    k: Read<'p, [Vec4<f16>]>,
    v: Read<'p, [Vec4<f16>]>,
    mask: Option<Read<'p, [u32]>>,
    out: Write<'p, [T]>,
    carried: Option<Write<'p, [Progress]>>,
    key_counts: Option<Read<'p, [u32]>>,
    log_sums: Option<Write<'p, [f32]>>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/exponentials.wgsl", "src/layers/attention/stretch.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/tiles.wgsl", "src/layers/attention/not_finite.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/backward.wgsl", "src/layers/attention/portable.wgsl"])]
pub(super) struct AttendBackward<'p, T> {
    #[variant(Large)]
    #[variant(Small, SIDE = 4)]
    pub(super) tile: Tile,
    pub(super) wanted: u32,
    pub(super) head_width: u32,
    pub(super) causal: bool,
    pub(super) sizes: Sizes,
    pub(super) stretch: Stretch,
    pub(super) q: Read<'p, [T]>,
    pub(super) k: Read<'p, [T]>,
    pub(super) v: Read<'p, [T]>,
    pub(super) mask: Option<Read<'p, [u32]>>,
    pub(super) out: Write<'p, [T]>,
    pub(super) carried: Option<Write<'p, [Progress]>>,
    pub(super) dy: Read<'p, [T]>,
    pub(super) summaries: Read<'p, [Vec2]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f16]))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/exponentials.wgsl", "src/layers/attention/stretch.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/tiles.wgsl", "src/layers/attention/not_finite.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/backward.wgsl", "src/layers/attention/tensor_cores.wgsl"])]
struct AttendBackwardOnCores<'p, T> {
    #[variant(Side16, wgsl = "src/layers/cores/side_16.wgsl", subgroup_sizes(32))]
    #[variant(Side8, wgsl = "src/layers/cores/side_8.wgsl", subgroup_sizes(8), SUBGROUP = 8)]
    side: Side,
    wanted: u32,
    head_width: u32,
    causal: bool,
    sizes: Sizes,
    stretch: Stretch,
    q: Read<'p, [Vec4<f16>]>,
    k: Read<'p, [Vec4<f16>]>,
    v: Read<'p, [Vec4<f16>]>,
    mask: Option<Read<'p, [u32]>>,
    out: Write<'p, [T]>,
    carried: Option<Write<'p, [Progress]>>,
    dy: Read<'p, [Vec4<f16>]>,
    summaries: Read<'p, [Vec2]>,
}

/// A way to attend, which has a kernel for each pass.
#[derive(Clone, Copy)]
pub(super) enum Method {
    Portable(Tile),
    OnCores(Side),
}

impl Method {
    pub(super) fn best<T: WgslFloat>(encoder: &Encoder, shape: &Attention<'_>) -> Self {
        let small = Self::Portable(Tile::Small);
        if shape.queries.max(shape.keys) <= 2 * small.tile() {
            return small;
        }
        // With every check compiled in, the shader on tensor cores is wrong on NVIDIA's driver 580.
        let suits_cores = shape.head_width.is_multiple_of(QUAD) && !encoder.has_extra_checks();
        match Cores::of::<T>(encoder).filter(|_| suits_cores) {
            Some(Cores::Side16) => Self::OnCores(Side::Side16),
            Some(Cores::Side8) => Self::OnCores(Side::Side8),
            // The shader needs eight subgroups in a workgroup of as many as a matrix has elements.
            Some(Cores::Apple) | None => Self::Portable(Tile::Large),
        }
    }

    fn tile(self) -> usize {
        match self {
            Self::Portable(tile) => Attend::<f32>::tile(tile) as usize,
            Self::OnCores(side) => AttendOnCores::<f16>::tile(side) as usize,
        }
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

    /// This sets the call's tile.
    pub(super) fn forward<'p, T: WgslFloat>(
        self,
        encoder: &mut Encoder,
        call: Attend<'p, T>,
        grid: Grid<'p>,
    ) -> Result<()> {
        let side = match self {
            Self::Portable(tile) => return Ok(encoder.run(Attend { tile, ..call }, grid)?),
            Self::OnCores(side) => side,
        };
        let kernel = AttendOnCores::<f16> {
            side,
            head_width: call.head_width,
            causal: call.causal,
            sizes: call.sizes,
            stretch: call.stretch,
            q: call.q.cast()?,
            k: call.k.cast()?,
            v: call.v.cast()?,
            mask: call.mask,
            out: call.out.cast()?,
            carried: call.carried,
            key_counts: call.key_counts,
            log_sums: call.log_sums,
        };
        Ok(encoder.run(kernel, grid)?)
    }

    pub(super) fn backward<'p, T: WgslFloat>(
        self,
        encoder: &mut Encoder,
        call: AttendBackward<'p, T>,
        grid: Grid<'p>,
    ) -> Result<()> {
        let side = match self {
            Self::Portable(tile) => return Ok(encoder.run(AttendBackward { tile, ..call }, grid)?),
            Self::OnCores(side) => side,
        };
        let kernel = AttendBackwardOnCores::<f16> {
            side,
            wanted: call.wanted,
            head_width: call.head_width,
            causal: call.causal,
            sizes: call.sizes,
            stretch: call.stretch,
            q: call.q.cast()?,
            k: call.k.cast()?,
            v: call.v.cast()?,
            mask: call.mask,
            out: call.out.cast()?,
            carried: call.carried,
            dy: call.dy.cast()?,
            summaries: call.summaries,
        };
        Ok(encoder.run(kernel, grid)?)
    }
}
