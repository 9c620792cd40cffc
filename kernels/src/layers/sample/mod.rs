//! Picks the next token from its logits.

mod kernel;

use wgpu_barrier::{Buffer, Encoder, Grid, Read, Write};

use self::kernel::{Histogram, Sample, Settings, Stage, Step, Summary, steps};
use super::lengths::{LengthBindings, Lengths};
use super::shape::{Layer, most_elements};
use crate::error::{Limit, Result, Rule};
use crate::tiling::most_workgroups;

/// The shader compares tokens as floats, which hold this many exactly.
const MOST_TOKENS: Limit = Limit { name: "the most that a sampler takes", most: 1 << 24 };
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
/// Unless `logits` has a row of at most 2²⁴ for each token, or if a setting is out of range. A logit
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
    let filters = [(top_k < vocabulary).then_some(false), (top_p < 1.0).then_some(true)];
    let filters = Vec::from_iter(filters.into_iter().flatten().filter(|_| !is_greedy));
    let spans = vocabulary.div_ceil(Sample::SPAN as usize);
    let spans = spans.min(Sample::LANES as usize).min(most_workgroups(encoder));
    let rows = layer.rows("logits", logits.len(), vocabulary)?;
    let by_scratch =
        most_elements::<Histogram>(encoder).min(most_elements::<Summary>(encoder) / spans).max(1);
    let most = rows.most_a_binding::<f32>(encoder)?.min(by_scratch).min(most_workgroups(encoder));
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
                spans: spans as u32,
            };
            let LengthBindings { length_or_start, lengths } = step.of(&piece.range)?;
            let count = piece.count();
            let is_filtered = !filters.is_empty();
            let mut summaries = encoder.uncleared_scratch(count * spans)?;
            let mut searches = is_filtered.then(|| encoder.uncleared_scratch(count)).transpose()?;
            let mut histograms =
                is_filtered.then(|| encoder.uncleared_scratch(count)).transpose()?;
            for Step { stage, measures, weighs, is_low_digit } in steps(&filters) {
                let kernel = Sample {
                    stage,
                    is_greedy,
                    measures,
                    weighs,
                    is_low_digit,
                    settings,
                    length_or_start: &length_or_start,
                    lengths,
                    logits: piece.matrix().of(logits)?,
                    summaries: summaries.write(),
                    searches: searches.as_mut().map(Buffer::write),
                    histograms: histograms.as_mut().map(Buffer::write),
                    tokens: piece.column().of_mut(&mut tokens)?,
                };
                let reads_logits = matches!(stage, Stage::Summarise | Stage::Tally);
                encoder.run(
                    kernel,
                    Grid::workgroups(if reads_logits { [spans, count] } else { [count, 1] }),
                )?;
            }
        }
        Ok(())
    })
}
