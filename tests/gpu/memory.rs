//! Memory is reused, bounded, and never shows old bytes.

use wgpu_barrier::{Error, Grid};

use crate::support::*;

#[test]
fn memory_goes_when_its_work_is_done_and_no_cache_keeps_it() -> Test {
    let gpu = builder().sanitize(false).pool_cap(0).blocking()?;
    let idle = gpu.stats().live_bytes;
    let mut x = gpu.zeros::<u32>(1 << 20)?;
    let mut encoder = gpu.encoder();
    encoder.run(Increment { data: x.write() }, Grid::threads(1 << 20))?;
    gpu.defer_destroy(x);
    gpu.sync().wait()?;
    assert_eq!(gpu.stats().live_bytes, idle + (4 << 20), "the encoder still names it");
    encoder.submit()?;
    gpu.sync().wait()?;
    assert_eq!((gpu.stats().live_bytes, gpu.stats().pooled_bytes), (idle, 0));
    assert!(gpu.stats().peak_bytes >= idle + (4 << 20));
    let report = gpu.device().generate_allocator_report().unwrap();
    assert!(report.total_allocated_bytes < 4 << 20, "{report:?}");
    Ok(())
}

#[test]
fn a_reused_buffer_is_zero() -> Test {
    let gpu = own_gpu();
    drop(gpu.buffer_from(&[7u32; 1000])?);
    gpu.sync().wait()?;
    let before = gpu.stats().allocations;
    let reused = gpu.zeros::<u32>(999)?;
    assert_eq!(gpu.stats().allocations, before);
    assert_eq!(fetch(&gpu, reused.read()), [0; 999]);
    Ok(())
}

#[test]
fn the_pool_keeps_to_its_cap_and_gives_way_to_an_allocation() -> Test {
    let gpu = builder().pool_cap(6 << 20).memory_limit(12 << 20).blocking()?;
    drop((0..10).map(|_| gpu.zeros::<u32>(1 << 18)).collect::<Result<Vec<_>, _>>()?);
    gpu.sync().wait()?;
    assert_eq!(gpu.stats().pooled_bytes, 6 << 20);
    let large = gpu.zeros::<u32>(10 << 18)?;
    assert_refused!(gpu.labelled("more").zeros::<u32>(2 << 18), Error::OutOfMemory { .. }, "more");
    drop(large);
    assert_eq!(fetch(&gpu, gpu.buffer_from(&[1u32])?.read()), [1]);
    Ok(())
}

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[test]
#[ignore = "long; scripts/test-long runs it"]
fn a_hundred_thousand_steps_that_never_wait_stay_flat() -> Test {
    // The host's memory is the whole process's.
    if !is_alone("memory::a_hundred_thousand_steps_that_never_wait_stay_flat", &[]) {
        return Ok(());
    }
    let gpu = builder().pool_cap(4 << 20).blocking()?;
    let mut rng = fastrand::Rng::with_seed(1);
    let x = gpu.zeros(20_000)?;
    let mut peaks = [0; 2];
    for step in 0..100_000 {
        let mut y = gpu.zeros(rng.usize(1..20_000))?;
        let mut encoder = gpu.encoder();
        encoder.run(affine(step, x.read(), y.write()), Grid::threads(1))?;
        drop(encoder.download_range(y.read(), ..1)?);
        encoder.submit()?;
        let peak = &mut peaks[step as usize / 50_000];
        *peak = HEAP.current_usage().max(*peak);
    }
    assert!(gpu.stats().peak_bytes < 8 << 20, "{:?}", gpu.stats());
    assert!(gpu.stats().allocations < 1000, "{:?}", gpu.stats());
    // The bind group cache fills and empties, so its peak varies a little.
    assert!(peaks[1] < peaks[0] + (4 << 20), "{peaks:?}");
    Ok(())
}

#[test]
fn memory_is_back_when_a_sync_is_ready() -> Test {
    let gpu = own_gpu();
    let idle = gpu.stats().live_bytes;
    run(&gpu, Increment { data: gpu.zeros(1000)?.write() }, Grid::threads(1))?;
    drop(gpu.buffer_from(&[1u32])?);
    let sync = gpu.sync();
    while !sync.is_ready() {
        std::thread::yield_now();
    }
    assert_eq!(gpu.stats().live_bytes, idle);
    Ok(())
}
