//! What the derive emits, and the checks on it.

mod binding;
mod browser;
mod check;
mod descriptor;
mod field;
mod module;
#[cfg(not(target_family = "wasm"))]
mod native;
mod proof;
#[cfg(test)]
mod tests;
mod workgroup;

pub use binding::{Binding, BindingKind, Usage};
pub use browser::{Condition, Edit, Rewrites, Unwidenable};
pub use check::{check_field, check_override};
pub use descriptor::{Descriptor, Identity, Stretch};
pub(crate) use field::FieldType;
pub use field::{Argument, Field, Override};
pub(crate) use module::Variant;
pub use proof::Proof;
pub use workgroup::{Formula, Operator, Step, Workgroup};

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
    note = "add `#[derive(Kernel)]` and `#[kernel(wgsl = \"...\")]`"
)]
pub unsafe trait Kernel<'p> {
    #[doc(hidden)]
    fn with_arguments<R>(self, call: impl FnOnce(&Descriptor, &[Argument<'_>], &[f64]) -> R) -> R;
}
