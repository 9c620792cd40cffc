//! Reads WGSL with naga, and says what an entry point needs and does.
//!
//! A [`Shader`] is parsed once. Each of its [`EntryPoint`]s is a view of naga's IR for the analyses
//! in this crate, and gives a [`Description`] for everything outside it.

mod binding;
mod description;
mod features;
pub mod limits;
mod reach;
mod shader;
#[cfg(test)]
mod tests;
mod types;
mod uniformity;
mod usage;
mod workgroup;

pub use binding::{Binding, BindingKind, SampleKind, Shape, Slot, TextureAccess};
pub use description::{Description, Override};
pub use features::{GRANTS, Grant};
pub use limits::Stack;
pub use shader::{EntryPoint, Shader};
pub use types::{Member, Scalar, Type, TypeId, TypeKind, Types};
pub(crate) use uniformity::{Cause, Scope, bindings_that_must_be_uniform, uniformity_needs};
pub use usage::{Operation, Usage};
pub use workgroup::Workgroup;
