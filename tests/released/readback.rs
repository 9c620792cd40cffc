//! Every way to get a result.

use std::time::Duration;

use wgpu_barrier::{Completion, Download, DownloadStream, Mapped};

use crate::{Test, gpu};

const LONG: Duration = Duration::from_secs(600);

#[test]
fn downloads_are_waited_for_awaited_converted_and_joined() -> Test {
    let buffer = gpu().buffer_from(&[1u32, 2, 3, 4])?;
    let mut encoder = gpu().encoder();
    let whole: Download<Vec<u32>> = encoder.download(buffer.read())?;
    let middle = encoder.download_range(buffer.read(), 1..3)?;
    let in_place = encoder.download_in_place(buffer.read())?;
    let sum = encoder.download(buffer.read())?.map(|values| values.iter().sum::<u32>());
    assert!(!whole.is_ready());
    encoder.submit()?;

    let done: Completion = gpu().sync().timeout(LONG);
    pollster::block_on(done)?;
    assert_eq!(whole.timeout(LONG).wait()?, [1, 2, 3, 4]);
    assert_eq!(pollster::block_on(middle.zip(sum))?, (vec![2, 3], 10));
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let mapped: Mapped<u32> = runtime.block_on(runtime.spawn(in_place))??;
    assert_eq!(mapped[..], [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn a_stream_gives_its_results_in_order() -> Test {
    let mut counter = gpu().buffer_with(&0u32)?;
    let mut stream = DownloadStream::new(2);
    let mut seen = Vec::new();
    for step in 0..5 {
        let mut encoder = gpu().encoder();
        encoder.upload(counter.write(), &step)?;
        let value = encoder.download(counter.read())?;
        encoder.submit()?;
        for ready in stream.push(value).into_iter().chain(stream.next_ready()) {
            seen.push(ready.wait()?);
        }
    }
    for rest in stream {
        seen.push(rest.wait()?);
    }
    assert_eq!(seen, [0, 1, 2, 3, 4]);
    Ok(())
}
