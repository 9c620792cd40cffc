//! Buffers that an encoder makes, and reuses once they are dropped.

use wgpu_barrier::{Buffer, Encoder, Error, Grid, Kernel, Read, Result, Write};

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
    let mut stolen =
        outer.all_or_nothing(|inner| Ok::<_, Error>(std::mem::replace(inner, gpu().encoder())))?;
    outer.upload(x.write(), &[7u32])?;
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
