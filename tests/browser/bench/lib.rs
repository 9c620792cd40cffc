//! The optimiser's step and a token of GPT-2 small, as the native benchmarks have them.

#![cfg(target_family = "wasm")]

use gpt::{Config, Generator, Gpt, Picking};
use wasm_bindgen::prelude::*;
use wgpu_barrier::{Context, Lowering};
use wgpu_barrier_kernels::{AdamW, Arena, Norm, Settings};

/// A model, and an optimiser for a copy of its weights.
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

    /// Starts a new sequence.
    pub async fn restart(&mut self) -> Result<(), JsError> {
        let greedy = Picking { temperature: 0.0, seed: 0 };
        self.generator = Some(Generator::new(&self.model, &[0], greedy)?);
        Ok(self.gpu.sync().await?)
    }

    /// Submits them all, and then reads each.
    pub async fn tokens(&mut self, count: usize) -> Result<(), JsError> {
        let generator = self.generator.as_mut().ok_or_else(|| JsError::new("`restart` first"))?;
        let tokens: Result<Vec<_>, _> = (0..count).map(|_| generator.next_token()).collect();
        for token in tokens? {
            token.await?;
        }
        Ok(())
    }
}
