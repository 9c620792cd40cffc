#![doc = include_str!("../README.md")]
#![cfg_attr(
    target_family = "wasm",
    allow(clippy::arc_with_non_send_sync, reason = "the same code crosses threads natively")
)]

// The derives name this crate from outside, and it uses them itself.
extern crate self as wgpu_barrier;

// Each module uses only those above it.
pub mod sanitizer;

mod error;

mod layout;

mod adapter;

mod device;

mod resource;

mod grid;

mod kernel;

mod bind;

mod record;

mod submit;

mod readback;

mod profile;

mod runtime;

mod encode;

mod context;

#[cfg(any(not(target_family = "wasm"), feature = "from-source"))]
mod shader;

mod probe;

mod open;

#[cfg(feature = "encase")]
pub use encase;
pub use half::{bf16, f16};
pub use wgpu;
/// Checks a struct against its shader.
///
/// ```
/// use wgpu_barrier::{Context, Grid, Kernel, Write};
///
/// #[derive(Kernel)]
/// #[kernel(source = "
///     override blockSize: u32 = 64;
///     @group(0) @binding(0) var<uniform> value: f32;
///     @group(0) @binding(1) var<storage, read_write> out: array<f32>;
///     @compute @workgroup_size(blockSize) fn main(@builtin(global_invocation_id) id: vec3u) {
///         if id.x < arrayLength(&out) { out[id.x] = value; }
///     }
/// ")]
/// struct Fill<'p> {
///     block_size: u32,
///     value: f32,
///     out: Write<'p, [f32]>,
/// }
///
/// let gpu = Context::blocking()?;
/// let mut x = gpu.zeros(100)?;
/// let mut encoder = gpu.encoder();
/// encoder.run(Fill { block_size: 32, value: 1.0, out: x.write() }, Grid::threads(100))?;
/// encoder.submit()?;
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
///
pub use wgpu_barrier_macros::Kernel;
/// Lets a struct travel to and from a shader.
///
/// ```
/// use wgpu_barrier::{Context, Vec3, WgslType};
///
/// #[derive(WgslType)]
/// struct Body {
///     mass: f32,
///     position: Vec3,
/// }
///
/// let bodies = Context::blocking()?.zeros::<Body>(10)?;
/// assert_eq!(bodies.read().cast::<[f32]>()?.len(), 80); // `position` is at offset 16
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
///
pub use wgpu_barrier_macros::WgslType;

#[cfg(not(target_family = "wasm"))]
pub use adapter::FileStore;
#[cfg(target_family = "wasm")]
pub use adapter::LocalStorage;
pub use adapter::{AdapterId, Blocklist, BlocklistStore, Outcome, Verdict};
pub use context::{Context, PendingVerdict, ResourceBuilder};
pub use device::Stats;
pub use encode::{Encoder, Pass, Plan};
pub use error::{Error, Result, ShaderProblem};
pub use grid::{Extent, Grid};
pub use kernel::{Arguments, Kernel, WgslFloat};
#[cfg(feature = "encase")]
pub use layout::Encased;
pub use layout::{
    Contents, Float, Mat2, Mat3, Mat4, Matrix, Vec2, Vec3, Vec4, WgslScalar, WgslType,
};
pub use open::ContextBuilder;
pub use profile::{Profile, Span};
pub use readback::{Completion, Download, DownloadStream, Mapped};
pub use resource::{
    Atomic, Buffer, Out, Read, Sampler, Shared, Texture, Variable, Write, dimension, format, op,
};
#[cfg(not(target_family = "wasm"))]
pub use shader::ShaderFile;
#[cfg(any(not(target_family = "wasm"), feature = "from-source"))]
pub use shader::{Shader, ShaderInfo, ShaderKernel};
pub use submit::Lowering;

/// What generated code needs. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use std::borrow::Cow;
    pub use std::vec::Vec;

    pub use wgpu_barrier_shader::model;

    #[cfg(feature = "simulation")]
    pub use {crate::device::Simulation, wgpu_barrier_shader::edit::Arithmetic};

    pub use crate::kernel::{
        Argument, Descriptor, Encode, Field, FieldTypes, Identity, Listed, NoField, Probe,
        Signature, check_field, check_override, scalar_of,
    };
    pub use crate::layout::{RustField, is_same_in_rust, member, read_array, write_array};
}

#[cfg(not(target_family = "wasm"))]
mod auto_traits {
    use static_assertions::{assert_impl_all, assert_not_impl_any};

    use super::*;

    macro_rules! cross_threads {
        ($($ty:ty),* $(,)?) => { $(assert_impl_all!($ty: Send, Sync);)* };
    }

    cross_threads!(Context, ContextBuilder, Encoder, Pass<'_, '_>, Plan, Grid<'_>, Error);
    cross_threads!(Buffer<[f32]>, Shared<[f32]>, Texture<format::R32Float>, Sampler, Variable<f32>);
    cross_threads!(Shader, ShaderFile);
    cross_threads!(Read<'_, [f32]>, Write<'_, [f32]>, Out<'_, [f32]>, Atomic<'_, [u32]>);
    cross_threads!(Download<f32>, DownloadStream<f32>, Mapped<f32>, Completion, PendingVerdict);

    // One owner is what lets `&mut` mean that nobody else touches the memory.
    assert_not_impl_any!(Buffer<[f32]>: Clone);
    assert_not_impl_any!(Texture<format::R32Float>: Clone);
    assert_not_impl_any!(Write<'_, [f32]>: Clone);
    assert_not_impl_any!(Out<'_, [f32]>: Clone);
}
