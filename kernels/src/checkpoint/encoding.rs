//! The bytes that a file has for each type of float. They are handled as *halves*, of 16 bits each.

use safetensors::Dtype;
use wgpu_barrier::{bf16, f16};

use super::format::printable;
use crate::error::{Error, Result};
use crate::float::Precision;

/// The types that a file's tensors can be loaded from.
pub(super) const FLOATS: [Dtype; 4] = [Dtype::F64, Dtype::F32, Dtype::F16, Dtype::BF16];
pub(super) const FLOATS_IN_WORDS: &str = "F64, F32, F16 or BF16";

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

    pub(super) fn decode(self, halves: &[u16]) -> Vec<f32> {
        match self {
            Self::F32 => bytemuck::pod_collect_to_vec(halves),
            Self::F16 => halves.iter().map(|&bits| f16::from_bits(bits).into()).collect(),
            Self::Bf16 => halves.iter().map(|&bits| bf16::from_bits(bits).into()).collect(),
        }
    }

    /// Rounds each number to the nearest, which may be infinity.
    pub(super) fn encode(self, values: &[f32]) -> Vec<u16> {
        match self {
            Self::F32 => bytemuck::pod_collect_to_vec(values),
            Self::F16 => values.iter().map(|&value| f16::from_f32(value).to_bits()).collect(),
            Self::Bf16 => values.iter().map(|&value| bf16::from_f32(value).to_bits()).collect(),
        }
    }

    /// Rounds each number of a tensor to the nearest, unless a finite one would become infinite.
    pub(super) fn narrow(self, tensor: &str, values: &[f32]) -> Result<Vec<u16>> {
        let halves = self.encode(values);
        if self.first_not_finite(&halves).is_some() {
            self.check_range(tensor, values, &self.decode(&halves))?;
        }
        Ok(halves)
    }

    /// The same for numbers as a file has them, in one of [`FLOATS`].
    pub(super) fn recode(self, tensor: &str, from: Dtype, halves: Vec<u16>) -> Result<Vec<u16>> {
        match Self::of(from) {
            Some(from) if from == self => Ok(halves),
            Some(from) => self.narrow(tensor, &from.decode(&halves)),
            None => {
                let doubles: Vec<f64> = bytemuck::pod_collect_to_vec(&halves);
                let singles = Vec::from_iter(doubles.iter().map(|&double| double as f32));
                self.check_range(tensor, &doubles, &singles)?;
                self.narrow(tensor, &singles)
            }
        }
    }

    pub(super) fn first_not_finite(self, halves: &[u16]) -> Option<f32> {
        // The last half of an `f32` is a `bf16`.
        let exponent = if self == Self::F16 { 0x7c00 } else { 0x7f80 };
        let width = self.halves(1);
        let found =
            halves.chunks_exact(width).find(|float| float[width - 1] & exponent == exponent);
        found.map(|float| self.decode(float)[0])
    }

    fn check_range(
        self,
        tensor: &str,
        exact: &[impl Copy + Into<f64>],
        rounded: &[f32],
    ) -> Result<()> {
        for (&exact, rounded) in exact.iter().zip(rounded) {
            let value: f64 = exact.into();
            if value.is_finite() && !rounded.is_finite() {
                return Err(Error::Overflow { tensor: printable(tensor), value, precision: self });
            }
        }
        Ok(())
    }
}
