//! The checked dispatches of one batch, and the commands that they need around them.

use std::sync::Arc;

use wgpu_barrier_shader::model::sanitizer::layout::HEADER_FOLDED_WORKGROUPS;

use super::decode::{Log, Outcome};
use super::layout::{Checked, Grid, Layout};
use super::memory::{Hidden, HiddenMemory, LABEL, Room};
use crate::bind::Group;
use crate::bind::sanitize::write_shape;
use crate::device::{Memory, Purpose, WORD};
use crate::error::{Limit, Result};
use crate::record::{Command, DerivedGrid, IndirectGrid, Place, ReadbackBuffer, Run, Workgroups};
use crate::submit::{Allocator, Queue};

/// The positions of a run in its batch, and of a command in that.
pub(in crate::submit) type Position = (usize, usize);

#[derive(Default)]
pub(in crate::submit) struct Checks {
    /// In the order in which they run, which is also the number that they report under.
    pub(in crate::submit) dispatches: Vec<Checked>,
    layout: Layout,
    /// What the hidden buffer is to start with.
    pub(in crate::submit) headers: Vec<u32>,
    /// There is none if no dispatch reports.
    buffers: Option<Buffers>,
}

struct Buffers {
    hidden: Arc<Hidden>,
    /// Where the log arrives.
    readback: Arc<Memory>,
    source: Arc<HiddenMemory>,
    _counted: Arc<()>,
}

impl Checks {
    /// A batch that `is_external` may be submitted at any time, and so gets a buffer to itself.
    pub(in crate::submit) fn new<'a>(
        queue: &Arc<Queue>,
        runs: impl Iterator<Item = &'a Run>,
        is_external: bool,
    ) -> Result<Self> {
        let mut dispatches = Vec::new();
        let mut room = Vec::new();
        for (position, run) in runs.enumerate() {
            let check = |&command| pick_program(run, (position, command), &mut room);
            dispatches.extend(run.segment.checked.iter().filter_map(check));
        }
        let device = &queue.device;
        let alignment = u64::from(device.limits.min_storage_buffer_offset_alignment) / WORD;
        let mut layout = Layout::new(&mut dispatches, alignment as usize);
        if layout.log_end == 0 {
            return Ok(Self { dispatches, ..Self::default() });
        }

        let source = queue.sanitizer.memory.clone();
        // No bind group that is cached names this pool's memory, so nobody else asks for these.
        source.pool.take_freed();
        let last_header = bytes(layout.last_header);
        let window = Limit {
            name: "the largest binding beside the log's headers",
            limit: source.widest_window(last_header),
            remedy: "submit fewer dispatches at once, or open the device with higher limits",
        };
        window
            .check(bytes(layout.log_end), || "the size in bytes of the sanitizer's log".into())?;
        layout.place_shadows(&mut dispatches, window.limit / WORD);
        let allocator = Allocator::new(source.pool.clone(), queue.clone());
        let room = Room { len: bytes(layout.end), last_header };
        let hidden = if is_external {
            source.create(&allocator, room)?
        } else {
            source.shared(&allocator, room)?
        };
        dispatches.iter_mut().try_for_each(|dispatch| bind(dispatch, &hidden))?;
        let readback = allocator.acquire(Purpose::Download, bytes(layout.log_end), &LABEL)?;
        let buffers =
            Buffers { hidden, readback, source, _counted: queue.sanitizer.ledger.awaited.clone() };
        Ok(Self {
            headers: layout.headers(&dispatches),
            dispatches,
            layout,
            buffers: Some(buffers),
        })
    }

    pub(in crate::submit) fn readback(&self) -> Option<&Arc<Memory>> {
        self.buffers.as_ref().map(|buffers| &buffers.readback)
    }

    /// What goes before the batch. `staged` is where the headers are, if there are any.
    pub(in crate::submit) fn prologue(
        &self,
        staged: Option<Place>,
    ) -> impl Iterator<Item = Command> {
        let Layout { uploaded_end, cleared_end, .. } = self.layout;
        let upload =
            staged.filter(|_| uploaded_end > 0).and_then(|from| self.copy(from, 0, uploaded_end));
        upload.into_iter().chain(self.clear(uploaded_end..cleared_end))
    }

    /// What goes before one dispatch, outside its pass.
    pub(in crate::submit) fn before(&self, dispatch: &Checked) -> impl Iterator<Item = Command> {
        let report = dispatch.report.as_ref();
        let grid = match (&dispatch.grid, report) {
            (&Grid::Indirect { ref given, is_derived: false, logged, .. }, _) => {
                self.copy(given.clone(), logged, 3)
            }
            (Grid::Indirect { given, .. }, Some(report))
                if dispatch.info().is_some_and(|info| info.is_folded) =>
            {
                let row = Place { offset: DerivedGrid::ROW_OFFSET, ..given.clone() };
                self.copy(row, report.header + HEADER_FOLDED_WORKGROUPS, 1)
            }
            _ => None,
        };
        grid.into_iter().chain(report.and_then(|report| self.clear(report.reused.clone())))
    }

    /// What goes after a run, whose checked dispatches are these.
    pub(in crate::submit) fn after(&self, dispatches: &[Checked]) -> Vec<Command> {
        let mut copies = Vec::new();
        let mut copied_end = 0;
        for dispatch in dispatches {
            if let Grid::Indirect { ref given, is_derived: true, logged, .. } = dispatch.grid
                && logged >= copied_end
            {
                copies.extend(self.copy(given.clone(), logged, 3));
                copied_end = logged + 3;
            }
        }
        copies
    }

    /// What goes after the batch.
    pub(in crate::submit) fn epilogue(&self) -> Option<Command> {
        let to = Place { buffer: self.readback()?.buffer().clone(), offset: 0 };
        Some(Command::Copy { from: self.place(0)?, to, size: bytes(self.layout.log_end) })
    }

    fn place(&self, word: usize) -> Option<Place> {
        let buffer = self.buffers.as_ref()?.hidden.memory.buffer().clone();
        Some(Place { buffer, offset: bytes(word) })
    }

    fn copy(&self, from: Place, to: usize, words: usize) -> Option<Command> {
        Some(Command::Copy { from, to: self.place(to)?, size: bytes(words) })
    }

    fn clear(&self, words: std::ops::Range<usize>) -> Option<Command> {
        let size = Some(bytes(words.len())).filter(|&size| size > 0)?;
        Some(Command::Clear { at: self.place(words.start)?, size })
    }

    /// Reads the log of a batch that has run, and remembers the shapes that it clears.
    pub(super) fn read(&self, pass_of: &dyn Fn(Position) -> String) -> Outcome {
        let view = self.readback().map(|readback| {
            let range = ReadbackBuffer::mapped_range(readback);
            readback.buffer().get_mapped_range(range).map_err(|_| &readback.pool.device.faults)
        });
        let words: Vec<u32> = match view {
            Some(Ok(view)) => bytemuck::pod_collect_to_vec(&view),
            Some(Err(faults)) => {
                faults.lose("the sanitizer's log could not be mapped");
                return Outcome::default();
            }
            None => Vec::new(),
        };
        let log =
            Log { dispatches: &self.dispatches, layout: &self.layout, words: &words, pass_of };
        let mut needs_shadows_again = false;
        for dispatch in &self.dispatches {
            let repeat = dispatch.bound.pipeline.compiled(&dispatch.selection).repeat.as_ref();
            let next = match (repeat, &dispatch.shape) {
                (Some(repeat), Some(shape)) if log.is_clean(dispatch) => {
                    repeat.cleared.insert(shape.clone());
                    &repeat.program
                }
                _ => &dispatch.program,
            };
            needs_shadows_again |=
                next.info.as_ref().is_some_and(|info| !info.plan.variables.is_empty());
        }
        if let Some(buffers) = &self.buffers
            && !needs_shadows_again
            && self.layout.end > self.layout.log_end
        {
            buffers.source.release();
        }
        log.outcome()
    }
}

/// There is nothing for a dispatch that runs as it was recorded, and has nothing to report.
fn pick_program(run: &Run, position: Position, room: &mut Vec<u8>) -> Option<Checked> {
    let Command::Dispatch { bound, values: start, workgroups, selected } =
        &run.segment.commands[position.1]
    else {
        unreachable!("only a dispatch is checked")
    };
    let values = run.values();
    let selection = selected.get(values);
    let compiled = bound.pipeline.compiled(selection);
    let grid = match workgroups {
        Workgroups::Direct(sides) => Grid::Known(*sides),
        Workgroups::Variable(index) => Grid::Known(values.grids[*index]),
        Workgroups::Indirect(indirect) => grid_to_log(indirect),
    };
    let info = compiled.first.info.as_ref();
    let mut program = &compiled.first;
    let mut shape = None;
    if let Grid::Known(sides) = grid
        && let (Some(inputs), Some(repeat)) = (&info?.plan.shape, &compiled.repeat)
    {
        match write_shape(room, inputs, bound, &values.bytes[*start as usize..], sides) {
            Some(bytes) if repeat.cleared.contains(bytes) => program = &repeat.program,
            bytes => shape = bytes.map(Box::from),
        }
    }
    let (program, bound, selection) = (program.clone(), bound.clone(), selection.clone());
    Some(Checked { position, program, bound, selection, shape, grid, report: None })
}

fn grid_to_log(&IndirectGrid { ref grid, limit, is_derived }: &IndirectGrid) -> Grid {
    let offset = if is_derived { DerivedGrid::GIVEN_OFFSET } else { grid.offset };
    match grid.buffer.usage().contains(wgpu::BufferUsages::COPY_SRC) {
        true => {
            Grid::Indirect { given: Place { offset, ..grid.clone() }, limit, is_derived, logged: 0 }
        }
        false => Grid::Unknown,
    }
}

fn bind(dispatch: &mut Checked, hidden: &Hidden) -> Result<()> {
    let binding = dispatch.program.info.as_ref().and_then(|info| info.binding.as_ref());
    let (Some(binding), Some(report)) = (binding, &mut dispatch.report) else { return Ok(()) };
    let group = match &binding.shared_layout {
        None => hidden.group.clone(),
        Some(layout) => {
            let own = dispatch.bound.groups.iter().find(|group| group.index == binding.group);
            let window = (hidden.memory.buffer(), hidden.window);
            Arc::new(Group::with_buffer(
                &hidden.memory.pool.device,
                own,
                layout,
                binding.number,
                window,
            )?)
        }
    };
    report.group = Some((binding.group, group));
    Ok(())
}

fn bytes(words: usize) -> u64 {
    words as u64 * WORD
}
