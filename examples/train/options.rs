//! The command line, and what a checkpoint adds to it.

use std::fmt::Display;
use std::fs::File;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context as _, Result, anyhow, ensure};
use gpt::{Config, DEFAULT_TEXT, Training};
use wgpu_barrier_kernels::{Notes, read_notes};

/// Trains a small GPT on the bytes of a text file, or fine-tunes GPT-2 on it.
#[derive(clap::Parser)]
#[command(name = "train")]
pub(crate) struct Options {
    /// The text [default: a short one about canal locks]
    file: Option<PathBuf>,
    /// The step to stop at
    #[arg(long, default_value_t = 120)]
    pub(crate) steps: u64,
    /// Fixes the first weights, the batches and the sample [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// Transformer blocks [default: 2]
    #[arg(long, conflicts_with = "model")]
    layers: Option<usize>,
    /// Channels of each position [default: 64]
    #[arg(long, conflicts_with = "model")]
    width: Option<usize>,
    /// Attention heads [default: 4]
    #[arg(long, conflicts_with = "model")]
    heads: Option<usize>,
    /// Tokens in a sequence [default: 64]
    #[arg(long)]
    context: Option<usize>,
    /// Sequences in a batch [default: 4, or 2 with --model]
    #[arg(long)]
    batch: Option<usize>,
    /// The learning rate after ten steps of warm-up [default: 0.002, or 0.0001 with --model]
    #[arg(long, allow_negative_numbers = true)]
    lr: Option<f64>,
    /// A GPT-2 to fine-tune: a name on the Hugging Face hub, or a folder
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Writes a checkpoint at the end
    #[arg(long, value_name = "FILE")]
    pub(crate) save: Option<PathBuf>,
    /// Goes on from a checkpoint, with the settings that it was trained with
    #[arg(long, value_name = "FILE")]
    pub(crate) resume: Option<PathBuf>,
    /// Tokens to generate at the end [default: 200, or 20 with --model]
    #[arg(long, value_name = "TOKENS")]
    pub(crate) sample: Option<usize>,
    /// Shows the GPU time of each kernel in the last step
    #[arg(long)]
    pub(crate) profile: bool,
    /// Also writes the profile as a Chrome trace
    #[arg(long, value_name = "FILE", requires = "profile")]
    pub(crate) trace: Option<PathBuf>,
    /// Writes each step's loss, norm and batch as a line of JSON
    #[arg(long, value_name = "FILE")]
    pub(crate) log: Option<PathBuf>,
}

/// The settings that make a run what it is. They travel in its checkpoints.
pub(crate) struct Run {
    pub(crate) model: Option<String>,
    /// The size of a model that starts from nothing.
    pub(crate) config: Config,
    pub(crate) training: Training,
    pub(crate) seed: u64,
    pub(crate) steps_done: u64,
}

impl Options {
    /// What to call the text in an error, and its bytes.
    pub(crate) fn text(&self) -> Result<(String, Vec<u8>)> {
        let Some(path) = &self.file else {
            return Ok(("the default text".into(), DEFAULT_TEXT.into()));
        };
        let name = path.display().to_string();
        let text = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
        ensure!(!text.is_empty(), "{name} is empty");
        Ok((name, text))
    }
}

impl Run {
    pub(crate) fn new(options: &Options) -> Result<Self> {
        let mut saved = Notes::new();
        if let Some(path) = &options.resume {
            let cannot = || format!("cannot resume from {}", path.display());
            saved = read_notes(File::open(path).with_context(cannot)?).with_context(cannot)?;
            ensure!(saved.contains_key("step"), "{}: it was not saved by this program", cannot());
        }
        // Found now, and not when the training is over.
        if let Some(path) = &options.save {
            let folder = std::path::absolute(path)?.parent().is_some_and(|it| it.is_dir());
            ensure!(
                folder && !path.is_dir(),
                "cannot save to {}: not a file in a folder that exists",
                path.display()
            );
        }

        let model = Some(fixed(&saved, "model", options.model.clone(), String::new())?)
            .filter(|it| !it.is_empty());
        let (tiny, mut usual) = (Config::TINY, Training::TINY);
        if model.is_some() {
            (usual.sequences, usual.lr) = (2, 1e-4);
        }
        let config = Config {
            layers: fixed(&saved, "layers", options.layers, tiny.layers)?,
            width: fixed(&saved, "width", options.width, tiny.width)?,
            heads: fixed(&saved, "heads", options.heads, tiny.heads)?,
            context: fixed(&saved, "context", options.context, tiny.context)?,
            ..tiny
        };
        let training = Training {
            sequences: options.batch.or(note(&saved, "batch")?).unwrap_or(usual.sequences),
            length: config.context,
            lr: options.lr.or(note(&saved, "lr")?).unwrap_or(usual.lr),
        };
        let seed = options.seed.or(note(&saved, "seed")?).unwrap_or(0);
        let (steps, steps_done) = (options.steps, note(&saved, "step")?.unwrap_or(0));
        ensure!(
            steps >= steps_done,
            "--steps is {steps}, but the checkpoint is already at step {steps_done}"
        );
        Ok(Self { model, config, training, seed, steps_done })
    }

    pub(crate) fn notes(&self, step: u64) -> Notes {
        let Self { model, config, training, seed, .. } = self;
        let notes: [(_, &dyn Display); _] = [
            ("step", &step),
            ("seed", seed),
            ("model", &model.as_deref().unwrap_or_default()),
            ("layers", &config.layers),
            ("width", &config.width),
            ("heads", &config.heads),
            ("context", &config.context),
            ("batch", &training.sequences),
            ("lr", &training.lr),
        ];
        notes.map(|(key, value): (&str, _)| (key.into(), value.to_string())).into()
    }
}

fn note<T: FromStr>(saved: &Notes, key: &str) -> Result<Option<T>> {
    let parse = |text: &String| {
        text.parse().map_err(|_| anyhow!("the checkpoint's {key} is {text:?}, not a number"))
    };
    saved.get(key).map(parse).transpose()
}

/// A setting that cannot change in the middle of a run.
fn fixed<T: FromStr + std::fmt::Debug + PartialEq>(
    saved: &Notes,
    key: &str,
    flag: Option<T>,
    default: T,
) -> Result<T> {
    match (flag, note(saved, key)?) {
        (Some(flag), Some(saved)) if flag != saved => {
            Err(anyhow!("--{key} is {flag:?}, but the checkpoint was trained with {saved:?}"))
        }
        (flag, saved) => Ok(flag.or(saved).unwrap_or(default)),
    }
}
