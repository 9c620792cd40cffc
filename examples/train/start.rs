//! What a run starts from.

use std::path::PathBuf;

use anyhow::Result;
use gpt::Gpt;
use wgpu_barrier::Context;

use crate::run::Run;

pub(crate) enum Start {
    /// Random weights, and a token for each byte.
    Scratch,
    #[cfg(feature = "model-folder")]
    Pretrained(Box<gpt::Pretrained>),
}

impl Start {
    pub(crate) fn new(run: &Run) -> Result<Self> {
        match &run.model {
            None => Ok(Self::Scratch),
            #[cfg(feature = "model-folder")]
            Some(name) => Ok(Self::Pretrained(gpt::Pretrained::open(name)?.into())),
            #[cfg(not(feature = "model-folder"))]
            Some(name) => {
                anyhow::bail!("fine-tuning {name} needs a build with `--features pretrained`")
            }
        }
    }

    /// The files that it reads.
    pub(crate) fn files(&self) -> &[PathBuf] {
        match self {
            Self::Scratch => &[],
            #[cfg(feature = "model-folder")]
            Self::Pretrained(pretrained) => &pretrained.files,
        }
    }

    pub(crate) fn model(&self, gpu: &Context, run: &Run) -> Result<Gpt> {
        match self {
            Self::Scratch => Ok(Gpt::random(gpu, run.config, run.seed)?),
            #[cfg(feature = "model-folder")]
            Self::Pretrained(pretrained) => pretrained.model(gpu),
        }
    }

    pub(crate) fn encode(&self, text: &[u8]) -> Result<Vec<u32>> {
        match self {
            Self::Scratch => Ok(text.iter().map(|&byte| byte.into()).collect()),
            #[cfg(feature = "model-folder")]
            Self::Pretrained(pretrained) => pretrained.encode(text),
        }
    }

    pub(crate) fn decode(&self, tokens: &[u32]) -> Result<Vec<u8>> {
        match self {
            Self::Scratch => Ok(tokens.iter().map(|&token| token as u8).collect()),
            #[cfg(feature = "model-folder")]
            Self::Pretrained(pretrained) => pretrained.decode(tokens),
        }
    }

    pub(crate) fn sample_length(&self) -> usize {
        if matches!(self, Self::Scratch) { 200 } else { 20 }
    }
}
