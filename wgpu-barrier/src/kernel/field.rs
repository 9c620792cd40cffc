//! The types that a kernel's fields can have.

#![allow(missing_docs, reason = "public only for generated code")]

use std::sync::Arc;

use half::f16;

use crate::layout::{Contents, Layout, WgslType};
use crate::resource::dimension::Dimension;
use crate::resource::format::Format;
use crate::resource::op::AtomicOp;
use crate::resource::{
    Access, Atomic, Cell, Read, Region, SampleKind, Sampler, Shape, Texture, Variable, Write,
};

/// What a field is, whatever its type is called.
#[derive(Clone, Copy, Debug)]
pub enum FieldType {
    Value(&'static Layout),
    Buffer(Access, &'static Layout),
    Texture { access: Access, shape: Shape, format: &'static str, kind: SampleKind },
    Sampler,
}

/// A field's value with its type erased.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Value(&'a dyn Encode),
    Variable(&'a Arc<Cell>),
    Buffer(Access, Region<'a>),
    Texture(Access, Region<'a>),
    Sampler(&'a Sampler),
}

/// A value that can be written as WGSL lays it out, whatever its type.
pub trait Encode {
    fn write_to(&self, bytes: &mut [u8]);
}

impl<T: WgslType> Encode for T {
    fn write_to(&self, bytes: &mut [u8]) {
        self.write(bytes);
    }
}

impl<'a> Argument<'a> {
    #[inline]
    pub(crate) fn token(self) -> Option<(Access, Region<'a>)> {
        match self {
            Self::Buffer(access, region) | Self::Texture(access, region) => Some((access, region)),
            _ => None,
        }
    }
}

impl std::fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Argument").field(&self.token()).finish()
    }
}

/// A type that can stand for a binding. A token is one only for its own lifetime.
///
/// Nobody else can implement it, because `FieldType` has no public name. A sealed supertrait would
/// take the place of the message below.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's field",
    note = "use `Read<'p, T>`, `Write<'p, T>`, `Atomic<'p, T>` or `&'p Sampler`; for a uniform, a `WgslType` by value or a `&'p Variable<T>`"
)]
pub trait Field<'p> {
    const TYPE: FieldType;

    fn argument(&self) -> Argument<'_>;
}

macro_rules! field {
    ([$($generics:tt)*] $ty:ty, $field_type:expr, |$this:ident| $argument:expr) => {
        #[diagnostic::do_not_recommend]
        impl<'p, $($generics)*> Field<'p> for $ty {
            const TYPE: FieldType = $field_type;

            #[inline]
            fn argument(&self) -> Argument<'_> {
                let $this = self;
                $argument
            }
        }
    };
}

const fn texture<F: Format, D: Dimension>(access: Access) -> FieldType {
    FieldType::Texture { access, shape: D::SHAPE, format: F::NAME, kind: F::KIND }
}

field!([T: WgslType] T, FieldType::Value(T::LAYOUT), |value| Argument::Value(value));
field!([T: WgslType] &'p Variable<T>, FieldType::Value(T::LAYOUT), |variable| Argument::Variable(&variable.cell));
field!([] &'p Sampler, FieldType::Sampler, |sampler| Argument::Sampler(sampler));
field!(
    [T: Contents + ?Sized] Read<'p, T>,
    FieldType::Buffer(Access::Read, T::CONTENTS),
    |token| Argument::Buffer(Access::Read, token.region)
);
field!(
    [T: Contents + ?Sized] Write<'p, T>,
    FieldType::Buffer(Access::Write, T::CONTENTS),
    |token| Argument::Buffer(Access::Write, token.region)
);
field!(
    [T: Contents + ?Sized, Op: AtomicOp] Atomic<'p, T, Op>,
    FieldType::Buffer(Access::Atomic(Op::OPERATION), T::CONTENTS),
    |token| Argument::Buffer(Access::Atomic(Op::OPERATION), token.region)
);
field!(
    [F: Format, D: Dimension] Read<'p, Texture<F, D>>,
    texture::<F, D>(Access::Read),
    |token| Argument::Texture(Access::Read, token.region)
);
field!(
    [F: Format, D: Dimension] Write<'p, Texture<F, D>>,
    texture::<F, D>(Access::Write),
    |token| Argument::Texture(Access::Write, token.region)
);

/// A type that an `override` can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand for an `override`",
    note = "use `bool`, `u32`, `i32`, `f32` or `f16`, as the shader does"
)]
pub trait Override {
    const NAME: &'static str;

    fn value(&self) -> f64;
}

macro_rules! overrides {
    ($($ty:ident),*) => {$(
        impl Override for $ty {
            const NAME: &'static str = stringify!($ty);

            #[inline]
            fn value(&self) -> f64 {
                (*self).into()
            }
        }
    )*};
}

overrides!(bool, u32, i32, f16, f32, f64);
