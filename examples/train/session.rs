//! The training loop, and saving what it has reached.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use gpt::{Batch, Corpus, Progress, Trainer};
use wgpu_barrier::{Context, Download, DownloadStream, Profile, WgslFloat};
use wgpu_barrier_kernels::Notes;

use crate::display::Display;
use crate::options::Options;
use crate::run::Run;
use crate::stop::StopRequests;

/// The host stays this many steps behind, so that the GPU never waits for it.
const STEPS_IN_FLIGHT: usize = 2;

/// The weights are ruined, so they are not worth saving.
#[derive(Debug, thiserror::Error)]
#[error("the loss is no longer finite after {steps} steps, so nothing is saved; try a lower --lr")]
pub(crate) struct Diverged {
    steps: u64,
}

/// A run that is under way.
pub(crate) struct Session<'a, T> {
    pub(crate) gpu: &'a Context,
    pub(crate) run: &'a Run,
    pub(crate) corpus: &'a Corpus,
    pub(crate) trainer: Trainer<T>,
    /// The last step that was submitted, and so the step that the weights are at.
    pub(crate) step: u64,
    pub(crate) profile: Option<Download<Profile>>,
}

impl<T: WgslFloat> Session<'_, T> {
    /// Trains up to `--steps`, or until a signal comes or the display fails.
    pub(crate) fn advance(
        &mut self,
        options: &Options,
        display: &mut Display,
        stop: &StopRequests,
    ) -> Result<()> {
        let mut stream = DownloadStream::new(STEPS_IN_FLIGHT);
        while self.step < self.run.steps && stop.signal().is_none() && !display.has_failed() {
            let is_profiled = options.profile && self.step + 1 == self.run.steps;
            if let Some(oldest) = stream.push(self.submit_step(is_profiled)?) {
                show(oldest, display)?;
            }
        }
        for rest in stream {
            show(rest, display)?;
        }
        self.check_weights()
    }

    pub(crate) fn has_trained(&self) -> bool {
        self.step > self.run.resumed_at
    }

    /// Saves the run. If `path` cannot take it, the error names a temporary file that has it.
    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let notes = self.run.notes(self.step);
        let Err(error) = self.save_with(path, &notes) else { return Ok(()) };
        let rescue = tempfile::Builder::new().prefix("train-").suffix(".safetensors").tempfile();
        if let Ok(mut rescue) = rescue
            && self.save_with(rescue.path(), &notes).is_ok()
        {
            rescue.disable_cleanup(true);
            bail!("{error:#}; the run was saved to {} instead", rescue.path().display());
        }
        Err(error).context("the run could not be saved")
    }

    fn save_with(&self, path: &Path, notes: &Notes) -> Result<()> {
        Ok(self.trainer.optimiser.save(path, &self.trainer.model.weights, notes)?)
    }

    fn batch(&self, step: u64) -> Batch {
        self.corpus.batch(self.run.training.sequences, self.run.seed, step)
    }

    fn submit_step(&mut self, is_profiled: bool) -> Result<Download<Measured>> {
        let step = self.step + 1;
        let batch = self.batch(step);
        let mut encoder = self.gpu.encoder();
        let progress = self.trainer.step(&mut encoder, step, &batch)?;
        if is_profiled {
            self.profile = Some(encoder.submit_profiled()?);
        } else {
            encoder.submit()?;
        }
        self.step = step;
        Ok(progress.map(|progress| Measured { progress, batch }))
    }

    /// A step's loss is measured before its update, so no loss has shown what the last one did.
    fn check_weights(&self) -> Result<()> {
        if !self.has_trained() {
            return Ok(());
        }
        let sequence = &self.batch(self.step).inputs[..self.run.training.length];
        let logits = self.trainer.model.predict(sequence)?.wait()?;
        if !logits.iter().all(|logit| logit.is_finite()) {
            bail!(Diverged { steps: self.step });
        }
        Ok(())
    }
}

struct Measured {
    progress: Progress,
    batch: Batch,
}

fn show(step: Download<Measured>, display: &mut Display) -> Result<()> {
    let Measured { progress, batch } = step.wait()?;
    display.step(progress, &batch);
    if !progress.loss.is_finite() {
        bail!(Diverged { steps: progress.step - 1 });
    }
    Ok(())
}
