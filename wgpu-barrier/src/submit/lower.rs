//! Turns recorded commands into wgpu's.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::batch::{Batch, PlacedRun};
use super::parts::Parts;
use super::receipt::Receipts;
use super::sanitize::Checked;
use crate::bind::{Bound, Group};
use crate::device::{Device, WORD};
use crate::record::{Command, Place, Values, Workgroups};

/// wgpu gathers the barriers for a pass's first uses at its start, and emits one for each
/// dispatch after that. From this many dispatches on, that saves more than a real pass costs.
const WIDE_PASS: usize = 8;

/// How typed passes become [`wgpu::ComputePass`]es. The checks and the results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lowering {
    /// One real pass for each typed pass.
    #[default]
    Separate,
    /// A typed pass of few dispatches joins the real pass before it, which is several times
    /// cheaper. WebGPU orders the dispatches within a pass, so nothing else changes.
    Merged,
}

/// A wgpu encoder with the commands of these batches.
pub(super) fn lower(
    device: &Device,
    ring: &wgpu::Buffer,
    receipts: Option<&Arc<Receipts>>,
    batches: &[Batch],
) -> wgpu::CommandEncoder {
    let mut encoder = device.raw.create_command_encoder(&Default::default());
    for batch in batches {
        let mut parts = Parts::new(&mut encoder, receipts.map(Receipts::issue));
        #[cfg(feature = "simulation")]
        {
            parts.aborted = device.aborted(batch.labels());
        }
        if let Some(staging) = batch.staging.as_ref().filter(|_| batch.uses_ring()) {
            let size = batch.value_bytes() as u64;
            parts.for_a_transfer().copy_buffer_to_buffer(staging.buffer(), 0, ring, 0, size);
        }
        let mut lowerer = Lowerer {
            parts,
            batch,
            checked: &batch.checks.dispatches,
            offsets: Vec::new(),
            dispatches: 0,
        };
        lowerer.lower_batch();
        device.counters.passes.fetch_add(lowerer.parts.passes as u64, Relaxed);
        device.counters.dispatches.fetch_add(lowerer.dispatches as u64, Relaxed);
        *batch.receipt.lock() = lowerer.parts.finish();
    }
    device.counters.submissions.fetch_add(1, Relaxed);
    encoder
}

struct Lowerer<'a> {
    parts: Parts<'a>,
    batch: &'a Batch,
    /// The batch's checked dispatches that are still to come.
    checked: &'a [Checked],
    /// Room for a bind group's dynamic offsets.
    offsets: Vec<u32>,
    dispatches: usize,
}

impl<'a> Lowerer<'a> {
    fn lower_batch(&mut self) {
        let Batch { checks, staging, runs, .. } = self.batch;
        let offset = self.batch.value_bytes() as u64;
        let headers =
            staging.as_ref().map(|staging| Place { buffer: staging.buffer().clone(), offset });
        checks.prologue(headers).for_each(|command| self.transfer(&command));
        for (position, run) in runs.iter().enumerate() {
            let checked = self.checked;
            self.lower_run(position, run);
            let passed = &checked[..checked.len() - self.checked.len()];
            checks.after(passed).iter().for_each(|command| self.transfer(command));
        }
        checks.epilogue().iter().for_each(|command| self.transfer(command));
    }

    fn lower_run(&mut self, position: usize, placed: &'a PlacedRun) {
        let is_timed = self.batch.timestamps.is_some();
        let mut pass_label = "";
        for (at, command) in placed.run.segment.commands.iter().enumerate() {
            match command {
                Command::Pass { label, dispatches, may_merge } => {
                    pass_label = label;
                    let joins = *may_merge && *dispatches < WIDE_PASS;
                    match &mut self.parts.pass {
                        Some(pass) if joins && *dispatches > 0 && pass.label != label => {
                            pass.label = label;
                            pass.raw.insert_debug_marker(label);
                        }
                        Some(_) if !joins => self.parts.end_pass(),
                        _ => {}
                    }
                }
                Command::Dispatch { bound, values, workgroups, selected } => {
                    let checked = self.take_checked((position, at));
                    if let Workgroups::Variable(grid) = workgroups
                        && placed.run.values().grids[*grid].contains(&0)
                        && checked.is_none()
                        && !is_timed
                    {
                        continue;
                    }
                    // Timestamps are written at the ends of a real pass.
                    if is_timed || self.parts.pass.is_none() {
                        self.begin_pass(pass_label);
                    }
                    let usual =
                        || &bound.pipeline.compiled(selected.get(placed.run.values())).first;
                    let program = checked.map_or_else(usual, |checked| &checked.program);
                    self.bind(&program.raw, bound, checked, placed, *values as usize);
                    self.launch(workgroups, placed.run.values());
                }
                &Command::Upload { from, ref to, size } => {
                    if let Some(staging) = &self.batch.staging {
                        self.copy(staging.buffer(), (placed.offset + from) as u64, to, size);
                    }
                }
                transfer => self.transfer(transfer),
            }
        }
    }

    /// The checks of the dispatch at this position, if it has any, after the commands that they need.
    #[inline]
    fn take_checked(&mut self, position: (usize, usize)) -> Option<&'a Checked> {
        let checked = self.checked.first().filter(|checked| checked.position == position)?;
        self.checked = &self.checked[1..];
        self.batch.checks.before(checked).for_each(|command| self.transfer(&command));
        Some(checked)
    }

    fn transfer(&mut self, command: &Command) {
        match command {
            Command::Copy { from, to, size } => self.copy(&from.buffer, from.offset, to, *size),
            Command::Clear { size: 0, .. } => {}
            Command::Clear { at, size } => {
                self.parts.for_a_transfer().clear_buffer(&at.buffer, at.offset, Some(*size));
            }
            Command::ToTexture(copy) => {
                let encoder = self.parts.for_a_transfer();
                encoder.copy_buffer_to_texture(copy.buffer_side(), copy.texture_side(), copy.size);
            }
            Command::FromTexture(copy) => {
                let encoder = self.parts.for_a_transfer();
                encoder.copy_texture_to_buffer(copy.texture_side(), copy.buffer_side(), copy.size);
            }
            Command::Resolve { set, count, to } => {
                self.parts.for_a_transfer().resolve_query_set(
                    set,
                    0..*count,
                    &to.buffer,
                    to.offset,
                );
            }
            Command::Pass { .. } | Command::Dispatch { .. } | Command::Upload { .. } => {
                unreachable!("these are lowered with their run's values")
            }
        }
    }

    fn copy(&mut self, from: &wgpu::Buffer, offset: u64, to: &Place, size: u64) {
        self.parts
            .for_a_transfer()
            .copy_buffer_to_buffer(from, offset, &to.buffer, to.offset, size);
    }

    fn begin_pass(&mut self, label: &'a str) {
        let timestamps = self.batch.timestamps.as_ref();
        self.parts
            .begin_pass(label, timestamps.map(|timestamps| timestamps.writes(self.dispatches)));
    }

    /// `values` is where the dispatch's values start among the run's.
    #[inline]
    fn bind(
        &mut self,
        pipeline: &'a wgpu::ComputePipeline,
        bound: &Bound,
        checked: Option<&Checked>,
        placed: &PlacedRun,
        values: usize,
    ) {
        let pass = self.parts.pass.as_mut().expect("a dispatch is recorded only after its pass");
        if !pass.pipeline.is_some_and(|current| std::ptr::eq(current, pipeline)) {
            pass.pipeline = Some(pipeline);
            pass.raw.set_pipeline(pipeline);
        }
        let in_ring = (placed.offset + values) as u32;
        let mut set = |index, group: &Group, hidden: Option<u32>| {
            self.offsets.clear();
            self.offsets.extend(group.offsets.iter().map(|slot| in_ring + slot));
            self.offsets.extend(hidden);
            pass.raw.set_bind_group(index, &group.raw, &self.offsets);
        };
        bound.groups.iter().for_each(|group| set(group.index, group, None));
        if let Some(report) = checked.and_then(|checked| checked.report.as_ref())
            && let Some((index, group)) = &report.group
        {
            set(*index, group, Some(report.header as u32 * WORD as u32));
        }
        if let Some(slot) = bound.immediate.clone() {
            pass.raw.set_immediates(0, &placed.run.values().bytes[values..][slot]);
        }
    }

    #[inline]
    fn launch(&mut self, workgroups: &Workgroups, values: &Values) {
        let pass = self.parts.pass.as_mut().expect("a dispatch is recorded only after its pass");
        self.dispatches += 1;
        let [x, y, z] = match workgroups {
            Workgroups::Direct(counts) => *counts,
            Workgroups::Variable(index) => values.grids[*index],
            Workgroups::Indirect(indirect) => {
                let grid = &indirect.grid;
                return pass.raw.dispatch_workgroups_indirect(&grid.buffer, grid.offset);
            }
        };
        pass.raw.dispatch_workgroups(x, y, z);
    }
}
