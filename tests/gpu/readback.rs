use std::time::Duration;

use wgpu_barrier::{Context, Download, DownloadStream, Error, Grid, Kernel, Vec3, Write};

use crate::support::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        var x = data[id.x];
        for (var turn = 0u; turn < 20000u; turn++) { x = (x ^ (x >> 7u)) * 747796405u + turn; }
        data[id.x] = x;
    }
")]
struct Churn<'p> {
    data: Write<'p, [u32]>,
}

/// A download of `[1]` behind so many passes, each of which takes a good part of a millisecond.
pub(crate) fn slow_download(
    gpu: &Context,
    passes: usize,
) -> wgpu_barrier::Result<Download<Vec<u32>>> {
    let mut data = gpu.zeros(64)?;
    let mut encoder = gpu.encoder();
    for _ in 0..passes {
        encoder.run(Churn { data: data.write() }, Grid::threads(64))?;
    }
    let download = encoder.download(gpu.buffer_from(&[1])?.read())?;
    encoder.submit().map(|()| download)
}

/// The error of the first `wait` that fails, as the work that it is given keeps doubling. So a test
/// can count on a timeout, however fast the GPU is.
pub(crate) async fn first_error<T>(
    gpu: &Context,
    wait: impl AsyncFn(Download<Vec<u32>>) -> wgpu_barrier::Result<T>,
) -> wgpu_barrier::Result<()> {
    for passes in (6..16).map(|power| 1 << power) {
        wait(slow_download(gpu, passes)?).await?;
    }
    Ok(())
}

#[test]
fn a_download_resolves_under_any_executor_with_no_busy_loop() -> Test {
    let gpu = own_gpu();
    assert_eq!(pollster::block_on(slow_download(&gpu, 200)?)?, [1]);
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    assert_eq!(runtime.block_on(runtime.spawn(slow_download(&gpu, 200)?))??, [1]);

    let mut download = std::pin::pin!(slow_download(&gpu, 200)?);
    let mut polls = 0;
    pollster::block_on(std::future::poll_fn(|context| {
        polls += 1;
        download.as_mut().poll(context)
    }))?;
    assert!(polls <= 4, "{polls} polls");
    pollster::block_on(gpu.sync())?;
    Ok(())
}

#[test]
fn a_download_becomes_ready_with_nobody_else_polling() -> Test {
    let download = slow_download(&own_gpu(), 200)?;
    while !download.is_ready() {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(download.timeout(Duration::ZERO).wait()?, [1]);
    Ok(())
}

#[test]
fn a_wait_gives_up_at_its_timeout_and_the_work_goes_on() -> Test {
    let gpu = own_gpu();
    let blocking = first_error(&gpu, async |download| {
        let waited = gpu.sync().timeout(Duration::ZERO).wait();
        assert_eq!(download.wait()?, [1]);
        waited
    });
    assert_refused!(pollster::block_on(blocking), Error::Timeout { .. });
    let awaiting = first_error(&gpu, async |download| download.timeout(Duration::ZERO).await);
    assert_refused!(pollster::block_on(awaiting), Error::Timeout { .. });
    pollster::block_on(gpu.sync().timeout(Duration::MAX))?;
    gpu.sync().timeout(Duration::MAX).wait()?;
    Ok(())
}

#[test]
fn waiting_for_what_was_not_submitted_is_an_error_at_once() -> Test {
    let x = gpu().zeros::<u32>(1)?;
    let mut encoder = gpu().encoder();
    assert_eq!(encoder.download(x.read())?.wait(), Err(Error::NotSubmitted));
    assert_eq!(pollster::block_on(encoder.download(x.read())?), Err(Error::NotSubmitted));
    let waited = encoder.download(x.read())?;
    let awaited = encoder.download(x.read())?;
    assert!(!waited.is_ready());
    drop(encoder);
    assert_eq!(
        (waited.wait(), pollster::block_on(awaited)),
        (Err(Error::Abandoned), Err(Error::Abandoned))
    );
    Ok(())
}

#[test]
fn threads_record_and_download_at_once_and_each_gets_its_own() {
    let work = |thread: u32| -> Test {
        for round in 0..50 {
            let x = gpu().buffer_from(&[round; 100])?;
            let mut y = gpu().zeros(100)?;
            let mut encoder = gpu().encoder();
            encoder.run(affine(thread, x.read(), y.write()), Grid::threads(100))?;
            let y = encoder.download(y.read())?;
            encoder.submit()?;
            let y = if round % 2 == 0 { y.wait() } else { pollster::block_on(y) };
            assert_eq!(y?, [thread * round + 1; 100]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        (0..8).for_each(|thread| drop(scope.spawn(move || work(thread).unwrap())))
    });
}

#[test]
fn a_range_is_read_and_so_are_elements_in_place() -> Test {
    let x = gpu().buffer_from(&[1u32, 2, 3, 4])?;
    let points = [Vec3::new(1.0, 2.0, 3.0); 2];
    let mut encoder = gpu().encoder();
    let range = encoder.download_range(x.read(), 1..3)?;
    let in_place = encoder.download_in_place(x.read())?;
    let padded = encoder.download_in_place(gpu().buffer_from(&points)?.read())?;
    encoder.submit()?;
    let ((range, in_place), padded) = range.zip(in_place).zip(padded).wait()?;
    assert_eq!((&*range, &*in_place, &*padded), (&[2, 3][..], &[1, 2, 3, 4][..], &points[..]));
    Ok(())
}

#[test]
fn a_stream_delivers_in_order_from_reused_staging_memory() -> Test {
    let gpu = own_gpu();
    let mut x = gpu.zeros::<u32>(1)?;
    let mut stream = DownloadStream::new(3);
    let mut seen = Vec::new();
    for _ in 0..200 {
        let mut encoder = gpu.encoder();
        encoder.run(Increment { data: x.write() }, Grid::threads(1))?;
        let download = encoder.download(x.read())?;
        encoder.submit()?;
        seen.extend(stream.push(download).map(Download::wait).transpose()?);
    }
    for rest in stream {
        seen.push(rest.wait()?);
    }
    assert!(seen.concat().into_iter().eq(1..=200));
    // A submission that is checked also stages what its kernels are told.
    let most = if gpu.is_sanitized() { 20 } else { 10 };
    assert!(gpu.stats().allocations < most, "{:?}", gpu.stats());
    Ok(())
}

#[test]
fn a_download_outlives_its_context() -> Test {
    let download = slow_download(&own_gpu(), 200)?;
    assert_eq!(pollster::block_on(download)?, [1]);
    Ok(())
}

#[test]
fn a_stream_gives_only_what_is_ready_and_only_in_order() -> Test {
    let values = gpu().buffer_from(&[1u32, 2])?;
    let mut stream = DownloadStream::new(2);
    let mut first = gpu().encoder();
    let mut second = gpu().encoder();
    assert!(stream.push(first.download(values.read().element(0)?)?).is_none());
    assert!(stream.push(second.download(values.read().element(1)?)?).is_none());
    second.submit()?;
    gpu().sync().wait()?;
    assert!(stream.next_ready().is_none());

    first.submit()?;
    let mut seen = Vec::new();
    while stream.len() > 0 {
        seen.extend(stream.next_ready().map(Download::wait).transpose()?);
    }
    assert_eq!(seen, [1, 2]);
    Ok(())
}

#[test]
fn a_sync_does_not_wait_for_later_work() -> Test {
    let gpu = own_gpu();
    for has_new_buffer in [false, true] {
        let _buffer = has_new_buffer.then(|| gpu.buffer_from(&[1u32]));
        let earlier = gpu.sync();
        gpu.sync().wait()?;
        let later = slow_download(&gpu, 200)?;
        earlier.timeout(Duration::ZERO).wait()?;
        assert_eq!(later.wait()?, [1]);
    }
    Ok(())
}
