//! The kernels that the compile-error cases misuse, and the uses that must go on compiling.
//!
//! This file is also the whole library of the package in `compile/`, so it names its shaders from here.

#![allow(missing_docs, reason = "each is a line of WGSL")]

pub use wgpu_barrier::{
    Atomic, Buffer, Encoder, Grid, Kernel, Pass, Plan, Read, Result, Write, op,
};

pub type Floats = Buffer<[f32]>;

/// A struct from another crate than the kernel that binds it.
#[derive(Clone, Copy, Debug, PartialEq, wgpu_barrier::WgslType)]
pub struct Foreign {
    /// At offset 0.
    pub mass: f32,
    /// At offset 16.
    pub position: wgpu_barrier::Vec3,
}

pub fn grid<'p>() -> Grid<'p> {
    Grid::threads(64)
}

#[derive(Debug, Kernel)]
#[kernel(source = include_str!("../shaders/small.wgsl"), entry = "double")]
pub struct Double<'p> {
    pub src: Read<'p, [f32]>,
    pub dst: Write<'p, [f32]>,
}

#[derive(Debug, Kernel)]
#[kernel(source = include_str!("../shaders/small.wgsl"), entry = "fill")]
pub struct Fill<'p> {
    pub value: Read<'p, u32>,
    pub dst: Write<'p, [f32]>,
}

#[derive(Debug, Kernel)]
#[kernel(source = include_str!("../shaders/small.wgsl"), entry = "count")]
pub struct Count<'p> {
    pub total: Atomic<'p, u32>,
}

#[derive(Debug, Kernel)]
#[kernel(source = include_str!("../shaders/small.wgsl"), entry = "peak")]
pub struct Peak<'p> {
    #[wgsl(name = "total")]
    pub peak: Atomic<'p, u32, op::Max>,
}

/// Its `dst` has a lifetime of its own, which must not let it escape the pass.
#[derive(Debug, Kernel)]
#[kernel(source = include_str!("../shaders/scale.wgsl"))]
pub struct Loose<'a, 'b> {
    pub factor: f32,
    pub src: Read<'a, [f32]>,
    pub dst: Write<'b, [f32]>,
}

#[expect(dead_code, reason = "these are checked by compiling")]
mod accepted {
    use super::*;

    fn a_helper_dispatches_for_its_caller<'p>(
        pass: &mut Pass<'_, 'p>,
        x: &'p Floats,
        ys: &'p mut [Floats],
    ) -> Result<()> {
        ys.iter_mut()
            .try_for_each(|y| pass.dispatch(Double { src: x.read(), dst: y.write() }, grid()))
    }

    fn an_output_is_made_inside_the_pass(
        gpu: &wgpu_barrier::Context,
        encoder: &mut Encoder,
        x: &Floats,
    ) -> Result<Floats> {
        let mut pass = encoder.pass("late");
        let mut y = gpu.zeros(64)?;
        pass.dispatch(Double { src: x.read(), dst: y.write() }, grid())?;
        Ok(y)
    }

    fn two_buffers_change_places(
        encoder: &mut Encoder,
        mut a: Floats,
        mut b: Floats,
    ) -> Result<()> {
        loop {
            encoder.run(Double { src: a.read(), dst: b.write() }, grid())?;
            std::mem::swap(&mut a, &mut b);
        }
    }

    #[derive(Kernel)]
    #[kernel(allow(shared_write, reason = "any one invocation's number will do"))]
    #[kernel(source = "
        @group(0) @binding(0) var<storage, read_write> winner: u32;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { winner = id.x; }
    ")]
    struct AnAllowedFinding<'p> {
        winner: Write<'p, u32>,
    }
}

/// Generated code needs no prelude and no `unsafe` of the user's, and passes the strictest lints.
#[no_implicit_prelude]
#[forbid(unsafe_code)]
#[deny(clippy::pedantic, unused_qualifications)]
pub mod hygiene {
    #[derive(::core::fmt::Debug, ::wgpu_barrier::WgslType)]
    pub struct Item {
        pub bytes: f32,
        pub value: ::wgpu_barrier::Vec3,
    }

    #[derive(::core::fmt::Debug, ::wgpu_barrier::WgslType)]
    pub struct List {
        pub len: u32,
        pub items: ::std::vec::Vec<Item>,
    }

    #[derive(::core::fmt::Debug, ::wgpu_barrier::Kernel)]
    #[kernel(source = "
        struct Item { bytes: f32, value: vec3f }
        struct List { len: u32, items: array<Item> }
        override size: u32 = 64;
        @group(0) @binding(0) var<storage, read_write> call: List;
        @compute @workgroup_size(size / 2)
        fn main(@builtin(global_invocation_id) id: vec3u) { call.items[id.x].bytes = 1.0; }
    ")]
    pub struct Bare<'p> {
        pub size: u32,
        pub call: ::wgpu_barrier::Write<'p, List>,
    }
}
