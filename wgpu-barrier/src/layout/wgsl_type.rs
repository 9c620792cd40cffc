//! The trait of fixed-size WGSL values, for scalars and arrays.

use super::{Layout, Scalar, write_array};

/// A Rust type with a fixed-size counterpart in WGSL.
///
/// Scalars, [`Vec2`](crate::Vec2) to [`Vec4`](crate::Vec4), [`Matrix`](crate::Matrix) and arrays
/// have it, as do glam's types with the feature `glam`. For a struct, use
/// [the derive](derive@crate::WgslType). `u32` and `i32` also stand for their atomics.
///
/// # Safety
///
/// Only the derive may implement this trait; its items are not part of the stable API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no fixed-size counterpart in WGSL",
    note = "use a scalar, a vector, a matrix, an array, or a struct with `#[derive(WgslType)]`"
)]
pub unsafe trait WgslType: Sized + 'static {
    #[doc(hidden)]
    const LAYOUT: &'static Layout;

    /// Whether a value's bytes are its WGSL bytes: no padding, and every bit pattern valid.
    #[doc(hidden)]
    const PLAIN: bool;

    /// Writes the value at the start of `bytes`, skipping any padding.
    #[doc(hidden)]
    fn write(&self, bytes: &mut [u8]);

    #[doc(hidden)]
    fn read(bytes: &[u8]) -> Self;
}

/// A scalar that vectors and matrices can be made of.
pub trait WgslScalar: WgslType + Copy + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        const SCALAR: super::Scalar;
    }
}

macro_rules! scalars {
    ($($ty:ty => $scalar:ident),*) => {$(
        impl WgslScalar for $ty {}

        impl sealed::Sealed for $ty {
            const SCALAR: Scalar = Scalar::$scalar;
        }

        // SAFETY: a number has no padding and no invalid value, and every GPU is little-endian.
        unsafe impl WgslType for $ty {
            const LAYOUT: &'static Layout = &Layout::scalar(Scalar::$scalar);
            const PLAIN: bool = cfg!(target_endian = "little");

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytemuck::pod_read_unaligned(&bytes[..size_of::<Self>()]))
            }
        }
    )*};
}

scalars!(
    half::f16 => F16, f32 => F32, f64 => F64,
    i16 => I16, i32 => I32, i64 => I64,
    u16 => U16, u32 => U32, u64 => U64
);

/// WGSL has no such type, so a shader sees the bits: as `u16`, or in pairs after a cast to `[u32]`.
// SAFETY: it is a transparent wrapper around a `u16`.
unsafe impl WgslType for half::bf16 {
    const LAYOUT: &'static Layout = u16::LAYOUT;
    const PLAIN: bool = u16::PLAIN;

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        self.to_bits().write(bytes);
    }

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self::from_bits(u16::read(bytes))
    }
}

// SAFETY: plain elements that WGSL packs as tightly as Rust does make a plain array.
unsafe impl<T: WgslType, const N: usize> WgslType for [T; N] {
    const LAYOUT: &'static Layout = &Layout::array(T::LAYOUT, Some(N));
    const PLAIN: bool = T::PLAIN && T::LAYOUT.stride() == size_of::<T>();

    fn write(&self, bytes: &mut [u8]) {
        write_array(self, bytes);
    }

    fn read(bytes: &[u8]) -> Self {
        std::array::from_fn(|index| T::read(&bytes[index * T::LAYOUT.stride()..]))
    }
}
