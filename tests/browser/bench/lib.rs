//! The optimiser's step and the language models' tokens, as the native benchmarks have them.

#![cfg(target_family = "wasm")]

use std::collections::VecDeque;

use gpt::language::{Architecture, BlobSource, Generator, LanguageModel};
use gpt::{Config, Gpt};
use wasm_bindgen::prelude::*;
use wgpu_barrier::{Context, Lowering};
use wgpu_barrier_kernels::layers::Sampling;
use wgpu_barrier_kernels::{AdamW, Arena, Norm, Settings, WeightFile};

const CAPACITY: usize = 1024;
const TOKENS_IN_FLIGHT: usize = 4;

/// GPT-2 small with an optimiser, and the language model that was loaded last.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Bench {
    gpu: Context,
    model: Gpt,
    weights: Arena,
    optimiser: AdamW,
    generator: Option<Generator>,
}

#[wasm_bindgen]
impl Bench {
    /// Opens the best adapter.
    pub async fn open() -> Result<Self, JsError> {
        let gpu = Context::builder().probe(false).lowering(Lowering::Merged).open().await?;
        let model = Gpt::random(&gpu, Config::GPT2, 0)?;
        let weights = Gpt::random(&gpu, Config::GPT2, 1)?.weights;
        let optimiser = AdamW::builder(Settings::new()).clip(Norm::Two, 1.0).build(&weights)?;
        Ok(Self { gpu, model, weights, optimiser, generator: None })
    }

    /// Records and submits each step by itself, and waits once for them all.
    pub async fn steps(&mut self, count: usize) -> Result<(), JsError> {
        let gradients = &self.model.weights;
        for _ in 0..count {
            let mut encoder = self.gpu.encoder();
            self.optimiser.step(&mut encoder, &mut self.weights, gradients)?;
            encoder.submit()?;
        }
        Ok(self.gpu.sync().await?)
    }

    /// Loads a GGUF file.
    pub async fn load(&mut self, blob: web_sys::Blob) -> Result<(), JsError> {
        self.generator = None;
        let source = BlobSource { blob, on_read: js_sys::Function::default() };
        let file = WeightFile::from_sources([source]).await?;
        let architecture = Architecture::new(None, file.metadata()).map_err(shown)?;
        let model =
            LanguageModel::load(&self.gpu, architecture, file, None).await.map_err(shown)?;
        self.generator = Some(Generator::new(model, CAPACITY, Sampling::greedy()).map_err(shown)?);
        Ok(())
    }

    /// Starts a new sequence, and reads each of its tokens.
    pub async fn tokens(&mut self, count: usize) -> Result<(), JsError> {
        let generator = self.generator.as_mut().ok_or_else(|| JsError::new("`load` first"))?;
        generator.cut_back(0);
        let mut in_flight = VecDeque::new();
        for asked in 1..=count {
            in_flight.push_back(generator.next_token().map_err(shown)?);
            let kept = if asked < count { TOKENS_IN_FLIGHT - 1 } else { 0 };
            for token in in_flight.drain(..in_flight.len().saturating_sub(kept)) {
                token.await?;
            }
        }
        Ok(())
    }
}

fn shown(error: impl std::fmt::Display) -> JsError {
    JsError::new(&format!("{error:#}"))
}
