//! How a fault reaches the program.

use std::sync::mpsc;

use checks::everyday::Double;
use wgpu_barrier::format::R32Uint;
use wgpu_barrier::sanitizer::Notice;
use wgpu_barrier::{
    Buffer, Context, Encoder, Error, Grid, Kernel, Out, Read, Result, Texture, Variable, wgpu,
};

use super::{defaults, finding, plain};
use crate::support::{Test, fetch, run};

const LEN: usize = 128;

fn double(encoder: &mut Encoder, src: &Buffer<[u32]>, dst: &mut Buffer<[u32]>, threads: usize) {
    encoder.run(Double { src: src.read(), dst: dst.out() }, Grid::threads(threads)).unwrap();
}

fn ones(gpu: &Context) -> Buffer<[u32]> {
    gpu.buffer_from(&[1; LEN]).unwrap()
}

/// Submits the doubling of new buffers.
fn doubled(gpu: &Context, threads: usize) -> Result<Buffer<[u32]>> {
    let mut dst = ones(gpu);
    run(gpu, Double { src: ones(gpu).read(), dst: dst.out() }, Grid::threads(threads))?;
    Ok(dst)
}

/// A buffer that a faulty dispatch has written, once the context knows of that.
fn spoilt(gpu: &Context) -> Buffer<[u32]> {
    let bad = doubled(gpu, 1).unwrap();
    fetch(gpu, ones(gpu).read());
    bad
}

fn is_fault<T>(result: Result<T>) -> bool {
    matches!(result, Err(Error::Sanitizer(_)))
}

#[test]
fn another_thread_gets_it_with_the_data_and_not_otherwise() {
    let gpu = plain();
    let bad = spoilt(&gpu);
    let work = || {
        for _ in 0..40 {
            assert_eq!(fetch(&gpu, doubled(&gpu, LEN).unwrap().read()), [2; LEN]);
        }
        finding(&gpu, bad.read())
    };
    assert_eq!(std::thread::scope(|scope| scope.spawn(work).join().unwrap()).kernel, "Double");
}

#[test]
fn a_submission_that_would_build_on_it_is_refused_once_and_does_not_run() -> Test {
    let gpu = plain();
    let bad = spoilt(&gpu);
    let mut dst = ones(&gpu);
    assert!(is_fault(run(&gpu, Double { src: bad.read(), dst: dst.out() }, Grid::threads(LEN))));
    assert_eq!(fetch(&gpu, dst.read()), [1; LEN]);
    run(&gpu, Double { src: bad.read(), dst: dst.out() }, Grid::threads(LEN))?;
    assert_eq!(fetch(&gpu, dst.read())[63..65], [4, 2]);
    Ok(())
}

#[test]
fn a_program_that_never_downloads_hears_of_it_once_on_each_channel() -> Test {
    let (sender, notices) = mpsc::channel();
    let gpu = defaults().on_notice(move |notice| sender.send(notice).unwrap()).blocking()?;
    drop(doubled(&gpu, 1)?);
    assert_eq!((0..40).filter(|_| is_fault(doubled(&gpu, LEN))).count(), 1);
    assert!(matches!(Vec::from_iter(notices.try_iter())[..], [Notice::Finding(_)]));
    gpu.sync().wait()?;
    Ok(())
}

#[test]
fn so_does_one_that_downloads_only_other_results() -> Test {
    let gpu = plain();
    let _bad = spoilt(&gpu);
    let step = || {
        let mut dst = ones(&gpu);
        let mut encoder = gpu.encoder();
        double(&mut encoder, &ones(&gpu), &mut dst, LEN);
        let download = encoder.download(dst.read())?;
        encoder.submit()?;
        download.wait()
    };
    assert_eq!((0..40).filter(|_| is_fault(step())).count(), 1);
    Ok(())
}

#[test]
fn a_read_that_is_not_waited_for_does_not_use_up_the_error() -> Test {
    let gpu = plain();
    let bad = spoilt(&gpu);
    let _empty = gpu.read(gpu.zeros::<u32>(0)?.read());
    let _unread = Vec::from_iter((0..40).map(|_| gpu.read(bad.read())));
    assert!(is_fault(gpu.read(bad.read()).wait()));
    Ok(())
}

#[test]
fn the_last_submission_is_heard_of_when_the_context_is_dropped() -> Test {
    let (sender, notices) = mpsc::channel();
    let gpu = defaults().on_notice(move |notice| sender.send(notice).unwrap()).blocking()?;
    drop(doubled(&gpu, 1)?);
    drop(gpu);
    assert!(matches!(notices.try_recv()?, Notice::Finding(_)));
    Ok(())
}

#[test]
fn each_of_two_faults_stays_with_its_own_buffer() {
    let gpu = plain();
    for bad in [spoilt(&gpu), spoilt(&gpu)] {
        finding(&gpu, bad.read());
        fetch(&gpu, bad.read());
    }
}

#[test]
fn the_next_owner_of_a_pooled_buffer_does_not_inherit_it() -> Test {
    let gpu = plain();
    drop(spoilt(&gpu));
    let allocations = gpu.stats().allocations;
    for buffer in [ones(&gpu), ones(&gpu)] {
        assert_eq!(fetch(&gpu, buffer.read()), [1; LEN]);
    }
    assert_eq!(gpu.stats().allocations, allocations);
    assert!(is_fault(gpu.sync().wait()));
    Ok(())
}

#[test]
fn it_passes_through_scratch_memory_a_grid_and_a_texture() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var image: texture_storage_2d<r32uint, write>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureStore(image, id.xy, vec4(7u));
        }
    ")]
    struct Paint<'p> {
        image: Out<'p, Texture<R32Uint>>,
    }

    let gpu = plain();
    let mut image = gpu.texture([2, 1])?;
    let mut encoder = gpu.encoder();
    let mut counts = encoder.scratch(LEN)?;
    double(&mut encoder, &ones(&gpu), &mut counts, 1);
    encoder.run(Paint { image: image.out() }, Grid::count(counts.read().element(0)?, 2))?;
    encoder.submit()?;
    let mut encoder = gpu.encoder();
    let texels = encoder.download_texture(image.read())?;
    encoder.submit()?;
    assert!(is_fault(texels.wait()));
    Ok(())
}

#[test]
fn each_replay_is_checked_with_the_values_that_it_has() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<uniform> shift: u32;
        @group(0) @binding(1) var<storage> src: array<u32>;
        @group(0) @binding(2) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            dst[id.x] = src[id.x + shift];
        }
    ")]
    struct Shift<'p> {
        shift: &'p Variable<u32>,
        src: Read<'p, [u32]>,
        dst: Out<'p, [u32]>,
    }

    let gpu = plain();
    let shift = Variable::new(0);
    let threads = Variable::new(64);
    let mut dst = gpu.zeros(64)?;
    let mut encoder = gpu.encoder();
    encoder.run(
        Shift { shift: &shift, src: ones(&gpu).read(), dst: dst.out() },
        Grid::threads(&threads),
    )?;
    let plan = encoder.into_plan()?;
    for (by, is_right) in [(64, true), (65, false), (1, true), (65, false)] {
        shift.set(by);
        let mut encoder = gpu.encoder();
        encoder.replay(&plan)?;
        encoder.submit()?;
        assert_eq!(is_fault(gpu.read(dst.read()).wait()), !is_right, "{by}");
    }
    threads.set(0);
    assert!(matches!(gpu.encoder().replay(&plan), Err(Error::BadGrid { .. })));
    Ok(())
}

#[test]
fn it_passes_into_and_out_of_commands_that_the_program_submits() -> Test {
    let gpu = plain();
    for is_ours_first in [false, true] {
        let [mut middle, mut last] = [ones(&gpu), ones(&gpu)];
        let [mut first, mut second] = [gpu.encoder(), gpu.encoder()];
        double(&mut first, &ones(&gpu), &mut middle, 1);
        double(&mut second, &middle, &mut last, LEN);
        let submitted = if is_ours_first {
            let commands = second.finish()?;
            first.submit()?;
            gpu.queue().submit([commands]);
            Ok(())
        } else {
            gpu.queue().submit([first.finish()?]);
            second.submit()
        };
        assert!(is_fault(submitted.and_then(|()| gpu.read(last.read()).wait())));
    }
    Ok(())
}

#[test]
fn it_does_so_while_another_thread_is_slow_to_run_the_callbacks() -> Test {
    for is_download_ours in [false, true] {
        let gpu = defaults().probe(false).blocking()?;
        let [mut bad, mut copy] = [ones(&gpu), ones(&gpu)];
        let [mut first, mut second] = [gpu.encoder(), gpu.encoder()];
        double(&mut first, &ones(&gpu), &mut bad, 1);
        second.copy(bad.read(), copy.write())?;
        let theirs = second.download(copy.read())?;
        let commands = second.finish()?;
        let blocker = gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 4,
            usage: wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        first.submit()?;

        // This callback runs first, and keeps those of the faulty submission waiting.
        let (entered, has_entered) = mpsc::channel();
        let (release, is_released) = mpsc::channel::<()>();
        blocker.map_async(wgpu::MapMode::Read, .., move |_| {
            entered.send(()).unwrap();
            is_released.recv().unwrap_err();
        });
        let poll = || gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let result = std::thread::scope(|scope| {
            let _release = release;
            scope.spawn(poll);
            has_entered.recv().unwrap();
            gpu.queue().submit([commands]);
            poll();
            assert!(theirs.is_ready());
            if is_download_ours { gpu.read(copy.read()).wait() } else { theirs.wait() }
        });
        assert!(is_fault(result), "{is_download_ours}");
    }
    Ok(())
}
