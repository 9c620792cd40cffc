//! Checks one dispatch and records it.

use std::sync::Arc;

use super::Encoder;
use crate::device::Purpose;
use crate::error::{Error, Result};
use crate::grid::{Form, Grid, Sides, Unit};
use crate::kernel::Argument;
use crate::resource::{Access, Region};
use crate::submit::{Bound, Call, Command, Launch, VariableGrid};
use crate::{Kernel, Read, Vec2, Write};

/// Turns a count of threads into an indirect grid.
#[derive(Kernel)]
#[kernel(
    one_workgroup,
    source = "
    @group(0) @binding(0) var<uniform> capacity_and_width: vec2u;
    @group(0) @binding(1) var<storage, read> count: u32;
    @group(0) @binding(2) var<storage, read_write> workgroups: array<u32, 3>;

    @compute @workgroup_size(1)
    fn main() {
        let threads = min(count, capacity_and_width.x);
        let width = capacity_and_width.y;
        workgroups = array(threads / width + u32(threads % width != 0u), 1u, 1u);
    }
"
)]
struct GridFromCount<'p> {
    capacity_and_width: Vec2<u32>,
    count: Read<'p, u32>,
    workgroups: Write<'p, [u32; 3]>,
}

impl Encoder {
    pub(super) fn dispatch(&mut self, call: Call<'_>, grid: Grid<'_>) -> Result<()> {
        if matches!(&grid.0, Form::Direct(_, Sides::Fixed(sides)) if sides.contains(&0))
            || matches!(grid.0, Form::Count { capacity: 0, .. })
        {
            return Ok(());
        }
        self.runtime.pool.faults.check_alive()?;
        let bound = self.runtime.bind(call, &mut self.key)?;
        let grid_region = grid.region();
        if let Some(region) = grid_region {
            self.check_grid_buffer(call, region)?;
        }
        let uses = || {
            let fields =
                call.tokens().map(|(binding, access, region)| (binding.field, access, region));
            let uses = fields.chain(grid_region.map(|region| ("grid", Access::Read, region)));
            uses.filter(|(_, _, region)| region.memory.is_aliased())
        };
        let aliased = uses().next().is_some();
        if aliased {
            uses().try_for_each(|it| self.overlaps.check(call.kernel.name, it))?;
        }

        let limits = &self.runtime.pool.limits;
        match grid.0 {
            Form::Direct(unit, sides) => {
                let counts = bound.pipeline.workgroups(unit, sides.now(), limits)?;
                let variable = matches!(sides, Sides::Variable(_)).then(|| VariableGrid {
                    pipeline: bound.pipeline.clone(),
                    unit,
                    sides,
                });
                self.record(call, bound, |encoder| {
                    let Some(variable) = variable else { return Launch::Direct(counts) };
                    let segment = &mut encoder.recording.open;
                    segment.variable_grids.push(variable);
                    segment.values.grids.push(counts);
                    Launch::Variable(segment.values.grids.len() - 1)
                });
            }
            Form::Indirect(region) => {
                check_indirect(call, region)?;
                self.record_indirect(call, bound, region);
            }
            Form::Count { count, capacity } => self.record_counted(call, bound, count, capacity)?,
        }
        if aliased {
            uses().for_each(|it| self.overlaps.insert(call.kernel.name, it));
        }
        Ok(())
    }

    fn check_grid_buffer(&self, call: Call<'_>, grid: Region<'_>) -> Result<()> {
        grid.memory.check_owner(&self.runtime.pool)?;
        match call.tokens().find(|&(_, access, it)| access != Access::Read && it.overlaps(grid)) {
            Some((binding, ..)) => Err(call.hazard(binding.field, "grid", grid)),
            None => Ok(()),
        }
    }

    /// Nothing in this pass writes the count, so the grid can be made just before it is needed.
    fn record_counted(
        &mut self,
        call: Call<'_>,
        bound: Arc<Bound>,
        count: Region<'_>,
        capacity: usize,
    ) -> Result<()> {
        bound.pipeline.workgroups(Unit::Threads, [capacity, 1, 1], &self.runtime.pool.limits)?;
        let size = size_of::<[u32; 3]>() as u64;
        let memory = self.runtime.acquire(Purpose::Storage, size, &"grid".into())?;
        let workgroups = Region::whole(&memory, size);
        let helper = GridFromCount {
            capacity_and_width: Vec2::new(
                capacity.try_into().unwrap_or(u32::MAX),
                bound.pipeline.workgroup_size[0],
            ),
            count: Read::new(count),
            workgroups: Write::new(workgroups),
        };
        helper.with_arguments(|kernel, arguments, overrides| {
            let helper = Call { kernel, arguments, overrides };
            let bound = self.runtime.bind(helper, &mut self.key)?;
            self.record(helper, bound, |_| Launch::Direct([1; 3]));
            Ok(())
        })?;
        self.record_indirect(call, bound, workgroups);
        Ok(())
    }

    fn record_indirect(&mut self, call: Call<'_>, bound: Arc<Bound>, grid: Region<'_>) {
        self.record(call, bound, |encoder| {
            Launch::Indirect(Box::new(encoder.recording.place(grid)))
        });
    }

    /// `launch` runs once it is settled which segment the dispatch is in.
    #[inline]
    fn record(
        &mut self,
        call: Call<'_>,
        bound: Arc<Bound>,
        launch: impl FnOnce(&mut Self) -> Launch,
    ) {
        let mut uniforms =
            self.recording.begin_dispatch(bound.value_bytes, self.runtime.uniform_alignment());
        let segment = &mut self.recording.open;
        let variables = segment.variables.len();
        for &(argument, offset, size) in &bound.values {
            let bytes = &mut segment.values.bytes[uniforms + offset..][..size];
            match call.arguments[argument] {
                Argument::Value(value) => value.write_to(bytes),
                Argument::Variable(cell) => {
                    let value = cell.0.lock();
                    bytes[..value.len()].copy_from_slice(&value);
                    segment.variables.push((uniforms + offset, cell.clone()));
                }
                _ => {}
            }
        }
        if bound.value_bytes > 0 && segment.variables.len() == variables {
            uniforms = self.recording.share_constants(uniforms);
        }
        for (_, region) in call.arguments.iter().filter_map(|argument| argument.token()) {
            self.recording.hold(region.memory);
        }
        let launch = launch(self);
        self.recording.push(Command::Dispatch { bound, uniforms: uniforms as u32, launch });
    }
}

fn check_indirect(call: Call<'_>, grid: Region<'_>) -> Result<()> {
    let refuse = |reason| Err(Error::BadGrid { kernel: call.kernel.name, reason });
    if call.kernel.one_workgroup {
        return refuse(
            "it is declared `one_workgroup`, which an indirect grid cannot promise".into(),
        );
    }
    if let Some(writer) = call.writer_of(grid) {
        return refuse(format!(
            "its indirect grid lies in the buffer that `{}` binds as writable",
            writer.field
        ));
    }
    grid.memory.check_buffer_usage(wgpu::BufferUsages::INDIRECT)
}
