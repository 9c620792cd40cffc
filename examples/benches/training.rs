//! The example's whole step, at the size of GPT-2 small.

#[path = "../../wgpu-barrier/benches/runtime/timing.rs"]
mod timing;

use gpt::{Config, Corpus, Gpt, Trainer, Training};
use timing::{Outcome, race, report, time};
use wgpu_barrier::{Context, Lowering, WgslFloat};

const TRAINING: Training = Training { sequences: 4, length: 1024, lr: 1e-4 };

fn main() -> Outcome {
    let gpu = timing::open(Lowering::Merged)?;
    measure(&gpu, "replayed", Trainer::new)?;
    gpu.trim();
    mixed()?;
    let sanitizing = Context::builder().lowering(Lowering::Merged).sanitize(true);
    measure(&sanitizing.wrap(gpu.device(), gpu.queue())?, "sanitized", Trainer::new)
}

fn mixed() -> Outcome {
    let builder = Context::builder().probe(false).lowering(Lowering::Merged);
    // SAFETY: only the crate's own proved kernels run on this device.
    let gpu = unsafe { builder.cooperative_matrices() }.blocking()?;
    measure(&gpu, "mixed", |model, training| Trainer::mixed(model, training, 0))
}

fn measure<T: WgslFloat>(
    gpu: &Context,
    how: &str,
    trainer: fn(Gpt, Training) -> gpt::Result<Trainer<T>>,
) -> Outcome {
    let mut trainer = trainer(Gpt::random(gpu, Config::GPT2, 0)?, TRAINING)?;
    let tokens = (0..100_000u32).map(|index| index * 7919 % Config::GPT2.vocabulary as u32);
    let batch = Corpus::new(tokens, TRAINING.length)?.batch(TRAINING.sequences, 0, 0);
    let mut step = || {
        let mut encoder = gpu.encoder();
        let progress = trainer.step(&mut encoder, 1, &batch)?;
        encoder.submit()?;
        Ok(progress.wait().map(drop)?)
    };
    // The first step compiles every kernel.
    report(&format!("training step/first, {how}"), time(&mut step)?.as_secs_f64(), "s");
    race(
        "training step",
        if gpu.is_sanitized() { 1 } else { 5 },
        1,
        &mut [(how, &mut || time(&mut step))],
    )?;
    report(
        &format!("training memory/{how}"),
        gpu.stats().peak_bytes as f64 / f64::from(1 << 30),
        "GiB",
    );
    if std::env::args().any(|argument| argument == "--profile") {
        let mut encoder = gpu.encoder();
        drop(trainer.step(&mut encoder, 1, &batch)?);
        eprintln!("{}", encoder.submit_profiled()?.wait()?);
    }
    Ok(())
}
