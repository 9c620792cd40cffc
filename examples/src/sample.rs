//! Generating text.

use wgpu_barrier::WgslFloat;

use crate::error::Result;
use crate::model::Gpt;

/// Below 1, so that a small model's unlikely guesses are rarer still.
const TEMPERATURE: f32 = 0.7;

/// Continues a text, a token at a time.
#[derive(Debug)]
pub struct Sampler {
    tokens: Vec<u32>,
    window: usize,
    rng: fastrand::Rng,
}

impl Sampler {
    /// Starts from `prompt`, and shows the model the last `window` tokens each time.
    pub fn new(prompt: &[u32], window: usize, seed: u64) -> Self {
        Self { tokens: prompt.into(), window, rng: fastrand::Rng::with_seed(seed) }
    }

    /// Adds `count` tokens, and gives the whole text so far.
    pub async fn extend(&mut self, model: &Gpt<impl WgslFloat>, count: usize) -> Result<&[u32]> {
        for _ in 0..count {
            let recent = &self.tokens[self.tokens.len().saturating_sub(self.window)..];
            let logits = model.predict(recent)?.await?;
            // The largest logit after Gumbel noise is a draw from their softmax.
            let noisy =
                logits.iter().map(|logit| logit / TEMPERATURE + gumbel_noise(&mut self.rng));
            let drawn = noisy.zip(0..).max_by(|(a, _), (b, _)| a.total_cmp(b));
            self.tokens.extend(drawn.map(|(_, token)| token));
        }
        Ok(&self.tokens)
    }
}

fn gumbel_noise(rng: &mut fastrand::Rng) -> f32 {
    -(-rng.f32().ln()).ln()
}
