//! The command line.

use std::path::PathBuf;

/// Trains a small GPT on the bytes of a text file, or fine-tunes GPT-2 on it.
#[derive(clap::Parser)]
#[command(name = "train")]
pub(crate) struct Options {
    /// The text [default: a short one about canal locks]
    pub(crate) file: Option<PathBuf>,
    /// The step to stop at [default: 2000, 200 on a CPU, or 120 with --model]
    #[arg(long)]
    pub(crate) steps: Option<u64>,
    /// Fixes the first weights, the batches and the sample [default: 0]
    #[arg(long)]
    pub(crate) seed: Option<u64>,
    /// Transformer blocks [default: 2, or 1 on a CPU]
    #[arg(long, conflicts_with = "model")]
    pub(crate) layers: Option<usize>,
    /// Channels of each position [default: 64, or 128 on a CPU]
    #[arg(long, conflicts_with = "model")]
    pub(crate) width: Option<usize>,
    /// Attention heads [default: 4]
    #[arg(long, conflicts_with = "model")]
    pub(crate) heads: Option<usize>,
    /// Tokens in a sequence [default: 64, or 16 on a CPU with no --model]
    #[arg(long)]
    pub(crate) context: Option<usize>,
    /// Sequences in a batch [default: 4, 16 on a CPU, or 2 with --model]
    #[arg(long)]
    pub(crate) batch: Option<usize>,
    /// The learning rate after ten steps of warm-up [default: 0.002, 0.001 on a CPU, or 0.0001 with --model]
    #[arg(long, allow_negative_numbers = true)]
    pub(crate) lr: Option<f64>,
    /// The numbers to train with [default: f32]
    #[arg(long)]
    pub(crate) precision: Option<Precision>,
    /// A GPT-2 to fine-tune: a name on the Hugging Face hub, or a folder
    #[arg(long, value_name = "NAME")]
    pub(crate) model: Option<String>,
    /// Writes a checkpoint at the end, or on Ctrl-C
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
    /// Writes each step's loss, norm and batch as a line of JSON; appends with --resume
    #[arg(long, value_name = "FILE")]
    pub(crate) log: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Precision {
    /// 32 bits throughout
    F32,
    /// 16-bit activations, gradients and moments, with loss scaling and any tensor cores
    Mixed,
}

impl Precision {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::Mixed => "mixed",
        }
    }
}
