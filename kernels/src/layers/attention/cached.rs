//! Attention against the keys and values of earlier calls.

use wgpu_barrier::{
    Buffer, Context, Encoder, Grid, Kernel, Read, Variable, Vec3, WgslFloat, WgslType, Write,
};

use super::qkv::Tensor;
use super::{Attention, Qkv};
use crate::error::Result;
use crate::layers::shape::Layer;

/// One layer's keys and values so far, with room for `capacity` positions of each sequence.
#[derive(Debug)]
pub struct KeyValueCache<T> {
    capacity: usize,
    keys: Buffer<[T]>,
    values: Buffer<[T]>,
}

#[derive(Clone, Copy, WgslType)]
struct Sizes {
    queries: u32,
    capacity: u32,
    width: u32,
    scale: f32,
    starts: Vec3<u32>,
    stride: u32,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "append")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl", "src/layers/attention/cached.wgsl"])]
struct AppendToCache<'p, T> {
    sizes: Sizes,
    filled: &'p Variable<u32>,
    k: Read<'p, [T]>,
    v: Read<'p, [T]>,
    keys: Write<'p, [T]>,
    values: Write<'p, [T]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "attend")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl", "src/layers/attention/cached.wgsl"])]
struct AttendToCache<'p, T> {
    head_width: u32,
    sizes: Sizes,
    filled: &'p Variable<u32>,
    q: Read<'p, [T]>,
    k: Read<'p, [T]>,
    v: Read<'p, [T]>,
    mask: Option<Read<'p, [u32]>>,
    out: Write<'p, [T]>,
}

impl<T: WgslFloat> KeyValueCache<T> {
    /// An empty cache. `width` is that of all the heads together.
    ///
    /// # Errors
    ///
    /// If it is larger than a buffer may be, or memory has run out.
    pub fn new(gpu: &Context, sequences: usize, capacity: usize, width: usize) -> Result<Self> {
        let len = sequences.saturating_mul(capacity).saturating_mul(width);
        let keys = gpu.labelled("cached keys").zeros(len)?;
        Ok(Self { capacity, keys, values: gpu.labelled("cached values").zeros(len)? })
    }
}

/// Puts the keys and values of some new positions into the cache, after the `filled` that it has,
/// and gives each new query's causal attention to the cache.
///
/// `shape` counts only the new positions, and a mask covers the cache's whole capacity. `filled` is
/// yours to advance. It is a variable so that one plan serves every position; set it to 0 to start over.
///
/// # Errors
///
/// If a length does not suit the shape, or the shape is not causal. If the cache has no room, this
/// call or the replay fails with [`ConditionFailed`](wgpu_barrier::Error::ConditionFailed).
pub fn cached_attention<T: WgslFloat>(
    encoder: &mut Encoder,
    shape: Attention<'_>,
    qkv: Qkv<Read<'_, [T]>>,
    cache: &mut KeyValueCache<T>,
    filled: &Variable<u32>,
    y: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("cached_attention");
    let whole = shape.keys(cache.capacity);
    whole.check(layer)?;
    if !shape.causal {
        return Err(
            layer.refuse("the shape must be `causal`, since no earlier output can see a new key")
        );
    }
    qkv.check(layer, &shape.keys(shape.queries), Read::len)?;
    layer.check("cache", cache.keys.len(), &whole.key_shape())?;
    layer.check("y", y.len(), &shape.query_shape())?;

    let Attention { sequences, queries, heads, mask, .. } = shape;
    let places = [Tensor::Q, Tensor::K, Tensor::V].map(|tensor| qkv.place(tensor, &shape));
    let sizes = Sizes {
        queries: queries as u32,
        capacity: cache.capacity as u32,
        width: shape.width() as u32,
        scale: shape.scale,
        starts: places.map(|place| place.start).into(),
        stride: places[0].stride,
    };
    let [q, k, v] = qkv.tokens();
    let KeyValueCache { keys, values, .. } = cache;
    encoder.all_or_nothing(|encoder| {
        let append =
            AppendToCache { sizes, filled, k, v, keys: keys.write(), values: values.write() };
        encoder.run(append, Grid::threads([shape.width(), queries, sequences]))?;
        let head_width = shape.head_width as u32;
        let attend = AttendToCache {
            head_width,
            sizes,
            filled,
            q,
            k: keys.read(),
            v: values.read(),
            mask,
            out: y,
        };
        Ok(encoder.run(attend, Grid::workgroups([heads, queries, sequences]))?)
    })
}
