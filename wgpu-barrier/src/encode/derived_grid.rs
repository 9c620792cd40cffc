//! Indirect grids that a kernel of ours works out just before their dispatch.

use std::sync::Arc;

use crate::bind::{Call, Dispatch, Launch, PassState};
use crate::device::{Memory, Purpose, WORD};
use crate::error::Result;
use crate::grid::{Form, Grid};
use crate::record::Recording;
use crate::resource::{Read, Region, Write};
use crate::runtime::Runtime;
use crate::{Kernel, WgslType};

#[derive(WgslType)]
struct Settings {
    start: u32,
    most: u32,
    workgroup_width: u32,
}

/// For [`Grid::count`].
#[derive(Kernel)]
#[kernel(one_workgroup, proved, wgsl = "src/encode/derived_grid.wgsl", entry = "from_count")]
struct GridFromCount<'p> {
    settings: Settings,
    words: Read<'p, [u32]>,
    workgroups: Write<'p, [u32; 3]>,
}

/// Empties a grid that is past the limit, on a device that might run it.
#[derive(Kernel)]
#[kernel(one_workgroup, proved, wgsl = "src/encode/derived_grid.wgsl", entry = "within_limit")]
struct GridWithinLimit<'p> {
    settings: Settings,
    words: Read<'p, [u32]>,
    workgroups: Write<'p, [u32; 3]>,
}

/// Records a dispatch, after the one that works out its grid if it needs that. Only that one can
/// fail, for want of memory.
///
/// Nothing in the open pass writes the input, so both can be part of that pass.
#[inline]
pub(super) fn record(
    runtime: &Runtime,
    recording: &mut Recording,
    dispatch: Dispatch<'_>,
    grid: &Grid<'_>,
) -> Result<()> {
    let device = &runtime.device;
    let [workgroup_width, ..] = dispatch.bound.pipeline.workgroup_size;
    // The input may be any element of an array, and a binding must start where a view can.
    let locate = |input: Region<'_>, most| {
        let before = input.start % device.view_alignment();
        (Settings { start: (before / WORD) as u32, most, workgroup_width }, input.start - before)
    };
    match grid.form {
        Form::Count { count, capacity } => {
            let (settings, start) = locate(count, capacity.try_into().unwrap_or(u32::MAX));
            let words = Read::new(Region { start, ..count });
            let derived = new_grid(runtime)?;
            let grid = Region::whole(&derived);
            run(
                runtime,
                recording,
                GridFromCount { settings, words, workgroups: Write::new(grid) },
            )?;
            recording
                .dispatch(Dispatch { launch: Launch::Indirect { grid, given: grid }, ..dispatch });
        }
        Form::Indirect(given) if !device.skips_large_grids && is_bindable(given) => {
            let (settings, start) =
                locate(given, device.limits.max_compute_workgroups_per_dimension);
            let words = Read::new(Region { start, ..given });
            let derived = new_grid(runtime)?;
            let grid = Region::whole(&derived);
            run(
                runtime,
                recording,
                GridWithinLimit { settings, words, workgroups: Write::new(grid) },
            )?;
            recording.dispatch(Dispatch { launch: Launch::Indirect { grid, given }, ..dispatch });
        }
        Form::Indirect(_) | Form::Direct { .. } => recording.dispatch(dispatch),
    }
    Ok(())
}

fn is_bindable(grid: Region<'_>) -> bool {
    grid.memory.buffer().usage().contains(wgpu::BufferUsages::STORAGE)
}

fn new_grid(runtime: &Runtime) -> Result<Arc<Memory>> {
    runtime.allocator.acquire(Purpose::Storage, size_of::<[u32; 3]>() as u64, &"grid".into())
}

fn run<'p>(runtime: &Runtime, recording: &mut Recording, kernel: impl Kernel<'p>) -> Result<()> {
    kernel.with_arguments(|kernel, arguments, overrides| {
        // It reads only the input, which has been checked against the pass as the user's grid.
        let call = Call { kernel, arguments, overrides };
        let pass = &mut PassState::default();
        recording.dispatch(runtime.binder.bind(call, &Grid::workgroups(1), pass)?);
        Ok(())
    })
}
