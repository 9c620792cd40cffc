//! The untyped part of a token.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::Operation;
use crate::device::{Memory, WORD};
use crate::error::{Error, Result};
use crate::layout::Contents;

/// What a token allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// A write that must leave nothing out.
    Out,
    Atomic(Operation),
}

/// A range of a buffer's bytes, or of a texture's mip levels.
#[derive(Clone, Copy)]
pub struct Region<'p> {
    pub(crate) memory: &'p Arc<Memory>,
    pub(crate) start: u64,
    pub(crate) end: u64,
}

impl<'p> Region<'p> {
    #[inline]
    pub(crate) fn whole(memory: &'p Arc<Memory>) -> Self {
        Self { memory, start: 0, end: memory.len }
    }

    #[inline]
    pub(crate) fn size(self) -> u64 {
        self.end - self.start
    }

    /// The whole words that this region touches, which is what WebGPU can bind and copy.
    pub(crate) fn words(self) -> Self {
        Self { start: self.start - self.start % WORD, end: self.end.next_multiple_of(WORD), ..self }
    }

    /// Whether its [`words`](Self::words) hold part of a neighbour, as those of an odd range of
    /// 16-bit values do. The rest of a buffer's last word belongs to nobody.
    pub(crate) fn shares_a_word(self) -> bool {
        let ends_cleanly = self.end.is_multiple_of(WORD) || self.end == self.memory.len;
        !(self.start.is_multiple_of(WORD) && ends_cleanly)
    }

    /// The `size` bytes from `offset` on, which the caller knows to be there.
    pub(crate) fn bytes(self, offset: u64, size: u64) -> Self {
        Self { start: self.start + offset, end: self.start + offset + size, ..self }
    }

    /// The size of a texture view's first level.
    pub(crate) fn extent(self) -> wgpu::Extent3d {
        let texture = self.memory.texture();
        texture.size().mip_level_size(self.start as u32, texture.dimension())
    }

    pub(crate) fn overlaps(self, other: Region<'_>) -> bool {
        self.shares_resource(other) && self.start.max(other.start) < self.end.min(other.end)
    }

    pub(crate) fn shares_resource(self, other: Region<'_>) -> bool {
        self.memory.raw() == other.memory.raw()
    }

    /// The elements in `range`, wherever they start.
    pub(crate) fn part(self, range: impl RangeBounds<usize>, stride: usize) -> Result<Self> {
        let stride = stride as u64;
        let len = (self.size() / stride) as usize;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::OutOfRange { label: self.memory.name(), start, end, len });
        }
        Ok(self.bytes(start as u64 * stride, (end - start) as u64 * stride))
    }

    /// Checks that it starts at a multiple of `alignment` bytes, unless it is empty.
    pub(crate) fn check_start(self, alignment: u64) -> Result<()> {
        if self.size() > 0 && !self.start.is_multiple_of(alignment) {
            return Err(Error::Misaligned {
                what: "the start of a range",
                label: self.memory.name(),
                offset: self.start,
                alignment,
            });
        }
        Ok(())
    }
}

impl std::fmt::Debug for Region<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}[{}..{}]", self.memory.label, self.start, self.end)
    }
}

/// Checks that `bytes` bytes are a whole `T`.
pub(crate) fn check_size<T: Contents + ?Sized>(bytes: u64, label: &str) -> Result<()> {
    let head = T::CONTENTS.size as u64;
    let rule = match T::CONTENTS.tail_stride().map(|stride| stride as u64) {
        None if bytes == head => return Ok(()),
        None => format!("{head}"),
        Some(stride) if bytes >= head && (bytes - head).is_multiple_of(stride) => return Ok(()),
        Some(stride) if head == 0 => format!("a multiple of {stride}"),
        Some(stride) => format!("{head} and then a multiple of {stride}"),
    };
    Err(Error::BadCast { label: label.into(), bytes, target: std::any::type_name::<T>(), rule })
}
