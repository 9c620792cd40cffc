//! WGSL's values, and how a buffer holds them.

use wgpu_barrier_shader::naga::{ArraySize, Handle, Module, Scalar, Type, TypeInner};

use super::memory::Pointer;

#[derive(Clone, Debug)]
pub(super) enum Value {
    Bool(bool),
    U32(u32),
    I32(i32),
    F32(f32),
    Vector(Vec<Value>),
    /// An array's elements, a struct's members or a matrix's columns.
    Composite(Vec<Value>),
    /// An atomic in memory, with its scalar as its only part.
    Atomic(Box<Value>),
    Pointer(Pointer),
}

impl Value {
    pub(super) fn from_bits(scalar: Scalar, bits: u32) -> Self {
        match scalar {
            Scalar::BOOL => Self::Bool(bits != 0),
            Scalar::U32 => Self::U32(bits),
            Scalar::I32 => Self::I32(bits.cast_signed()),
            Scalar::F32 => Self::F32(f32::from_bits(bits)),
            _ => unimplemented!("{scalar:?}"),
        }
    }

    /// What a buffer of these words holds. With no words, it is the type's zero.
    pub(super) fn from_words(module: &Module, ty: Handle<Type>, words: &[u32]) -> Self {
        build(module, ty, 0, words.len(), &mut |scalar, word| {
            Self::from_bits(scalar, if words.is_empty() { 0 } else { words[word] })
        })
    }

    /// Puts the value into a buffer, and leaves the padding as it is.
    pub(super) fn write_words(&self, module: &Module, ty: Handle<Type>, words: &mut [u32]) {
        let mut scalars = self.scalars().into_iter();
        build(module, ty, 0, words.len(), &mut |_, word| {
            let scalar = scalars.next().unwrap();
            words[word] = scalar.bits();
            scalar
        });
    }

    pub(super) fn bits(&self) -> u32 {
        match *self {
            Self::Bool(value) => value.into(),
            Self::U32(value) => value,
            Self::I32(value) => value.cast_unsigned(),
            Self::F32(value) => value.to_bits(),
            _ => panic!("{self:?} is not a scalar"),
        }
    }

    pub(super) fn is_true(&self) -> bool {
        self.bits() != 0
    }

    /// What an index selects from. A scalar has no parts.
    pub(super) fn parts(&self) -> &[Self] {
        match self {
            Self::Vector(parts) | Self::Composite(parts) => parts,
            Self::Atomic(scalar) => std::slice::from_ref(scalar),
            _ => &[],
        }
    }

    pub(super) fn parts_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Vector(parts) | Self::Composite(parts) => parts,
            Self::Atomic(scalar) => std::slice::from_mut(scalar),
            _ => &mut [],
        }
    }

    pub(super) fn scalars(&self) -> Vec<Self> {
        match self.parts() {
            [] => vec![self.clone()],
            parts => parts.iter().flat_map(Self::scalars).collect(),
        }
    }

    pub(super) fn into_pointer(self) -> Pointer {
        let Self::Pointer(pointer) = self else { panic!("{self:?} is not a pointer") };
        pointer
    }
}

/// Makes a value of type `ty` that starts at word `start` of a buffer of `len` words. `scalar_at`
/// gives each of its scalars, in order, from that scalar's type and word.
fn build(
    module: &Module,
    ty: Handle<Type>,
    start: usize,
    len: usize,
    scalar_at: &mut dyn FnMut(Scalar, usize) -> Value,
) -> Value {
    let mut vector = |scalar, start, size| {
        Value::Vector((start..start + size).map(|word| scalar_at(scalar, word)).collect())
    };
    match module.types[ty].inner {
        TypeInner::Scalar(scalar) => scalar_at(scalar, start),
        TypeInner::Atomic(scalar) => Value::Atomic(Box::new(scalar_at(scalar, start))),
        TypeInner::Vector { size, scalar } => vector(scalar, start, size as usize),
        TypeInner::Matrix { columns, rows, scalar } => {
            let stride = (rows as usize).next_power_of_two();
            let column = |column| vector(scalar, start + column * stride, rows as usize);
            Value::Composite((0..columns as usize).map(column).collect())
        }
        TypeInner::Array { base, size, stride } => {
            let stride = stride as usize / 4;
            let count = match size {
                ArraySize::Constant(count) => count.get() as usize,
                ArraySize::Dynamic => (len - start) / stride,
                ArraySize::Pending(_) => unreachable!("no override is left"),
            };
            let element = |index| build(module, base, start + index * stride, len, scalar_at);
            Value::Composite((0..count).map(element).collect())
        }
        TypeInner::Struct { ref members, .. } => {
            let members = members.iter().map(|member| {
                build(module, member.ty, start + member.offset as usize / 4, len, scalar_at)
            });
            Value::Composite(members.collect())
        }
        ref other => unimplemented!("{other:?}"),
    }
}
