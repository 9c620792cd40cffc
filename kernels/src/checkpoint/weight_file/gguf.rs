//! The header of a GGUF file: its metadata, and where its tensors lie.
//!
//! It reads versions 2 and 3, little-endian. It takes at most 2²² values in the metadata, 2²⁰
//! tensors of up to four sides, and arrays within arrays four deep.

use serde_json::{Map, Value};

use super::entry::{Entry, Stored};
use crate::checkpoint::format::damaged;
use crate::checkpoint::header::check_within;
use crate::error::{Error, Result, printable};
use crate::weights::WeightFormat;

pub(super) const MAGIC: &[u8] = b"GGUF";

const MOST_VALUES: u64 = 1 << 22;
const MOST_TENSORS: u64 = 1 << 20;
const MOST_SIDES: u64 = 4;
const MOST_NESTING: usize = 4;
const DEFAULT_ALIGNMENT: u64 = 32;

pub(super) struct Header {
    pub(super) metadata: Map<String, Value>,
    /// In the order of the file.
    pub(super) entries: Vec<Entry>,
}

/// Why a header was not read.
pub(super) enum Stop {
    /// It goes on at least to here, past the bytes that were given.
    GoesOn {
        end: u64,
    },
    Refused(Error),
}

impl Header {
    /// `start` is the start of a file of `size` bytes.
    pub(super) fn parse(start: &[u8], size: u64) -> Result<Self, Stop> {
        let mut parser = Parser { bytes: start, at: MAGIC.len(), values_left: MOST_VALUES };
        match parser.u32()? {
            2 | 3 => {}
            version if matches!(version.swap_bytes(), 2 | 3) => {
                return Err(refused(
                    "it is big-endian GGUF; convert it with `gguf-convert-endian`".into(),
                ));
            }
            version => {
                return Err(refused(format!(
                    "it has GGUF version {version}, and only 2 and 3 are read"
                )));
            }
        }
        let tensors = at_most(parser.u64()?, MOST_TENSORS, "tensors")?;
        let mut metadata = Map::new();
        for _ in 0..parser.count()? {
            let key = parser.string()?;
            let kind = parser.u32()?;
            let value = parser.value(kind, 0)?;
            metadata.insert(key, value);
        }
        let entries = (0..tensors).map(|_| parser.entry()).collect::<Result<_, _>>()?;
        let mut header = Self { metadata, entries };
        header.place(parser.at as u64, size).map_err(Stop::Refused)?;
        Ok(header)
    }

    /// Makes each entry's start count from that of the file, and checks that it has a place of its own there.
    fn place(&mut self, header_end: u64, size: u64) -> Result<()> {
        let alignment = match self.metadata.get("general.alignment") {
            None => DEFAULT_ALIGNMENT,
            Some(given) => {
                given.as_u64().filter(|number| number.is_power_of_two()).ok_or_else(|| {
                    damaged(printable(&format!(
                        "`general.alignment` is {given}, but must be a power of two"
                    )))
                })?
            }
        };
        let data_start = header_end.next_multiple_of(alignment);
        self.entries.sort_by_key(|entry| entry.start);
        let mut free = data_start;
        for entry in &mut self.entries {
            entry.start = entry.start.saturating_add(data_start);
            if entry.start < free || !entry.start.is_multiple_of(alignment) {
                return Err(damaged(format!(
                    "{entry} starts at {}, which is within another or not aligned",
                    entry.start
                )));
            }
            if let Stored::Weights(format) = entry.stored
                && !entry.shape.last().unwrap_or(&1).is_multiple_of(format.block_len())
            {
                return Err(damaged(format!("{entry} has rows that are not whole blocks")));
            }
            free = entry.start.saturating_add(entry.stored.bytes(entry.len()).unwrap_or(0));
            check_within(size, &entry.to_string(), free)?;
        }
        Ok(())
    }
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    values_left: u64,
}

impl<'a> Parser<'a> {
    fn take(&mut self, len: u64) -> Result<&'a [u8], Stop> {
        let rest = &self.bytes[self.at..];
        let taken = usize::try_from(len).ok().and_then(|len| rest.get(..len));
        let taken = taken.ok_or(Stop::GoesOn { end: len.saturating_add(self.at as u64) })?;
        self.at += taken.len();
        Ok(taken)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Stop> {
        Ok(self.take(N as u64)?.try_into().expect("that many were taken"))
    }

    fn u32(&mut self) -> Result<u32, Stop> {
        self.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64, Stop> {
        self.array().map(u64::from_le_bytes)
    }

    /// The number of values that follow.
    fn count(&mut self) -> Result<u64, Stop> {
        let count = self.u64()?;
        at_most(
            count.saturating_add(MOST_VALUES - self.values_left),
            MOST_VALUES,
            "values of metadata",
        )?;
        self.values_left -= count;
        Ok(count)
    }

    /// Some tokenizers have tokens that are no whole characters.
    fn string(&mut self) -> Result<String, Stop> {
        let len = self.u64()?;
        Ok(String::from_utf8_lossy(self.take(len)?).into())
    }

    fn value(&mut self, kind: u32, nesting: usize) -> Result<Value, Stop> {
        Ok(match kind {
            0 => u8::from_le_bytes(self.array()?).into(),
            1 => i8::from_le_bytes(self.array()?).into(),
            2 => u16::from_le_bytes(self.array()?).into(),
            3 => i16::from_le_bytes(self.array()?).into(),
            4 => self.u32()?.into(),
            5 => i32::from_le_bytes(self.array()?).into(),
            6 => f32::from_le_bytes(self.array()?).into(),
            7 => (self.array()? != [0]).into(),
            8 => self.string()?.into(),
            9 if nesting < MOST_NESTING => {
                let kind = self.u32()?;
                (0..self.count()?)
                    .map(|_| self.value(kind, nesting + 1))
                    .collect::<Result<_, _>>()?
            }
            9 => {
                return Err(refused(format!(
                    "its metadata has arrays more than {MOST_NESTING} deep"
                )));
            }
            10 => self.u64()?.into(),
            11 => i64::from_le_bytes(self.array()?).into(),
            12 => f64::from_le_bytes(self.array()?).into(),
            _ => {
                return Err(refused(format!(
                    "a value at byte {} has the unknown type {kind}",
                    self.at
                )));
            }
        })
    }

    fn entry(&mut self) -> Result<Entry, Stop> {
        let key = self.string()?;
        let mut shape = Vec::new();
        let mut len = 1u64;
        for _ in 0..at_most(self.u32()?.into(), MOST_SIDES, "sides to a tensor")? {
            let side = self.u64()?;
            len = at_most(
                len.saturating_mul(side.max(1)),
                usize::MAX as u64 - 1,
                "elements in a tensor",
            )?;
            // GGUF lists the sides the other way round.
            shape.insert(0, side as usize);
        }
        let stored = stored_as(self.u32()?);
        Ok(Entry { name: Some(key.clone()), key, stored, shape, shard: 0, start: self.u64()? })
    }
}

fn stored_as(kind: u32) -> Stored {
    let unsupported = |name: &str| Stored::Unsupported(name.into());
    match kind {
        0 => Stored::Weights(WeightFormat::F32),
        1 => Stored::Weights(WeightFormat::F16),
        2 => Stored::Weights(WeightFormat::Q4_0),
        6 => Stored::Weights(WeightFormat::Q5_0),
        8 => Stored::Weights(WeightFormat::Q8_0),
        12 => Stored::Weights(WeightFormat::Q4_K),
        13 => Stored::Weights(WeightFormat::Q5_K),
        14 => Stored::Weights(WeightFormat::Q6_K),
        28 => Stored::F64,
        30 => Stored::Weights(WeightFormat::Bf16),
        24..=27 => Stored::Integers(format!("I{}", 8 << (kind - 24))),
        3 => unsupported("Q4_1"),
        7 => unsupported("Q5_1"),
        10 => unsupported("Q2_K"),
        11 => unsupported("Q3_K"),
        16..=23 => {
            let names =
                ["IQ2_XXS", "IQ2_XS", "IQ3_XXS", "IQ1_S", "IQ4_NL", "IQ3_S", "IQ2_S", "IQ4_XS"];
            unsupported(names[kind as usize - 16])
        }
        29 => unsupported("IQ1_M"),
        34 => unsupported("TQ1_0"),
        35 => unsupported("TQ2_0"),
        39 => unsupported("MXFP4"),
        _ => unsupported(&format!("GGML's type {kind}")),
    }
}

fn at_most(count: u64, most: u64, what: &str) -> Result<u64, Stop> {
    if count > most {
        return Err(refused(format!(
            "its header claims {count} {what}, and at most {most} are read"
        )));
    }
    Ok(count)
}

fn refused(reason: String) -> Stop {
    Stop::Refused(damaged(reason))
}
