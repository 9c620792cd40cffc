//! A checkpoint that is being read: its header, and its tensors one at a time.

use std::collections::BTreeSet;
use std::io;

use safetensors::tensor::{Dtype, TensorInfo};

use super::explain;
use super::format::{self, Notes, damaged};
use super::header::{Header, printable, read_array};
use crate::error::{Error, Result, Rule};
use crate::float::Precision;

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
    header: Header,
    version: u64,
    /// The keys of the tensors that have not been asked for yet.
    unread: BTreeSet<String>,
}

impl<R: io::Read + io::Seek> Source<R> {
    pub(super) fn open(mut reader: R) -> Result<Self> {
        let header = Header::read(&mut reader)?;
        let unread = header.metadata.offset_keys().into_iter().collect();
        let version = version(&header, &unread)?;
        header.check_end()?;
        Ok(Self { reader, header, version, unread })
    }

    pub(super) fn notes(&self) -> Notes {
        let metadata = self.header.metadata.metadata().iter().flatten();
        let as_note = |(key, text): (&String, &String)| {
            let name = key.strip_prefix(format::NOTE_PREFIX)?;
            Some((name.to_owned(), text.clone()))
        };
        metadata.filter_map(as_note).collect()
    }

    /// Moves to the start of a tensor, whose values [`Self::next_floats`] then gives.
    pub(super) fn seek_floats(&mut self, key: &str, shape: &[usize]) -> Result<Precision> {
        let is_plain = self.version == format::PLAIN_VERSION;
        let types = if is_plain { "F32" } else { "F32, F16 or BF16" };
        let expected = || format!("`{key}` as {types} of shape {shape:?}");
        let found = self.seek(key, expected)?;
        let precision = Precision::of(found.dtype)
            .filter(|&precision| precision == Precision::F32 || !is_plain);
        precision
            .filter(|_| found.shape == shape)
            .ok_or_else(|| differs(expected(), describe(&found)))
    }

    pub(super) fn next_floats(&mut self, precision: Precision, len: usize) -> Result<Vec<u16>> {
        precision.read(&mut self.reader, len)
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
        let Some(found) = self.header.metadata.info(key) else {
            let keys = self.header.metadata.offset_keys().into_iter().collect();
            let found = with_cause("no such tensor".into(), explain::missing(key, &keys));
            return Err(differs(expected(), found));
        };
        self.unread.remove(key);
        self.header.seek(&mut self.reader, found)?;
        Ok(found.clone())
    }
}

fn version(header: &Header, keys: &BTreeSet<String>) -> Result<u64> {
    let key = format::VERSION_KEY;
    let newest = format::NEWEST_VERSION;
    let Some(version) = header.metadata.metadata().as_ref().and_then(|texts| texts.get(key)) else {
        let cause = explain::no_version(keys);
        return Err(damaged(format!("its metadata has no `{key}`: {cause}")));
    };
    match version.parse() {
        Ok(found) if found > newest => Err(Error::NewerCheckpoint { found, newest }),
        Ok(found @ 1..) => Ok(found),
        _ => Err(damaged(format!("`{key}` is {version:?}, but must be a number from 1"))),
    }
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
