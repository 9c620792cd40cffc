//! Loads an arena.

use std::collections::HashMap;
use std::io;

use wgpu_barrier::Context;

use super::WeightFile;
use super::bytes::{ByteSource, at_once};
use super::entry::{Entry, LOADABLE, Stored};
use crate::arena::{Arena, Tensor};
use crate::checkpoint::format::CHUNK;
use crate::error::{Error, Result, printable};
use crate::float::{Float, Precision};

/// The tensors that a load did not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// Those of the file, by the names that it has for them.
    pub in_file: Vec<String>,
    /// Those of the arena, which only [`allow_missing`](WeightFile::allow_missing) lets through.
    pub in_arena: Vec<String>,
}

impl<R: io::Read + io::Seek> WeightFile<R> {
    /// A new arena of [`tensors`](Self::tensors), rounded to the nearest. Those of integers are skipped.
    ///
    /// # Errors
    ///
    /// As [`Arena::zeros`] and [`load_into`](Self::load_into). Also if a tensor is of a type that
    /// cannot be loaded, such as F8, unless [`rename`](Self::rename) leaves it out.
    pub fn load<T: Float>(mut self, gpu: &Context) -> Result<(Arena<T>, Skipped)> {
        self.pace.cannot_await = true;
        at_once(self.load_async(gpu))
    }

    /// Overwrites each of the arena's tensors with the file's of the same name. It reads them twice,
    /// so that a bad one is found before any is overwritten.
    ///
    /// # Errors
    ///
    /// If there is nothing to load, or two tensors have one name. If one of the arena's is missing,
    /// has another shape or type, is damaged, or has a number that is too large for `T`. Nothing has
    /// changed then. If the reader or the GPU fails midway, some tensors have.
    pub fn load_into<T: Float>(mut self, arena: &mut Arena<T>) -> Result<Skipped> {
        self.pace.cannot_await = true;
        let (sources, skipped) = self.sources(arena)?;
        for entry in sources.iter().flatten().map(|&source| &self.entries[source]) {
            let check =
                async |_, bytes: Vec<u8>| entry.halves(Precision::of::<T>(), bytes).map(drop);
            at_once(self.shards[entry.shard].read_tensor(entry, CHUNK, check))?;
        }
        at_once(self.upload(&sources, arena))?;
        Ok(skipped)
    }
}

impl<R: ByteSource> WeightFile<R> {
    /// As [`load`](Self::load), from any source. In a browser only this can wait for the GPU, and so
    /// keep few bytes on their way.
    pub async fn load_async<T: Float>(mut self, gpu: &Context) -> Result<(Arena<T>, Skipped)> {
        let is_weights =
            |entry: &&Entry| entry.name.is_some() && !matches!(entry.stored, Stored::Integers(_));
        self.entries.iter().filter(is_weights).try_for_each(Entry::check_can_load)?;
        let mut arena = Arena::zeros(gpu, self.tensors())?;
        let (sources, skipped) = self.sources(&arena)?;
        self.upload(&sources, &mut arena).await?;
        Ok((arena, skipped))
    }

    /// For each of the arena's tensors, the position of the entry to load it from.
    fn sources<T: Float>(&self, arena: &Arena<T>) -> Result<(Vec<Option<usize>>, Skipped)> {
        let mut unused = HashMap::new();
        for (position, entry) in self.entries.iter().enumerate() {
            if let Some(name) = &entry.name
                && unused.insert(name.as_str(), position).is_some()
            {
                return Err(Error::DuplicateName { kind: "tensor", name: printable(name) });
            }
        }

        let mut skipped = Skipped::default();
        let mut sources = Vec::new();
        for tensor in arena.tensors() {
            let source = unused.remove(tensor.name());
            match source {
                Some(source) => self.entries[source].check_suits(tensor)?,
                None if self.allows_missing => skipped.in_arena.push(tensor.name().into()),
                None => return Err(differs(tensor, no_such(tensor, &self.entries))),
            }
            sources.push(source);
        }
        if sources.iter().all(Option::is_none) {
            let reason = why_nothing(arena.tensors().first(), &self.entries);
            return Err(Error::NoTensors { what: "this load".into(), reason });
        }
        let is_skipped =
            |entry: &&Entry| entry.name.as_deref().is_none_or(|name| unused.contains_key(name));
        skipped.in_file =
            self.entries.iter().filter(is_skipped).map(|entry| entry.key.clone()).collect();
        Ok((sources, skipped))
    }

    async fn upload<T: Float>(
        &mut self,
        sources: &[Option<usize>],
        arena: &mut Arena<T>,
    ) -> Result<()> {
        let gpu = arena.untyped.gpu.clone();
        for (mut to, source) in arena.untyped.tensors_mut().zip(sources) {
            let Some(source) = *source else { continue };
            let entry = &self.entries[source];
            let upload = async |first, bytes: Vec<u8>| {
                let halves = entry.halves(Precision::of::<T>(), bytes)?;
                let mut encoder = gpu.encoder();
                encoder.upload_at(
                    to.halves.reborrow(),
                    Precision::of::<T>().halves(first),
                    &halves,
                )?;
                self.pace.submit(encoder, to.halves.read(), size_of_val(&*halves)).await
            };
            self.shards[entry.shard].read_tensor(entry, CHUNK, upload).await?;
        }
        Ok(())
    }
}

impl Entry {
    fn check_suits(&self, tensor: &Tensor) -> Result<()> {
        if !self.can_load() || self.shape != tensor.shape() {
            return Err(differs(tensor, self.to_string()));
        }
        Ok(())
    }
}

fn why_nothing(wanted: Option<&Tensor>, entries: &[Entry]) -> String {
    match (wanted, entries.iter().find(|entry| entry.name.is_some())) {
        _ if entries.is_empty() => "the file has none".into(),
        (_, None) => format!("`rename` leaves out each, such as {}", entries[0]),
        (Some(tensor), _) => {
            format!("for {tensor}, as for each other, the file has {}", no_such(tensor, entries))
        }
        (None, Some(entry)) => format!("the arena would have none for the file's, such as {entry}"),
    }
}

/// A wrapper around a model often adds a prefix to its names.
fn no_such(tensor: &Tensor, entries: &[Entry]) -> String {
    match entries.iter().find(|entry| entry.key.ends_with(tensor.name())) {
        Some(entry) => {
            format!("no such tensor; `rename` could make one of `{}`", printable(&entry.key))
        }
        None => "no such tensor".into(),
    }
}

fn differs(tensor: &Tensor, found: String) -> Error {
    Error::DifferentTensors {
        what: "the file",
        expected: format!("{tensor}, as {LOADABLE},"),
        found,
    }
}
