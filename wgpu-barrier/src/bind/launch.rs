//! Checks a grid against its kernel, and turns it into workgroups.

use std::sync::Arc;

use wgpu_barrier_shader::model::condition::MAX_WORKGROUPS;

use super::{Call, GridSize, Pipeline};
use crate::device::{Pool, WORD};
use crate::error::{Error, Result};
use crate::grid::{Form, Grid, Sides, Unit};
use crate::resource::{Access, Region};

/// Where a dispatch gets its number of workgroups.
pub(crate) enum Launch<'a> {
    Direct([u32; 3]),
    /// The workgroups for now. A replay works them out again.
    Variable([u32; 3], VariableGrid),
    Indirect {
        /// The sides or the count that the program gave.
        given: Region<'a>,
        limit: GridLimit,
        /// Whether a kernel of ours is to work out the grid that runs. It must be able to bind `given`.
        is_derived: bool,
    },
}

/// What a grid from the GPU may be. More is a fault.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GridLimit {
    Workgroups([u32; 3]),
    Count { capacity: u32, workgroup_width: u32 },
}

/// A grid whose sides are a [`Variable`](crate::Variable).
pub(crate) struct VariableGrid {
    pipeline: Arc<Pipeline>,
    unit: Unit,
    sides: Sides,
}

impl<'a> Launch<'a> {
    #[inline]
    pub(super) fn new(
        call: Call<'_>,
        grid: &Grid<'a>,
        pipeline: &Arc<Pipeline>,
        pool: &Arc<Pool>,
    ) -> Result<(Self, GridSize)> {
        match grid.form {
            Form::Direct { unit, sides: Sides::Fixed(sides) } => {
                let workgroups = pipeline.workgroups(unit, sides)?;
                Ok((Self::Direct(workgroups), GridSize::Exactly(workgroups)))
            }
            Form::Direct { unit, ref sides } => {
                let grid = VariableGrid { pipeline: pipeline.clone(), unit, sides: sides.clone() };
                let workgroups = grid.workgroups()?;
                Ok((Self::Variable(workgroups, grid), GridSize::Exactly(workgroups)))
            }
            Form::Negative(side) => {
                let reason = format!("a side of its grid is {side}, but the least is 0");
                Err(Error::BadGrid { kernel: call.kernel.name, reason })
            }
            Form::Indirect(workgroups) => {
                check_grid_buffer(call, workgroups, pool)?;
                check_indirect(call, workgroups)?;
                let is_proved = call.kernel.proof.demanded.is_some();
                let on_the_device = pipeline.device_limit.limit as u32;
                let longest =
                    if is_proved { pool.device.most_proved_workgroups() } else { on_the_device };
                let allowed = pipeline.max_workgroups.map(|side| longest.min(side as u32));
                let bindable = workgroups.memory.check_buffer_usage(wgpu::BufferUsages::STORAGE);
                let is_derived = bindable.is_ok();
                let most = match bindable {
                    Ok(()) => allowed,
                    Err(_) if pool.device.skips_large_grids && longest == on_the_device => {
                        [longest; 3]
                    }
                    Err(unbindable) if is_proved => return Err(unbindable),
                    Err(_) => [u32::MAX; 3],
                };
                let limit = GridLimit::Workgroups(allowed);
                Ok((
                    Self::Indirect { given: workgroups, limit, is_derived },
                    GridSize::AtMost(most),
                ))
            }
            Form::Count { count, capacity } => {
                check_grid_buffer(call, count, pool)?;
                let capacity = capacity.try_into().unwrap_or(u32::MAX);
                let [workgroup_width, ..] = pipeline.workgroup_size;
                let limit = GridLimit::Count { capacity, workgroup_width };
                let size = size_for_count(pipeline, capacity.div_ceil(workgroup_width))?;
                Ok((Self::Indirect { given: count, limit, is_derived: true }, size))
            }
        }
    }
}

impl VariableGrid {
    /// The workgroups that cover the variable's current value, if the kernel may have so many.
    pub(crate) fn workgroups(&self) -> Result<[u32; 3]> {
        self.pipeline.workgroups(self.unit, self.sides.now())
    }
}

/// A row of workgroups that is too long for the device, or for a proof, is cut into several.
fn size_for_count(pipeline: &Pipeline, workgroups: u32) -> Result<GridSize> {
    let [most, ..] = pipeline.max_workgroups;
    let longest_row = most.min(MAX_WORKGROUPS.into());
    if (longest_row + 1..=longest_row * most).contains(&workgroups.into()) {
        return Ok(GridSize::Folded);
    }
    pipeline.workgroups(Unit::Workgroups, [workgroups as usize, 1, 1]).map(GridSize::AtMost)
}

fn check_grid_buffer(call: Call<'_>, grid: Region<'_>, pool: &Arc<Pool>) -> Result<()> {
    grid.memory.check_owner(pool)?;
    grid.check_start(WORD)?;
    match call.tokens().find(|token| token.access != Access::Read && token.region.overlaps(grid)) {
        Some(writer) => Err(call.hazard(writer.binding.field, "grid", grid)),
        None => Ok(()),
    }
}

fn check_indirect(call: Call<'_>, grid: Region<'_>) -> Result<()> {
    let refuse = |reason| Err(Error::BadGrid { kernel: call.kernel.name, reason });
    if call.kernel.one_workgroup {
        let reason = "it is declared `one_workgroup`, which an indirect grid cannot promise";
        return refuse(reason.into());
    }
    if call.kernel.flat_axes == [true; 3] {
        let reason =
            "a second workgroup would write the same places, and an indirect grid may have one";
        return refuse(reason.into());
    }
    if let Some(writer) = call.writer_of(grid) {
        let reason =
            format!("its indirect grid lies in the buffer that `{writer}` binds as writable");
        return refuse(reason);
    }
    grid.memory.check_buffer_usage(wgpu::BufferUsages::INDIRECT)
}
