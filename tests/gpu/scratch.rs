//! Buffers that an encoder makes, and reuses once they are dropped.

use wgpu_barrier::{
    Buffer, Encoder, Error, Grid, Kernel, Lowering, Out, Read, Result, Vec3, Write,
};

use crate::support::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage> src: array<u32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        dst[id.x] += src[id.x] + 1u;
    }
")]
struct AddNext<'p> {
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}

/// It adds to its output, so it is right only if that starts at zero.
fn layer(encoder: &mut Encoder, x: &Buffer<[u32]>, len: usize) -> Result<Buffer<[u32]>> {
    encoder.all_or_nothing(|encoder| {
        let mut y = encoder.scratch(len)?;
        encoder.run(AddNext { src: x.read(), dst: y.write() }, Grid::threads(1))?;
        Ok(y)
    })
}

#[test]
fn a_plan_of_many_layers_holds_two_and_each_starts_at_zero_in_every_replay() -> Test {
    let gpu = own_gpu();
    let before = gpu.stats().live_bytes;
    let mut encoder = gpu.encoder();
    let mut x = encoder.scratch(1 << 18)?;
    // There are more than one segment holds, and their lengths differ.
    for depth in 0..600 {
        x = layer(&mut encoder, &x, (1 << 18) - depth)?;
    }
    assert_eq!(x.len(), (1 << 18) - 599);
    assert_eq!(gpu.stats().live_bytes - before, 2 << 20);

    let plan = encoder.into_plan()?;
    for _ in 0..2 {
        let mut encoder = gpu.encoder();
        encoder.replay(&plan)?;
        encoder.submit()?;
        assert_eq!(fetch(&gpu, x.read().slice(..2)?), [600, 0]);
    }
    drop((plan, x));
    gpu.sync().wait()?;
    assert_eq!(gpu.stats().live_bytes, before);
    Ok(())
}

#[test]
fn memory_is_not_reused_while_another_encoder_or_a_shared_handle_needs_it() -> Test {
    let mut first = gpu().encoder();
    let mut second = gpu().encoder();
    let mut read_later = first.scratch(1)?;
    let shared = first.scratch(1)?.into_shared();
    first.upload(read_later.write(), &[7u32])?;
    first.upload(shared.write(), &[8u32])?;
    let download = second.download(read_later.read())?;
    drop(read_later);
    let _others = [first.scratch::<u32>(1)?, first.scratch(1)?];
    first.submit()?;
    second.submit()?;
    assert_eq!(download.wait()?, [7]);
    assert_eq!(fetch(gpu(), shared.read()), [8]);
    Ok(())
}

#[test]
fn an_encoder_that_is_carried_out_of_all_or_nothing_cannot_reuse_what_the_outer_one_needs() -> Test
{
    let mut outer = gpu().encoder();
    let mut x = outer.scratch(1)?;
    outer.upload(x.write(), &[7u32])?;
    let mut stolen =
        outer.all_or_nothing(|inner| Ok::<_, Error>(std::mem::replace(inner, gpu().encoder())))?;
    let mut last = gpu().encoder();
    let download = last.download(x.read())?;
    drop(x);
    let _other = stolen.scratch::<u32>(1)?;
    [outer, stolen, last].into_iter().try_for_each(Encoder::submit)?;
    assert_eq!(download.wait()?, [7]);
    Ok(())
}

#[test]
fn a_scratch_buffer_whose_encoder_never_runs_shows_no_earlier_owners_bytes() -> Test {
    let gpu = own_gpu();
    drop(gpu.buffer_from(&[9u32; 64])?);
    gpu.sync().wait()?;
    let x = gpu.encoder().scratch::<u32>(64)?;
    assert_eq!(fetch(&gpu, x.read()), [0; 64]);
    assert!(gpu.encoder().scratch::<u32>(0)?.is_empty());
    assert_refused!(
        gpu.encoder().scratch::<u32>(usize::MAX),
        Error::LimitExceeded { .. },
        "scratch.rs"
    );
    Ok(())
}

#[test]
fn buffers_that_keep_growing_take_a_few_times_the_largest() -> Test {
    const STEP: usize = 16 << 10;
    let gpu = own_gpu();
    let before = gpu.stats().live_bytes;
    let mut encoder = gpu.encoder();
    for steps in 1..=200 {
        assert_eq!(encoder.scratch::<u32>(steps * STEP)?.len(), steps * STEP);
    }
    let largest = 200 * STEP * size_of::<u32>();
    assert!(gpu.stats().live_bytes - before < 3 * largest as u64, "{:?}", gpu.stats());

    // Room to grow is not taken where there is none.
    let mut encoder = cramped().encoder();
    encoder.scratch::<u32>(100 << 10)?;
    encoder.scratch::<u32>(128 << 10)?;
    let tight = builder().memory_limit(10 << 20).blocking()?;
    let mut encoder = tight.encoder();
    encoder.scratch::<u32>(1 << 20)?;
    encoder.scratch::<u32>(5 << 18)?;
    Ok(())
}

#[test]
fn what_each_replay_would_zero_cannot_be_filled_from_outside_its_plan() -> Test {
    let source = gpu().buffer_from(&[5u32])?;
    let mut recorder = gpu().encoder();
    let mut x = recorder.scratch(1)?;
    let mut y = layer(&mut recorder, &x, 1)?;
    let plan = recorder.into_plan()?;

    let mut encoder = gpu().encoder();
    assert_refused!(encoder.upload(x.write(), &[5]), Error::ScratchZeroed { .. }, "scratch.rs");
    assert_refused!(encoder.copy(source.read(), x.write()), Error::ScratchZeroed { .. });
    let fill = AddNext { src: source.read(), dst: x.write() };
    assert_refused!(encoder.run(fill, Grid::threads(1)), Error::ScratchZeroed { .. }, "`zeros`");
    assert_refused!(encoder.upload(y.write(), &[5]), Error::ScratchZeroed { .. });
    // A kernel may go on with what the plan has made.
    encoder.replay(&plan)?;
    encoder.run(Increment { data: y.write() }, Grid::threads(1))?;
    encoder.submit()?;
    assert_eq!(fetch(gpu(), y.read()), [2]);
    Ok(())
}

#[test]
fn another_encoder_writes_a_scratch_buffer_only_after_its_own_has_run() -> Test {
    let mut own = gpu().encoder();
    let mut x = own.scratch(1)?;
    let mut fill = || {
        let mut other = gpu().encoder();
        other.all_or_nothing(|other| other.upload(x.write(), &[5u32])).map(|()| other)
    };
    assert_refused!(fill()?.submit(), Error::ScratchZeroed { .. }, "scratch.rs");
    assert_refused!(fill()?.finish(), Error::ScratchZeroed { .. });
    assert_refused!(fill()?.into_plan(), Error::ScratchZeroed { .. });
    let recorded_early = fill()?;
    own.submit()?;
    recorded_early.submit()?;
    assert_eq!(fetch(gpu(), x.read()), [5]);
    Ok(())
}

#[test]
fn what_uncleared_scratch_shows_never_shows_in_other_scratch() -> Test {
    let gpu = own_gpu();
    drop(gpu.buffer_from(&[7u32; 1024])?);
    gpu.sync().wait()?;
    let mut encoder = gpu.encoder();
    let uncleared = encoder.uncleared_scratch::<u32>(1024)?;
    assert_eq!(fetch(&gpu, uncleared.read()), [7; 1024]);
    drop(uncleared);
    gpu.sync().wait()?;
    // This reads it before the encoder's own clear has run.
    assert_eq!(fetch(&gpu, encoder.scratch::<u32>(1024)?.read()), [0; 1024]);
    Ok(())
}

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&dst) { dst[id.x] = 7u; }
    }
")]
struct Sevens<'p> {
    dst: Out<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> dst: array<vec3u>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&dst) { dst[id.x] = vec3(5u); }
    }
")]
struct PaddedFives<'p> {
    dst: Out<'p, [Vec3<u32>]>,
}

/// Has `fill` write a scratch buffer of 128 words whose memory held sevens. It gives those words, and
/// whether a clear came between the two dispatches.
fn after_sevens(
    fill: impl FnOnce(&mut Encoder, &mut Buffer<[u32]>) -> Result<()>,
) -> Result<(Vec<u32>, bool)> {
    let gpu = builder().sanitize(false).lowering(Lowering::Merged).blocking()?;
    let mut encoder = gpu.encoder();
    let mut earlier = encoder.scratch(128)?;
    encoder.run(Sevens { dst: earlier.out() }, Grid::threads(128))?;
    drop(earlier);
    let mut later = encoder.scratch(128)?;
    fill(&mut encoder, &mut later)?;
    encoder.submit()?;
    let _any_fault = gpu.sync().wait();
    Ok((gpu.read(later.read()).wait()?, gpu.stats().passes == 2))
}

#[test]
fn a_clear_is_left_out_only_where_an_out_is_proved_to_overwrite_all_of_it() -> Test {
    let whole =
        after_sevens(|encoder, y| encoder.run(Sevens { dst: y.out() }, Grid::threads(128)))?;
    assert_eq!(whole, (vec![7; 128], false));

    let half_filled = ([[7; 64], [0; 64]].concat(), true);
    let of_a_view = after_sevens(|encoder, y| {
        encoder.run(Sevens { dst: y.out().slice(..64)? }, Grid::threads(64))
    })?;
    assert_eq!(of_a_view, half_filled);
    let by_a_short_grid =
        after_sevens(|encoder, y| encoder.run(Sevens { dst: y.out() }, Grid::threads(64)))?;
    assert_eq!(by_a_short_grid, half_filled);

    let (padded, is_cleared) = after_sevens(|encoder, y| {
        encoder.run(PaddedFives { dst: y.out().cast()? }, Grid::threads(32))
    })?;
    assert!(is_cleared && !padded.contains(&7), "{padded:?}");
    Ok(())
}
