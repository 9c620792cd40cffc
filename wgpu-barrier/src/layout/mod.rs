//! What a Rust type looks like in WGSL, and how its values travel.

mod compare;
mod contents;
mod derived;
#[cfg(feature = "encase")]
mod encased;
mod float;
#[cfg(feature = "glam")]
mod glam;
mod matrix;
mod message;
#[cfg(test)]
mod tests;
mod vector;
mod wgsl_type;

pub(crate) use compare::{compare, same_text};
pub use contents::{Contents, read_array, write_array};
pub(crate) use contents::{bytes_of, elements_in_place};
pub use derived::{RustField, is_same_in_rust, member};
#[cfg(feature = "encase")]
pub use encased::Encased;
pub use float::Float;
pub use matrix::{Mat2, Mat3, Mat4, Matrix};
pub(crate) use message::{Message, message};
pub use vector::{Vec2, Vec3, Vec4};
pub(crate) use wgpu_barrier_shader::model::{Kind, Layout, Member, Scalar};
use wgpu_barrier_shader::model::{MemberOutline, Outline};
pub use wgsl_type::{WgslScalar, WgslType};
