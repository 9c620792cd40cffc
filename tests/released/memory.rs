//! Opening a context, buffers, views and transfers.

use wgpu_barrier::{Buffer, Context, Error, Grid, Lowering, Shared, Stats, Vec2, wgpu};

use crate::{Scale, Test, fetch, gpu, run};

#[test]
fn the_builder_takes_every_option() -> Test {
    let limits = wgpu::Limits { max_buffer_size: 1 << 20, ..wgpu::Limits::default() };
    let builder = Context::builder()
        .power_preference(wgpu::PowerPreference::HighPerformance)
        .force_fallback_adapter(false)
        .backends(wgpu::Backends::PRIMARY)
        .features(wgpu::Features::empty())
        .optional_features(wgpu::Features::TIMESTAMP_QUERY)
        .limits(limits)
        .pool_cap(1 << 20)
        .memory_limit(64 << 20)
        .lowering(Lowering::Merged)
        .probe(false);
    let gpu = pollster::block_on(builder.open())?;
    assert_eq!(gpu.limits().max_buffer_size, 1 << 20);
    assert_eq!(gpu.encoder().limits().max_buffer_size, 1 << 20);
    assert!(!gpu.features().contains(wgpu::Features::SHADER_F16));
    assert!(!gpu.adapter_info().name.is_empty());
    assert!(gpu.verdict().is_none());

    let buffer: Buffer<[u32]> = gpu.zeros(1000)?;
    let Stats { live_bytes, peak_bytes, allocations, .. } = gpu.stats();
    assert!(live_bytes >= 4000 && peak_bytes >= live_bytes && allocations >= 1);
    gpu.defer_destroy(buffer);
    gpu.sync().wait()?;
    gpu.trim();
    assert_eq!(gpu.stats().pooled_bytes, 0);
    Ok(())
}

#[test]
fn transfers_run_in_the_order_written() -> Test {
    let mut a = gpu().labelled("a").zeros::<u32>(4)?;
    let mut b = gpu().buffer_from(&[9; 4])?;
    let mut encoder = gpu().encoder().with_lowering(Lowering::Separate);
    encoder.upload(a.write(), &[1, 2, 3, 4])?;
    encoder.copy(a.read(), b.write())?;
    encoder.upload_at(a.write(), 1, &[7, 8])?;
    encoder.copy_range(a.read(), 1..3, b.write(), 2)?;
    encoder.clear(a.write())?;
    let refused: Result<(), Error> = encoder.all_or_nothing(|encoder| {
        encoder.clear(b.write())?;
        encoder.upload(a.write(), &[1])
    });
    assert!(refused.is_err());
    encoder.submit()?;
    assert_eq!(fetch(a.read()), [0; 4]);
    assert_eq!(fetch(b.read()), [1, 2, 7, 8]);
    assert_eq!(a.read().label(), "a");
    assert!(a.len() == 4 && !a.is_empty());
    Ok(())
}

#[test]
fn views_of_one_buffer_are_read_and_written_in_one_pass() -> Test {
    assert!(256 % gpu().view_alignment() == 0);
    let mut buffer = gpu().buffer_from(&[1u32; 256])?;
    let mut encoder = gpu().encoder();

    let (front, back) = buffer.write().split_at(64)?;
    let src = front.into_read();
    let mut pass = encoder.pass("chunks");
    for (dst, factor) in back.chunks(64)?.into_iter().zip(2..) {
        pass.dispatch(Scale { factor, src, dst }, Grid::threads(64))?;
    }
    pass.end();

    let [mut dst, src] = buffer.write().disjoint([0..64, 192..256])?;
    encoder.run(Scale { factor: 10, src: src.read(), dst: dst.reborrow() }, Grid::threads(64))?;
    encoder.upload(dst.slice(..2)?, &[5, 6])?;
    for view in buffer.write().disjoint_many(&[64..65, 128..129])? {
        encoder.clear(view)?;
    }
    encoder.submit()?;

    let values = fetch(buffer.read());
    assert_eq!([0, 1, 2, 64, 65, 128, 129, 255].map(|at| values[at]), [5, 6, 40, 0, 2, 0, 3, 4]);
    assert_eq!(fetch(buffer.read().cast::<[Vec2<u32>]>()?)[0], Vec2::new(5, 6));
    assert_eq!(fetch(buffer.read().slice(..1)?.cast::<u32>()?), 5);
    Ok(())
}

#[test]
fn a_shared_buffer_is_written_through_a_shared_reference_on_another_thread() -> Test {
    let src = gpu().buffer_from(&[1, 2])?;
    let shared: Shared<[u32]> = gpu().zeros(2)?.into_shared();
    let theirs = shared.clone();
    let scale =
        move || run(Scale { factor: 4, src: src.read(), dst: theirs.write() }, Grid::threads(2));
    std::thread::spawn(scale).join().unwrap()?;
    assert_eq!(fetch(shared.read()), [4, 8]);
    Ok(())
}
