//! Floats on the host, as *halves* of 16 bits each.

use wgpu_barrier::{bf16, f16};

use crate::error::{Error, Result, printable};
use crate::precision::Precision;

impl Precision {
    pub(crate) fn decode(self, halves: &[u16]) -> Vec<f32> {
        match self {
            Self::F32 => bytemuck::pod_collect_to_vec(halves),
            Self::F16 => halves.iter().map(|&bits| f16::from_bits(bits).into()).collect(),
            Self::Bf16 => halves.iter().map(|&bits| bf16::from_bits(bits).into()).collect(),
        }
    }

    /// Rounds each number to the nearest, which may be infinity.
    pub(crate) fn encode(self, values: &[f32]) -> Vec<u16> {
        match self {
            Self::F32 => bytemuck::pod_collect_to_vec(values),
            Self::F16 => values.iter().map(|&value| f16::from_f32(value).to_bits()).collect(),
            Self::Bf16 => values.iter().map(|&value| bf16::from_f32(value).to_bits()).collect(),
        }
    }

    /// Rounds each number of a tensor to the nearest, unless a finite one would become infinite.
    pub(crate) fn narrow(self, tensor: &str, values: &[f32]) -> Result<Vec<u16>> {
        let halves = self.encode(values);
        if self.first_not_finite(&halves).is_some() {
            self.check_range(tensor, values, &self.decode(&halves))?;
        }
        Ok(halves)
    }

    pub(crate) fn first_not_finite(self, halves: &[u16]) -> Option<f32> {
        // The last half of an `f32` is a `bf16`.
        let exponent = if self == Self::F16 { 0x7c00 } else { 0x7f80 };
        let width = self.halves(1);
        let found =
            halves.chunks_exact(width).find(|float| float[width - 1] & exponent == exponent);
        found.map(|float| self.decode(float)[0])
    }

    pub(crate) fn check_range(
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
