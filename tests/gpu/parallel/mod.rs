//! Reduce, scan, compact and sort give what the standard library gives.
//!
//! `PARALLEL_SEEDS=N` repeats the random tests with that many seeds. On a real GPU, that is where a
//! race would show.

mod faults;
mod subgroups;

use checks::parallel::{Size, Sorting, all, compaction, extremes, keys, of_type};
use checks::{assert_close, noise};
use fastrand::Rng;
use pollster::block_on;
use wgpu_barrier::__private::Simulation;
use wgpu_barrier::{Context, Mat3, Vec3, WgslType, f16, wgpu};
use wgpu_barrier_kernels::parallel::{Reduce, Scan, Sort, compact, reduce, scan, sort};

use crate::support::*;

/// A team, a workgroup, a team's share of a sort, and the tiles of a sum, an extreme, a sort and a compaction.
const BOUNDARIES: [usize; 7] = [32, 256, 448, 1792, 2048, 3584, 8192];

fn seeds() -> impl Iterator<Item = Rng> {
    let seeds = std::env::var("PARALLEL_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    (0..seeds).map(Rng::with_seed)
}

fn check_each(gpu: &Context, sizes: &[Size]) -> Test {
    for mut rng in seeds() {
        for &size in sizes {
            match rng.u8(..3) {
                0 => block_on(of_type::<u32>(gpu, &mut rng, size))?,
                1 => block_on(of_type::<i32>(gpu, &mut rng, size))?,
                _ => block_on(of_type::<f32>(gpu, &mut rng, size))?,
            }
        }
    }
    Ok(())
}

fn around(boundaries: impl IntoIterator<Item = usize>) -> impl Iterator<Item = usize> {
    boundaries.into_iter().flat_map(|boundary| boundary - 1..=boundary + 1)
}

#[test]
fn every_length_around_a_tile() -> Test {
    let lens = around([1]).chain(around(BOUNDARIES)).chain(around([2 * 3584]));
    check_each(gpu(), &Vec::from_iter(lens.map(Size::whole)))
}

#[test]
fn every_count_around_a_tile() -> Test {
    let counts = around([1]).chain(around(BOUNDARIES));
    let sizes = counts.map(|count| Size { len: 8193, count: Some(count) });
    check_each(gpu(), &Vec::from_iter(sizes.chain([Size { len: 0, count: Some(0) }])))
}

#[test]
fn a_device_with_no_feature_gives_the_same() -> Test {
    Ok(block_on(all(bare(), 20_000))?)
}

/// So few workgroups fit in a grid that each takes several tiles.
#[test]
fn stretches_of_several_tiles() -> Test {
    let limits = wgpu::Limits { max_compute_workgroups_per_dimension: 4, ..Default::default() };
    let gpu = builder().limits(limits).blocking()?;
    let lens = around([4 * 1792, 4 * 3584, 4 * 8192]).map(Size::whole);
    let counts = around([2 * 8192]).map(|count| Size { len: 50_000, count: Some(count) });
    check_each(&gpu, &Vec::from_iter(lens.chain(counts)))
}

#[test]
fn large_tensors_fill_a_whole_binding() -> Test {
    // A software adapter would take minutes over the longest binding that it has.
    let own = builder().sanitize(false).blocking()?;
    let gpu = if own.encoder().is_on_cpu() { unsanitized() } else { &own };
    let len = gpu.limits().max_storage_buffer_binding_size as usize / 4;
    let mut values = gpu.zeros::<u32>(len)?;
    let mut sums = gpu.zeros(len)?;
    let mut total = gpu.buffer_with(&0)?;
    let marked = [0, 1792, len / 2, len - 1];

    let mut encoder = gpu.encoder();
    for index in marked {
        encoder.upload_at(values.write(), index, &[1])?;
    }
    scan(&mut encoder, Scan::inclusive(), values.read(), sums.write())?;
    let mut kept = gpu.zeros(4)?;
    compact(&mut encoder, values.read(), sums.read(), kept.write(), total.write())?;
    let mut place = gpu.buffer_with(&0)?;
    reduce(&mut encoder, Reduce::argmax(place.write()), sums.read(), total.write())?;
    sort(&mut encoder, Sort::new().descending().bits(0..1).values(sums.write()), values.write())?;
    encoder.submit()?;

    assert_eq!(fetch(gpu, kept.read()), [1, 2, 3, 4]);
    assert_eq!(fetch(gpu, place.read()) as usize, len - 1);
    assert_eq!(fetch(gpu, values.read().slice(..6)?), [1, 1, 1, 1, 0, 0]);
    assert_eq!(fetch(gpu, sums.read().slice(..6)?), [1, 2, 3, 4, 1, 1]);
    assert_eq!(fetch(gpu, sums.read().element(len - 1)?), 3);
    Ok(())
}

#[test]
#[ignore = "takes minutes on a software adapter; run it on a real GPU"]
fn lengths_that_fill_a_gpu() -> Test {
    let gpu = &own_gpu();
    let lens = around([512 * 3584, 1792 * 1792, 4096 * 1792]).chain([4096 * 8192 + 1]);
    check_each(gpu, &Vec::from_iter(lens.map(Size::whole)))?;
    block_on(all(gpu, 5_000_000))?;
    Ok(block_on(all(bare(), 5_000_000))?)
}

#[test]
fn with_nothing_proved_and_nothing_allowed_the_sanitizer_finds_no_fault() -> Test {
    let strict = Simulation { ignores_allow: true, ..Simulation::default() };
    let builder = builder().simulate(strict).sanitize(true).keep_runtime_checks(true);
    let gpu = builder.on_notice(|notice| panic!("{notice}")).blocking()?;
    block_on(all(&gpu, 13_000))?;
    Ok(gpu.sync().wait()?)
}

#[test]
fn every_range_of_bits_in_both_directions() -> Test {
    let rng = &mut Rng::with_seed(2);
    let given = Vec::from_iter((0..500).map(|_| f32::from_bits(rng.u32(..))));
    let ranges = [0..0, 32..32, 0..1, 31..32, 0..8, 5..14, 16..32, 3..20, 8..32, 0..25, 1..32];
    for (number, bits) in ranges.into_iter().enumerate() {
        let sorting = Sorting { is_descending: number % 2 == 1, has_values: true, bits };
        block_on(sorting.check(gpu(), &given, Size { len: 500, count: Some(400) }))?;
    }
    Ok(())
}

#[test]
fn floats_sort_as_by_total_cmp_and_a_nan_is_an_extreme() -> Test {
    let nan = f32::NAN;
    let given = [nan, 0.0, f32::INFINITY, -0.0, -nan, 1e-45, f32::NEG_INFINITY, 0.0, -1.0, nan];
    for is_descending in [false, true] {
        let sorting = Sorting { is_descending, has_values: true, bits: 0..32 };
        block_on(sorting.check(gpu(), &given, Size::whole(given.len())))?;
    }
    for values in [&given[1..], &given[1..4], &[0.0, -0.0, 0.0], &[f32::INFINITY; 3]] {
        block_on(extremes(gpu(), values, Size::whole(values.len())))?;
    }
    Ok(())
}

#[test]
fn a_sum_of_floats_is_close_and_the_same_on_every_run() -> Test {
    let gpu = gpu();
    let values = noise(
        &mut Rng::with_seed(3),
        if gpu.encoder().is_on_cpu() { 50_001 } else { 20_000_001 },
        1.0,
    );
    let x = gpu.buffer_from(&values)?;
    let run = || -> wgpu_barrier_kernels::Result<_> {
        let mut sums = gpu.zeros(x.len())?;
        let mut sum = gpu.buffer_with(&0.0)?;
        let mut encoder = gpu.encoder();
        scan(&mut encoder, Scan::inclusive(), x.read(), sums.write())?;
        reduce(&mut encoder, Reduce::sum(), x.read(), sum.write())?;
        encoder.submit()?;
        Ok([fetch(gpu, sums.read()), vec![fetch(gpu, sum.read())]].concat())
    };
    let mut sum = 0.0;
    let mut expected = Vec::from_iter(values.iter().map(|&value| {
        sum += f64::from(value);
        sum
    }));
    expected.push(sum);

    let first = run()?;
    assert_close("sums", &first, &expected, 2e-6);
    for _ in 0..3 {
        assert!(run()? == first);
    }
    Ok(())
}

#[test]
fn a_nan_or_an_infinity_reaches_the_later_sums_and_no_earlier_one() -> Test {
    let gpu = unsanitized();
    let mut values = vec![1.0; 5000];
    values[100] = f32::INFINITY;
    values[4000] = f32::NAN;
    let x = gpu.buffer_from(&values)?;
    let mut sums = gpu.zeros(x.len())?;
    let mut sum = gpu.buffer_with(&0.0)?;
    let mut encoder = gpu.encoder();
    scan(&mut encoder, Scan::exclusive(), x.read(), sums.write())?;
    reduce(&mut encoder, Reduce::sum(), x.read(), sum.write())?;
    encoder.submit()?;

    let sums = fetch(gpu, sums.read());
    assert!(sums[..=100].iter().copied().eq((0..=100u8).map(f32::from)));
    assert!(sums[101..=4000].iter().all(|&sum| sum == f32::INFINITY));
    assert!(sums[4001..].iter().all(|sum| sum.is_nan()));
    assert!(fetch(gpu, sum.read()).is_nan());
    Ok(())
}

#[test]
fn an_element_of_any_size_is_compacted() -> Test {
    #[derive(Clone, Debug, PartialEq, WgslType)]
    struct Particle {
        id: u32,
        position: Vec3,
        frame: Mat3,
    }
    let particle =
        |id| Particle { id, position: Vec3::new(id as f32, 1.0, 2.0), frame: Mat3::default() };

    let rng = &mut Rng::with_seed(4);
    for size in [0, 1, 2, 301, 302, 9001].map(Size::whole) {
        block_on(compaction(gpu(), rng, size, particle))?;
        block_on(compaction(gpu(), rng, size, |index| f16::from_f32((index % 2000) as f32)))?;
        block_on(compaction(gpu(), rng, size, |index| [index as u16, 7, !index as u16]))?;
    }
    block_on(compaction(gpu(), rng, Size::whole(9), |index| [index; 10_001]))?;
    Ok(())
}

#[test]
fn views_of_one_buffer_are_inputs_and_outputs_and_their_neighbours_are_left_alone() -> Test {
    let gpu = gpu();
    let mut words = vec![9; 320];
    words[..3].copy_from_slice(&[1, 0, 1]);
    words[64..67].copy_from_slice(&[30, 20, 10]);
    let mut arena = gpu.buffer_from(&words)?;
    let [keep, x, mut kept, mut sums, count] =
        arena.write().disjoint([0..3, 64..67, 128..131, 192..195, 256..257])?;
    let mut count = count.element(0)?;

    let mut encoder = gpu.encoder();
    compact(&mut encoder, keep.read(), x.read(), kept.reborrow(), count.reborrow())?;
    scan(&mut encoder, Scan::inclusive().count(count.read()), kept.read(), sums.reborrow())?;
    sort(&mut encoder, Sort::new().values(sums).count(count.read()), kept)?;
    encoder.submit()?;

    words[128..130].copy_from_slice(&[10, 30]);
    words[192..194].copy_from_slice(&[40, 30]);
    words[256] = 2;
    assert_eq!(fetch(gpu, arena.read()), words);
    Ok(())
}

#[test]
fn one_plan_compacts_and_sorts_another_number_in_each_replay() -> Test {
    let gpu = own_gpu();
    let rng = &mut Rng::with_seed(5);
    let values = keys::<i32>(rng, 9000);
    let x = gpu.buffer_from(&values)?;
    let mut keep = gpu.zeros(x.len())?;
    let mut kept = gpu.zeros(x.len())?;
    let mut count = gpu.buffer_with(&0)?;
    let mut recorder = gpu.encoder();
    compact(&mut recorder, keep.read(), x.read(), kept.write(), count.write())?;
    sort(&mut recorder, Sort::new().count(count.read()), kept.write())?;
    let plan = recorder.into_plan()?;

    for share in [1.0, 0.1, 0.0, 0.6] {
        let flags = Vec::from_iter(values.iter().map(|_| u32::from(rng.f32() < share)));
        let mut encoder = gpu.encoder();
        encoder.upload(keep.write(), &flags)?;
        encoder.replay(&plan)?;
        encoder.submit()?;
        let flagged = values.iter().zip(flags).filter(|&(_, flag)| flag != 0);
        let mut expected = Vec::from_iter(flagged.map(|(&value, _)| value));
        expected.sort_unstable();
        assert_eq!(fetch(&gpu, kept.read())[..fetch(&gpu, count.read()) as usize], expected);
    }
    Ok(())
}

#[test]
fn with_timestamps_no_kernel_is_checked_as_it_runs() -> Test {
    let gpu = builder().sanitize(false).keep_runtime_checks(false).blocking()?;
    let x = gpu.zeros::<u32>(10_001)?;
    let mut y = gpu.zeros(x.len())?;
    let mut values = gpu.zeros(x.len())?;
    let mut count = gpu.buffer_with(&0)?;
    let mut encoder = gpu.encoder();
    compact(&mut encoder, x.read(), x.read(), y.write(), count.write())?;
    sort(&mut encoder, Sort::new().values(values.write()), y.write())?;
    reduce(&mut encoder, Reduce::max(), x.read(), count.write())?;
    let profile = encoder.submit_profiled()?.wait()?;
    let checks = profile.spans().iter().flat_map(|span| &span.checks);
    let ours = Vec::from_iter(checks.filter(|check| !check.reason.contains("llvmpipe")));
    assert!(ours.is_empty(), "{ours:?}");
    Ok(())
}

#[test]
fn a_call_takes_one_real_pass_and_leaves_the_lowering_as_it_was() -> Test {
    let gpu = builder().sanitize(false).lowering(wgpu_barrier::Lowering::Separate).blocking()?;
    let mut x = gpu.zeros::<u32>(10_000)?;
    let mut encoder = gpu.encoder();
    sort(&mut encoder, Sort::new(), x.write())?;
    encoder.run(Increment { data: x.write() }, wgpu_barrier::Grid::threads(1))?;
    encoder.submit()?;
    assert_eq!(gpu.stats().passes, 2);
    Ok(())
}
