//! A type of float, as a value.

/// How a buffer or a file stores its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// 32 bits.
    F32,
    /// IEEE's 16 bits. A magnitude past 65,504 becomes infinite.
    F16,
    /// The upper 16 bits of an `f32`, rounded.
    Bf16,
}

impl Precision {
    /// How many units of 16 bits this many floats take.
    pub(crate) fn halves(self, floats: usize) -> usize {
        match self {
            Self::F32 => 2 * floats,
            Self::F16 | Self::Bf16 => floats,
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
