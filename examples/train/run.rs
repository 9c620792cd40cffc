//! A run's settings, from the flags and from the checkpoint that it resumes.

use std::fmt::Debug;
use std::fs::File;
use std::str::FromStr;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use gpt::{Config, Training};
use wgpu_barrier::{Context, wgpu};
use wgpu_barrier_kernels::{Notes, read_notes};

use crate::options::{Options, Precision};
use crate::text::Text;

/// What a run has where neither a flag nor a checkpoint says otherwise.
struct Defaults {
    config: Config,
    training: Training,
    steps: u64,
}

const ON_A_GPU: Defaults = Defaults { config: Config::TINY, training: Training::TINY, steps: 2000 };
/// A CPU has time for only a few steps, and one wide layer on short sequences learns most in those.
const ON_A_CPU: Defaults = Defaults {
    config: Config { context: 16, width: 128, layers: 1, ..Config::TINY },
    training: Training { sequences: 16, length: 16, lr: 1e-3 },
    steps: 200,
};
const FINE_TUNING: Defaults = Defaults {
    training: Training { sequences: 2, lr: 1e-4, ..Training::TINY },
    steps: 120,
    ..ON_A_GPU
};

/// The settings that make a run what it is. They travel in its checkpoints.
pub(crate) struct Run {
    pub(crate) model: Option<String>,
    /// The size of a model that starts from nothing.
    pub(crate) config: Config,
    pub(crate) training: Training,
    pub(crate) precision: Precision,
    pub(crate) seed: u64,
    /// The step to stop at.
    pub(crate) steps: u64,
    /// The steps that the checkpoint has behind it.
    pub(crate) resumed_at: u64,
    /// The identity of the text that the checkpoint was last trained on, if it says.
    earlier_text: Option<String>,
    /// The identity of the text that is trained on now.
    text: String,
}

impl Run {
    pub(crate) fn new(
        options: &Options,
        saved: &Saved,
        text: &Text,
        gpu: &Context,
    ) -> Result<Self> {
        let model =
            saved.unchanged("model", options.model.clone())?.filter(|name| !name.is_empty());
        let is_on_cpu = gpu.adapter_info().device_type == wgpu::DeviceType::Cpu;
        let Defaults { config: tiny, training: usual, steps } = match model {
            Some(_) => FINE_TUNING,
            None if is_on_cpu => ON_A_CPU,
            None => ON_A_GPU,
        };
        let steps = options.steps.unwrap_or(steps);
        let config = Config {
            layers: saved.unchanged("layers", options.layers)?.unwrap_or(tiny.layers),
            width: saved.unchanged("width", options.width)?.unwrap_or(tiny.width),
            heads: saved.unchanged("heads", options.heads)?.unwrap_or(tiny.heads),
            context: saved.unchanged("context", options.context)?.unwrap_or(tiny.context),
            ..tiny
        };
        let training = Training {
            sequences: options.batch.or(saved.get("batch")?).unwrap_or(usual.sequences),
            length: config.context,
            lr: options.lr.or(saved.get("lr")?).unwrap_or(usual.lr),
        };
        let seed = options.seed.or(saved.get("seed")?).unwrap_or(0);
        let resumed_at = saved.get("step")?.unwrap_or(0);
        ensure!(
            steps >= resumed_at,
            "--steps is {steps}, but the checkpoint is already at step {resumed_at}"
        );
        let earlier_text = saved.get("text")?;
        Ok(Self {
            model,
            config,
            training,
            precision: saved.precision(options)?,
            seed,
            steps,
            resumed_at,
            earlier_text,
            text: text.identity(),
        })
    }

    /// Refuses to go on with the default text in place of another, and gives a warning where the
    /// text may have been changed on purpose.
    pub(crate) fn check_text(&self, options: &Options, text: &Text) -> Result<Option<String>> {
        let goes_on_training = self.resumed_at > 0 && self.steps > self.resumed_at;
        if !goes_on_training || self.earlier_text.as_ref() == Some(&self.text) {
            return Ok(None);
        }
        let name = &text.name;
        Ok(match (&self.earlier_text, &options.file) {
            (Some(earlier), None) => {
                bail!("the checkpoint was trained on a text of {earlier}; name that file to go on")
            }
            (Some(earlier), Some(_)) => Some(format!(
                "going on with {name}, though the checkpoint was trained on another text, of {earlier}"
            )),
            (None, None) => Some(format!(
                "going on with {name}, since the checkpoint does not say which text it was trained on"
            )),
            (None, Some(_)) => None,
        })
    }

    /// What a checkpoint of this step holds besides the tensors.
    pub(crate) fn notes(&self, step: u64) -> Notes {
        let notes = [
            ("step", step.to_string()),
            ("seed", self.seed.to_string()),
            ("model", self.model.clone().unwrap_or_default()),
            ("layers", self.config.layers.to_string()),
            ("width", self.config.width.to_string()),
            ("heads", self.config.heads.to_string()),
            ("context", self.config.context.to_string()),
            ("batch", self.training.sequences.to_string()),
            ("lr", self.training.lr.to_string()),
        ];
        let mut notes = Notes::from(notes.map(|(key, value)| (key.into(), value)));
        if self.precision != Precision::F32 {
            notes.insert("precision".into(), self.precision.name().into());
        }
        let is_only_copied = step > 0 && step == self.resumed_at;
        let text = if is_only_copied { self.earlier_text.as_ref() } else { Some(&self.text) };
        notes.extend(text.map(|text| ("text".into(), text.clone())));
        notes
    }
}

/// The notes of the checkpoint that is resumed. A new run has none.
#[derive(Default)]
pub(crate) struct Saved {
    notes: Notes,
}

impl Saved {
    pub(crate) fn read(options: &Options) -> Result<Self> {
        let Some(path) = &options.resume else { return Ok(Self::default()) };
        let cannot = || format!("cannot resume from {}", path.display());
        let notes = read_notes(File::open(path).with_context(cannot)?).with_context(cannot)?;
        ensure!(notes.contains_key("step"), "{}: it was not saved by this program", cannot());
        Ok(Self { notes })
    }

    /// The run's precision. A checkpoint that names none is of `f32`.
    pub(crate) fn precision(&self, options: &Options) -> Result<Precision> {
        let saved = self.notes.get("precision").map_or(Precision::F32.name(), String::as_str);
        match options.precision {
            Some(flag) if options.resume.is_some() && flag.name() != saved => {
                bail!(
                    "--precision is {}, but the checkpoint was trained with {saved:?}",
                    flag.name()
                )
            }
            Some(flag) => Ok(flag),
            None => Precision::from_str(saved, false)
                .map_err(|_| anyhow!("the checkpoint's precision is {saved:?}, not f32 or mixed")),
        }
    }

    fn get<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let Some(text) = self.notes.get(key) else { return Ok(None) };
        let not_a_number = |_| anyhow!("the checkpoint's {key} is {text:?}, not a number");
        text.parse().map(Some).map_err(not_a_number)
    }

    /// A setting that cannot change in the middle of a run, from its flag or from the checkpoint.
    fn unchanged<T: FromStr + Debug + PartialEq>(
        &self,
        key: &str,
        flag: Option<T>,
    ) -> Result<Option<T>> {
        match (flag, self.get(key)?) {
            (Some(flag), Some(saved)) if flag != saved => {
                bail!("--{key} is {flag:?}, but the checkpoint was trained with {saved:?}")
            }
            (flag, saved) => Ok(flag.or(saved)),
        }
    }
}
