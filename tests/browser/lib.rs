//! The checks that `browser.test.js` runs in Chromium. Each throws or panics if it fails.

#![cfg(target_family = "wasm")]
#![allow(missing_docs, reason = "each is named for what it holds")]

use checks::compile::Double;
use checks::{fetch, kernels, noise};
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
pub async fn columns() -> Check {
    let gpu = open().await?;
    for (rows, stride, offset, width) in [(100, 48, 16, 16), (333, 17, 5, 7), (0, 3, 0, 1)] {
        kernels::columns(&gpu, Columns { rows, stride, offset, width }).await;
    }
    Ok(())
}

#[wasm_bindgen]
pub async fn norm_and_clip() -> Check {
    let (gpu, mut rng) = (open().await?, fastrand::Rng::with_seed(1));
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
pub async fn skipped_step_and_checkpoint() -> Check {
    let gpu = open().await?;
    let mut weights = Arena::zeros(&gpu, [("w", [2])])?;
    let (mut gradients, mut optimiser) =
        (weights.zeros_like()?, AdamW::builder(Settings::new()).build(&weights)?);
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
        let (mut a, mut b) = (gpu.buffer_from(&[1.0])?, gpu.zeros(1)?);
        let (mut stream, mut seen) = (DownloadStream::new(2), Vec::new());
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
    let (x, mut encoder) = (gpu.zeros::<f32>(1)?, gpu.encoder());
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
    let (mut arena, mut total) = (gpu.buffer_from(&[0.5; 128])?, gpu.buffer_with(&0f32)?);
    let (count, mut encoder) = (gpu.buffer_with(&64)?, gpu.encoder());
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
pub async fn destroyed_device() -> Check {
    let gpu = open().await?;
    let (x, mut encoder) = (gpu.zeros::<f32>(1)?, gpu.encoder());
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
    let (mut kept, mut encoder) = (gpu.zeros(1)?, gpu.encoder());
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
