//! The ways to store a weight.

use std::fmt;

use crate::error::{Error, Result};
use crate::precision::Precision;

/// How [`Weights`](super::Weights) are stored. The quantised formats are GGUF's, and have its names.
/// Each keeps a *block* of neighbours in a row as small integers with a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(non_camel_case_types)]
#[non_exhaustive]
pub enum WeightFormat {
    /// 32 bits a weight.
    F32,
    /// 16 bits. The largest is 65,504.
    F16,
    /// The upper 16 bits of an `f32`.
    Bf16,
    /// 8.5 bits, in blocks of 32.
    Q8_0,
    /// 4.5 bits, in blocks of 32.
    Q4_0,
    /// 5.5 bits, in blocks of 32.
    Q5_0,
    /// 4.5 bits, in blocks of 256.
    Q4_K,
    /// 5.5 bits, in blocks of 256.
    Q5_K,
    /// 6.56 bits, in blocks of 256.
    Q6_K,
}

impl WeightFormat {
    /// The weights in a block. A row must be whole blocks.
    pub(crate) fn block_len(self) -> usize {
        match self {
            Self::F32 | Self::F16 | Self::Bf16 => 1,
            Self::Q8_0 | Self::Q4_0 | Self::Q5_0 => 32,
            Self::Q4_K | Self::Q5_K | Self::Q6_K => 256,
        }
    }

    /// The bytes that a block takes in a file.
    pub(crate) fn block_bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::Q8_0 => 34,
            Self::Q4_0 => 18,
            Self::Q5_0 => 22,
            Self::Q4_K => 144,
            Self::Q5_K => 176,
            Self::Q6_K => 210,
        }
    }

    /// The bytes that this many weights take in a file, if they are whole blocks.
    pub(crate) fn bytes(self, weights: usize) -> usize {
        (weights / self.block_len()).saturating_mul(self.block_bytes())
    }

    /// There is none if it is quantised.
    pub(crate) fn precision(self) -> Option<Precision> {
        [Precision::F32, Precision::F16, Precision::Bf16]
            .into_iter()
            .find(|&own| self == own.into())
    }

    pub(crate) fn check_row(self, tensor: &str, columns: usize) -> Result<()> {
        let block = self.block_len();
        if columns == 0 || !columns.is_multiple_of(block) {
            let reason =
                format!("a row has {columns} weights, and {self} needs whole blocks of {block}");
            return Err(Error::BadWeights { tensor: tensor.into(), reason });
        }
        Ok(())
    }
}

impl From<Precision> for WeightFormat {
    fn from(precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::F32,
            Precision::F16 => Self::F16,
            Precision::Bf16 => Self::Bf16,
        }
    }
}

impl fmt::Display for WeightFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_uppercase())
    }
}
