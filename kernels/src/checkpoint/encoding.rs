//! The bytes that a file has for each type of float. They are handled as *halves*, of 16 bits each.

use safetensors::Dtype;

use crate::error::Result;
use crate::float::Precision;

/// The types that a file's tensors can be loaded from.
pub(super) const FLOATS: [Dtype; 4] = [Dtype::F64, Dtype::F32, Dtype::F16, Dtype::BF16];
pub(super) const FLOATS_IN_WORDS: &str = "F64, F32, F16 or BF16";

impl Precision {
    pub(super) fn of_dtype(dtype: Dtype) -> Option<Self> {
        [Self::F32, Self::F16, Self::Bf16].into_iter().find(|precision| precision.dtype() == dtype)
    }

    pub(super) fn dtype(self) -> Dtype {
        match self {
            Self::F32 => Dtype::F32,
            Self::F16 => Dtype::F16,
            Self::Bf16 => Dtype::BF16,
        }
    }

    /// As [`narrow`](Self::narrow), for numbers as a file has them, in one of [`FLOATS`].
    pub(super) fn recode(self, tensor: &str, from: Dtype, halves: Vec<u16>) -> Result<Vec<u16>> {
        match Self::of_dtype(from) {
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
}
