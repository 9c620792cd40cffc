//! The checks that run in each browser, and on Chrome's WebGPU under Node. Each throws or panics if it fails.

#![cfg(target_family = "wasm")]
#![allow(missing_docs, reason = "each is named for what it holds")]

pub mod loaded;

use std::time::Duration;

use checks::compile::Double;
use checks::{everyday, fetch, kernels, mistakes, noise, rewrites};
use wasm_bindgen::prelude::*;
use wgpu_barrier::{
    Context, DownloadStream, Error, Grid, Kernel, LocalStorage, Lowering, Write, wgpu,
};
use wgpu_barrier_kernels::{AdamW, Arena, Columns, Norm, Notes, Settings};

type Check<T = ()> = Result<T, JsError>;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn error(message: &str);
}

#[wasm_bindgen(start)]
pub fn show_panics() {
    std::panic::set_hook(Box::new(|panic| error(&panic.to_string())));
}

async fn open() -> Check<Context> {
    Ok(Context::builder().limits(wgpu::Limits::default()).probe(false).open().await?)
}

#[wasm_bindgen]
pub async fn a_proved_kernel_refuses_a_bad_call() -> Check {
    checks::proved::refusals(&open().await?).await;
    Ok(())
}

#[wasm_bindgen]
pub async fn reduce_scan_compact_and_sort() -> Check {
    Ok(checks::parallel::all(&open().await?, 20_000).await?)
}

#[wasm_bindgen]
pub async fn rewritten_shaders() -> Check {
    let gpu = open().await?;
    rewritten_on(&gpu).await;
    Ok(())
}

async fn rewritten_on(gpu: &Context) {
    rewrites::widened_pointers(gpu).await;
    rewrites::widened_loop_bound(gpu).await;
    rewrites::nested_alignment(gpu).await;
    rewrites::awkward_for_a_back_end(gpu).await;
    if gpu.features().contains(wgpu::Features::SHADER_F16) {
        rewrites::padded_tail(gpu).await;
    }
    mistakes::print(gpu, 3).await;
}

#[wasm_bindgen]
pub async fn everyday_mistakes_are_errors() -> Check {
    let owner = open().await?;
    everyday::all(&owner).await;
    everyday::grids_from_the_gpu(&owner).await;
    let wrapped = Context::builder().wrap(owner.device(), owner.queue())?;
    everyday::all(&wrapped).await;
    everyday::grids_from_the_gpu(&wrapped).await;
    Ok(())
}

#[wasm_bindgen]
pub async fn the_sanitizer_names_each_mistake() -> Check {
    // A wrapped device has no more than the default limits.
    let owner = open().await?;
    let gpu = Context::builder().sanitize(true).wrap(owner.device(), owner.queue())?;
    mistakes::out_of_bounds(&gpu).await;
    mistakes::races(&gpu).await;
    mistakes::arithmetic(&gpu).await;
    mistakes::skipped_grid(&gpu).await;
    Ok(())
}

#[wasm_bindgen]
pub async fn the_sanitizer_leaves_correct_kernels_alone() -> Check {
    let (sender, notices) = std::sync::mpsc::channel();
    let builder = Context::builder().limits(wgpu::Limits::default()).probe(false).sanitize(true);
    let gpu =
        builder.on_notice(move |notice| sender.send(notice.to_string()).unwrap()).open().await?;
    kernels::columns(&gpu, Columns { rows: 333, stride: 17, offset: 5, width: 7 }).await;
    kernels::adamw(&gpu, &[257, 0, 3, 5000], false, 2, 1).await;
    rewritten_on(&gpu).await;
    let notices = Vec::from_iter(notices.try_iter());
    assert!(notices.len() == 3 && notices[2].ends_with("2 is 1.0, or -7"), "{notices:?}");
    Ok(())
}

#[wasm_bindgen]
pub async fn columns() -> Check {
    let gpu = open().await?;
    for (rows, stride, offset, width) in [(100, 48, 16, 16), (333, 17, 5, 7), (0, 3, 0, 1)] {
        kernels::columns(&gpu, Columns { rows, stride, offset, width }).await;
    }
    Ok(())
}

#[wasm_bindgen]
pub async fn norm_and_clip() -> Check {
    let gpu = open().await?;
    let mut rng = fastrand::Rng::with_seed(1);
    for (kind, scale) in
        [(Norm::Two, 1.0), (Norm::Two, 1e20), (Norm::Two, 1e-25), (Norm::Infinity, 3.0)]
    {
        let tensors = [0, 1, 255, 4096, 70_001, 3, 8, 5, 9].map(|len| noise(&mut rng, len, scale));
        kernels::norm_and_clip(&gpu, kind, &tensors).await;
    }
    Ok(())
}

#[wasm_bindgen]
pub async fn adamw_and_accumulation() -> Check {
    let gpu = open().await?;
    for amsgrad in [false, true] {
        kernels::adamw(&gpu, &[257, 4096, 0, 3, 20_000], amsgrad, 3, 1).await;
    }
    kernels::accumulation(&gpu, 5001).await;
    Ok(())
}

#[wasm_bindgen]
pub async fn layers() -> Check {
    let gpu = open().await?;
    checks::layers::all::<f32>(&gpu).await?;
    checks::layers::quantised(&gpu).await?;
    if gpu.features().contains(wgpu::Features::SHADER_F16) {
        checks::layers::all::<wgpu_barrier::f16>(&gpu).await?;
    }
    Ok(())
}

#[wasm_bindgen]
pub async fn skipped_step_and_checkpoint() -> Check {
    let gpu = open().await?;
    let mut weights = Arena::<f32>::zeros(&gpu, [("w", [2])])?;
    let mut gradients = weights.zeros_like()?;
    let mut optimiser = AdamW::builder(Settings::new()).build(&weights)?;
    let mut files = [Vec::new(), Vec::new(), Vec::new()];
    for (gradient, file) in [1.0, f32::NAN, 1.0].into_iter().zip(&mut files) {
        let mut encoder = gpu.encoder();
        encoder.upload(gradients.write("w")?, &[1.0, gradient])?;
        optimiser.step(&mut encoder, &mut weights, &gradients)?;
        let report = optimiser.report(&mut encoder)?;
        encoder.submit()?;
        assert_eq!(report.await?.skipped, gradient.is_nan());
        optimiser.save_to(file, &weights, &Notes::new()).await?;
    }
    assert!(files[0] == files[1] && files[1] != files[2]);
    optimiser.load_from(std::io::Cursor::new(&files[0]), &mut weights)?;
    checks::assert_close("w", &fetch(&gpu, weights.read("w")?).await, &[-1e-3; 2], 1e-6);
    Ok(())
}

#[wasm_bindgen]
pub async fn pipelined_readback() -> Check {
    let gpu = open().await?;
    for lowering in [Lowering::Separate, Lowering::Merged] {
        let mut a = gpu.buffer_from(&[1.0])?;
        let mut b = gpu.zeros(1)?;
        let mut stream = DownloadStream::new(2);
        let mut seen = Vec::new();
        for _ in 0..60 {
            let mut encoder = gpu.encoder().with_lowering(lowering);
            encoder.run(Double { src: a.read(), dst: b.write() }, Grid::threads(1))?;
            encoder.run(Double { src: b.read(), dst: a.write() }, Grid::threads(1))?;
            let download = encoder.download(a.read())?;
            encoder.submit()?;
            if let Some(oldest) = stream.push(download) {
                seen.extend(oldest.await?);
            }
        }
        for rest in stream {
            seen.extend(rest.await?);
        }
        assert!(seen.into_iter().eq((1..=60).map(|step| 4f32.powi(step))));
    }
    assert!(gpu.stats().allocations < 20, "{:?}", gpu.stats());
    let x = gpu.zeros::<f32>(1)?;
    let mut encoder = gpu.encoder();
    assert_eq!(encoder.download(x.read())?.await, Err(Error::NotSubmitted));
    Ok(())
}

/// The shaders that the page does not use, and two things that browsers check more strictly.
#[wasm_bindgen]
pub async fn other_shaders_and_views() -> Check {
    #[derive(Kernel)]
    #[kernel(wgsl = "../../examples/float_atomic_add.wgsl")]
    struct AddFloats<'p> {
        values: wgpu_barrier::Read<'p, [f32]>,
        total: Write<'p, u32>,
    }

    let gpu = open().await?;
    let mut arena = gpu.buffer_from(&[0.5; 128])?;
    let mut total = gpu.buffer_with(&0f32)?;
    let count = gpu.buffer_with(&64)?;
    let mut encoder = gpu.encoder();
    let (src, dst) = arena.write().split_at(64)?;
    encoder.run(Double { src: src.into_read(), dst }, Grid::count(count.read(), 64))?;
    encoder.run(
        AddFloats { values: arena.read(), total: total.write().cast()? },
        Grid::threads(128),
    )?;
    encoder.submit()?;
    assert_eq!(fetch(&gpu, total.read()).await, 96.0);
    Ok(())
}

#[wasm_bindgen]
pub async fn odd_ranges_and_elements() -> Check {
    let gpu = open().await?;
    let mut halves = gpu.buffer_from(&[1u16, 2, 3, 4, 5])?;
    let grids = gpu.buffer_from(&[[0u32; 3], [1; 3]])?;
    let one = gpu.buffer_from(&[1.0])?;
    let mut two = gpu.zeros(1)?;
    let mut encoder = gpu.encoder();
    encoder.upload_at(halves.write(), 1, &[7, 8])?;
    let second_grid = Grid::indirect(grids.read().element(1)?);
    encoder.run(Double { src: one.read(), dst: two.write() }, second_grid)?;
    let both = encoder.download(halves.read())?.zip(encoder.download(two.read())?);
    encoder.submit()?;
    assert_eq!(both.await?, (vec![1, 7, 8, 4, 5], vec![2.0]));
    Ok(())
}

#[wasm_bindgen]
pub async fn long_lists_and_large_downloads() -> Check {
    let gpu = open().await?;
    let mut numbers = gpu.zeros::<u32>(100_000)?;
    let mut encoder = gpu.encoder();
    for index in 0..3000 {
        encoder.upload_at(numbers.write(), index, &[index as u32])?;
    }
    let numbers = encoder.download_in_place(numbers.read())?;
    encoder.submit()?;
    let numbers = numbers.timeout(Duration::MAX).await?;
    assert!(numbers[..3000].iter().copied().eq(0..3000));
    Ok(())
}

#[wasm_bindgen]
pub async fn handed_over_commands() -> Check {
    let gpu = open().await?;
    let value = gpu.buffer_with(&7u32)?;
    let mut encoder = gpu.encoder();
    let early = encoder.download(value.read())?;
    let late = encoder.download(value.read())?;
    let commands = encoder.finish()?;
    assert_eq!(early.await, Err(Error::NotSubmitted));
    gpu.queue().submit([commands]);
    assert_eq!(late.timeout(Duration::from_secs(100)).await?, 7);

    let other = open().await?;
    let mismatched = Context::builder().wrap(gpu.device(), other.queue());
    assert_eq!(mismatched.map(drop), Err(Error::ForeignQueue));
    Context::builder().wrap(gpu.device(), gpu.queue())?.sync().await?;
    Ok(())
}

#[wasm_bindgen]
pub async fn failed_submission() -> Check {
    let gpu = open().await?;
    let lent = gpu.labelled("lent").lendable().zeros::<u32>(1)?;
    let other = gpu.buffer_with(&5u32)?;
    let mut encoder = gpu.encoder();
    let download = encoder.download(lent.read())?;
    lent.raw()?.destroy();
    encoder.submit()?;
    let error = download.await.unwrap_err();
    assert!(matches!(error, Error::Validation { .. }) && error.to_string().contains("lent"));
    assert_eq!(fetch(&gpu, other.read()).await, 5);
    Ok(())
}

#[wasm_bindgen]
pub async fn destroyed_device() -> Check {
    let gpu = open().await?;
    let x = gpu.zeros::<f32>(1)?;
    let mut encoder = gpu.encoder();
    let pending = encoder.download(x.read())?;
    encoder.submit()?;
    gpu.device().destroy();
    for result in [pending.await.map(drop), gpu.sync().await, gpu.zeros::<f32>(1).map(drop)] {
        assert!(matches!(result, Err(Error::DeviceLost { .. })), "{result:?}");
    }
    Ok(())
}

/// The script counts how many of the buffers labelled `dropped` are destroyed.
#[wasm_bindgen]
pub async fn drop_three_buffers() -> Check {
    let gpu = Context::builder().pool_cap(0).probe(false).open().await?;
    let mut kept = gpu.zeros(1)?;
    let mut encoder = gpu.encoder();
    for _ in 0..3 {
        let src = gpu.labelled("dropped").buffer_from(&[2.0])?;
        encoder.run(Double { src: src.read(), dst: kept.write() }, Grid::threads(1))?;
    }
    encoder.submit()?;
    gpu.sync().await?;
    assert_eq!(fetch(&gpu, kept.read()).await, [4.0]);
    // So that it is not the context's end that destroys them.
    std::mem::forget(gpu);
    Ok(())
}

/// Opens a context whose blocklist is in `localStorage`, and gives the probe's outcome.
#[wasm_bindgen]
pub async fn probe(passes: bool) -> Check<String> {
    let builder = Context::builder().blocklist_store(LocalStorage::new("blocklist"));
    let gpu = builder.probe_check("rigged", move |_| async move { Ok(passes) }).open().await?;
    let verdict = gpu.verdict().unwrap();
    assert_eq!(verdict.get(), None, "opening waited for the probe");
    Ok(format!("{:?}", verdict.await.outcome))
}

/// Each line is a compile error, which `scripts/test-browser` checks.
#[cfg(feature = "blocking-calls")]
fn blocking_calls(gpu: Context, download: wgpu_barrier::Download<u32>, optimiser: AdamW) {
    Context::blocking();
    Context::builder().blocking();
    gpu.sync().wait();
    gpu.verdict().unwrap().wait();
    download.wait();
    optimiser.save("file", [], &Notes::new());
}
