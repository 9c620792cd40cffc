//! The angles, which the host works out: WGSL promises little of `sin` and `cos`, and nothing past π.

use std::f32::consts::TAU;
use std::sync::Arc;

use wgpu_barrier::{Buffer, Context, Read, Vec2};

use crate::error::{Limit, Result, Rule, check_length};
use crate::layers::shape::Layer;

/// Which of a head's channels make a pair, and how fast each pair turns from one position to the next.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Rotary {
    head_width: usize,
    base: f32,
    is_interleaved: bool,
    llama3: Option<Llama3Scaling>,
    divisors: Vec<Vec<f32>>,
}

/// How Llama 3 stretches its slow pairs. The fields are those of `rope_scaling` in its `config.json`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Llama3Scaling {
    /// How many times as slowly the slowest pairs turn.
    pub factor: f32,
    /// A pair that makes fewer turns than this in the original context is slowed in full.
    pub low_freq_factor: f32,
    /// One that makes more than this is not slowed.
    pub high_freq_factor: f32,
    /// The context that the model was first trained with.
    pub original_max_position_embeddings: usize,
}

/// A [`Rotary`]'s cosines and sines for some positions, on the GPU. Clones share them.
#[derive(Clone, Debug)]
pub struct RotaryTable {
    pub(in crate::layers) head_width: usize,
    pub(in crate::layers) positions: usize,
    pub(in crate::layers) is_interleaved: bool,
    turns: Arc<Buffer<[Vec2]>>,
}

impl Rotary {
    /// Each channel of a head's first half is paired with its own in the second, as in Hugging Face's
    /// models. `base` is their `rope_theta`.
    pub fn halves(head_width: usize, base: f32) -> Self {
        Self { head_width, base, is_interleaved: false, llama3: None, divisors: Vec::new() }
    }

    /// Neighbouring channels are paired, as in Meta's own Llama and in its GGUF files.
    pub fn interleaved(head_width: usize, base: f32) -> Self {
        Self { is_interleaved: true, ..Self::halves(head_width, base) }
    }

    /// Slows the pairs as Llama 3 does.
    pub fn llama3(self, scaling: Llama3Scaling) -> Self {
        Self { llama3: Some(scaling), ..self }
    }

    /// Slows each pair further, by its own divisor. A GGUF file has those as `rope_freqs.weight`.
    pub fn slowed(mut self, divisors: impl Into<Vec<f32>>) -> Self {
        self.divisors.push(divisors.into());
        self
    }

    /// Its table for the first so many positions.
    ///
    /// # Errors
    ///
    /// If the head's width is odd, a setting is not above 0, or the table is larger than a binding.
    pub fn table(&self, gpu: &Context, positions: usize) -> Result<RotaryTable> {
        let layer = Layer("Rotary::table");
        layer.side("positions", positions)?;
        layer.side("head_width", self.head_width)?;
        if !self.head_width.is_multiple_of(2) {
            return Err(
                layer.refuse(format!("`head_width` is {}, but must be even", self.head_width))
            );
        }
        let most = gpu.limits().max_storage_buffer_binding_size.min(i32::MAX as u64);
        let bytes = positions as u64 * self.head_width as u64 * size_of::<f32>() as u64;
        Limit { name: "the most that one binding holds", most }
            .check(bytes, || "the size in bytes of the rotary table".into())?;

        let frequencies = self.frequencies()?;
        let mut turns = Vec::new();
        for position in 0..positions {
            // The angle is rounded to an `f32`, as it was when the model was trained.
            let angles = frequencies.iter().map(|frequency| frequency * position as f32);
            turns.extend(angles.map(|angle| Vec2::from([angle.cos(), angle.sin()])));
        }
        Ok(RotaryTable {
            head_width: self.head_width,
            positions,
            is_interleaved: self.is_interleaved,
            turns: Arc::new(gpu.labelled("rotary table").buffer_from(&turns)?),
        })
    }

    fn frequencies(&self) -> Result<Vec<f32>> {
        Rule::POSITIVE.check("`base`", self.base.into())?;
        let pairs = self.head_width / 2;
        let plain = (0..pairs).map(|pair| self.base.powf(pair as f32 / pairs as f32).recip());
        let mut frequencies = Vec::from_iter(plain);
        if let Some(scaling) = self.llama3 {
            scaling.check()?;
            frequencies.iter_mut().for_each(|frequency| *frequency = scaling.slow(*frequency));
        }
        for divisors in &self.divisors {
            check_length(|| "`divisors`, with one for each pair,".into(), pairs, divisors.len())?;
            for (frequency, &divisor) in frequencies.iter_mut().zip(divisors) {
                Rule::POSITIVE.check("a divisor", divisor.into())?;
                *frequency /= divisor;
            }
        }
        Ok(frequencies)
    }
}

impl Llama3Scaling {
    fn check(&self) -> Result<()> {
        Rule::POSITIVE.check("`factor`", self.factor.into())?;
        let between = self.high_freq_factor - self.low_freq_factor;
        Rule::NOT_NEGATIVE.check("`high_freq_factor` less `low_freq_factor`", between.into())
    }

    fn slow(&self, frequency: f32) -> f32 {
        let turns = self.original_max_position_embeddings as f32 * frequency / TAU;
        if turns >= self.high_freq_factor {
            return frequency;
        }
        let kept = (turns - self.low_freq_factor) / (self.high_freq_factor - self.low_freq_factor);
        let kept = kept.max(0.0);
        (1.0 - kept) * frequency / self.factor + kept * frequency
    }
}

impl RotaryTable {
    /// For each position and then each pair, the cosine and the sine, for a kernel of your own.
    pub fn read(&self) -> Read<'_, [Vec2]> {
        self.turns.read()
    }
}
