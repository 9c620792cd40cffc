//! The types that a generic kernel's parameter can stand for.

use half::f16;

use crate::layout::{Float, Kind, Scalar, WgslScalar};

/// `f32` or `f16`: the bound for a function that runs kernels with `types(T = [f32, f16])`.
pub trait WgslFloat:
    Float + Listed<true, true, false, false, false, false, false, false, false>
{
}

impl WgslFloat for f16 {}
impl WgslFloat for f32 {}

/// A scalar that is in a list. The parameters say which are, in the order of their names.
///
/// The list is spelt in the bound, and is no type of the kernel's own, so that [`WgslFloat`] can
/// imply it for every kernel at once.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not among the `types` that this kernel lists",
    note = "a generic caller of a kernel that lists just `f32` and `f16` needs the bound `WgslFloat`"
)]
pub trait Listed<
    const F16: bool,
    const F32: bool,
    const F64: bool,
    const I16: bool,
    const I32: bool,
    const I64: bool,
    const U16: bool,
    const U32: bool,
    const U64: bool,
>: WgslScalar
{
}

/// Puts each type in every list that has `true` in its place.
macro_rules! listed {
    ([$($before:ident)*]) => {};
    ([$($before:ident)*] $flag:ident $ty:ident $($after:ident $later:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$(const $before: bool,)* $(const $after: bool,)*>
            Listed<$($before,)* true, $($after,)*> for $ty {}
        listed!([$($before)* $flag] $($after $later)*);
    };
}

listed!([] F16 f16 F32 f32 F64 f64 I16 i16 I32 i32 I64 i64 U16 u16 U32 u32 U64 u64);

/// Which scalar `T` is.
#[inline]
pub const fn scalar_of<T: WgslScalar>() -> Scalar {
    match T::LAYOUT.kind {
        Kind::Scalar(scalar) => scalar,
        _ => unreachable!(),
    }
}
