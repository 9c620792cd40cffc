//! What the user sees: a bar on a terminal, plain lines elsewhere, and the log.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Error, Result};
use gpt::{Batch, Gpt, Progress, printable};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use wgpu_barrier::{Context, Profile, WgslFloat};

use crate::options::Options;

const STEPS_A_LINE: u64 = 10;

/// Shows the training's progress. A failure to write is kept for [`finish`](Self::finish), so that
/// the steps under way are still logged, and can be saved.
pub(crate) struct Display {
    bar: ProgressBar,
    steps: RangeInclusive<u64>,
    log: Option<Log>,
    failure: Option<Error>,
}

struct Log {
    path: PathBuf,
    file: File,
}

impl Display {
    pub(crate) fn new(options: &Options, resumed_at: u64, last_step: u64) -> Result<Self> {
        let appends = options.resume.is_some();
        let log = options.log.as_deref().map(|path| Log::open(path, appends)).transpose()?;
        let steps = resumed_at.saturating_add(1)..=last_step;
        Ok(Self { bar: ProgressBar::hidden(), steps, log, failure: None })
    }

    pub(crate) fn begin(&mut self, gpu: &Context, model: &Gpt<impl WgslFloat>) -> Result<()> {
        let adapter = gpu.adapter_info();
        self.print(&format!("adapter {} ({})", adapter.name, adapter.backend));
        let parameters: usize = model.weights.tensors().iter().map(|tensor| tensor.len()).sum();
        self.print(&format!("parameters {parameters}"));
        if io::stdout().is_terminal() {
            let style = ProgressStyle::with_template("{bar:30} {msg} ({eta} left)")?;
            let bar = ProgressBar::with_draw_target(
                Some(*self.steps.end()),
                ProgressDrawTarget::stdout(),
            );
            self.bar = bar.with_style(style).with_position(self.steps.start() - 1);
        }
        Ok(())
    }

    pub(crate) fn step(&mut self, progress: Progress, batch: &Batch) {
        let Progress { step, loss, norm } = progress;
        let line = format!("step {step} loss {loss:.2} norm {norm:.2}");
        if step % STEPS_A_LINE == 0 || step == *self.steps.start() || step == *self.steps.end() {
            self.print(&line);
        }
        self.bar.set_message(line);
        self.bar.set_position(step);
        if let Some(log) = &mut self.log {
            let result = log.add(progress, batch);
            self.keep_failure(result);
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Removes the bar, and gives the first failure to write.
    pub(crate) fn finish(self) -> Result<()> {
        self.bar.finish_and_clear();
        self.failure.map_or(Ok(()), Err)
    }

    fn print(&mut self, line: &str) {
        let result = self.bar.suspend(|| print(line));
        self.keep_failure(result);
    }

    fn keep_failure(&mut self, result: Result<()>) {
        if self.failure.is_none() {
            self.failure = result.err();
        }
    }
}

impl Log {
    fn open(path: &Path, appends: bool) -> Result<Self> {
        let file =
            File::options().write(true).create(true).append(appends).truncate(!appends).open(path);
        Ok(Self { path: path.into(), file: file.with_context(|| cannot_write(path))? })
    }

    fn add(&mut self, Progress { step, loss, norm }: Progress, batch: &Batch) -> Result<()> {
        let entry =
            serde_json::json!({ "step": step, "loss": loss, "norm": norm, "starts": batch.starts });
        // One write, so that a run that is killed leaves whole lines.
        let line = format!("{entry}\n");
        self.file.write_all(line.as_bytes()).with_context(|| cannot_write(&self.path))
    }
}

pub(crate) fn profile(profile: &Profile, trace: Option<&Path>) -> Result<()> {
    if let Some(path) = trace {
        std::fs::write(path, profile.to_chrome_trace()).with_context(|| cannot_write(path))?;
    }
    print(&format!("\n{profile}"))
}

pub(crate) fn sample(text: &[u8]) -> Result<()> {
    print(&format!("\nsample:\n{}", printable(text)))
}

/// Writes to standard error. Where that is closed there is nobody to tell, and the run goes on.
pub(crate) fn tell(message: &str) {
    _ = writeln!(io::stderr(), "{message}");
}

fn print(line: &str) -> Result<()> {
    writeln!(io::stdout(), "{line}").context("cannot write to standard output")
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
