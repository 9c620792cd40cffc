//! A checkpoint that is being read: its header, and its tensors one at a time.

use std::collections::BTreeSet;
use std::io::{self, SeekFrom};

use safetensors::tensor::{Dtype, Metadata, TensorInfo};

use super::explain;
use super::format::{self, MOST_HEADER_BYTES, Notes, damaged, io_error};
use crate::error::{Error, Result, Rule};

const READ: &str = "read the checkpoint";
/// A file starts with the length of its header, in this many bytes.
const PREFIX_BYTES: u64 = 8;

/// A checkpoint's notes alone, such as to learn which model to build before loading it.
///
/// # Errors
///
/// If it cannot be read, is cut short or has a newer format.
pub fn read_notes(reader: impl io::Read + io::Seek) -> Result<Notes> {
    Ok(Source::open(reader)?.notes())
}

/// A checkpoint of a known version, whose header and length agree.
pub(super) struct Source<R> {
    reader: R,
    header: Metadata,
    data_start: u64,
    /// The keys of the tensors that have not been asked for yet.
    unread: BTreeSet<String>,
}

impl<R: io::Read + io::Seek> Source<R> {
    pub(super) fn open(mut reader: R) -> Result<Self> {
        let file_len = reader.seek(SeekFrom::End(0)).map_err(io_error(READ))?;
        check_within(file_len, "its header's length", PREFIX_BYTES)?;
        reader.rewind().map_err(io_error(READ))?;
        let prefix = read_array(&mut reader)?;
        let header_len = u64::from_le_bytes(prefix);
        let header = read_header(&mut reader, header_len, file_len)
            .map_err(|error| explain::other_format(prefix).map_or(error, damaged))?;

        let unread = header.offset_keys().into_iter().collect();
        let source = Self { reader, header, data_start: PREFIX_BYTES + header_len, unread };
        source.check_version()?;
        let end = source.data_start.saturating_add(source.header.data_len() as u64);
        check_within(file_len, "its last tensor", end)?;
        if file_len > end {
            return Err(damaged(format!("it has {file_len} bytes, and should end at {end}")));
        }
        Ok(source)
    }

    pub(super) fn notes(&self) -> Notes {
        let metadata = self.header.metadata().iter().flatten();
        let as_note = |(key, text): (&String, &String)| {
            let name = key.strip_prefix(format::NOTE_PREFIX)?;
            Some((name.to_owned(), text.clone()))
        };
        metadata.filter_map(as_note).collect()
    }

    /// Moves to the start of a tensor, whose values [`Self::next_floats`] then gives.
    pub(super) fn seek_floats(&mut self, key: &str, shape: &[usize]) -> Result<()> {
        let expected = || format!("`{key}` as F32 of shape {shape:?}");
        let found = self.seek(key, expected)?;
        if found.dtype != Dtype::F32 || found.shape != shape {
            return Err(differs(expected(), describe(&found)));
        }
        Ok(())
    }

    pub(super) fn next_floats(&mut self, len: usize) -> Result<Vec<f32>> {
        let mut floats = vec![0.0; len];
        self.reader.read_exact(bytemuck::cast_slice_mut(&mut floats)).map_err(io_error(READ))?;
        Ok(floats)
    }

    /// The value of a tensor of one element.
    pub(super) fn number(&mut self, key: &str, rule: Rule) -> Result<f64> {
        let expected = || format!("`{key}` as one number of 32 or 64 bits");
        let found = self.seek(key, expected)?;
        let reader = &mut self.reader;
        let value = match (found.dtype, &found.shape[..]) {
            (Dtype::F32, [] | [1]) => f32::from_le_bytes(read_array(reader)?).into(),
            (Dtype::F64, [] | [1]) => f64::from_le_bytes(read_array(reader)?),
            (Dtype::I32, [] | [1]) => i32::from_le_bytes(read_array(reader)?).into(),
            (Dtype::U32, [] | [1]) => u32::from_le_bytes(read_array(reader)?).into(),
            (Dtype::I64, [] | [1]) => i64::from_le_bytes(read_array(reader)?) as f64,
            (Dtype::U64, [] | [1]) => u64::from_le_bytes(read_array(reader)?) as f64,
            _ => return Err(differs(expected(), describe(&found))),
        };
        rule.check(format_args!("`{key}`"), value).map_err(|error| damaged(error.to_string()))?;
        Ok(value)
    }

    pub(super) fn check_all_read(&self) -> Result<()> {
        let Some(key) = self.unread.first() else { return Ok(()) };
        let found = with_cause(format!("`{}`", printable(key)), explain::extra(key));
        Err(differs("only this optimiser's tensors".into(), found))
    }

    fn seek(&mut self, key: &str, expected: impl Fn() -> String) -> Result<TensorInfo> {
        let Some(found) = self.header.info(key) else {
            let keys = self.header.offset_keys().into_iter().collect();
            let found = with_cause("no such tensor".into(), explain::missing(key, &keys));
            return Err(differs(expected(), found));
        };
        self.unread.remove(key);
        let (offset, _) = found.data_offsets;
        let start = SeekFrom::Start(self.data_start + offset as u64);
        self.reader.seek(start).map_err(io_error(READ))?;
        Ok(found.clone())
    }

    fn check_version(&self) -> Result<()> {
        let key = format::VERSION_KEY;
        let newest = format::VERSION;
        let Some(version) = self.header.metadata().as_ref().and_then(|texts| texts.get(key)) else {
            let cause = explain::no_version(&self.unread);
            return Err(damaged(format!("its metadata has no `{key}`: {cause}")));
        };
        match version.parse() {
            Ok(found) if found > newest => Err(Error::NewerCheckpoint { found, newest }),
            Ok(1..) => Ok(()),
            _ => Err(damaged(format!("`{key}` is {version:?}, but must be a number from 1"))),
        }
    }
}

fn read_header(reader: &mut impl io::Read, header_len: u64, file_len: u64) -> Result<Metadata> {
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

fn read_array<const N: usize>(reader: &mut impl io::Read) -> Result<[u8; N]> {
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
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn describe(tensor: &TensorInfo) -> String {
    format!("{} of shape {:?}", tensor.dtype, tensor.shape)
}

fn with_cause(found: String, cause: Option<String>) -> String {
    match cause {
        Some(cause) => format!("{found}: {cause}"),
        None => found,
    }
}

fn differs(expected: String, found: String) -> Error {
    Error::DifferentTensors { what: "the checkpoint", expected, found }
}
