//! Where each tensor lies.

use std::collections::HashMap;
use std::ops::Range;

use wgpu_barrier::Context;

use crate::error::{Error, Limit, Result};
use crate::tiling::TILE;

/// The name and shape of one of an [`Arena`](crate::Arena)'s tensors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    name: String,
    shape: Vec<usize>,
    /// The index of its buffer.
    pub(super) buffer: usize,
    /// Where it lies in that buffer.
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Packing {
    /// As few buffers as the device allows, with each tensor padded to whole tiles.
    Flat,
    /// A buffer for each tensor.
    Separate,
}

/// What one buffer holds.
#[derive(Debug)]
pub(crate) struct BufferLayout {
    /// Tiles are numbered through all of a layout's buffers.
    pub(crate) first_tile: usize,
    /// In floats, with the padding.
    pub(crate) len: usize,
    /// The indices of its tensors.
    pub(super) tensors: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) packing: Packing,
    pub(crate) tensors: Vec<Tensor>,
    pub(crate) buffers: Vec<BufferLayout>,
    by_name: HashMap<String, usize>,
}

impl Layout {
    pub(crate) fn new(
        gpu: &Context,
        tensors: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<usize>>)>,
        packing: Packing,
    ) -> Result<Self> {
        let most = gpu.limits().max_buffer_size.min(isize::MAX as u64);
        let buffer_size = Limit { name: "`max_buffer_size`", most };
        let mut layout =
            Self { packing, tensors: Vec::new(), buffers: Vec::new(), by_name: HashMap::new() };
        for (name, shape) in tensors {
            layout.push(name.into(), shape.into(), buffer_size)?;
        }
        Ok(layout)
    }

    /// Places a tensor after the others, in a new buffer if the last cannot take it. It is counted
    /// as `f32`, so that arenas of every type have one layout.
    fn push(&mut self, name: String, shape: Vec<usize>, buffer_size: Limit) -> Result<()> {
        let index = self.tensors.len();
        if self.by_name.insert(name.clone(), index).is_some() {
            return Err(Error::DuplicateName { kind: "tensor", name });
        }
        let len = shape.iter().fold(1u64, |len, &side| len.saturating_mul(side as u64));
        let padded_to = if self.packing == Packing::Flat { TILE as u64 } else { 1 };
        let bytes = len.div_ceil(padded_to).saturating_mul(4 * padded_to);
        buffer_size.check(bytes, || format!("the size in bytes of the tensor `{name}`"))?;

        let last = self.buffers.last();
        let has_room = |last: &BufferLayout| 4 * last.len as u64 + bytes <= buffer_size.most;
        if self.packing == Packing::Separate || !last.is_some_and(has_room) {
            let first_tile = last.map_or(0, |last| last.first_tile + last.len.div_ceil(TILE));
            self.buffers.push(BufferLayout { first_tile, len: 0, tensors: index..index });
        }
        let buffer = self.buffers.len() - 1;
        let last = &mut self.buffers[buffer];
        self.tensors.push(Tensor {
            name,
            shape,
            buffer,
            floats: last.len..last.len + len as usize,
        });
        last.len += (bytes / 4) as usize;
        last.tensors.end += 1;
        Ok(())
    }

    pub(crate) fn index_of(&self, name: &str) -> Result<usize> {
        let unknown = || Error::UnknownName { kind: "tensor", name: name.into() };
        self.by_name.get(name).copied().ok_or_else(unknown)
    }

    pub(crate) fn check_same(&self, what: &'static str, other: &Self) -> Result<()> {
        if std::ptr::eq(self, other) {
            return Ok(());
        }
        let describe =
            |tensor: Option<&Tensor>| tensor.map_or("no more tensors".into(), Tensor::to_string);
        for index in 0..self.tensors.len().max(other.tensors.len()) {
            let expected = self.tensors.get(index);
            let found = other.tensors.get(index);
            if expected != found {
                return Err(Error::DifferentTensors {
                    what,
                    expected: describe(expected),
                    found: describe(found),
                });
            }
        }
        Ok(())
    }
}
