//! A growing list of commands.

use std::sync::Arc;

use super::grids::DerivedGrids;
use super::open_segment::OpenSegment;
use super::segment::{Recheck, VariableSlot};
use super::{
    Command, IndirectGrid, Load, ReadbackSlice, Run, Scratch, Selected, TextureCopy, UpperBound,
    Workgroups,
};
use crate::bind::{Bound, Call, Dispatch, Launch};
use crate::device::{EarlyWrites, Label, Memory, Use, WORD};
use crate::error::Result;
use crate::kernel::Argument;
use crate::resource::{Access, Cell, Region};

/// Each method adds whole commands, and of those only [`download`](Self::download) can fail. A
/// transfer covers the whole words of its regions.
pub(crate) struct Recording {
    closed: Vec<Run>,
    open: OpenSegment,
    /// The device's alignment of uniforms.
    alignment: usize,
    scratch: Scratch,
    pub(crate) early_writes: EarlyWrites,
    pub(crate) grids: DerivedGrids,
}

impl Recording {
    pub(crate) fn new(uniform_alignment: usize) -> Self {
        let scratch = Scratch::new();
        Self {
            closed: Vec::new(),
            open: OpenSegment::new(scratch.lender.id),
            alignment: uniform_alignment,
            scratch,
            early_writes: EarlyWrites::default(),
            grids: DerivedGrids::default(),
        }
    }

    pub(crate) fn scratch(&mut self) -> &mut Scratch {
        &mut self.scratch
    }

    /// Checks that what the next command is to do with `region` would not be lost.
    #[inline]
    pub(crate) fn admit(&mut self, region: Region<'_>, used: Use) -> Result<()> {
        self.early_writes.admit(self.open.lender, region.memory, used)
    }

    /// Trades scratch memory with another recording, whose commands are to follow or precede these.
    pub(crate) fn swap_scratch(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.scratch, &mut other.scratch);
        self.open.lender = self.scratch.lender.id;
        other.open.lender = other.scratch.lender.id;
    }

    /// Takes all that has been recorded.
    pub(crate) fn take(&mut self) -> Vec<Run> {
        self.close_segment();
        std::mem::take(&mut self.closed)
    }

    pub(crate) fn append(&mut self, runs: Vec<Run>) {
        self.close_segment();
        self.grids.forget_any_of(runs.iter().flat_map(|run| &run.segment.held));
        self.closed.extend(runs);
    }

    pub(crate) fn require(&mut self, bound: UpperBound) {
        self.open.segment.upper_bounds.push(bound);
    }

    pub(crate) fn begin_pass(&mut self, label: Label, may_merge: bool) {
        // A segment that closes early leaves room for most passes to stay whole.
        self.make_room(Load { passes: 1, commands: 1, bytes: Load::MOST.bytes / 2 });
        let OpenSegment { segment, pass, .. } = &mut self.open;
        *pass = segment.commands.len();
        segment.passes += 1;
        segment.commands.push(Command::Pass { label, dispatches: 0, may_merge });
    }

    /// The label of the pass that is open.
    pub(crate) fn pass_label(&self) -> Label {
        match &self.open.segment.commands[self.open.pass] {
            Command::Pass { label, .. } => label.clone(),
            _ => unreachable!("an open pass has its command in the open segment"),
        }
    }

    /// Adds a dispatch to the pass that was begun last. `derived` has its grid, if that is derived.
    #[inline]
    pub(crate) fn dispatch(&mut self, dispatch: Dispatch<'_>, derived: Option<Region<'_>>) {
        let can_change = dispatch.can_change();
        // A replay whose variables have changed may write less.
        if dispatch.bound.pipeline.has_outputs() && !can_change {
            dispatch.filled().for_each(|region| self.open.cancel_clears_within(region));
        }
        let Dispatch { call, bound, launch, grid_size, values, selection } = dispatch;
        let is_checked = bound.pipeline.compiled(&selection).first.info.is_some()
            || matches!(launch, Launch::Indirect { .. })
            || (can_change && bound.pipeline.may_need_checks());
        // Most passes end soon after their segment is full, and can stay whole.
        if self.open.segment.commands.len() >= 2 * Load::MOST.commands {
            self.split_pass();
        }
        let values = self.write_values(call, &bound, values);
        let open = &mut self.open;
        for token in call.tokens() {
            open.hold(token.region.memory);
            if token.access != Access::Read {
                self.grids.forget(token.region);
            }
        }
        let workgroups = match launch {
            Launch::Direct(workgroups) => Workgroups::Direct(workgroups),
            Launch::Variable(workgroups, grid) => {
                open.segment.variable_grids.push(grid);
                open.segment.values.grids.push(workgroups);
                Workgroups::Variable(open.segment.values.grids.len() - 1)
            }
            Launch::Indirect { given, limit, is_derived } => {
                let grid = open.place(derived.unwrap_or(given));
                Workgroups::Indirect(Box::new(IndirectGrid { grid, limit, is_derived }))
            }
        };
        if let Command::Pass { dispatches, .. } = &mut open.segment.commands[open.pass] {
            *dispatches += 1;
        }
        open.segment.dispatches += 1;
        let command = open.segment.commands.len();
        if is_checked {
            open.segment.checked.push(command);
        }
        let selected = if can_change {
            open.segment.rechecks.push(Recheck { command, grid_size });
            open.segment.values.selections.push(selection);
            Selected::Variable(open.segment.rechecks.len() as u32 - 1)
        } else {
            Selected::Fixed(selection)
        };
        open.push(Command::Dispatch { bound, values: values as u32, workgroups, selected });
    }

    /// Stores the arguments that a call passes by value, and gives their offset.
    #[inline]
    fn write_values(&mut self, call: Call<'_>, bound: &Bound, values: &[u8]) -> usize {
        if bound.value_bytes == 0 {
            return 0;
        }
        if self.open.next_offset(self.alignment) + bound.value_bytes > Load::MOST.bytes {
            self.split_pass();
        }
        let open = &mut self.open;
        open.segment.uses_ring = true;
        if !call.arguments.iter().any(|argument| matches!(argument, Argument::Variable(_))) {
            return open.add_constants(values, self.alignment);
        }
        let start = open.add_values(values, self.alignment);
        for slot in &bound.slots {
            if let Argument::Variable(cell) = call.arguments[slot.argument] {
                open.segment
                    .variables
                    .push(VariableSlot { offset: start + slot.bytes.start, cell: cell.clone() });
            }
        }
        start
    }

    /// Goes on with the current pass in a new segment.
    #[cold]
    fn split_pass(&mut self) {
        let OpenSegment { segment, pass, .. } = &self.open;
        if let Command::Pass { label, may_merge, .. } = &segment.commands[*pass] {
            let label = label.clone();
            let may_merge = *may_merge;
            self.close_segment();
            self.begin_pass(label, may_merge);
        }
    }

    /// Records an upload whose data travels with the segment's values.
    pub(crate) fn upload(&mut self, to: Region<'_>, data: &[u8]) {
        let offset = self.begin_upload(to);
        self.open.segment.values.bytes[offset..][..data.len()].copy_from_slice(data);
    }

    pub(crate) fn upload_variable(&mut self, to: Region<'_>, cell: &Arc<Cell>) {
        let offset = self.begin_upload(to);
        self.open.add_variable(offset, cell);
    }

    /// Records an upload of zeros, and gives their offset in the segment's bytes.
    fn begin_upload(&mut self, to: Region<'_>) -> usize {
        let size = to.words().size();
        self.make_room(Load { passes: 0, commands: 1, bytes: size as usize });
        let from = self.open.reserve(size as usize, WORD as usize);
        self.grids.forget(to);
        let to = self.open.place(to);
        self.open.push(Command::Upload { from, to, size });
        from
    }

    pub(crate) fn copy(&mut self, from: Region<'_>, to: Region<'_>) {
        self.make_room_for_a_transfer();
        self.grids.forget(to);
        self.open.copy(from, to);
    }

    pub(crate) fn clear(&mut self, region: Region<'_>) {
        self.make_room_for_a_transfer();
        self.grids.forget(region);
        let at = self.open.place(region);
        self.open.push(Command::Clear { at, size: region.words().size() });
    }

    /// Records a copy to a readback buffer. If a new one is needed, `acquire` gets its size.
    pub(crate) fn download(
        &mut self,
        from: Region<'_>,
        acquire: impl FnOnce(u64) -> Result<Arc<Memory>>,
    ) -> Result<ReadbackSlice> {
        self.make_room_for_a_transfer();
        self.open.download(from, acquire)
    }

    /// Records a copy of rows that are `bytes_per_row` apart to the first of `levels`.
    pub(crate) fn upload_texture(
        &mut self,
        levels: Region<'_>,
        staging: &Arc<Memory>,
        bytes_per_row: u32,
    ) {
        let copy = self.texture_copy(levels, staging, bytes_per_row);
        self.open.push(Command::ToTexture(copy));
    }

    /// Records a copy of the first of `levels` to `staging`, which becomes its readback buffer.
    pub(crate) fn download_texture(
        &mut self,
        levels: Region<'_>,
        staging: &Arc<Memory>,
        bytes_per_row: u32,
    ) -> ReadbackSlice {
        let copy = self.texture_copy(levels, staging, bytes_per_row);
        self.open.push(Command::FromTexture(copy));
        ReadbackSlice { buffer: self.open.add_readback(staging), bytes: 0..staging.len as usize }
    }

    fn texture_copy(
        &mut self,
        levels: Region<'_>,
        staging: &Arc<Memory>,
        bytes_per_row: u32,
    ) -> Box<TextureCopy> {
        self.make_room_for_a_transfer();
        self.open.hold(levels.memory);
        self.open.hold(staging);
        Box::new(TextureCopy {
            texture: levels.memory.texture().clone(),
            level: levels.start as u32,
            size: levels.extent(),
            staging: staging.buffer().clone(),
            bytes_per_row,
        })
    }

    pub(crate) fn resolve_queries(&mut self, set: &wgpu::QuerySet, count: u32, to: Region<'_>) {
        self.make_room_for_a_transfer();
        let to = self.open.place(to);
        self.open.push(Command::Resolve { set: set.clone(), count, to });
    }

    fn make_room_for_a_transfer(&mut self) {
        self.make_room(Load { passes: 0, commands: 1, bytes: 0 });
    }

    /// Closes the segment unless it can take this much more.
    fn make_room(&mut self, more: Load) {
        if !self.open.segment.load().plus(more).fits() {
            self.close_segment();
        }
    }

    fn close_segment(&mut self) {
        let segment = &self.open.segment;
        if !segment.commands.is_empty() || !segment.upper_bounds.is_empty() {
            let closed =
                std::mem::replace(&mut self.open, OpenSegment::new(self.scratch.lender.id));
            self.closed.push(Run::recorded(closed.segment));
        }
    }
}
