//! Tokens for floats whose type is known only at run time.

use wgpu_barrier::{Read, WgslType, Write};

use super::{Float, Precision};
use crate::error::Result;

macro_rules! untyped {
    ($name:ident, $token:ident) => {
        pub(crate) struct $name<'p> {
            pub(crate) precision: Precision,
            /// An `f32` is two of these.
            pub(crate) halves: $token<'p, [u16]>,
        }

        impl<'p> $name<'p> {
            pub(crate) fn new<T: Float>(floats: $token<'p, [T]>) -> Self {
                Self::from_bits(Precision::of::<T>(), floats)
            }

            pub(crate) fn from_bits<T: WgslType>(
                precision: Precision,
                bits: $token<'p, [T]>,
            ) -> Self {
                Self { precision, halves: bits.cast().expect("every type is whole halves") }
            }

            pub(crate) fn len(&self) -> usize {
                self.halves.len() / self.precision.halves(1)
            }

            /// Views of `len` floats each. The last may be shorter.
            pub(crate) fn chunks(self, len: usize) -> Result<Vec<Self>> {
                let precision = self.precision;
                let chunks = self.halves.chunks(precision.halves(len))?;
                Ok(chunks.into_iter().map(|halves| Self { precision, halves }).collect())
            }

            pub(crate) fn cast<T: WgslType>(self) -> Result<$token<'p, [T]>> {
                Ok(self.halves.cast()?)
            }
        }
    };
}

untyped!(Floats, Read);
untyped!(FloatsMut, Write);

impl Copy for Floats<'_> {}

impl Clone for Floats<'_> {
    fn clone(&self) -> Self {
        *self
    }
}

impl FloatsMut<'_> {
    pub(crate) fn read(&self) -> Floats<'_> {
        Floats { precision: self.precision, halves: self.halves.read() }
    }

    pub(crate) fn reborrow(&mut self) -> FloatsMut<'_> {
        FloatsMut { precision: self.precision, halves: self.halves.reborrow() }
    }
}
