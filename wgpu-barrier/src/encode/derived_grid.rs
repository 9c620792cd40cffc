//! Holds a grid from the GPU to its limit, with a kernel of ours that runs before its first use.

use std::sync::Arc;

use crate::bind::{Call, Dispatch, GridLimit, Launch, PassState};
use crate::device::{Memory, Purpose, WORD};
use crate::error::Result;
use crate::grid::Grid;
use crate::record::{DerivedGrid, Recording};
use crate::resource::{Read, Region, Write};
use crate::runtime::Runtime;
use crate::{Kernel, Vec3, WgslType};

#[derive(WgslType)]
struct Settings {
    most: Vec3<u32>,
    start: u32,
    capacity: u32,
    workgroup_width: u32,
}

/// For [`Grid::count`].
#[derive(Kernel)]
#[kernel(one_workgroup, proved, wgsl = "src/encode/derived_grid.wgsl", entry = "from_count")]
struct GridFromCount<'p> {
    settings: Settings,
    words: Read<'p, [u32]>,
    derived: Write<'p, DerivedGrid>,
}

/// Empties an indirect grid that has more workgroups than its kernel may.
#[derive(Kernel)]
#[kernel(one_workgroup, proved, wgsl = "src/encode/derived_grid.wgsl", entry = "within_limit")]
struct GridWithinLimit<'p> {
    settings: Settings,
    words: Read<'p, [u32]>,
    derived: Write<'p, DerivedGrid>,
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
) -> Result<()> {
    let derived = match dispatch.launch {
        Launch::Indirect { given, limit, is_derived: true } => {
            let known = recording.grids.find(given, limit);
            Some(known.map_or_else(|| derive(runtime, recording, given, limit), Ok)?)
        }
        _ => None,
    };
    recording.dispatch(dispatch, derived.as_ref().map(Region::whole));
    Ok(())
}

fn derive(
    runtime: &Runtime,
    recording: &mut Recording,
    given: Region<'_>,
    limit: GridLimit,
) -> Result<Arc<Memory>> {
    let device = &runtime.device;
    let size = DerivedGrid::LAYOUT.size as u64;
    let memory = runtime.allocator.acquire(Purpose::Storage, size, &"grid".into())?;
    let derived = Write::new(Region::whole(&memory));
    // The input may be any element of an array, and a binding must start where a view can.
    let before = given.start % device.view_alignment();
    let words = Read::new(Region { start: given.start - before, ..given });
    let start = (before / WORD) as u32;
    match limit {
        GridLimit::Workgroups(most) => {
            let settings = Settings { most: most.into(), start, capacity: 0, workgroup_width: 0 };
            run(runtime, recording, GridWithinLimit { settings, words, derived })?;
        }
        GridLimit::Count { capacity, workgroup_width } => {
            let longest_row = device.most_proved_workgroups();
            let settings =
                Settings { most: [longest_row; 3].into(), start, capacity, workgroup_width };
            run(runtime, recording, GridFromCount { settings, words, derived })?;
        }
    }
    recording.grids.insert(given, limit, memory.clone());
    Ok(memory)
}

fn run<'p>(runtime: &Runtime, recording: &mut Recording, kernel: impl Kernel<'p>) -> Result<()> {
    kernel.with_arguments(|kernel, arguments, overrides| {
        // It reads only the input, which has been checked against the pass as the user's grid.
        let call = Call { kernel, arguments, overrides };
        let pass = &mut PassState::default();
        recording.dispatch(runtime.binder.bind(call, &Grid::workgroups(1), pass)?, None);
        Ok(())
    })
}
