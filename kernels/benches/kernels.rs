//! The built-in kernels at the size of GPT-2 small. `scripts/bench` sets them beside PyTorch.

#[path = "../../wgpu-barrier/benches/runtime/timing.rs"]
mod timing;

use std::time::Duration;

use timing::{Outcome, race, report, time};
use wgpu_barrier::{Buffer, Context, Encoder, Lowering, bf16};
use wgpu_barrier_kernels::{
    AdamW, AdamWBuilder, Arena, Columns, Float, GradNorm, Norm, Settings, convert,
};

const STEPS_A_WAIT: usize = 10;
const ROUNDS: usize = 31;

/// The length of each tensor.
fn gpt2_small() -> Vec<usize> {
    // Each is given in rows of 768.
    let embeddings = [50257, 1024];
    let block = [1, 1, 2304, 3, 768, 1, 1, 1, 3072, 4, 3072, 1];
    let last_norm = [1, 1];
    let rows = [&embeddings[..], &block.repeat(12), &last_norm].concat();
    rows.iter().map(|rows| rows * 768).collect()
}

fn noise(gpu: &Context, len: usize) -> Outcome<Buffer<[f32]>> {
    let value = |index: usize| (index as u32).wrapping_mul(0x9e37_79b9) as i32 as f32 / 1e11;
    Ok(gpu.buffer_from(&Vec::from_iter((0..len).map(value)))?)
}

/// Submits each step by itself, and waits once for them all.
fn steps(gpu: &Context, mut record: impl FnMut(&mut Encoder) -> Outcome) -> Outcome<Duration> {
    time(|| {
        for _ in 0..STEPS_A_WAIT {
            let mut encoder = gpu.encoder();
            record(&mut encoder)?;
            encoder.submit()?;
        }
        Ok(gpu.sync().wait()?)
    })
}

/// Times a step in three ways: replayed many times in one submission, as part of a longer list of
/// commands would be; recorded anew for each submission; and replayed in each submission.
fn measure(gpu: &Context, row: &str, mut record: impl FnMut(&mut Encoder) -> Outcome) -> Outcome {
    let mut recorder = gpu.encoder();
    record(&mut recorder)?;
    let plan = recorder.into_plan()?;
    let together = || {
        let mut encoder = gpu.encoder();
        (0..STEPS_A_WAIT).try_for_each(|_| encoder.replay(&plan)).map(|()| encoder)
    };
    race(
        row,
        ROUNDS,
        STEPS_A_WAIT,
        &mut [
            ("one submission", &mut || {
                time(|| Ok(together()?.submit().and_then(|()| gpu.sync().wait())?))
            }),
            ("recorded", &mut || steps(gpu, &mut record)),
            ("replayed", &mut || steps(gpu, |encoder| Ok(encoder.replay(&plan)?))),
        ],
    )?;
    if std::env::args().any(|argument| argument == "--profile") {
        eprintln!("{row}, {STEPS_A_WAIT} steps\n{}", together()?.submit_profiled()?.wait()?);
    }
    Ok(())
}

fn optimiser() -> AdamWBuilder {
    AdamW::builder(Settings::new()).clip(Norm::Two, 1.0)
}

fn named(lens: &[usize]) -> impl Iterator<Item = (String, [usize; 1])> {
    lens.iter().enumerate().map(|(index, &len)| (index.to_string(), [len]))
}

fn flat_step<T: Float>(
    gpu: &Context,
    row: &str,
    lens: &[usize],
    values: &Buffer<[f32]>,
) -> Outcome {
    gpu.sync().wait()?;
    gpu.trim();
    let before = gpu.stats().live_bytes;
    let mut weights = Arena::<T>::zeros(gpu, named(lens))?;
    let mut gradients = weights.zeros_like()?;
    let mut optimiser = optimiser().moments::<T>().build(&weights)?;
    let mut encoder = gpu.encoder();
    for tensor in (&mut weights).into_iter().chain(&mut gradients) {
        convert(&mut encoder, values.read().slice(..tensor.len())?, tensor)?;
    }
    encoder.submit()?;
    measure(gpu, row, |encoder| Ok(optimiser.step(encoder, &mut weights, &gradients)?))?;

    let bytes = gpu.stats().live_bytes + gpu.stats().pooled_bytes - before;
    let arrays: usize =
        lens.iter().map(|len| 4 * size_of::<T>() * len.next_multiple_of(1024)).sum();
    report(&format!("{row}/memory"), bytes as f64 / 1024.0, "KiB");
    report(&format!("{row}/beyond its arrays"), (bytes - arrays as u64) as f64 / 1024.0, "KiB");
    Ok(())
}

fn separate_buffers(gpu: &Context, lens: &[usize]) -> Outcome {
    let buffers = || lens.iter().map(|&len| noise(gpu, len)).collect::<Outcome<Vec<_>>>();
    let mut weights = buffers()?;
    let gradients = buffers()?;
    let mut optimiser = optimiser().build_separate(gpu, named(lens))?;
    let mut norm = GradNorm::new(gpu, Norm::Two)?;
    let gradients = || gradients.iter().map(Buffer::read);
    measure(gpu, "step, separate buffers", |encoder| {
        Ok(optimiser.step(encoder, weights.iter_mut().map(Buffer::write), gradients())?)
    })?;
    measure(gpu, "norm, separate buffers", |encoder| Ok(norm.measure(encoder, gradients())?))
}

fn main() -> Outcome {
    let gpu = &timing::open(Lowering::Merged)?;
    let lens = gpt2_small();
    let values = noise(gpu, lens.iter().sum())?;
    let mut out = gpu.zeros(values.len())?;

    flat_step::<f32>(gpu, "step, GPT-2 small", &lens, &values)?;
    flat_step::<f32>(
        gpu,
        "step, a tenth of it",
        &Vec::from_iter(lens.iter().map(|len| len / 10)),
        &values,
    )?;
    flat_step::<f32>(gpu, "step, 2,000 tensors", &[4096; 2000], &values)?;
    flat_step::<bf16>(gpu, "step, bf16", &lens, &values)?;
    separate_buffers(gpu, &lens)?;

    let mut norm = GradNorm::new(gpu, Norm::Two)?;
    measure(gpu, "norm", |encoder| Ok(norm.measure(encoder, [values.read()])?))?;
    let rows = values.len() / 2304;
    let stride = 2304;
    for (row, offset, width) in [("slice, aligned", 768, 768), ("slice, odd", 769, 767)] {
        let columns = Columns { rows, stride, offset, width };
        let matrix = values.read().slice(..rows * stride)?;
        measure(gpu, row, |encoder| {
            Ok(columns.slice(encoder, matrix, out.write().slice(..rows * width)?)?)
        })?;
    }
    Ok(())
}
