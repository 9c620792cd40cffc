//! A type of float, as a value.

use std::fmt;

use wgpu_barrier::{Float, bf16, f16};

/// How a buffer or a file stores its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// 32 bits.
    F32,
    /// IEEE's 16 bits. The largest is 65,504.
    F16,
    /// The upper 16 bits of an `f32`, rounded.
    Bf16,
}

impl Precision {
    /// That of `T`.
    pub const fn of<T: Float>() -> Self {
        match T::MANTISSA_DIGITS {
            f16::MANTISSA_DIGITS => Self::F16,
            bf16::MANTISSA_DIGITS => Self::Bf16,
            _ => Self::F32,
        }
    }

    /// How many units of 16 bits this many floats take.
    pub(crate) fn halves(self, floats: usize) -> usize {
        match self {
            Self::F32 => 2 * floats,
            Self::F16 | Self::Bf16 => floats,
        }
    }

    /// Its largest finite number.
    pub(crate) fn largest(self) -> f32 {
        match self {
            Self::F32 => f32::MAX,
            Self::F16 => f16::MAX.into(),
            Self::Bf16 => bf16::MAX.into(),
        }
    }

    /// Its number in `halves.wgsl`.
    pub(crate) fn format(self) -> u32 {
        match self {
            Self::F32 => 0,
            Self::F16 => 1,
            Self::Bf16 => 2,
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
        })
    }
}
