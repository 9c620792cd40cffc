//! What the user sees: a bar on a terminal, and plain lines elsewhere.

use std::fs::File;
use std::io::{IsTerminal, Write, stdout};
use std::path::Path;

use anyhow::{Context as _, Result};
use gpt::{Batch, Gpt, Progress, printable};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use wgpu_barrier::{Context, Profile};

use crate::options::Options;

const STEPS_A_LINE: u64 = 10;

pub(crate) struct Display {
    bar: ProgressBar,
    steps: std::ops::Range<u64>,
    log: Option<File>,
}

impl Display {
    pub(crate) fn new(options: &Options, steps_done: u64) -> Result<Self> {
        let create = |path: &Path| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let log = options.log.as_deref().map(create).transpose()?;
        Ok(Self { bar: ProgressBar::hidden(), steps: steps_done..options.steps, log })
    }

    pub(crate) fn begin(&mut self, gpu: &Context, model: &Gpt) -> Result<()> {
        let adapter = gpu.adapter_info();
        writeln!(stdout(), "adapter {} ({})", adapter.name, adapter.backend)?;
        let parameters: usize = model.weights.tensors().iter().map(|tensor| tensor.len()).sum();
        writeln!(stdout(), "parameters {parameters}")?;
        if stdout().is_terminal() {
            self.bar =
                ProgressBar::with_draw_target(Some(self.steps.end), ProgressDrawTarget::stdout())
                    .with_style(ProgressStyle::with_template("{bar:30} {msg} ({eta} left)")?)
                    .with_position(self.steps.start);
        }
        Ok(())
    }

    pub(crate) fn step(&mut self, (progress, batch): (Progress, Batch)) -> Result<()> {
        let Progress { step, loss, norm } = progress;
        let line = format!("step {step} loss {loss:.2} norm {norm:.2}");
        if step % STEPS_A_LINE == 0 || step == self.steps.start + 1 || step == self.steps.end {
            self.bar.suspend(|| writeln!(stdout(), "{line}"))?;
        }
        self.bar.set_message(line);
        self.bar.set_position(step);
        if step == self.steps.end {
            self.bar.finish_and_clear();
        }
        if let Some(log) = &mut self.log {
            let entry = serde_json::json!({ "step": step, "loss": loss, "norm": norm, "starts": batch.starts });
            writeln!(log, "{entry}")?;
        }
        Ok(())
    }

    pub(crate) fn profile(&self, profile: &Profile, trace: Option<&Path>) -> Result<()> {
        writeln!(stdout(), "\n{profile}")?;
        let Some(path) = trace else { return Ok(()) };
        std::fs::write(path, profile.to_chrome_trace())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub(crate) fn sample(&self, text: &[u8]) -> Result<()> {
        Ok(writeln!(stdout(), "\nsample:\n{}", printable(text))?)
    }
}
