//! Finds room in a segment for the values, resources and downloads of its commands.

use std::ops::Range;
use std::sync::Arc;

use super::segment::VariableSlot;
use super::{Command, Place, ReadbackBuffer, ReadbackSlice, Segment};
use crate::device::{Memory, unique_id};
use crate::error::Result;
use crate::resource::{Cell, Region};

/// Every download starts at a multiple of this, so that it can be read as any type where it lies.
const SLICE_ALIGNMENT: u64 = 16;
const SMALLEST_READBACK_BUFFER: u64 = 256;

/// The segment that commands are added to.
pub(super) struct OpenSegment {
    pub(super) segment: Segment,
    /// Tells a resource that this segment already holds it.
    id: u64,
    /// The id of its encoder's scratch memory.
    pub(super) lender: u64,
    /// The index of its latest pass among its commands.
    pub(super) pass: usize,
    /// The latest values of a dispatch that no variable will change.
    constants: Range<usize>,
    /// The unused part of its latest readback buffer.
    spare_readback: Range<u64>,
}

impl OpenSegment {
    pub(super) fn new(lender: u64) -> Self {
        Self {
            segment: Segment::default(),
            id: unique_id(),
            lender,
            pass: 0,
            constants: 0..0,
            spare_readback: 0..0,
        }
    }

    pub(super) fn push(&mut self, command: Command) {
        self.segment.commands.push(command);
    }

    #[inline]
    pub(super) fn hold(&mut self, memory: &Arc<Memory>) {
        let memory = memory.held_by(self.lender);
        if memory.is_new_to(self.id) {
            self.segment.held.push(memory.clone());
        }
    }

    /// Holds a region's buffer, and gives the place of its first word.
    pub(super) fn place(&mut self, region: Region<'_>) -> Place {
        self.hold(region.memory);
        Place { buffer: region.memory.buffer().clone(), offset: region.words().start }
    }

    pub(super) fn copy(&mut self, from: Region<'_>, to: Region<'_>) {
        let size = from.words().size();
        let from = self.place(from);
        let to = self.place(to);
        self.push(Command::Copy { from, to, size });
    }

    /// Empties those of the clears just before the latest pass that lie within `filled`. No other dispatch
    /// of that pass can see them.
    pub(super) fn cancel_clears_within(&mut self, filled: Region<'_>) {
        for command in self.segment.commands[..self.pass].iter_mut().rev() {
            let Command::Clear { at, size } = command else { return };
            let is_within = filled.start <= at.offset && at.offset + *size <= filled.end;
            if is_within && at.buffer == *filled.memory.buffer() {
                *size = 0;
            }
        }
    }

    #[inline]
    pub(super) fn next_offset(&self, alignment: usize) -> usize {
        self.segment.values.bytes.len().next_multiple_of(alignment)
    }

    /// Adds `size` zeros to the values' bytes, and gives their offset.
    #[inline]
    pub(super) fn reserve(&mut self, size: usize, alignment: usize) -> usize {
        let offset = self.next_offset(alignment);
        self.segment.values.bytes.resize(offset + size, 0);
        offset
    }

    pub(super) fn add_variable(&mut self, offset: usize, cell: &Arc<Cell>) {
        let slot = VariableSlot { offset, cell: cell.clone() };
        slot.fill(&mut self.segment.values);
        self.segment.variables.push(slot);
    }

    /// Adds the values of a dispatch, and gives their offset.
    pub(super) fn add_values(&mut self, values: &[u8], alignment: usize) -> usize {
        let offset = self.reserve(0, alignment);
        self.segment.values.bytes.extend_from_slice(values);
        offset
    }

    /// The same for values that no variable will change. The dispatches of a pass often all have the
    /// same, and then share one copy.
    #[inline]
    pub(super) fn add_constants(&mut self, values: &[u8], alignment: usize) -> usize {
        if self.segment.values.bytes[self.constants.clone()] != *values {
            let offset = self.add_values(values, alignment);
            self.constants = offset..offset + values.len();
        }
        self.constants.start
    }

    pub(super) fn download(
        &mut self,
        from: Region<'_>,
        acquire: impl FnOnce(u64) -> Result<Arc<Memory>>,
    ) -> Result<ReadbackSlice> {
        let words = from.words();
        let (buffer, staging) = self.readback_with_room(words.size(), acquire)?;
        let to = Region::whole(&staging).bytes(self.spare_readback.start, words.size());
        self.spare_readback.start = to.end.next_multiple_of(SLICE_ALIGNMENT);
        self.copy(words, to);
        let start = (to.start + from.start - words.start) as usize;
        Ok(ReadbackSlice { buffer, bytes: start..start + from.size() as usize })
    }

    /// A readback buffer whose spare part has at least `size` bytes, and its memory.
    fn readback_with_room(
        &mut self,
        size: u64,
        acquire: impl FnOnce(u64) -> Result<Arc<Memory>>,
    ) -> Result<(Arc<ReadbackBuffer>, Arc<Memory>)> {
        if self.spare_readback.start + size <= self.spare_readback.end
            && let Some(buffer) = self.segment.readback_buffers.last()
            && let Some(staging) = buffer.staging()
        {
            return Ok((buffer.clone(), staging));
        }
        // Each is twice as large as the last, so that many small downloads need few.
        let doubled = (2 * self.spare_readback.end)
            .clamp(SMALLEST_READBACK_BUFFER, ReadbackBuffer::MOST_SHARED_BYTES);
        let staging = acquire(size.max(doubled))?;
        let buffer = self.add_readback(&staging);
        self.spare_readback = 0..staging.len;
        Ok((buffer, staging))
    }

    /// Adds a readback buffer that has nothing to spare.
    pub(super) fn add_readback(&mut self, staging: &Arc<Memory>) -> Arc<ReadbackBuffer> {
        self.spare_readback = 0..0;
        self.segment.readback_buffers.push_mut(ReadbackBuffer::new(staging.clone())).clone()
    }
}
