//! The whole model.

use wgpu_barrier::{Buffer, Context, Download, Encoder, Read, WgslFloat};
use wgpu_barrier_kernels::layers::{
    Attention, AttentionShape, CrossEntropy, MatmulGradients, cross_entropy_backward,
    embedding_backward, matmul_backward,
};
use wgpu_barrier_kernels::{Arena, Tensor, convert};

use super::Config;
use super::recorder::{POSITION_TABLE, Recorder, TOKEN_TABLE};
use crate::error::{Error, Result, check_size};

/// A batch on the GPU, and where its results go.
pub(crate) struct Lesson<'p, T> {
    pub(crate) inputs: Read<'p, [u32]>,
    pub(crate) targets: Read<'p, [u32]>,
    /// The tokens in a sequence.
    pub(crate) length: usize,
    pub(crate) loss_scale: Read<'p, f32>,
    /// Those of the mean loss, times the scale.
    pub(crate) gradients: &'p mut Arena<T>,
    /// Each position's.
    pub(crate) losses: &'p mut Buffer<[f32]>,
}

/// A decoder-only transformer whose output head shares the token embedding.
#[derive(Debug)]
pub struct Gpt<T = f32> {
    pub(crate) gpu: Context,
    pub(crate) config: Config,
    /// The tensors of [`Config::tensors`].
    pub weights: Arena<T>,
}

impl Gpt {
    /// A model whose weights are all zero.
    pub fn zeros(gpu: &Context, config: Config) -> Result<Self> {
        config.check()?;
        Ok(Self { gpu: gpu.clone(), config, weights: Arena::zeros(gpu, config.tensors())? })
    }

    /// A model whose tensors get their values from `values`, one at a time.
    pub fn from_fn<E: From<Error>>(
        gpu: &Context,
        config: Config,
        mut values: impl FnMut(&Tensor) -> Result<Vec<f32>, E>,
    ) -> Result<Self, E> {
        let mut model = Self::zeros(gpu, config)?;
        for (tensor, to) in model.weights.tensors().to_vec().iter().zip(&mut model.weights) {
            let mut encoder = gpu.encoder();
            let values = values(tensor)?;
            encoder.upload(to, &values).and_then(|()| encoder.submit()).map_err(Error::from)?;
        }
        Ok(model)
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
}

impl<T: WgslFloat> Gpt<T> {
    /// The model's size.
    pub fn config(&self) -> Config {
        self.config
    }

    /// The logits of the token that follows `tokens`.
    pub fn predict(&self, tokens: &[u32]) -> Result<Download<Vec<f32>>> {
        self.check_tokens(tokens)?;
        let shape = self.attention(1, tokens.len())?;
        let positions = self.positions(1, tokens.len())?;
        let mut recorder = Recorder::new(self, tokens.len());
        let mut x = recorder.embed(self.gpu.buffer_from(tokens)?.read(), positions.read())?;
        for block in 0..self.config.layers {
            x = recorder.infer_block(block, shape, &x)?;
        }

        recorder.rows = 1;
        let mut last = recorder.output(self.config.width)?;
        recorder.encoder.copy_range(x.read(), x.len() - last.len().., last.write(), 0)?;
        let normed = recorder.norm("ln_f", &last)?;
        let logits = recorder.head(&normed)?;
        let mut widened = recorder.output(logits.len())?;
        convert(&mut recorder.encoder, logits.read(), widened.write())?;
        let logits = recorder.encoder.download(widened.read())?;
        recorder.encoder.submit()?;
        Ok(logits)
    }

    /// Records the forward and backward pass.
    pub(crate) fn differentiate(&self, encoder: Encoder, lesson: Lesson<'_, T>) -> Result<Encoder> {
        let Lesson { inputs, targets, length, loss_scale, gradients, losses } = lesson;
        let Config { vocabulary, width, layers, .. } = self.config;
        let rows = inputs.len();
        let shape = self.attention(rows / length, length)?;
        let positions = self.positions(rows / length, length)?;
        let mut recorder = Recorder { model: self, encoder, rows };

        let mut x = recorder.embed(inputs, positions.read())?;
        let mut saved = Vec::new();
        for block in 0..layers {
            let (y, of_block) = recorder.forward_block(block, shape, x)?;
            saved.push(of_block);
            x = y;
        }
        let normed = recorder.norm("ln_f", &x)?;
        let mut logits = recorder.head(&normed)?;
        let mean = (rows as f32).recip();
        let loss = CrossEntropy::new(vocabulary).gradient_factor(mean).loss_scale(loss_scale);
        cross_entropy_backward(
            &mut recorder.encoder,
            loss,
            logits.write(),
            targets,
            losses.write(),
        )?;

        let mut d = recorder.output(normed.len())?;
        let head = recorder.head_product();
        let table = self.weights.read(TOKEN_TABLE)?;
        let wanted = MatmulGradients::new().a(d.write()).b(gradients.write(TOKEN_TABLE)?);
        matmul_backward(&mut recorder.encoder, head, normed.read(), table, logits.read(), wanted)?;
        d = recorder.norm_backward("ln_f", &x, &d, None, gradients)?;
        for (block, saved) in saved.into_iter().enumerate().rev() {
            d = recorder.backward_block(block, shape, saved, &d, gradients)?;
        }

        let mut encoder = recorder.encoder;
        encoder.clear(gradients.write(POSITION_TABLE)?)?;
        for (table, ids) in [(TOKEN_TABLE, inputs), (POSITION_TABLE, positions.read())] {
            embedding_backward(&mut encoder, width, ids, d.read(), gradients.write(table)?)?;
        }
        Ok(encoder)
    }

    pub(crate) fn check_tokens(&self, tokens: &[u32]) -> Result<()> {
        let needed = tokens.iter().max().map_or(1, |&token| (token as usize).saturating_add(1));
        check_size("the vocabulary that these tokens need", needed, self.config.vocabulary)
    }

    pub(super) fn attention(&self, sequences: usize, length: usize) -> Result<Attention<'static>> {
        let Config { width, heads, context, .. } = self.config;
        check_size("the length of a sequence", length, context)?;
        let sides =
            AttentionShape { sequences, positions: length, heads, head_width: width / heads };
        Ok(Attention::new(sides).causal())
    }

    /// Each row's position in its sequence.
    fn positions(&self, sequences: usize, length: usize) -> Result<Buffer<[u32]>> {
        Ok(self.gpu.buffer_from(&Vec::from_iter(0..length as u32).repeat(sequences))?)
    }
}
