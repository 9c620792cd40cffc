//! What a grid from the GPU costs, and what may be allowed of one.

use checks::everyday::Number;
use wgpu_barrier::sanitizer::Fault;
use wgpu_barrier::{Atomic, Grid, Kernel, wgpu};

use super::{finding, plain};
use crate::support::{Test, fetch, run};
use crate::wrapping::raw_buffer;

#[derive(Kernel)]
#[kernel(proved, allow(clamped_count, reason = "the rest waits for the next frame"))]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
    @compute @workgroup_size(1) fn main() { atomicAdd(&total, 1u); }
")]
struct Count<'p> {
    total: Atomic<'p, u32>,
}

#[test]
fn a_count_is_worked_out_again_only_once_it_may_have_changed() -> Test {
    let gpu = plain();
    let mut count = gpu.buffer_with(&1)?;
    let mut total = gpu.buffer_with(&0)?;
    let mut encoder = gpu.encoder();
    for _ in 0..10 {
        encoder.run(Count { total: total.atomic() }, Grid::count(count.read(), 100))?;
    }
    encoder.submit()?;
    assert_eq!((gpu.stats().dispatches, fetch(&gpu, total.read())), (11, 10));

    let mut encoder = gpu.encoder();
    encoder.run(Count { total: count.atomic() }, Grid::workgroups(1))?;
    let plan = encoder.into_plan()?;
    let mut encoder = gpu.encoder();
    for change in 0..6 {
        encoder.run(Count { total: total.atomic() }, Grid::count(count.read(), 100))?;
        match change {
            0 => encoder.upload(count.write(), &20)?,
            1 => encoder.run(Count { total: count.atomic() }, Grid::workgroups(3))?,
            2 => encoder.replay(&plan)?,
            3 => encoder.copy(total.read(), count.write())?,
            _ => encoder.clear(count.write())?,
        }
    }
    encoder.submit()?;
    assert_eq!(fetch(&gpu, total.read()), 2 * (10 + 1 + 20 + 23 + 24));
    Ok(())
}

#[test]
fn a_count_may_be_clamped_on_purpose_and_may_be_long_for_a_proved_kernel() -> Test {
    let gpu = plain();
    for (count, capacity) in [(9, 4), (100_001, 200_000), (300_000, 200_000)] {
        let mut total = gpu.buffer_with(&0)?;
        let on_the_gpu = gpu.buffer_with(&count)?;
        run(
            &gpu,
            Count { total: total.atomic() },
            Grid::count(on_the_gpu.read(), capacity as usize),
        )?;
        assert_eq!(fetch(&gpu, total.read()), count.min(capacity));
    }
    Ok(())
}

#[test]
fn an_indirect_grid_that_cannot_be_bound_is_checked_by_a_copy() -> Test {
    use wgpu::BufferUsages as Usages;

    let gpu = plain();
    let raw = raw_buffer(gpu.device(), 12, Usages::INDIRECT | Usages::COPY_SRC | Usages::COPY_DST);
    let sides = gpu.labelled("grid").import::<[u32; 3]>(&raw)?;
    let mut dst = gpu.zeros(8)?;
    let mut encoder = gpu.encoder();
    encoder.upload(sides.write(), &[4, 1, 2])?;
    encoder.run(Number { dst: dst.write() }, Grid::indirect(sides.read()))?;
    encoder.clear(sides.write())?;
    encoder.submit()?;
    assert!(matches!(finding(&gpu, dst.read()).fault, Fault::FlatAxis { axis: "z", .. }));
    Ok(())
}
