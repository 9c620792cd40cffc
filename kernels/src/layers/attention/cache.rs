//! The keys and values of earlier positions.

use std::ops::Range;

use wgpu_barrier::{Buffer, Context, Encoder, Read, WgslFloat, Write};

use crate::error::{Limit, Result};
use crate::layers::RotaryTable;
use crate::layers::shape::{Layer, Window};

/// One layer's keys and values so far, with room for `capacity` positions of each sequence.
///
/// It does not know how many positions it holds: each call is told their [`Lengths`](crate::layers::Lengths).
/// What lies past a length counts for nothing, so to cut a sequence back, give a smaller one.
#[derive(Debug)]
pub struct KeyValueCache<T> {
    pub(super) sequences: usize,
    pub(super) capacity: usize,
    pub(super) rotary: Option<RotaryTable>,
    width: usize,
    keys: Buffer<[T]>,
    values: Buffer<[T]>,
}

/// The part of a cache that some sequences have.
pub(super) struct Cached<'p, T> {
    pub(super) keys: Write<'p, [T]>,
    pub(super) values: Write<'p, [T]>,
    pub(super) rotary: Option<&'p RotaryTable>,
    /// Where the first of them starts.
    pub(super) start: u32,
}

impl<T: WgslFloat> KeyValueCache<T> {
    /// An empty cache. `width` is that of all the keys' heads together.
    ///
    /// # Errors
    ///
    /// If it is larger than a buffer may be, or memory has run out.
    pub fn new(gpu: &Context, sequences: usize, capacity: usize, width: usize) -> Result<Self> {
        let len = sequences.saturating_mul(capacity).saturating_mul(width);
        let keys = gpu.labelled("cached keys").zeros(len)?;
        let values = gpu.labelled("cached values").zeros(len)?;
        Ok(Self { sequences, capacity, rotary: None, width, keys, values })
    }

    /// Has [`cached_attention`](super::cached_attention) turn each new query and key by its position.
    ///
    /// # Errors
    ///
    /// If the table has fewer positions than the cache.
    pub fn with_rotary(self, table: &RotaryTable) -> Result<Self> {
        let most = Limit {
            name: "the number of positions in the rotary table",
            most: table.positions as u64,
        };
        most.check(self.capacity as u64, || "the cache's capacity".into())?;
        Ok(Self { rotary: Some(table.clone()), ..self })
    }

    /// How many positions of each sequence it has room for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The keys and the values. Each has `capacity` rows for each sequence, and the keys have been turned.
    pub fn read(&self) -> [Read<'_, [T]>; 2] {
        [self.keys.read(), self.values.read()]
    }

    /// The same, to copy or upload into.
    pub fn write(&mut self) -> [Write<'_, [T]>; 2] {
        [self.keys.write(), self.values.write()]
    }

    /// Copies the first `positions` of one sequence to another, as beams or prompts with one start need.
    ///
    /// # Errors
    ///
    /// If the cache has no such sequence, or not so many positions.
    pub fn copy_sequence(
        &mut self,
        encoder: &mut Encoder,
        from: usize,
        to: usize,
        positions: usize,
    ) -> Result<()> {
        let layer = Layer("copy_sequence");
        if from.max(to) >= self.sequences || positions > self.capacity {
            let Self { sequences, capacity, .. } = self;
            return Err(layer.refuse(format!(
                "cannot copy {positions} positions of sequence {from} to sequence {to}, in a cache of {sequences} sequences of {capacity}"
            )));
        }
        let [from, to] = [from, to].map(|sequence| sequence * self.capacity * self.width);
        let len = positions * self.width;
        encoder.all_or_nothing(|encoder| {
            // wgpu does not copy within a buffer.
            let mut between = encoder.uncleared_scratch(len)?;
            for buffer in [&mut self.keys, &mut self.values] {
                encoder.copy_range(buffer.read(), from..from + len, between.write(), 0)?;
                encoder.copy_range(between.read(), 0..len, buffer.write(), to)?;
            }
            Ok(())
        })
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    /// Each sequence has `len` elements.
    pub(super) fn of(&mut self, sequences: &Range<usize>, len: usize) -> Result<Cached<'_, T>> {
        let Window { elements, start } = Window::of_items(sequences, len);
        let keys = self.keys.write().slice(elements.clone())?;
        let values = self.values.write().slice(elements)?;
        Ok(Cached { keys, values, rotary: self.rotary.as_ref(), start })
    }
}
