//! The kernel of each shader. None asks for anything, so each gets what any user's would.

use wgpu_barrier::{Kernel, Read, Vec4, Write};

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/everyday/naive_product.wgsl")]
pub(super) struct NaiveProduct<'p> {
    pub(super) side: u32,
    pub(super) a: Read<'p, [f32]>,
    pub(super) b: Read<'p, [f32]>,
    pub(super) out: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/everyday/tiled_product.wgsl")]
pub(super) struct TiledProduct<'p> {
    pub(super) side: u32,
    pub(super) a: Read<'p, [f32]>,
    pub(super) b: Read<'p, [f32]>,
    pub(super) out: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/everyday/register_product.wgsl")]
pub(super) struct RegisterProduct<'p> {
    pub(super) side: u32,
    pub(super) a: Read<'p, [f32]>,
    pub(super) b: Read<'p, [f32]>,
    pub(super) out: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/everyday/convolution.wgsl")]
pub(super) struct Convolution<'p> {
    pub(super) side: u32,
    pub(super) a: Read<'p, [f32]>,
    pub(super) b: Read<'p, [f32]>,
    pub(super) out: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/everyday/n_body.wgsl")]
pub(super) struct NBody<'p> {
    pub(super) side: u32,
    pub(super) heights: Read<'p, [f32]>,
    pub(super) bodies: Read<'p, [Vec4]>,
    pub(super) out: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/everyday/softmax.wgsl")]
pub(super) struct Softmax<'p> {
    pub(super) side: u32,
    pub(super) a: Read<'p, [f32]>,
    pub(super) out: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/everyday/sum.wgsl")]
pub(super) struct Sum<'p> {
    pub(super) side: u32,
    pub(super) a: Read<'p, [f32]>,
    pub(super) b: Read<'p, [f32]>,
    pub(super) out: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/everyday/row_maxima.wgsl")]
pub(super) struct RowMaxima<'p> {
    pub(super) side: u32,
    pub(super) a: Read<'p, [f32]>,
    pub(super) b: Read<'p, [f32]>,
    pub(super) out: Write<'p, [u32]>,
}
