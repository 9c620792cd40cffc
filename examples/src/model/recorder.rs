//! Runs the library's layers on the model's weights, by name, and finds room for their outputs.

use wgpu_barrier::{Buffer, Encoder, Read, Write};
use wgpu_barrier_kernels::Arena;
use wgpu_barrier_kernels::layers::{
    Matmul, MatmulGradients, NormGradients, RowNorm, add_embedding, embedding, matmul,
    matmul_backward, normalise, normalise_backward,
};

use super::Gpt;
use crate::error::Result;

/// A matrix of activations or of their gradients, with a row for each position.
pub(super) type Floats = Buffer<[f32]>;

pub(super) const TOKEN_TABLE: &str = "wte.weight";
pub(super) const POSITION_TABLE: &str = "wpe.weight";

pub(super) struct Recorder<'a> {
    pub(super) model: &'a Gpt,
    pub(super) encoder: Encoder,
    /// The positions of all the sequences together.
    pub(super) rows: usize,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(model: &'a Gpt, rows: usize) -> Self {
        Self { model, encoder: model.gpu.encoder(), rows }
    }

    #[track_caller]
    pub(super) fn output(&mut self, len: usize) -> Result<Floats> {
        // A scratch buffer is cleared in each replay, which for one row costs more than the layer.
        let output =
            if self.rows == 1 { self.model.gpu.zeros(len) } else { self.encoder.scratch(len) };
        Ok(output?)
    }

    pub(super) fn embed(
        &mut self,
        tokens: Read<'_, [u32]>,
        positions: Read<'_, [u32]>,
    ) -> Result<Floats> {
        let Gpt { weights, config, .. } = self.model;
        let mut x = self.output(self.rows * config.width)?;
        embedding(&mut self.encoder, config.width, weights.read(TOKEN_TABLE)?, tokens, x.write())?;
        add_embedding(
            &mut self.encoder,
            config.width,
            weights.read(POSITION_TABLE)?,
            positions,
            x.write(),
        )?;
        Ok(x)
    }

    /// The product that gives the logits. It shares the token table.
    pub(super) fn head_product(&self) -> Matmul<'static, f32> {
        Matmul::new(self.rows, self.model.config.width, self.model.config.vocabulary).transpose_b()
    }

    pub(super) fn head(&mut self, x: &Floats) -> Result<Floats> {
        let mut logits = self.output(self.rows * self.model.config.vocabulary)?;
        let product = self.head_product();
        matmul(
            &mut self.encoder,
            product,
            x.read(),
            self.model.weights.read(TOKEN_TABLE)?,
            logits.write(),
        )?;
        Ok(logits)
    }

    pub(super) fn norm(&mut self, layer: &str, x: &Floats) -> Result<Floats> {
        let [weight, bias] = self.parameters(layer)?;
        let mut y = self.output(x.len())?;
        normalise(&mut self.encoder, RowNorm::layer(weight).bias(bias), x.read(), y.write())?;
        Ok(y)
    }

    pub(super) fn norm_backward(
        &mut self,
        layer: &str,
        x: &Floats,
        dy: &Floats,
        residual: Option<&Floats>,
        gradients: &mut Arena,
    ) -> Result<Floats> {
        let [weight, _] = self.parameters(layer)?;
        let [d_weight, d_bias] = parameter_gradients(gradients, layer)?;
        let mut dx = self.output(x.len())?;
        let residual = residual.map(Floats::read);
        let wanted = NormGradients { x: dx.write(), weight: d_weight, bias: d_bias, residual };
        normalise_backward(&mut self.encoder, RowNorm::layer(weight), x.read(), dy.read(), wanted)?;
        Ok(dx)
    }

    /// `x w + b`, with `w` stored input-major as in GPT-2, and whatever `fuse` adds.
    pub(super) fn linear<'p>(
        &mut self,
        layer: &str,
        x: &Floats,
        fuse: impl FnOnce(Matmul<'p, f32>) -> Matmul<'p, f32>,
    ) -> Result<Floats>
    where
        'a: 'p,
    {
        let [weight, bias] = self.parameters(layer)?;
        let product = Matmul::new(self.rows, x.len() / self.rows, bias.len()).bias(bias);
        let mut y = self.output(self.rows * bias.len())?;
        matmul(&mut self.encoder, fuse(product), x.read(), weight, y.write())?;
        Ok(y)
    }

    pub(super) fn linear_backward(
        &mut self,
        layer: &str,
        x: &Floats,
        dy: &Floats,
        gradients: &mut Arena,
    ) -> Result<Floats> {
        let [weight, bias] = self.parameters(layer)?;
        let [d_weight, d_bias] = parameter_gradients(gradients, layer)?;
        let product = Matmul::new(self.rows, x.len() / self.rows, bias.len());
        let mut dx = self.output(x.len())?;
        let wanted = MatmulGradients { a: Some(dx.write()), b: d_weight, bias: d_bias };
        matmul_backward(&mut self.encoder, product, x.read(), weight, dy.read(), wanted)?;
        Ok(dx)
    }

    fn parameters(&self, layer: &str) -> Result<[Read<'a, [f32]>; 2]> {
        let weights = &self.model.weights;
        Ok([weights.read(&format!("{layer}.weight"))?, weights.read(&format!("{layer}.bias"))?])
    }
}

fn parameter_gradients<'g>(
    gradients: &'g mut Arena,
    layer: &str,
) -> Result<[Option<Write<'g, [f32]>>; 2]> {
    Ok(gradients.disjoint([&format!("{layer}.weight"), &format!("{layer}.bias")])?.map(Some))
}
