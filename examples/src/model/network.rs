//! The whole model.

use wgpu_barrier::{Buffer, Context, Download, Read};
use wgpu_barrier_kernels::{Arena, Tensor};

use super::Config;
use super::block::{Block, Saved, parameters, parameters_mut};
use crate::error::{Error, Result, check_size};
use crate::layers::attention::Attention;
use crate::layers::embedding::{Embedding, Input};
use crate::layers::{Recorder, Rows, cross_entropy, layer_norm};

/// A decoder-only transformer whose output head shares the token embedding.
#[derive(Debug)]
pub struct Gpt {
    pub(crate) gpu: Context,
    pub(crate) config: Config,
    /// The tensors of [`Config::tensors`].
    pub weights: Arena,
}

/// The forward pass up to the head.
struct Trunk<'a> {
    embedding: Embedding,
    blocks: Vec<Forwarded<'a>>,
    last: Rows,
    normed: Rows,
}

/// A block, with what its backward pass needs.
struct Forwarded<'a> {
    block: Block<'a>,
    saved: Saved,
}

impl Gpt {
    /// A model whose tensors get their values from `values`, one at a time.
    pub fn from_fn<E: From<Error>>(
        gpu: &Context,
        config: Config,
        mut values: impl FnMut(&Tensor) -> Result<Vec<f32>, E>,
    ) -> Result<Self, E> {
        config.check()?;
        let mut weights = Arena::zeros(gpu, config.tensors()).map_err(Error::from)?;
        for (tensor, to) in weights.tensors().to_vec().iter().zip(&mut weights) {
            let mut encoder = gpu.encoder();
            let values = values(tensor)?;
            encoder.upload(to, &values).and_then(|()| encoder.submit()).map_err(Error::from)?;
        }
        Ok(Self { gpu: gpu.clone(), config, weights })
    }

    /// An untrained model, with the spreads that GPT-2 starts from.
    pub fn random(gpu: &Context, config: Config, seed: u64) -> Result<Self> {
        let mut rng = fastrand::Rng::with_seed(seed);
        Self::from_fn(gpu, config, |tensor| {
            let name = tensor.name();
            if tensor.shape().len() == 1 {
                // A layer norm's gain starts at 1, and a bias at 0.
                let value = if name.ends_with("weight") { 1.0 } else { 0.0 };
                return Ok(vec![value; tensor.len()]);
            }
            let mut deviation = 0.02;
            if name.contains("c_proj") {
                // Each block adds two of these to the residual stream, whose spread should not grow.
                deviation /= (2.0 * config.layers as f32).sqrt();
            }
            // A uniform spread of width 1 has a deviation of 1 / sqrt(12).
            Ok((0..tensor.len()).map(|_| (rng.f32() - 0.5) * 12f32.sqrt() * deviation).collect())
        })
    }

    /// The model's size.
    pub fn config(&self) -> Config {
        self.config
    }

    /// The logits of the token that follows `tokens`.
    pub fn predict(&self, tokens: &[u32]) -> Result<Download<Vec<f32>>> {
        self.check_tokens(tokens)?;
        let mut rec = Recorder::new(&self.gpu);
        let inputs = self.gpu.buffer_from(&Input::linked(tokens))?;
        let Trunk { embedding, normed, .. } = self.trunk(&mut rec, inputs.read(), tokens.len())?;
        let table = self.weights.read("wte.weight")?;
        let logits = embedding.head_forward(&mut rec, (&normed, tokens.len() - 1), table)?;
        let logits = rec.encoder.download(logits.read())?;
        rec.encoder.submit()?;
        Ok(logits)
    }

    /// Records the forward and backward pass over sequences of `length` tokens. It overwrites
    /// `gradients` with those of the mean loss, and gives each position's loss.
    pub(crate) fn differentiate(
        &self,
        rec: &mut Recorder,
        inputs: Read<'_, [Input]>,
        targets: Read<'_, [u32]>,
        length: usize,
        gradients: &mut Arena,
    ) -> Result<Buffer<[f32]>> {
        let Trunk { embedding, blocks, last, normed } = self.trunk(rec, inputs, length)?;
        let table = self.weights.read("wte.weight")?;
        let logits = embedding.head_forward(rec, (&normed, 0), table)?;
        let (losses, d) = cross_entropy::losses_and_gradient(rec, logits, targets)?;

        let d =
            embedding.head_backward(rec, (&normed, &d), table, gradients.write("wte.weight")?)?;
        let norm = parameters(&self.weights, "ln_f")?;
        let d_norm = parameters_mut(gradients, "ln_f")?;
        let mut d = layer_norm::backward(rec, (&last, &d), norm, d_norm)?;
        for Forwarded { block, saved } in blocks.iter().rev() {
            d = block.backward(rec, saved, &d, gradients)?;
        }
        embedding.backward(rec, (inputs, &d), gradients.disjoint(["wte.weight", "wpe.weight"])?)?;
        Ok(losses)
    }

    pub(crate) fn check_tokens(&self, tokens: &[u32]) -> Result<()> {
        let needed = tokens.iter().max().map_or(1, |&token| (token as usize).saturating_add(1));
        check_size("the vocabulary that these tokens need", needed, self.config.vocabulary)
    }

    fn trunk(
        &self,
        rec: &mut Recorder,
        inputs: Read<'_, [Input]>,
        length: usize,
    ) -> Result<Trunk<'_>> {
        let Config { width, heads, layers, context, .. } = self.config;
        check_size("the length of a sequence", length, context)?;
        let weights = &self.weights;
        let embedding = Embedding::new(rec, width, length);
        let attention = Attention { sequences: inputs.len() / length, length, heads, width };

        let tables = [weights.read("wte.weight")?, weights.read("wpe.weight")?];
        let mut x = embedding.forward(rec, inputs, tables)?;
        let mut blocks = Vec::new();
        for index in 0..layers {
            let block = Block { weights, index, attention };
            let (y, saved) = block.forward(rec, x)?;
            blocks.push(Forwarded { block, saved });
            x = y;
        }
        let normed = layer_norm::forward(rec, &x, parameters(weights, "ln_f")?)?;
        Ok(Trunk { embedding, blocks, last: x, normed })
    }
}
