//! The kernel of each shader, with the default settings.

use wgpu_barrier::{Atomic, Kernel, Out, Read, Vec2, Write, op};

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/unproved/gather.wgsl")]
pub(super) struct Gather<'p> {
    pub(super) len: u32,
    pub(super) places: Read<'p, [u32]>,
    pub(super) values: Read<'p, [u32]>,
    pub(super) out: Out<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/unproved/scatter.wgsl")]
pub(super) struct Scatter<'p> {
    pub(super) len: u32,
    pub(super) places: Read<'p, [u32]>,
    pub(super) values: Read<'p, [u32]>,
    pub(super) out: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/unproved/histogram.wgsl")]
pub(super) struct Histogram<'p> {
    pub(super) len: u32,
    pub(super) places: Read<'p, [u32]>,
    pub(super) out: Atomic<'p, [u32], op::Add>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/unproved/sparse_product.wgsl")]
pub(super) struct SparseProduct<'p> {
    pub(super) rows: u32,
    pub(super) starts: Read<'p, [u32]>,
    pub(super) columns: Read<'p, [u32]>,
    pub(super) entries: Read<'p, [f32]>,
    pub(super) x: Read<'p, [f32]>,
    pub(super) out: Out<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/unproved/bitonic.wgsl")]
pub(super) struct Bitonic<'p> {
    pub(super) stage: Vec2<u32>,
    pub(super) keys: Write<'p, [u32]>,
}
