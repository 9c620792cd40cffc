//! The start of a safetensors file, which says where its tensors lie.

use std::collections::HashMap;
use std::io::{self, SeekFrom};

use safetensors::tensor::{Dtype, Metadata, TensorInfo};

use super::explain;
use super::format::{MOST_HEADER_BYTES, damaged, io_error};
use crate::arena::Tensor;
use crate::error::{Limit, Result};
use crate::float::Precision;

pub(super) const READ: &str = "read the checkpoint";
/// A file starts with the length of its header, in this many bytes.
const PREFIX_BYTES: u64 = 8;

#[derive(Debug)]
pub(super) struct Header {
    pub(super) metadata: Metadata,
    data_start: u64,
    file_len: u64,
}

impl Header {
    pub(super) fn read(reader: &mut (impl io::Read + io::Seek)) -> Result<Self> {
        let file_len = reader.seek(SeekFrom::End(0)).map_err(io_error(READ))?;
        check_within(file_len, "its header's length", PREFIX_BYTES)?;
        reader.rewind().map_err(io_error(READ))?;
        let prefix = read_array(reader)?;
        let header_len = u64::from_le_bytes(prefix);
        let metadata = read_json(reader, header_len, file_len)
            .map_err(|error| explain::other_format(prefix).map_or(error, damaged))?;
        Ok(Self { metadata, data_start: PREFIX_BYTES + header_len, file_len })
    }

    /// Checks that the file ends where its last tensor does.
    pub(super) fn check_end(&self) -> Result<()> {
        let file_len = self.file_len;
        let end = self.data_start.saturating_add(self.metadata.data_len() as u64);
        check_within(file_len, "its last tensor", end)?;
        if file_len > end {
            return Err(damaged(format!("it has {file_len} bytes, and should end at {end}")));
        }
        Ok(())
    }

    /// Moves to the start of a tensor.
    pub(super) fn seek(&self, reader: &mut impl io::Seek, tensor: &TensorInfo) -> Result<()> {
        let (offset, _) = tensor.data_offsets;
        reader
            .seek(SeekFrom::Start(self.data_start + offset as u64))
            .map(drop)
            .map_err(io_error(READ))
    }
}

fn read_json(reader: &mut impl io::Read, header_len: u64, file_len: u64) -> Result<Metadata> {
    if header_len > MOST_HEADER_BYTES {
        return Err(damaged(format!(
            "its header claims {header_len} bytes, and safetensors allows {MOST_HEADER_BYTES}"
        )));
    }
    check_within(file_len, "its header", PREFIX_BYTES + header_len)?;
    let mut json = vec![0; header_len as usize];
    reader.read_exact(&mut json).map_err(io_error(READ))?;
    serde_json::from_slice(&json).map_err(|error| {
        damaged(format!("its header is not safetensors ({})", printable(&error.to_string())))
    })
}

pub(super) fn read_array<const N: usize>(reader: &mut impl io::Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map_err(io_error(READ))?;
    Ok(bytes)
}

fn check_within(file_len: u64, part: &str, end: u64) -> Result<()> {
    if end > file_len {
        return Err(damaged(format!("it has {file_len} bytes, and {part} ends at {end}")));
    }
    Ok(())
}

/// Text from a file, as it can be quoted in an error without steering a terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// A header whose tensors are added in the order in which they will be written.
#[derive(Default)]
pub(super) struct HeaderWriter {
    tensors: Vec<(String, TensorInfo)>,
    end: usize,
}

impl HeaderWriter {
    pub(super) fn add(&mut self, key: &str, dtype: Dtype, shape: &[usize], bytes: usize) {
        let info =
            TensorInfo { dtype, shape: shape.into(), data_offsets: (self.end, self.end + bytes) };
        self.tensors.push((key.to_owned(), info));
        self.end += bytes;
    }

    pub(super) fn add_floats(&mut self, key: &str, precision: Precision, tensor: &Tensor) {
        self.add(
            key,
            precision.dtype(),
            tensor.shape(),
            precision.halves(tensor.len()) * size_of::<u16>(),
        );
    }

    /// The header with its length in front. The same tensors always give the same bytes.
    pub(super) fn finish(self, metadata: HashMap<String, String>) -> Result<Vec<u8>> {
        let header = Metadata::new(Some(metadata), self.tensors)
            .map_err(|error| damaged(error.to_string()))?;
        let mut json = serde_json::to_value(header).map_err(|error| damaged(error.to_string()))?;
        json.sort_all_objects();
        let mut json = json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(8), b' ');

        let len = json.len() as u64;
        let limit = Limit { name: "the most that safetensors allows", most: MOST_HEADER_BYTES };
        limit.check(len, || "the size in bytes of the checkpoint's notes and names".into())?;
        Ok([&len.to_le_bytes(), &json[..]].concat())
    }
}
