//! What a caller asks of a linear layer.

use wgpu_barrier::Read;

use crate::error::Result;
use crate::layers::shape::{Layer, Rows};
use crate::layers::{Activation, RowNorm, Tiling};
use crate::weights::Weights;

/// Some weights, and what is fused into the product with them. In full, it is
/// `y = activation(norm(x) weightsᵀ + bias) + residual`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Linear<'p> {
    pub(super) weights: &'p Weights,
    pub(super) gate: Option<&'p Weights>,
    pub(super) norm: Option<RowNorm<'p, f32>>,
    pub(super) bias: Option<Read<'p, [f32]>>,
    pub(super) activation: Activation,
    pub(super) residual: Option<Read<'p, [f32]>>,
    pub(super) tiling: Option<Tiling>,
}

impl<'p> Linear<'p> {
    /// A row of `x` has an element for each column of the weights, and a row of `y` for each row.
    pub fn new(weights: &'p Weights) -> Self {
        Self {
            weights,
            gate: None,
            norm: None,
            bias: None,
            activation: Activation::Identity,
            residual: None,
            tiling: None,
        }
    }

    /// Normalises `x` first. For a few rows, an RMSNorm with no bias takes no dispatch of its own.
    pub fn norm(self, norm: RowNorm<'p, f32>) -> Self {
        Self { norm: Some(norm), ..self }
    }

    /// Adds this to each row.
    pub fn bias(self, bias: impl Into<Option<Read<'p, [f32]>>>) -> Self {
        Self { bias: bias.into(), ..self }
    }

    /// Applies this to the sum, or to the gate's if there is one.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Makes the first half of a gated feed-forward: `activation(x gateᵀ) * (x weightsᵀ + bias)`. With
    /// [`Activation::Silu`] that is Llama's SwiGLU. The gate has the shape and the format of the weights.
    pub fn gate(self, gate: impl Into<Option<&'p Weights>>) -> Self {
        Self { gate: gate.into(), ..self }
    }

    /// Adds this last. It has the shape of `y`.
    pub fn residual(self, residual: Read<'p, [f32]>) -> Self {
        Self { residual: Some(residual), ..self }
    }

    /// Takes this kernel, in place of the one that suits the shape and the adapter. There is one for
    /// [`Tiling::Row`] and `Direct`, one for the three sizes of tile, and one on tensor cores.
    pub fn tiling(self, tiling: Tiling) -> Self {
        Self { tiling: Some(tiling), ..self }
    }

    /// Gives the rows of `x`.
    pub(super) fn check(&self, layer: Layer, x: usize, y: usize) -> Result<Rows> {
        let [outputs, inputs] = self.weights.shape();
        let rows = x / inputs;
        if !x.is_multiple_of(inputs) || rows.checked_mul(outputs) != Some(y) {
            return Err(layer.refuse(format!(
                "`{}` takes rows of {inputs} and gives rows of {outputs}, but `x` has length {x} and `y` has {y}",
                self.weights.name
            )));
        }
        layer.check("bias", self.bias.map_or(outputs, |bias| bias.len()), &[outputs])?;
        layer.check(
            "residual",
            self.residual.map_or(y, |residual| residual.len()),
            &[rows, outputs],
        )?;
        if let Some(norm) = &self.norm {
            norm.check(layer, inputs)?;
        }
        let describe = |weights: &Weights| {
            let formats = weights.bands.iter().map(|band| band.layout.format);
            format!(
                "`{}` is {:?} of shape {:?}",
                weights.name,
                Vec::from_iter(formats),
                weights.shape()
            )
        };
        let bands =
            |weights: &'p Weights| weights.bands.iter().map(|band| (&band.rows, band.layout));
        if let Some(gate) = self.gate
            && (gate.shape() != self.weights.shape() || !bands(gate).eq(bands(self.weights)))
        {
            let [gate, weights] = [gate, self.weights].map(describe);
            return Err(
                layer.refuse(format!("a gate must be like its weights, but {gate} and {weights}"))
            );
        }
        Ok(Rows { layer, range: 0..rows, width: inputs })
    }
}
