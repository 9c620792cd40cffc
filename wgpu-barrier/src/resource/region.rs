//! The untyped part of a token.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use super::Operation;
use crate::device::Memory;
use crate::error::{Error, Result};
use crate::layout::Contents;

/// What a token allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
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
    pub(crate) fn whole(memory: &'p Arc<Memory>, end: u64) -> Self {
        Self { memory, start: 0, end }
    }

    #[inline]
    pub(crate) fn size(self) -> u64 {
        self.end - self.start
    }

    /// Bindings and copies come in words. Only a buffer's own end can fall inside one, and the
    /// rest of that word belongs to nobody.
    pub(crate) fn padded_size(self) -> u64 {
        self.size().next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT)
    }

    pub(crate) fn overlaps(self, other: Region<'_>) -> bool {
        self.shares_resource(other) && self.start.max(other.start) < self.end.min(other.end)
    }

    pub(crate) fn shares_resource(self, other: Region<'_>) -> bool {
        self.memory.block.raw == other.memory.block.raw
    }

    /// `range` with both ends spelled out, if it lies within this region's elements.
    pub(crate) fn resolve(
        self,
        range: impl RangeBounds<usize>,
        stride: usize,
    ) -> Result<Range<usize>> {
        let len = (self.size() / stride as u64) as usize;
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
        Ok(start..end)
    }

    /// The elements in `range`, wherever they start.
    pub(crate) fn part(self, range: impl RangeBounds<usize>, stride: usize) -> Result<Self> {
        let Range { start, end } = self.resolve(range, stride)?;
        let offset = |index: usize| self.start + index as u64 * stride as u64;
        Ok(Self { start: offset(start), end: offset(end), ..self })
    }

    /// The elements in `range`, which must start at a multiple of `alignment` and end with a word.
    pub(crate) fn aligned_part(
        self,
        range: impl RangeBounds<usize>,
        stride: usize,
        alignment: u64,
    ) -> Result<Self> {
        let part = self.part(range, stride)?;
        let check = |what, offset: u64, alignment| match offset % alignment {
            0 => Ok(()),
            _ => Err(Error::Misaligned { what, label: self.memory.name(), offset, alignment }),
        };
        if part.size() > 0 {
            check("the start of a range", part.start, alignment)?;
            if part.end != self.end {
                check("the end of a range", part.end, wgpu::COPY_BUFFER_ALIGNMENT)?;
            }
        }
        Ok(part)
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
