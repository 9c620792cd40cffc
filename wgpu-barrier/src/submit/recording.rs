//! A growing list of commands.

use std::sync::Arc;

use super::{
    COMMANDS_A_SUBMISSION, Command, PASSES_A_SUBMISSION, Part, Place, RING_BYTES, Segment,
};
use crate::device::{Label, Memory, unique_id};
use crate::resource::Region;

pub(crate) struct Recording {
    parts: Vec<Part>,
    pub(crate) open: Segment,
    /// Tells memory that the open segment already holds it.
    holder: u64,
    /// The index of the open segment's latest pass.
    pass: usize,
    /// Where the latest uniforms lie that no variable will change.
    constants: std::ops::Range<usize>,
}

impl Default for Recording {
    fn default() -> Self {
        Self {
            parts: Vec::new(),
            open: Segment::default(),
            holder: unique_id(),
            pass: 0,
            constants: 0..0,
        }
    }
}

impl Recording {
    #[inline]
    pub(crate) fn hold(&mut self, memory: &Arc<Memory>) {
        if memory.is_new_to(self.holder) {
            self.open.held.push(memory.clone());
        }
    }

    /// Holds a region's buffer, and gives the place where the region starts.
    pub(crate) fn place(&mut self, region: Region<'_>) -> Place {
        self.hold(region.memory);
        (region.memory.buffer().clone(), region.start)
    }

    pub(crate) fn push(&mut self, command: Command) {
        self.open.commands.push(command);
    }

    pub(crate) fn copy(&mut self, from: Region<'_>, to: Region<'_>, size: u64) {
        let (from, to) = (self.place(from), self.place(to));
        self.push(Command::Copy { from, to, size });
    }

    pub(crate) fn clear(&mut self, region: Region<'_>) {
        if region.size() > 0 {
            let at = self.place(region);
            self.push(Command::Clear { at, size: region.padded_size() });
        }
    }

    pub(crate) fn begin_pass(&mut self, label: Label, may_merge: bool) {
        // Closing a segment early leaves room for most passes to stay whole.
        let Segment { passes, commands, values, .. } = &self.open;
        if *passes >= PASSES_A_SUBMISSION
            || commands.len() >= COMMANDS_A_SUBMISSION
            || values.bytes.len() > RING_BYTES / 2
        {
            self.close_segment();
        }
        self.pass = self.open.commands.len();
        self.open.passes += 1;
        self.push(Command::Pass { label, width: 0, may_merge });
    }

    /// Makes room for a dispatch in the current pass, and gives the offset of its `bytes`.
    #[inline]
    pub(crate) fn begin_dispatch(&mut self, bytes: usize, alignment: usize) -> usize {
        let mut offset = 0;
        if bytes > 0 {
            if !self.fits(bytes, alignment)
                && let Command::Pass { label, may_merge, .. } = &self.open.commands[self.pass]
            {
                // The ring is full, and can only be refilled between real passes.
                let (label, may_merge) = (label.clone(), *may_merge);
                self.close_segment();
                self.begin_pass(label, may_merge);
            }
            self.open.has_uniforms = true;
            offset = self.reserve(bytes, alignment);
        }
        if let Command::Pass { width, .. } = &mut self.open.commands[self.pass] {
            *width += 1;
        }
        offset
    }

    /// Where to find the uniforms just written at `offset`. A wave's are often all the same, and
    /// then share one slot.
    #[inline]
    pub(crate) fn share_constants(&mut self, offset: usize) -> usize {
        let bytes = &mut self.open.values.bytes;
        if bytes[self.constants.clone()] == bytes[offset..] {
            bytes.truncate(offset);
        } else {
            self.constants = offset..bytes.len();
        }
        self.constants.start
    }

    /// Records an upload from the segment's own bytes, and gives their offset.
    pub(crate) fn upload_inline(&mut self, to: Region<'_>, data: &[u8]) -> usize {
        let size = to.padded_size();
        if !self.fits(size as usize, 4) {
            self.close_segment();
        }
        let from = self.reserve(size as usize, 4);
        self.open.values.bytes[from..][..data.len()].copy_from_slice(data);
        let to = self.place(to);
        self.push(Command::Upload { from, to, size });
        from
    }

    fn fits(&self, bytes: usize, alignment: usize) -> bool {
        self.open.values.bytes.len().next_multiple_of(alignment) + bytes <= RING_BYTES
    }

    #[inline]
    fn reserve(&mut self, bytes: usize, alignment: usize) -> usize {
        let offset = self.open.values.bytes.len().next_multiple_of(alignment);
        self.open.values.bytes.resize(offset + bytes, 0);
        offset
    }

    pub(crate) fn append(&mut self, parts: impl IntoIterator<Item = Part>) {
        self.close_segment();
        self.parts.extend(parts);
    }

    /// Adds `other`'s commands, to the open segment if they fit.
    pub(crate) fn absorb(&mut self, other: Self, alignment: usize) {
        if other.parts.is_empty()
            && self.open.passes + other.open.passes <= PASSES_A_SUBMISSION
            && self.fits(other.open.values.bytes.len(), alignment)
        {
            self.open.extend(other.open, alignment);
        } else {
            self.append(other.into_parts());
        }
    }

    pub(crate) fn into_parts(mut self) -> Vec<Part> {
        self.close_segment();
        self.parts
    }

    fn close_segment(&mut self) {
        if !self.open.commands.is_empty() {
            self.parts.push(Part::recorded(std::mem::take(&mut self.open)));
            (self.holder, self.constants) = (unique_id(), 0..0);
        }
    }
}
