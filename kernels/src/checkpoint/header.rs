//! The start of a safetensors file, which says where its tensors lie, and the way to each.

use std::collections::HashMap;
use std::io::{self, Read, SeekFrom};

use safetensors::tensor::{Dtype, Metadata, TensorInfo};

use super::checksum::Checksum;
use super::explain;
use super::format::{CHUNK, MOST_HEADER_BYTES, damaged, io_error};
use crate::error::{Limit, Result, printable};
use crate::float::Precision;

const READ: &str = "read the checkpoint";
/// A file starts with the length of its header, in this many bytes.
pub(super) const PREFIX_BYTES: u64 = 8;
/// This many tell what another kind of file is.
const TELLING_BYTES: u64 = 64;

#[derive(Debug)]
pub(super) struct Header {
    pub(super) metadata: Metadata,
    pub(super) data_start: u64,
    file_len: u64,
}

impl Header {
    pub(super) fn read(reader: &mut (impl io::Read + io::Seek)) -> Result<Self> {
        let file_len = reader.seek(SeekFrom::End(0)).map_err(io_error(READ))?;
        Self::read_start(reader, file_len)
    }

    /// The same from a reader that may have only the start of the file.
    pub(super) fn read_start(
        reader: &mut (impl io::Read + io::Seek),
        file_len: u64,
    ) -> Result<Self> {
        check_within(file_len, "its header's length", PREFIX_BYTES)?;
        reader.rewind().map_err(io_error(READ))?;
        let mut start = Vec::new();
        reader.take(TELLING_BYTES).read_to_end(&mut start).map_err(io_error(READ))?;
        reader.rewind().map_err(io_error(READ))?;
        let mut prefix = [0; PREFIX_BYTES as usize];
        reader.read_exact(&mut prefix).map_err(io_error(READ))?;
        let header_len = u64::from_le_bytes(prefix);
        let metadata = read_json(reader, header_len, file_len)
            .map_err(|error| explain::other_format(&start).map_or(error, damaged))?;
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

    /// Gives `take` a tensor's halves, a chunk at a time. Only its end shows that it is damaged.
    pub(super) fn read_halves(
        &self,
        reader: &mut (impl io::Read + io::Seek),
        key: &str,
        tensor: &TensorInfo,
        mut take: impl FnMut(Vec<u16>) -> Result<()>,
    ) -> Result<()> {
        let (start, end) = tensor.data_offsets;
        reader.seek(SeekFrom::Start(self.data_start + start as u64)).map_err(io_error(READ))?;
        let chunk_bytes = CHUNK * tensor.dtype.bitsize() / 8;
        let mut checksum = Checksum::default();
        for offset in (start..end).step_by(chunk_bytes) {
            let mut halves = vec![0; chunk_bytes.min(end - offset) / size_of::<u16>()];
            let bytes = bytemuck::cast_slice_mut(&mut halves);
            reader.read_exact(bytes).map_err(io_error(READ))?;
            checksum = checksum.then(bytes);
            // Damage is the likelier cause of a bad value, so it is named first where it can be.
            if offset + chunk_bytes >= end {
                checksum.verify(key, self.metadata.metadata())?;
            }
            take(halves)?;
        }
        Ok(())
    }

    /// The same for a tensor of floats, which are rounded to `precision`. `take` also gets the
    /// index of the first.
    pub(super) fn read_floats(
        &self,
        reader: &mut (impl io::Read + io::Seek),
        key: &str,
        tensor: &TensorInfo,
        precision: Precision,
        mut take: impl FnMut(usize, &[u16]) -> Result<()>,
    ) -> Result<()> {
        let mut first = 0;
        self.read_halves(reader, key, tensor, |halves| {
            take(first, &precision.recode(key, tensor.dtype, halves)?)?;
            first += CHUNK;
            Ok(())
        })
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

pub(super) fn check_within(file_len: u64, part: &str, end: u64) -> Result<()> {
    if end > file_len {
        return Err(damaged(format!("it has {file_len} bytes, and {part} ends at {end}")));
    }
    Ok(())
}

/// A header whose tensors are added in the order in which they will be written.
pub(super) struct HeaderWriter {
    tensors: Vec<(String, TensorInfo)>,
    metadata: HashMap<String, String>,
    end: usize,
}

impl HeaderWriter {
    pub(super) fn new(metadata: HashMap<String, String>) -> Self {
        Self { tensors: Vec::new(), metadata, end: 0 }
    }

    pub(super) fn add(&mut self, key: &str, dtype: Dtype, shape: &[usize], checksum: Checksum) {
        let start = self.end;
        self.end +=
            shape.iter().fold(dtype.bitsize() / 8, |bytes, &side| bytes.saturating_mul(side));
        let info = TensorInfo { dtype, shape: shape.into(), data_offsets: (start, self.end) };
        self.tensors.push((key.to_owned(), info));
        self.metadata.extend([checksum.entry(key)]);
    }

    /// The header with its length in front. The same tensors always give the same bytes.
    pub(super) fn finish(self) -> Result<Vec<u8>> {
        let header = Metadata::new(Some(self.metadata), self.tensors)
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
