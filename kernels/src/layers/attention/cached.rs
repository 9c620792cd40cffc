//! Attention against the keys and values of earlier calls.

use std::ops::Range;

use wgpu_barrier::{Buffer, Encoder, Kernel, Read, Variable, Vec2, WgslFloat, WgslType, Write};

use super::cache::{Cached, KeyValueCache};
use super::decode::{Decoding, NewKeys};
use super::qkv::{Placed, Qkv, Tensor};
use super::shape::Attention;
use super::tiled::attend_in_tiles;
use crate::error::Result;
use crate::layers::by_sequence::{Extent, Place};
use crate::layers::lengths::{LengthBindings, Lengths};
use crate::layers::rotary::{RotaryTable, Rotation, Turning, rotate_rows};
use crate::layers::shape::{AttentionShape, Layer, stretches};

#[derive(WgslType)]
struct Places {
    #[wgsl(align = 16)]
    k: Place,
    #[wgsl(align = 16)]
    v: Place,
    #[wgsl(align = 16)]
    cache_start: u32,
    capacity: u32,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/ids.wgsl", "src/layers/lengths.wgsl"])]
#[kernel(wgsl = ["src/layers/by_sequence.wgsl", "src/layers/rotary/turns.wgsl", "src/layers/attention/append.wgsl"])]
struct AppendToCache<'p, T> {
    head_width: u32,
    is_interleaved: bool,
    extent: Extent,
    places: Places,
    length_or_start: &'p Variable<u32>,
    lengths: Option<Read<'p, [u32]>>,
    turns: Option<Read<'p, [Vec2]>>,
    k: Read<'p, [T]>,
    v: Read<'p, [T]>,
    keys: Write<'p, [T]>,
    values: Write<'p, [T]>,
    key_counts: Write<'p, [u32]>,
}

/// Puts the keys and values of some new positions into the cache, after the `filled` that each
/// sequence has there, and gives each new query's causal attention to the cache.
///
/// `shape` counts only the new positions, and a mask covers the cache's whole capacity. `filled` is
/// yours to advance, or to set back. With a variable or a buffer, one plan serves every position.
///
/// # Errors
///
/// If a length does not suit the shape, or the shape is not causal. If the cache has no room, this
/// call or the replay fails with [`ConditionFailed`](wgpu_barrier::Error::ConditionFailed), or with a
/// [fault](wgpu_barrier::sanitizer) if the lengths lie on the GPU.
pub fn cached_attention<'p, T: WgslFloat>(
    encoder: &mut Encoder,
    shape: Attention<'_>,
    qkv: Qkv<Read<'_, [T]>>,
    cache: &mut KeyValueCache<T>,
    filled: impl Into<Lengths<'p>>,
    mut y: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("cached_attention");
    let filled = filled.into();
    let Attention { queries, head_width, .. } = shape;
    let capacity = cache.capacity;
    let whole = shape.keys(capacity);
    whole.check(layer)?;
    if !shape.causal {
        return Err(
            layer.refuse("the shape must be `causal`, since no earlier output can see a new key")
        );
    }
    let new = shape.keys(queries);
    qkv.check(layer, &new, Read::len)?;
    layer.check("cache", cache.len(), &whole.key_shape())?;
    layer.check("y", y.len(), &shape.query_shape())?;
    filled.check(layer, shape.sequences)?;
    if let Some(RotaryTable { head_width: turned, .. }) = cache.rotary
        && turned != head_width
    {
        return Err(layer
            .refuse(format!("`head_width` is {head_width}, but the rotary table's is {turned}")));
    }

    let cache_len = capacity * shape.key_width();
    let most =
        whole.sequences_a_dispatch::<T>(encoder, layer, cache_len.max(qkv.sequence_len(&new)))?;
    encoder.all_or_nothing(|encoder| {
        filled.require_room(encoder, layer, [queries, capacity], move |filled| match queries {
            1 => format!("the cache is full: {filled} of {capacity}"),
            _ => format!(
                "the cache is full: {filled} of {capacity}, with no room for {queries} more"
            ),
        })?;
        let turned = turn_queries(encoder, layer, &whole, qkv, cache, filled)?;
        for sequences in stretches(0..shape.sequences, most) {
            let call = Call { shape: whole, placed: qkv.of(&new, &sequences)?, filled, sequences };
            let cached = cache.of(&call.sequences, cache_len)?;
            match Decoding::new(encoder, &whole, call.sequences.len()) {
                Some(decoding) => {
                    call.decode(encoder, &decoding, matches!(qkv, Qkv::Fused(_)), cached, &mut y)?
                }
                None => call.tile(encoder, turned.as_ref(), cached, &mut y)?,
            }
        }
        Ok(())
    })
}

/// A copy of the queries that has been turned, if they are to be and the kernel will not see to it.
fn turn_queries<T: WgslFloat>(
    encoder: &mut Encoder,
    layer: Layer,
    shape: &Attention<'_>,
    qkv: Qkv<Read<'_, [T]>>,
    cache: &KeyValueCache<T>,
    filled: Lengths<'_>,
) -> Result<Option<Buffer<[T]>>> {
    let Some(table) = cache.rotary.as_ref().filter(|_| Decoding::new(encoder, shape, 1).is_none())
    else {
        return Ok(None);
    };
    let &Attention { sequences, queries: positions, heads, head_width, .. } = shape;
    let of_queries = AttentionShape { sequences, positions, heads, head_width };
    let rotation = Rotation::new(table, of_queries).after(filled);
    let mut turned = encoder.uncleared_scratch(shape.query_shape().iter().product())?;
    let queries = (qkv.queries(), qkv.stride(Tensor::Q, shape));
    rotate_rows(encoder, layer, &rotation, Turning::BeforeAppending, queries, turned.write())?;
    Ok(Some(turned))
}

/// The part of a call that one dispatch can bind.
struct Call<'p, T> {
    /// Its keys are the cache's capacity.
    shape: Attention<'p>,
    sequences: Range<usize>,
    /// The new positions.
    placed: Placed<'p, T>,
    filled: Lengths<'p>,
}

impl<T: WgslFloat> Call<'_, T> {
    /// Gives how many keys each sequence then has.
    fn append(&self, encoder: &mut Encoder, cached: &mut Cached<'_, T>) -> Result<Buffer<[u32]>> {
        let Placed { tokens: [_, k, v], places: [_, k_place, v_place] } = self.placed;
        let LengthBindings { length_or_start, lengths } = self.filled.of(&self.sequences)?;
        let extent = Extent::new(self.shape.queries, self.shape.key_width());
        let grid = extent.grid(encoder, self.sequences.len());
        let mut key_counts = encoder.uncleared_scratch(self.sequences.len())?;
        let kernel = AppendToCache {
            head_width: self.shape.head_width as u32,
            is_interleaved: cached.rotary.is_some_and(|table| table.is_interleaved),
            extent,
            places: Places {
                k: k_place,
                v: v_place,
                cache_start: cached.start,
                capacity: self.shape.keys as u32,
            },
            length_or_start: &length_or_start,
            lengths,
            turns: cached.rotary.map(RotaryTable::read),
            k,
            v,
            keys: cached.keys.reborrow(),
            values: cached.values.reborrow(),
            key_counts: key_counts.write(),
        };
        encoder.run(kernel, grid)?;
        Ok(key_counts)
    }

    fn decode(
        &self,
        encoder: &mut Encoder,
        decoding: &Decoding,
        is_fused: bool,
        mut cached: Cached<'_, T>,
        y: &mut Write<'_, [T]>,
    ) -> Result<()> {
        let Self { shape, sequences, placed, filled } = self;
        let key_counts;
        let common = filled.common();
        let new_keys = match common.as_ref() {
            Some(filled) if is_fused && shape.queries * sequences.len() == 1 => {
                NewKeys::ToAppend { filled }
            }
            filled => {
                key_counts = self.append(encoder, &mut cached)?;
                NewKeys::Appended { filled, key_counts: key_counts.read() }
            }
        };
        decoding.run(encoder, sequences, placed, new_keys, cached, y)
    }

    fn tile(
        &self,
        encoder: &mut Encoder,
        turned: Option<&Buffer<[T]>>,
        mut cached: Cached<'_, T>,
        y: &mut Write<'_, [T]>,
    ) -> Result<()> {
        let Self { shape, sequences, placed, .. } = self;
        let key_counts = self.append(encoder, &mut cached)?;
        let own = shape.output_of(sequences);
        let (q, q_place) = match turned {
            Some(turned) => (own.window.of(turned.read())?, own.place),
            None => (placed.tokens[0], placed.places[0]),
        };
        let in_cache = Place { start: cached.start, stride: shape.key_width() as u32 };
        let placed = Placed {
            tokens: [q, cached.keys.read(), cached.values.read()],
            places: [q_place, in_cache, in_cache],
        };
        attend_in_tiles(encoder, shape, sequences, placed, Some(key_counts.read()), y, None)
    }
}
