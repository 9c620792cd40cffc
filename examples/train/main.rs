//! Trains a GPT on a text file, and ends with a sample of what it writes.

#![deny(unsafe_code)]

mod display;
mod options;
mod outputs;
mod run;
mod session;
mod start;
mod stop;
mod text;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use clap::Parser;
use gpt::{Corpus, Sampler, Trainer};
use wgpu_barrier::{Context, Lowering, Outcome, WgslFloat, wgpu};

use display::{Display, tell};
use options::{Options, Precision};
use run::{Run, Saved};
use session::{Diverged, Session};
use start::Start;
use stop::StopRequests;
use text::Text;

/// How much of the text the sample starts from.
const PROMPT_TOKENS: usize = 8;

/// All of a run that does not depend on its precision.
struct Setting {
    gpu: Context,
    run: Run,
    start: Start,
    corpus: Corpus,
    /// It is shown once the checkpoint has loaded.
    warning: Option<String>,
}

fn main() -> ExitCode {
    train(&Options::parse()).unwrap_or_else(|error| {
        tell(&format!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

fn train(options: &Options) -> Result<ExitCode> {
    let text = Text::read(options.file.as_deref())?;
    let saved = Saved::read(options)?;
    let gpu = open(saved.precision(options)?)?;
    let run = Run::new(options, &saved, &text, &gpu)?;
    let start = Start::new(&run)?;
    outputs::check(options, start.files())?;
    let warning = run.check_text(options, &text)?;
    let tokens = start.encode(&text.bytes).with_context(|| text.name.clone())?;
    let corpus = Corpus::new(tokens, run.training.length).context(text.name)?;

    let model = start.model(&gpu, &run)?;
    let setting = Setting { gpu, run, start, corpus, warning };
    match setting.run.precision {
        Precision::F32 => go(options, Trainer::new(model, setting.run.training)?, setting),
        Precision::Mixed => {
            go(options, Trainer::mixed(model, setting.run.training, setting.run.seed)?, setting)
        }
    }
}

#[expect(unsafe_code)]
fn open(precision: Precision) -> Result<Context> {
    let builder = Context::builder().lowering(Lowering::Merged);
    if precision == Precision::F32 {
        return Ok(builder.blocking()?);
    }
    // SAFETY: the program accepts wgpu's experimental code, and runs only proved kernels on it.
    let gpu = unsafe { builder.cooperative_matrices() }.blocking()?;
    let has_f16 = gpu.features().contains(wgpu::Features::SHADER_F16);
    ensure!(
        has_f16,
        "--precision mixed needs `f16` in shaders, which {} lacks",
        gpu.adapter_info().name
    );
    Ok(gpu)
}

fn go(
    options: &Options,
    mut trainer: Trainer<impl WgslFloat>,
    setting: Setting,
) -> Result<ExitCode> {
    let Setting { gpu, run, start, corpus, warning } = setting;
    if let Some(path) = &options.resume {
        let loaded = trainer.optimiser.load(path, &mut trainer.model.weights);
        loaded.with_context(|| format!("cannot resume from {}", path.display()))?;
    }
    if let Some(warning) = warning {
        tell(&format!("warning: {warning}"));
    }

    let step = run.resumed_at;
    let mut session =
        Session { gpu: &gpu, run: &run, corpus: &corpus, trainer, step, profile: None };
    if let Some(signal) = train_and_save(options, &mut session)? {
        // This is how a shell reports a process that a signal ended.
        return Ok(ExitCode::from(128 + signal));
    }

    if let Some(profile) = session.profile {
        display::profile(&profile.wait()?, options.trace.as_deref())?;
    }
    let length = options.sample.unwrap_or(start.sample_length());
    if length > 0 {
        let prompt = &corpus.tokens()[..PROMPT_TOKENS.min(run.training.length)];
        let mut sampler = Sampler::new(prompt, run.training.length, run.seed);
        let tokens = pollster::block_on(sampler.extend(&session.trainer.model, length))?;
        display::sample(&start.decode(tokens)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Trains, and then saves the run however the training ended, unless its weights are ruined. Gives
/// the signal that stopped it, if one did.
fn train_and_save(
    options: &Options,
    session: &mut Session<'_, impl WgslFloat>,
) -> Result<Option<u8>> {
    let mut display = Display::new(options, session.step, session.run.steps)?;
    let stop =
        if options.save.is_some() { StopRequests::catch()? } else { StopRequests::default() };
    display.begin(session.gpu, &session.trainer.model)?;
    let trained = session.advance(options, &mut display, &stop);
    let displayed = display.finish();
    warn_of_driver(session.gpu);
    if trained.as_ref().is_err_and(|error| error.is::<Diverged>()) {
        return trained.map(|()| None);
    }

    if let Some(path) = &options.save
        && let Err(unsaved) = save(path, session)
    {
        if let Err(cause) = trained {
            tell(&format!("error: {cause:#}"));
        }
        return Err(unsaved);
    }
    stop.release();
    trained?;
    // Ctrl-C also ends the other programs of a pipeline, so a closed output is then no news.
    if stop.signal().is_none() {
        displayed?;
    }
    Ok(stop.signal())
}

fn save(path: &Path, session: &Session<'_, impl WgslFloat>) -> Result<()> {
    if session.step == session.run.steps {
        return session.save(path);
    }
    // A run that was stopped before its first step is not worth an older checkpoint.
    if session.has_trained() || !path.is_file() {
        session.save(path)?;
        tell(&format!("stopped after step {}, and saved to {}", session.step, path.display()));
    }
    Ok(())
}

fn warn_of_driver(gpu: &Context) {
    let verdict = gpu.verdict().and_then(|pending| pending.get());
    if let Some(Outcome::Failed { check }) = verdict.map(|verdict| verdict.outcome) {
        tell(&format!(
            "warning: this driver failed the check of {check}, so these results may be wrong"
        ));
    }
}
