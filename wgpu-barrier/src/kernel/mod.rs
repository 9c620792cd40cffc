//! What the derive emits, and the checks on it.

#[cfg(any(target_family = "wasm", all(test, not(wgpu_30))))]
mod browser;
mod check;
mod descriptor;
mod element;
mod field;
mod identity;
mod module;
#[cfg(not(target_family = "wasm"))]
mod native;
mod signature;
#[cfg(all(test, not(wgpu_30)))]
mod tests;

pub use check::{check_field, check_override};
#[cfg(any(not(target_family = "wasm"), feature = "from-source"))]
pub(crate) use check::{field_fault, override_fault};
pub use descriptor::Descriptor;
pub use element::{Listed, WgslFloat, scalar_of};
pub(crate) use field::FieldType;
pub use field::{Argument, Encode, Field};
pub use identity::Identity;
pub(crate) use identity::Retired;
#[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
pub(crate) use module::compiler;
pub(crate) use module::{Code, Request, Variant};
#[cfg(not(target_family = "wasm"))]
pub(crate) use native::from_module;
pub use signature::{FieldTypes, NoField, Probe, Signature};
pub(crate) use wgpu_barrier_shader::model::{Binding, BindingKind};

/// A compute shader's entry point together with its arguments. Use
/// [the derive](derive@crate::Kernel).
///
/// # Safety
///
/// Only the derive may implement this trait; its items are not part of the stable API. It vouches
/// that every resource the shader touches is a token of lifetime `'p` that allows what is done,
/// and that what is said to be proved of the shader is true.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    note = "add `#[derive(Kernel)]` and `#[kernel(wgsl = \"...\")]`",
    note = "a struct that names no shader runs as `shader.with(..)?`"
)]
pub unsafe trait Kernel<'p> {
    #[doc(hidden)]
    fn with_arguments<R>(self, call: impl FnOnce(&Descriptor, &[Argument<'_>], &[f64]) -> R) -> R;
}

/// A struct with [`derive(Kernel)`](derive@crate::Kernel), whether or not it names a shader. A
/// `Shader` that is loaded at run time takes any such struct.
///
/// # Safety
///
/// Only the derive may implement this trait; its items are not part of the stable API. It vouches
/// that each field is what the signature says, and that every token has the lifetime `'p`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a shader's arguments",
    note = "add `#[derive(Kernel)]`"
)]
pub unsafe trait Arguments<'p> {
    /// One for each variant.
    #[doc(hidden)]
    fn signatures() -> &'static [&'static Signature];

    /// The position of its own among those.
    #[doc(hidden)]
    fn variant(&self) -> usize;

    /// Gives `call` the fields, in the struct's order.
    #[doc(hidden)]
    fn with_fields<R>(self, call: impl FnOnce(&[Argument<'_>]) -> R) -> R;
}
