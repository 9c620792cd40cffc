//! A checkpoint that is being read: its header, and its tensors one at a time.

use std::collections::BTreeSet;
use std::io;

use bytemuck::pod_read_unaligned;
use safetensors::tensor::{Dtype, TensorInfo};

use super::checksum::Checksum;
use super::encoding::{FLOATS, FLOATS_IN_WORDS};
use super::explain;
use super::format::{self, Notes, damaged};
use super::header::Header;
use crate::error::{Error, Result, Rule, printable};
use crate::float::Precision;

/// A checkpoint's notes alone, such as to learn which model to build before loading it.
///
/// # Errors
///
/// If it cannot be read, is cut short, has damaged notes or has a newer format.
pub fn read_notes(reader: impl io::Read + io::Seek) -> Result<Notes> {
    Ok(Source::open(reader)?.notes())
}

/// A checkpoint of a known version, whose header and length agree.
pub(super) struct Source<R> {
    reader: R,
    header: Header,
    /// The keys of the tensors that have not been asked for yet.
    unread: BTreeSet<String>,
}

impl<R: io::Read + io::Seek> Source<R> {
    pub(super) fn open(mut reader: R) -> Result<Self> {
        let header = Header::read(&mut reader)?;
        let unread = header.metadata.offset_keys().into_iter().collect();
        check_version(&header, &unread)?;
        header.check_end()?;
        let source = Self { reader, header, unread };
        let checksum = Checksum::of_notes(&source.notes());
        checksum.verify(format::METADATA, source.header.metadata.metadata())?;
        Ok(source)
    }

    pub(super) fn notes(&self) -> Notes {
        let metadata = self.header.metadata.metadata().iter().flatten();
        let as_note = |(key, text): (&String, &String)| {
            let name = key.strip_prefix(format::NOTE_PREFIX)?;
            Some((name.to_owned(), text.clone()))
        };
        metadata.filter_map(as_note).collect()
    }

    /// As [`Header::read_floats`], for the tensor of this key and shape.
    pub(super) fn floats(
        &mut self,
        key: &str,
        shape: &[usize],
        precision: Precision,
        take: impl FnMut(usize, &[u16]) -> Result<()>,
    ) -> Result<()> {
        let expected = || format!("`{key}` as {FLOATS_IN_WORDS} of shape {shape:?}");
        let found = self.find(key, expected)?;
        if !FLOATS.contains(&found.dtype) || found.shape != shape {
            return Err(differs(expected(), describe(&found)));
        }
        self.header.read_floats(&mut self.reader, key, &found, precision, take)
    }

    /// The value of a tensor of one element.
    pub(super) fn number(&mut self, key: &str, rule: Rule) -> Result<f64> {
        let expected = || format!("`{key}` as one number of 32 or 64 bits");
        let found = self.find(key, expected)?;
        let decode: fn(&[u8]) -> f64 = match (found.dtype, &found.shape[..]) {
            (Dtype::F32, [] | [1]) => |bytes| pod_read_unaligned::<f32>(bytes).into(),
            (Dtype::F64, [] | [1]) => pod_read_unaligned,
            (Dtype::I32, [] | [1]) => |bytes| pod_read_unaligned::<i32>(bytes).into(),
            (Dtype::U32, [] | [1]) => |bytes| pod_read_unaligned::<u32>(bytes).into(),
            (Dtype::I64, [] | [1]) => |bytes| pod_read_unaligned::<i64>(bytes) as f64,
            (Dtype::U64, [] | [1]) => |bytes| pod_read_unaligned::<u64>(bytes) as f64,
            _ => return Err(differs(expected(), describe(&found))),
        };
        let mut value = 0.0;
        self.header.read_halves(&mut self.reader, key, &found, |halves| {
            value = decode(bytemuck::cast_slice(&halves));
            Ok(())
        })?;
        rule.check(format_args!("`{key}`"), value).map_err(|error| damaged(error.to_string()))?;
        Ok(value)
    }

    pub(super) fn check_all_read(&self) -> Result<()> {
        let Some(key) = self.unread.first() else { return Ok(()) };
        let found = with_cause(format!("`{}`", printable(key)), explain::extra(key));
        Err(differs("only this optimiser's tensors".into(), found))
    }

    fn find(&mut self, key: &str, expected: impl Fn() -> String) -> Result<TensorInfo> {
        let Some(found) = self.header.metadata.info(key) else {
            let keys = self.header.metadata.offset_keys().into_iter().collect();
            let found = with_cause("no such tensor".into(), explain::missing(key, &keys));
            return Err(differs(expected(), found));
        };
        self.unread.remove(key);
        Ok(found.clone())
    }
}

fn check_version(header: &Header, keys: &BTreeSet<String>) -> Result<()> {
    let key = format::VERSION_KEY;
    let newest = format::VERSION;
    let Some(version) = header.metadata.metadata().as_ref().and_then(|texts| texts.get(key)) else {
        let cause = explain::no_version(keys);
        return Err(damaged(format!("its metadata has no `{key}`: {cause}")));
    };
    match version.parse() {
        Ok(found) if found > newest => Err(Error::NewerCheckpoint { found, newest }),
        Ok(1..) => Ok(()),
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
