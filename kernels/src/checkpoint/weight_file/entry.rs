//! What a file says of one tensor.

use std::fmt;

use safetensors::Dtype;

use crate::checkpoint::format::damaged;
use crate::error::{Error, Result, printable};
use crate::float::Precision;
use crate::weights::{WeightFormat, decode, has_finite_scales};

pub(super) const LOADABLE: &str = "F64, F32, F16, BF16, Q8_0, Q4_0, Q5_0, Q4_K, Q5_K or Q6_K";

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) key: String,
    /// What the program calls it. There is none if it is left out.
    pub(super) name: Option<String>,
    pub(super) stored: Stored,
    /// The last side is the one along which neighbours lie.
    pub(super) shape: Vec<usize>,
    /// Which of the files has it, and where it starts there.
    pub(super) shard: usize,
    pub(super) start: u64,
}

/// The type of a tensor in a file.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stored {
    Weights(WeightFormat),
    F64,
    /// These hold no weights, so a new arena is whole without them.
    Integers(String),
    Unsupported(String),
}

impl Stored {
    pub(super) fn of(dtype: Dtype) -> Self {
        use Dtype::*;
        match (dtype, Precision::of_dtype(dtype)) {
            (_, Some(precision)) => Self::Weights(precision.into()),
            (F64, _) => Self::F64,
            (BOOL | U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64, _) => {
                Self::Integers(dtype.to_string())
            }
            _ => Self::Unsupported(dtype.to_string()),
        }
    }

    /// The bytes that some whole blocks of it take, if it can be loaded.
    pub(super) fn bytes(&self, len: usize) -> Option<u64> {
        let (block_len, block_bytes) = match self {
            Self::Weights(format) => (format.block_len(), format.block_bytes()),
            Self::F64 => (1, size_of::<f64>()),
            Self::Integers(_) | Self::Unsupported(_) => return None,
        };
        Some(((len / block_len) as u64).saturating_mul(block_bytes as u64))
    }
}

impl Entry {
    pub(super) fn len(&self) -> usize {
        self.shape.iter().fold(1, |len, &side| len.saturating_mul(side))
    }

    pub(super) fn can_load(&self) -> bool {
        self.stored.bytes(0).is_some()
    }

    pub(super) fn check_can_load(&self) -> Result<()> {
        if self.can_load() {
            return Ok(());
        }
        let expected = format!("weights as {LOADABLE}");
        Err(Error::DifferentTensors { what: "the file", expected, found: self.to_string() })
    }

    /// GGUF has no checksums, so this is all the damage that some blocks can show.
    pub(super) fn check_scales(&self, bytes: &[u8]) -> Result<()> {
        match self.stored {
            Stored::Weights(format) if !has_finite_scales(format, bytes) => {
                Err(damaged(format!("{self} is damaged: a block's scale is infinite or NaN")))
            }
            _ => Ok(()),
        }
    }

    /// The numbers in some whole blocks of it.
    pub(super) fn values(&self, bytes: &[u8]) -> Result<Vec<f32>> {
        match self.stored {
            Stored::Weights(format) => Ok(decode(format, bytes)),
            _ => Ok(Precision::F32.decode(&self.halves(Precision::F32, bytes.into())?)),
        }
    }

    /// The same, rounded to `precision`.
    pub(super) fn halves(&self, precision: Precision, bytes: Vec<u8>) -> Result<Vec<u16>> {
        let dtype = match self.stored {
            Stored::Weights(format) => match format.precision() {
                Some(own) => own.dtype(),
                None => return precision.narrow(&self.key, &decode(format, &bytes)),
            },
            _ => Dtype::F64,
        };
        let halves = bytemuck::pod_collect_to_vec(&bytes);
        drop(bytes);
        precision.recode(&self.key, dtype, halves)
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Weights(format) => format.fmt(f),
            Self::F64 => f.write_str("F64"),
            Self::Integers(name) | Self::Unsupported(name) => f.write_str(name),
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` as {} of shape {:?}", printable(&self.key), self.stored, self.shape)
    }
}
