//! The model's size, and the tensors that follow from it.

use crate::error::{Error, Result, check_size};

/// The size of a [`Gpt`](crate::Gpt).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// How many different tokens there are.
    pub vocabulary: usize,
    /// The longest sequence.
    pub context: usize,
    /// The channels of each position.
    pub width: usize,
    /// The attention heads, which share the channels.
    pub heads: usize,
    /// The transformer blocks.
    pub layers: usize,
}

impl Config {
    /// A model of bytes that a CPU can train.
    pub const TINY: Self = Self { vocabulary: 256, context: 64, width: 64, heads: 4, layers: 2 };
    /// GPT-2 small.
    pub const GPT2: Self =
        Self { vocabulary: 50257, context: 1024, width: 768, heads: 12, layers: 12 };

    /// The name and shape of each tensor, as in the GPT-2 checkpoints on the Hugging Face hub.
    pub fn tensors(&self) -> Vec<(String, Vec<usize>)> {
        let width = self.width;
        let mut tensors = vec![
            ("wte.weight".into(), vec![self.vocabulary, width]),
            ("wpe.weight".into(), vec![self.context, width]),
        ];
        let mut add = |layer: String, weight: &[usize]| {
            tensors.push((format!("{layer}.weight"), weight.into()));
            tensors.push((format!("{layer}.bias"), weight[weight.len() - 1..].into()));
        };
        for block in 0..self.layers {
            add(format!("h.{block}.ln_1"), &[width]);
            add(format!("h.{block}.attn.c_attn"), &[width, 3 * width]);
            add(format!("h.{block}.attn.c_proj"), &[width, width]);
            add(format!("h.{block}.ln_2"), &[width]);
            add(format!("h.{block}.mlp.c_fc"), &[width, 4 * width]);
            add(format!("h.{block}.mlp.c_proj"), &[4 * width, width]);
        }
        add("ln_f".into(), &[width]);
        tensors
    }

    pub(super) fn check(&self) -> Result<()> {
        check_size("the vocabulary", self.vocabulary, 1 << 20)?;
        check_size("the context", self.context, 1 << 14)?;
        check_size("the width", self.width, 1 << 14)?;
        check_size("the number of heads", self.heads, self.width)?;
        check_size("the number of layers", self.layers, 256)?;
        if !self.width.is_multiple_of(self.heads) {
            let rule = format!("a multiple of the {} heads", self.heads);
            return Err(Error::BadSize { name: "the width", value: self.width, rule });
        }
        Ok(())
    }
}
