//! [`Grid::count`]: a kernel that turns a count of threads into an indirect grid.

use std::sync::Arc;

use crate::bind::{Call, PassState};
use crate::device::{Memory, Purpose, WORD};
use crate::error::Result;
use crate::grid::Grid;
use crate::record::Recording;
use crate::resource::{Read, Region, Write};
use crate::runtime::Runtime;
use crate::{Kernel, WgslType};

#[derive(WgslType)]
struct Settings {
    index: u32,
    capacity: u32,
    workgroup_width: u32,
}

#[derive(Kernel)]
#[kernel(
    one_workgroup,
    proved,
    source = "
    struct Settings { index: u32, capacity: u32, workgroup_width: u32 }

    @group(0) @binding(0) var<uniform> settings: Settings;
    @group(0) @binding(1) var<storage, read> words: array<u32>;
    @group(0) @binding(2) var<storage, read_write> workgroups: array<u32, 3>;

    @compute @workgroup_size(1)
    fn main() {
        let threads = min(words[settings.index], settings.capacity);
        let width = settings.workgroup_width;
        workgroups = array(threads / width + u32(threads % width != 0u), 1u, 1u);
    }
"
)]
struct GridFromCount<'p> {
    settings: Settings,
    words: Read<'p, [u32]>,
    workgroups: Write<'p, [u32; 3]>,
}

/// Records the dispatch that works out the grid, and gives the buffer that will hold it.
///
/// Nothing in the open pass writes the count, so this dispatch can be part of that pass.
pub(super) fn count_workgroups(
    runtime: &Runtime,
    recording: &mut Recording,
    count: Region<'_>,
    capacity: usize,
    workgroup_width: u32,
) -> Result<Arc<Memory>> {
    let size = size_of::<[u32; 3]>() as u64;
    let workgroups = runtime.allocator.acquire(Purpose::Storage, size, &"grid".into())?;
    // The count may be any element of an array, and a binding must start where a view can.
    let before = count.start % runtime.device.view_alignment();
    let words = Region { start: count.start - before, ..count };
    let settings = Settings {
        index: (before / WORD) as u32,
        capacity: capacity.try_into().unwrap_or(u32::MAX),
        workgroup_width,
    };
    let kernel = GridFromCount {
        settings,
        words: Read::new(words),
        workgroups: Write::new(Region::whole(&workgroups)),
    };
    kernel.with_arguments(|kernel, arguments, overrides| {
        // It reads only the count, which has been checked against the pass as the user's grid.
        let call = Call { kernel, arguments, overrides };
        let pass = &mut PassState::default();
        let dispatch = runtime.binder.bind(call, &Grid::workgroups(1), pass)?;
        recording.dispatch(dispatch);
        Ok(())
    })?;
    Ok(workgroups)
}
