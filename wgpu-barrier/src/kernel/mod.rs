//! What the derive emits, and the checks on it.

mod check;
mod descriptor;
mod field;
mod module;

pub use check::{check_field, check_override};
pub use descriptor::{Binding, BindingKind, Descriptor, Usage, Workgroup};
pub(crate) use field::FieldType;
pub use field::{Argument, Field, Override};
pub(crate) use module::Variant;

/// A compute shader's entry point together with its arguments. Use
/// [the derive](derive@crate::Kernel).
///
/// # Safety
///
/// Only the derive may implement this trait; its items are not part of the stable API. It vouches
/// that every resource the shader touches is a token of lifetime `'p` that allows what is done.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    note = "add `#[derive(Kernel)]` and `#[kernel(wgsl = \"...\")]`"
)]
pub unsafe trait Kernel<'p> {
    #[doc(hidden)]
    fn with_arguments<R>(
        self,
        call: impl FnOnce(&'static Descriptor, &[Argument<'_>], &[f64]) -> R,
    ) -> R;
}
