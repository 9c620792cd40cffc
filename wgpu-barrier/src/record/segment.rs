//! Commands that are submitted together.

use std::sync::Arc;

use super::{Command, ReadbackBuffer, UpperBound, Workgroups};
use crate::bind::{GridSize, RING_BYTES, Selection, VariableGrid};
use crate::device::Memory;
use crate::error::Result;
use crate::resource::Cell;

/// Commands whose uniforms fit in the ring together, and all that they need.
#[derive(Default)]
pub(crate) struct Segment {
    pub(crate) commands: Vec<Command>,
    /// Every resource that the commands name.
    pub(crate) held: Vec<Arc<Memory>>,
    /// The buffers to map once the commands have been submitted.
    pub(crate) readback_buffers: Vec<Arc<ReadbackBuffer>>,
    pub(crate) passes: usize,
    pub(crate) dispatches: usize,
    /// The positions of the dispatches that the sanitizer may have to look at.
    pub(crate) checked: Vec<usize>,
    /// Whether a dispatch reads the values from the ring.
    pub(crate) uses_ring: bool,
    /// The values as they were recorded.
    pub(super) values: Values,
    pub(super) variables: Vec<VariableSlot>,
    /// There is one for each of the values' grids.
    pub(super) variable_grids: Vec<VariableGrid>,
    /// There is one for each of the values' selections.
    pub(super) rechecks: Vec<Recheck>,
    pub(super) upper_bounds: Vec<UpperBound>,
}

/// A dispatch whose conditions depend on a variable.
pub(super) struct Recheck {
    /// Its position among the commands.
    pub(super) command: usize,
    /// Its grid, unless that is a variable too.
    pub(super) grid_size: GridSize,
}

/// What may differ between the runs of a segment.
#[derive(Clone, Default)]
pub(crate) struct Values {
    /// Uniforms and small uploads.
    pub(crate) bytes: Vec<u8>,
    pub(crate) grids: Vec<[u32; 3]>,
    pub(crate) selections: Vec<Selection>,
}

/// A place in the values' bytes that a variable fills.
pub(super) struct VariableSlot {
    pub(super) offset: usize,
    pub(super) cell: Arc<Cell>,
}

impl VariableSlot {
    pub(super) fn fill(&self, values: &mut Values) {
        let value = self.cell.current();
        values.bytes[self.offset..][..value.len()].copy_from_slice(&value);
    }
}

impl Segment {
    /// Checks the conditions that depend on variables, for the values that those have been given.
    fn recheck(&self, values: &mut Values) -> Result<()> {
        let mut room = Vec::new();
        for (recheck, selection) in self.rechecks.iter().zip(&mut values.selections) {
            let Command::Dispatch { bound, values: start, workgroups, .. } =
                &self.commands[recheck.command]
            else {
                unreachable!("only a dispatch is checked again")
            };
            let grid_size = match workgroups {
                Workgroups::Variable(index) => GridSize::Exactly(values.grids[*index]),
                Workgroups::Direct(_) | Workgroups::Indirect(_) => recheck.grid_size,
            };
            *selection = bound.select(&values.bytes[*start as usize..], grid_size, &mut room)?;
        }
        Ok(())
    }

    pub(super) fn load(&self) -> Load {
        Load { passes: self.passes, commands: self.commands.len(), bytes: self.values.bytes.len() }
    }
}

/// How much of a submission some commands take.
#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    pub(crate) passes: usize,
    pub(crate) commands: usize,
    pub(crate) bytes: usize,
}

impl Load {
    /// What one submission should not exceed.
    pub(crate) const MOST: Self = Self {
        // Each pass costs native command buffers, and some drivers freeze on many hundreds at once.
        passes: 256,
        // The GPU can start on these while the host lowers the next.
        commands: 1024,
        bytes: RING_BYTES,
    };

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            passes: self.passes + other.passes,
            commands: self.commands + other.commands,
            bytes: self.bytes + other.bytes,
        }
    }

    pub(crate) fn fits(self) -> bool {
        self.passes <= Self::MOST.passes
            && self.commands <= Self::MOST.commands
            && self.bytes <= Self::MOST.bytes
    }
}

/// One use of a segment.
pub(crate) struct Run {
    pub(crate) segment: Arc<Segment>,
    /// These take the place of the segment's own values in a replay that has variables.
    replayed: Option<Values>,
}

impl Run {
    pub(super) fn recorded(segment: Segment) -> Self {
        Self { segment: Arc::new(segment), replayed: None }
    }

    /// Another run of the segment, with the values that its variables have now.
    pub(crate) fn replayed(segment: &Arc<Segment>) -> Result<Self> {
        segment.upper_bounds.iter().try_for_each(UpperBound::check)?;
        let mut run = Self { segment: segment.clone(), replayed: None };
        if !segment.variables.is_empty() || !segment.variable_grids.is_empty() {
            let values = run.replayed.insert(segment.values.clone());
            for slot in &segment.variables {
                slot.fill(values);
            }
            for (workgroups, grid) in values.grids.iter_mut().zip(&segment.variable_grids) {
                *workgroups = grid.workgroups()?;
            }
            segment.recheck(values)?;
        }
        Ok(run)
    }

    pub(crate) fn values(&self) -> &Values {
        self.replayed.as_ref().unwrap_or(&self.segment.values)
    }

    pub(crate) fn load(&self) -> Load {
        self.segment.load()
    }
}
