//! The types of float that a buffer can hold.

use std::fmt::Debug;

use half::{bf16, f16};

use super::WgslType;

/// `f32`, `f16` or `bf16`: the bound for a function that stores or moves floats. To compute with
/// them in WGSL, which has no `bf16`, take [`WgslFloat`](crate::WgslFloat), which implies this.
pub trait Float:
    WgslType + Copy + Debug + PartialOrd + Into<f32> + Send + Sync + sealed::Sealed
{
    /// Its bits of precision, which tell the three apart.
    const MANTISSA_DIGITS: u32;

    /// The nearest to `value`.
    fn from_f32(value: f32) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! floats {
    ($($float:ty: $from_f32:expr),*) => {$(
        impl sealed::Sealed for $float {}

        impl Float for $float {
            const MANTISSA_DIGITS: u32 = <$float>::MANTISSA_DIGITS;

            fn from_f32(value: f32) -> Self {
                $from_f32(value)
            }
        }
    )*};
}

floats!(f32: f32::from, f16: f16::from_f32, bf16: bf16::from_f32);
