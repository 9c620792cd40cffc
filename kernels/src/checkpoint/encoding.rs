//! The bytes that a file has for each type of float.

use std::io;

use safetensors::Dtype;
use wgpu_barrier::{bf16, f16};

use super::format::io_error;
use super::header::READ;
use crate::error::Result;
use crate::float::Precision;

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

    /// The bits of the next `len` numbers.
    pub(super) fn read(self, reader: &mut impl io::Read, len: usize) -> Result<Vec<u16>> {
        let mut halves = vec![0; self.halves(len)];
        reader.read_exact(bytemuck::cast_slice_mut(&mut halves)).map_err(io_error(READ))?;
        Ok(halves)
    }

    pub(super) fn decode(self, halves: &[u16]) -> Vec<f32> {
        match self {
            Self::F32 => bytemuck::pod_collect_to_vec(halves),
            Self::F16 => halves.iter().map(|&bits| f16::from_bits(bits).into()).collect(),
            Self::Bf16 => halves.iter().map(|&bits| bf16::from_bits(bits).into()).collect(),
        }
    }

    /// The same numbers in another precision, each rounded to the nearest.
    pub(super) fn recode(self, halves: Vec<u16>, to: Self) -> Vec<u16> {
        if self == to {
            return halves;
        }
        let values = self.decode(&halves);
        match to {
            Self::F32 => bytemuck::pod_collect_to_vec(&values),
            Self::F16 => values.into_iter().map(|value| f16::from_f32(value).to_bits()).collect(),
            Self::Bf16 => values.into_iter().map(|value| bf16::from_f32(value).to_bits()).collect(),
        }
    }
}
