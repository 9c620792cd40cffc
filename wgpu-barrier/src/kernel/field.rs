//! The types that a kernel's fields can have.

#![allow(missing_docs, reason = "public only for generated code")]

use std::sync::Arc;

use half::f16;

use crate::layout::{Contents, Kind, Layout, Scalar, WgslType};
use crate::resource::dimension::Dimension;
use crate::resource::format::Format;
use crate::resource::op::AtomicOp;
use crate::resource::{
    Access, Atomic, Cell, Out, Read, Region, SampleKind, Sampler, Shape, Texture, Variable, Write,
};

/// What a field is, whatever its type is called.
#[derive(Clone, Copy, Debug)]
pub enum FieldType {
    /// This can only set an override.
    Bool,
    Value(&'static Layout),
    Variable(&'static Layout),
    Buffer(Access, &'static Layout),
    OptionalBuffer(Access, &'static Layout),
    Texture {
        access: Access,
        shape: Shape,
        format: &'static str,
        kind: SampleKind,
    },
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
    /// An optional buffer that is not there.
    Absent(Access),
}

/// A value that can be written as WGSL lays it out, whatever its type.
pub trait Encode {
    fn write_to(&self, bytes: &mut [u8]);

    /// The number, if this is a type that an override can have.
    fn to_number(&self) -> Option<f64>;
}

impl<T: WgslType> Encode for T {
    fn write_to(&self, bytes: &mut [u8]) {
        self.write(bytes);
    }

    #[inline]
    fn to_number(&self) -> Option<f64> {
        let Kind::Scalar(scalar) = T::LAYOUT.kind else { return None };
        let bytes = &mut [0; size_of::<f64>()];
        self.write(bytes);
        match scalar {
            Scalar::F16 => Some(f16::read(bytes).into()),
            Scalar::F32 => Some(f32::read(bytes).into()),
            Scalar::F64 => Some(f64::read(bytes)),
            Scalar::I32 => Some(i32::read(bytes).into()),
            Scalar::U32 => Some(u32::read(bytes).into()),
            Scalar::I16 | Scalar::I64 | Scalar::U16 | Scalar::U64 => None,
        }
    }
}

impl Encode for bool {
    fn write_to(&self, _: &mut [u8]) {
        unreachable!("no binding takes a `bool`")
    }

    #[inline]
    fn to_number(&self) -> Option<f64> {
        Some((*self).into())
    }
}

impl<'a> Argument<'a> {
    /// The value of the override that this field sets.
    #[inline]
    pub fn to_override(self) -> f64 {
        let number = if let Self::Value(value) = self { value.to_number() } else { None };
        number.expect("the field's type has been checked against the override")
    }

    /// The value of the override that says whether this field is there.
    #[inline]
    pub fn to_presence(self) -> f64 {
        (!matches!(self, Self::Absent(_))).into()
    }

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

/// A type that can stand for a binding or an override. A token is one only for its own lifetime.
///
/// Nobody else can implement it, because `FieldType` has no public name. A sealed supertrait would
/// take the place of the message below.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's field",
    note = "use `Read<'p, T>`, `Write<'p, T>`, `Out<'p, T>`, `Atomic<'p, T>` or `&'p Sampler`; for a uniform, a `WgslType` by value or a `&'p Variable<T>`; for an override, the shader's own scalar type"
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
field!([T: WgslType] &'p Variable<T>, FieldType::Variable(T::LAYOUT), |variable| Argument::Variable(&variable.cell));
field!([] bool, FieldType::Bool, |value| Argument::Value(value));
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
    [T: Contents + ?Sized] Out<'p, T>,
    FieldType::Buffer(Access::Out, T::CONTENTS),
    |token| Argument::Buffer(Access::Out, token.region)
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
field!(
    [F: Format, D: Dimension] Out<'p, Texture<F, D>>,
    texture::<F, D>(Access::Out),
    |token| Argument::Texture(Access::Out, token.region)
);

macro_rules! optional {
    ($token:ident $(, $op:ident)?: $access:expr) => {
        field!(
            [T: Contents + ?Sized $(, $op: AtomicOp)?] Option<$token<'p, T $(, $op)?>>,
            FieldType::OptionalBuffer($access, T::CONTENTS),
            |token| token.as_ref().map_or(Argument::Absent($access), Field::argument)
        );
    };
}

optional!(Read: Access::Read);
optional!(Write: Access::Write);
optional!(Out: Access::Out);
optional!(Atomic, Op: Access::Atomic(Op::OPERATION));
