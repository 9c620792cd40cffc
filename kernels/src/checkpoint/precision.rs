//! The types of number that a file of weights may have.

use half::{bf16, f16};
use safetensors::Dtype;

/// How a file stores its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// 32 bits, as in an arena.
    F32,
    /// IEEE's 16 bits. A magnitude past 65,504 becomes infinite.
    F16,
    /// The upper 16 bits of an `f32`, rounded.
    Bf16,
}

impl Precision {
    pub(super) fn of(dtype: Dtype) -> Option<Self> {
        [Self::F32, Self::F16, Self::Bf16].into_iter().find(|precision| precision.dtype() == dtype)
    }

    pub(super) fn dtype(self) -> Dtype {
        match self {
            Self::F32 => Dtype::F32,
            Self::F16 => Dtype::F16,
            Self::Bf16 => Dtype::BF16,
        }
    }

    pub(super) fn bytes(self) -> usize {
        self.dtype().bitsize() / 8
    }

    pub(super) fn decode(self, bytes: &[u8]) -> Vec<f32> {
        let pairs = bytes.as_chunks().0.iter().copied();
        match self {
            Self::F32 => bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            Self::F16 => pairs.map(|pair| f16::from_le_bytes(pair).into()).collect(),
            Self::Bf16 => pairs.map(|pair| bf16::from_le_bytes(pair).into()).collect(),
        }
    }

    pub(super) fn encode(self, values: &[f32]) -> Vec<u8> {
        let each = values.iter().copied();
        match self {
            Self::F32 => bytemuck::cast_slice(values).into(),
            Self::F16 => each.flat_map(|value| f16::from_f32(value).to_le_bytes()).collect(),
            Self::Bf16 => each.flat_map(|value| bf16::from_f32(value).to_le_bytes()).collect(),
        }
    }
}
