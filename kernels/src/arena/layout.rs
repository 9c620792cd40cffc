//! Where each tensor lies.

use std::collections::HashMap;
use std::ops::Range;

use wgpu_barrier::Context;

use crate::error::{Error, Result, check_limit};
use crate::tiling::TILE;

/// The name and shape of one of an [`Arena`](crate::Arena)'s tensors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    name: String,
    shape: Vec<usize>,
    /// The index of its buffer, and its floats there.
    pub(super) shard: usize,
    pub(super) floats: Range<usize>,
}

impl Tensor {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its sides, outermost first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The product of its sides.
    pub fn len(&self) -> usize {
        self.floats.len()
    }

    /// Whether a side is 0.
    pub fn is_empty(&self) -> bool {
        self.floats.is_empty()
    }
}

impl std::fmt::Display for Tensor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` of shape {:?}", self.name, self.shape)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    /// As few buffers as the device allows, with each tensor padded to whole tiles.
    Flat,
    /// A buffer for each tensor.
    Separate,
}

/// One buffer. Tiles are numbered through all of them.
#[derive(Debug)]
pub(crate) struct Shard {
    pub(crate) first_tile: usize,
    pub(crate) len: usize,
    pub(super) tensors: Range<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(crate) tensors: Vec<Tensor>,
    pub(crate) shards: Vec<Shard>,
    by_name: HashMap<String, usize>,
}

impl Layout {
    pub(crate) fn new(
        gpu: &Context,
        tensors: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<usize>>)>,
        packing: Packing,
    ) -> Result<Self> {
        let most_bytes = gpu.limits().max_buffer_size.min(isize::MAX as u64);
        let (mut layout, mut tiles) = (Self::default(), 0);
        for (index, (name, shape)) in tensors.into_iter().enumerate() {
            let (name, shape): (String, Vec<usize>) = (name.into(), shape.into());
            if layout.by_name.insert(name.clone(), index).is_some() {
                return Err(Error::DuplicateName { kind: "tensor", name });
            }
            let len = shape.iter().fold(1u64, |len, &side| len.saturating_mul(side as u64));
            let step = if packing == Packing::Flat { TILE as u64 } else { 1 };
            let bytes = len.div_ceil(step).saturating_mul(4 * step);
            let what = || format!("the size in bytes of the tensor `{name}`");
            check_limit(what, bytes, ("`max_buffer_size`", most_bytes))?;

            let has_room = |shard: &Shard| 4 * shard.len as u64 + bytes <= most_bytes;
            if packing == Packing::Separate || !layout.shards.last().is_some_and(has_room) {
                layout.shards.push(Shard { first_tile: tiles, len: 0, tensors: index..index });
            }
            let (len, shard) = (len as usize, layout.shards.len() - 1);
            let Shard { len: end, tensors, .. } = &mut layout.shards[shard];
            layout.tensors.push(Tensor { name, shape, shard, floats: *end..*end + len });
            *end += (bytes / 4) as usize;
            tensors.end += 1;
            tiles += len.div_ceil(TILE);
        }
        Ok(layout)
    }

    pub(crate) fn index_of(&self, name: &str) -> Result<usize> {
        let unknown = || Error::UnknownName { kind: "tensor", name: name.into() };
        self.by_name.get(name).copied().ok_or_else(unknown)
    }

    pub(crate) fn check_same(&self, what: &'static str, other: &Self) -> Result<()> {
        if std::ptr::eq(self, other) {
            return Ok(());
        }
        let describe = |it: Option<&Tensor>| it.map_or("no more tensors".into(), Tensor::to_string);
        for index in 0..self.tensors.len().max(other.tensors.len()) {
            let (expected, found) = (self.tensors.get(index), other.tensors.get(index));
            if expected != found {
                let (expected, found) = (describe(expected), describe(found));
                return Err(Error::DifferentTensors { what, expected, found });
            }
        }
        Ok(())
    }
}
