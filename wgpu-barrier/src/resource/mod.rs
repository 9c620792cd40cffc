//! Buffers and textures, and the tokens that give access to them.

mod buffer;
mod cell;
pub mod dimension;
pub mod format;
pub mod op;
mod region;
mod sampler;
mod shared;
mod texture;
mod token;
mod variable;
mod view;

pub use buffer::Buffer;
pub(crate) use cell::Cell;
pub(crate) use region::{Access, Region, check_size};
pub use sampler::Sampler;
pub use shared::Shared;
pub use texture::Texture;
pub use token::{Atomic, Out, Read, Write};
pub use variable::Variable;
pub(crate) use wgpu_barrier_shader::model::{Operation, SampleKind, Shape};

pub(crate) mod sealed {
    pub trait Sealed {}
}
