//! Trains a GPT on a text file, and ends with a sample of what it writes.

#![forbid(unsafe_code)]

mod display;
mod options;
#[cfg(feature = "pretrained")]
mod pretrained;
mod start;

use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::Parser;
use gpt::{Corpus, Sampler, Trainer};
use wgpu_barrier::{Context, DownloadStream, Lowering, Outcome};

use display::Display;
use options::{Options, Run};
use start::Start;

/// How much of the text the sample starts from.
const PROMPT_TOKENS: usize = 8;

fn main() -> ExitCode {
    match train(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn train(options: &Options) -> Result<()> {
    let (name, text) = options.text()?;
    let run = Run::new(options)?;
    let start = Start::new(&run)?;
    let tokens = start.encode(&text).with_context(|| name.clone())?;
    let corpus = Corpus::new(tokens, run.training.length).context(name)?;
    let mut display = Display::new(options, run.steps_done)?;

    let gpu = Context::builder().lowering(Lowering::Merged).blocking()?;
    let mut trainer = Trainer::new(start.model(&gpu, &run)?, run.training)?;
    if let Some(path) = &options.resume {
        trainer.optimiser.load(path, &mut trainer.model.weights)?;
    }
    display.begin(&gpu, &trainer.model)?;

    // The host stays two steps behind, so the GPU never waits for it.
    let (mut stream, mut profile) = (DownloadStream::new(2), None);
    for step in (run.steps_done..options.steps).map(|done| done + 1) {
        let batch = corpus.batch(run.training.sequences, run.seed, step);
        let mut encoder = gpu.encoder();
        let progress = trainer.step(&mut encoder, step, &batch)?;
        if options.profile && step == options.steps {
            profile = Some(encoder.submit_profiled()?);
        } else {
            encoder.submit()?;
        }
        if let Some(oldest) = stream.push(progress.map(|progress| (progress, batch))) {
            display.step(oldest.wait()?)?;
        }
    }
    for rest in stream {
        display.step(rest.wait()?)?;
    }

    if let Some(Outcome::Failed { check }) = gpu.verdict().and_then(|it| Some(it.get()?.outcome)) {
        eprintln!(
            "warning: this driver failed the check of {check}, so these results may be wrong"
        );
    }
    if let Some(path) = &options.save {
        trainer.optimiser.save(path, &trainer.model.weights, &run.notes(options.steps))?;
    }
    if let Some(profile) = profile {
        display.profile(&profile.wait()?, options.trace.as_deref())?;
    }
    let length = options.sample.unwrap_or(start.sample_length());
    if length > 0 {
        let prompt = &corpus.tokens()[..PROMPT_TOKENS.min(run.training.length)];
        let mut sampler = Sampler::new(prompt, run.training.length, run.seed);
        display
            .sample(&start.decode(pollster::block_on(sampler.extend(&trainer.model, length))?)?)?;
    }
    Ok(())
}
