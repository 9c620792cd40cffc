//! Picks the next token from its logits.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Variable, WgslType, Write};

use super::lengths::{LengthBindings, Lengths};
use super::shape::{Layer, most_elements};
use crate::error::{Limit, Result, Rule};
use crate::tiling::most_workgroups;

/// A software adapter would end the loops over more.
const MOST_TOKENS: Limit = Limit { name: "the most that a sampler takes", most: 1 << 20 };
const SHARE: Rule =
    Rule { allows: |value| value > 0.0 && value <= 1.0, in_words: "above 0 and at most 1" };

/// How a token is picked. The temperature comes first, then top-k and then top-p, as in Hugging Face's
/// `generate`. Both keep each token that is as likely as the last, to within 8 parts in a million.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Sampling {
    temperature: f32,
    top_k: usize,
    top_p: f32,
    seed: u32,
}

#[derive(Clone, Copy, WgslType)]
struct Settings {
    vocabulary: u32,
    first_row: u32,
    logits_start: u32,
    tokens_start: u32,
    temperature: f32,
    top_k: u32,
    top_p: f32,
    seed: u32,
}

#[derive(WgslType)]
struct Candidate {
    score: f32,
    token: u32,
}

#[derive(WgslType)]
struct Summary {
    best: Candidate,
    largest: f32,
    total: f32,
    not_numbers: f32,
}

#[derive(Kernel)]
#[kernel(proved, constants(LANES, SPAN), wgsl = ["src/float/scramble.wgsl", "src/layers/lengths.wgsl"])]
#[kernel(wgsl = ["src/layers/exponentials.wgsl", "src/layers/row_reduce.wgsl"])]
#[kernel(wgsl = ["src/layers/sample/common.wgsl", "src/layers/sample/summarise.wgsl"])]
struct SummariseLogits<'p> {
    is_greedy: bool,
    is_filtered: bool,
    settings: Settings,
    length_or_start: &'p Variable<u32>,
    lengths: Option<Read<'p, [u32]>>,
    logits: Read<'p, [f32]>,
    summaries: Write<'p, [Summary]>,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = ["src/float/scramble.wgsl", "src/layers/lengths.wgsl", "src/layers/ids.wgsl"])]
#[kernel(wgsl = ["src/layers/exponentials.wgsl", "src/layers/row_reduce.wgsl"])]
#[kernel(wgsl = ["src/layers/sample/common.wgsl", "src/layers/sample/pick.wgsl"])]
struct PickToken<'p> {
    is_filtered: bool,
    settings: Settings,
    spans: u32,
    length_or_start: &'p Variable<u32>,
    lengths: Option<Read<'p, [u32]>>,
    logits: Read<'p, [f32]>,
    summaries: Read<'p, [Summary]>,
    tokens: Write<'p, [u32]>,
}

impl Sampling {
    /// Takes the likeliest token, and of equals the first.
    pub fn greedy() -> Self {
        Self::temperature(0.0)
    }

    /// Draws from the softmax of the logits over this. 0 is [`greedy`](Self::greedy).
    pub fn temperature(temperature: f32) -> Self {
        Self { temperature, top_k: usize::MAX, top_p: 1.0, seed: 0 }
    }

    /// Draws only from this many of the likeliest tokens.
    pub fn top_k(self, top_k: usize) -> Self {
        Self { top_k, ..self }
    }

    /// Draws only from the fewest of the likeliest tokens whose probabilities come to this.
    pub fn top_p(self, top_p: f32) -> Self {
        Self { top_p, ..self }
    }

    /// Takes the place of 0.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }
}

/// Picks a token for each row of `logits`. One whose logit is minus infinity is never picked.
///
/// A draw is fixed by the seed, the row and its `step`, so give each token another step, such as
/// its position.
///
/// # Errors
///
/// Unless `logits` has a row of at most 2²⁰ for each token, or if a setting is out of range. A logit
/// that is NaN or plus infinity is a [fault](wgpu_barrier::sanitizer), and so is a row with nothing to pick.
pub fn sample<'p>(
    encoder: &mut Encoder,
    sampling: Sampling,
    logits: Read<'_, [f32]>,
    step: impl Into<Lengths<'p>>,
    mut tokens: Write<'_, [u32]>,
) -> Result<()> {
    let layer = Layer("sample");
    let Sampling { temperature, top_k, top_p, seed } = sampling;
    let step = step.into();
    Rule::NOT_NEGATIVE.check("`temperature`", temperature.into())?;
    SHARE.check("`top_p`", top_p.into())?;
    layer.side("top_k", top_k.min(1))?;
    step.check(layer, tokens.len())?;
    let vocabulary = logits.len().checked_div(tokens.len()).unwrap_or(1);
    layer.check("logits", logits.len(), &[tokens.len(), vocabulary.max(1)])?;
    MOST_TOKENS.check(vocabulary as u64, || "the vocabulary".into())?;

    let is_greedy = temperature < f32::MIN_POSITIVE;
    let is_filtered = !is_greedy && (top_k < vocabulary || top_p < 1.0);
    let spans = vocabulary.div_ceil(SummariseLogits::SPAN as usize);
    let spans = spans.min(SummariseLogits::LANES as usize).min(most_workgroups(encoder));
    let rows = layer.rows("logits", logits.len(), vocabulary)?;
    let by_summaries = most_elements::<Summary>(encoder) / spans;
    let most = rows.most_a_binding::<f32>(encoder)?.min(by_summaries).min(most_workgroups(encoder));
    encoder.all_or_nothing(|encoder| {
        for piece in rows.cut(most) {
            let settings = Settings {
                vocabulary: vocabulary as u32,
                first_row: piece.range.start as u32,
                logits_start: piece.matrix().start,
                tokens_start: piece.column().start,
                temperature,
                top_k: top_k.min(vocabulary) as u32,
                top_p,
                seed,
            };
            let LengthBindings { length_or_start, lengths } = step.of(&piece.range)?;
            let length_or_start = &length_or_start;
            let logits = piece.matrix().of(logits)?;
            let mut summaries = encoder.uncleared_scratch(piece.count() * spans)?;
            let summarise = SummariseLogits {
                is_greedy,
                is_filtered,
                settings,
                length_or_start,
                lengths,
                logits,
                summaries: summaries.write(),
            };
            encoder.run(summarise, Grid::workgroups([spans, piece.count()]))?;
            let pick = PickToken {
                is_filtered,
                settings,
                spans: spans as u32,
                length_or_start,
                lengths,
                logits,
                summaries: summaries.read(),
                tokens: piece.column().of_mut(&mut tokens)?,
            };
            encoder.run(pick, Grid::workgroups(piece.count()))?;
        }
        Ok(())
    })
}
