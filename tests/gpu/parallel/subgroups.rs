//! WGSL may put any invocations in a subgroup. No device at hand does, so these renumber the lanes.

use wgpu_barrier::{Grid, Kernel, Read, Write};

use crate::support::*;

#[derive(Kernel)]
#[kernel(source = concat!(
    include_str!("../../../kernels/src/parallel/workgroup/sums.wgsl"),
    include_str!("../../../kernels/src/parallel/workgroup/subgroups.wgsl"),
    "
    const LANES = 256u;
    @group(0) @binding(0) var<storage> lanes: array<u32, LANES>;
    @group(0) @binding(1) var<storage> values: array<u32, LANES>;
    @group(0) @binding(2) var<storage, read_write> found: array<array<u32, 3>, LANES>;
    @compute @workgroup_size(LANES) fn main(given: Ids) {
        let ids = Ids(lanes[given.lane], given.subgroup_size, given.in_subgroup);
        let run = run_len(ids);
        let sums = sum_over_lanes(values[ids.lane], ids.lane, run);
        found[ids.lane] = array(run, sums.before, sums.all);
    }
"), one_workgroup)]
struct Renumbered<'p> {
    lanes: Read<'p, [u32; 256]>,
    values: Read<'p, [u32; 256]>,
    found: Write<'p, [[u32; 3]; 256]>,
}

#[test]
fn with_subgroups_out_of_order_sums_are_still_right() -> Test {
    let gpu = own_gpu();
    let rng = &mut fastrand::Rng::with_seed(1);
    let values: [u32; 256] = std::array::from_fn(|_| rng.u32(..1000));
    let in_order = std::array::from_fn(|lane| lane as u32);
    let mut two_swapped = in_order;
    two_swapped.swap(200, 201);
    let mut shuffled = in_order;
    rng.shuffle(&mut shuffled);

    for lanes in [in_order, two_swapped, shuffled] {
        let mut found = gpu.buffer_with(&[[0; 3]; 256])?;
        let given = [gpu.buffer_with(&lanes)?, gpu.buffer_with(&values)?];
        let kernel =
            Renumbered { lanes: given[0].read(), values: given[1].read(), found: found.write() };
        run(&gpu, kernel, Grid::workgroups(1))?;
        for (lane, [run, before, all]) in fetch(&gpu, found.read()).into_iter().enumerate() {
            assert_eq!(run > 1, lanes == in_order);
            assert_eq!(before, values[..lane].iter().sum::<u32>());
            assert_eq!(all, values.iter().sum::<u32>());
        }
    }
    Ok(())
}
