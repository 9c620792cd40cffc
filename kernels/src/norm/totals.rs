//! The accumulator that squares are added to.

use wgpu_barrier::{Atomic, Buffer, Context, Download, Encoder, WgslType, Write, op};

use crate::error::{Limit, Result, Rule};

/// As in `totals.wgsl`.
const BINS: usize = 80;
const BIAS: i32 = 328;
/// The indices of the peaks. They share the bins' buffer, at an offset where a view can start.
const PEAK: usize = 128;
const SUSPECT: usize = PEAK + 1;
const WORDS: usize = SUSPECT + 1;
/// A workgroup adds at most two limbs of 8 bits to a bin.
const WORKGROUPS: Limit =
    Limit { name: "the most that its sum can hold", most: u32::MAX as u64 / (2 * 255) };
/// NaN is allowed, because it is how one device tells the others to skip a step.
const SUM: Rule = Rule { allows: |sum| sum >= 0.0 || sum.is_nan(), in_words: "at least 0" };

/// How the size of all the gradients is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Norm {
    /// The root of the sum of squares.
    #[default]
    Two,
    /// The largest magnitude.
    Infinity,
}

#[derive(Clone, Copy, Debug, WgslType)]
pub(crate) struct Clipping {
    by_peak: u32,
    enabled: u32,
    max_norm: f32,
}

impl Clipping {
    pub(crate) fn new(norm: Norm, max_norm: f64) -> Result<Self> {
        Rule::BOUND.check("`max_norm`", max_norm)?;
        let max_norm = max_norm as f32;
        Ok(Self {
            by_peak: (norm == Norm::Infinity).into(),
            enabled: max_norm.is_finite().into(),
            max_norm: max_norm.min(f32::MAX),
        })
    }

    pub(crate) fn norm(self) -> Norm {
        if self.by_peak == 0 { Norm::Two } else { Norm::Infinity }
    }
}

/// The bins and the peaks. They are zero between uses, because whatever reads them resets them.
#[derive(Debug)]
pub(crate) struct Totals {
    words: Buffer<[u32]>,
    /// The suspect of the sum that was last taken out. It goes back in with the next that is put.
    suspect: Buffer<u32>,
}

/// The totals as the dispatch that reads and resets them has them.
#[derive(WgslType)]
pub(crate) struct TotalsWords {
    bins: [u32; PEAK],
    peaks: [u32; 2],
}

/// Tokens for the dispatches that add to the totals.
pub(crate) struct Accumulator<'p> {
    pub(crate) bins: Atomic<'p, [u32], op::Add>,
    pub(crate) peaks: Atomic<'p, [u32; 2], op::Max>,
    workgroups: u64,
}

impl Totals {
    pub(crate) fn new(gpu: &Context) -> Result<Self> {
        let words = gpu.labelled("sum of squares").zeros(WORDS)?;
        Ok(Self { words, suspect: gpu.labelled("suspect").buffer_with(&0)? })
    }

    pub(crate) fn write(&mut self) -> Result<Write<'_, TotalsWords>> {
        Ok(self.words.write().cast()?)
    }

    pub(crate) fn accumulator(&mut self) -> Result<Accumulator<'_>> {
        let [bins, peaks] = self.words.write().disjoint([0..BINS, PEAK..WORDS])?;
        Ok(Accumulator {
            bins: bins.into_atomic(),
            peaks: peaks.cast()?.into_atomic(),
            workgroups: 0,
        })
    }

    /// Takes the sum out. It is infinite or NaN if a gradient was.
    pub(crate) fn take(&mut self, encoder: &mut Encoder) -> Result<Download<f64>> {
        let words = encoder.download(self.words.read())?;
        encoder.copy(self.words.read().element(SUSPECT)?, self.suspect.write())?;
        encoder.clear(self.words.write())?;
        Ok(words.map(|words| match f32::from_bits(words[PEAK]) {
            peak if !peak.is_finite() => peak.into(),
            _ => (0..BINS).map(|bin| f64::from(words[bin]) * unit(bin)).sum(),
        }))
    }

    /// Puts a sum in, as though its squares had been added here.
    pub(crate) fn put(&mut self, encoder: &mut Encoder, sum: f64) -> Result<()> {
        SUM.check("the sum of squares", sum)?;
        let mut words = [0; WORDS];
        if sum < unit(BINS) {
            for (bin, word) in words[..BINS].iter_mut().enumerate() {
                *word = (sum / unit(bin) % 256.0) as u32;
            }
        } else {
            // The sum is NaN, or is infinite as an f32.
            words[PEAK] = (sum as f32).abs().to_bits();
        }
        encoder.upload(self.words.write(), &words)?;
        Ok(encoder.copy(self.suspect.read(), self.words.write().element(SUSPECT)?)?)
    }
}

impl Accumulator<'_> {
    /// Makes sure that this many more workgroups cannot wrap a bin.
    pub(crate) fn admit(&mut self, workgroups: usize) -> Result<()> {
        self.workgroups += workgroups as u64;
        WORKGROUPS.check(self.workgroups, || "the number of workgroups in one norm".into())
    }
}

/// What 1 in this bin is worth.
fn unit(bin: usize) -> f64 {
    2f64.powi(8 * bin as i32 - BIAS)
}
