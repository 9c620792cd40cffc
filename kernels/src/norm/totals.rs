//! The accumulator that squares are added to.

use wgpu_barrier::{Atomic, Buffer, Context, Download, Encoder, WgslType, Write, op};

use crate::error::{Result, Rule, check_limit};

/// As in `totals.wgsl`.
const BINS: usize = 80;
const BIAS: i32 = 328;
/// The largest magnitude's bits lie in the same buffer, where a view can start.
const PEAK: usize = 128;
/// A workgroup adds at most two limbs of 8 bits to a bin.
const MOST_WORKGROUPS: u64 = u32::MAX as u64 / (2 * 255);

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

/// Zero between uses: whatever reads it also resets it.
#[derive(Debug)]
pub(crate) struct Totals(Buffer<[u32]>);

/// Tokens for the dispatches that add to the totals.
pub(crate) struct Accumulator<'p> {
    pub(crate) bins: Atomic<'p, [u32], op::Add>,
    pub(crate) peak: Atomic<'p, u32, op::Max>,
    workgroups: u64,
}

impl Totals {
    pub(crate) fn new(gpu: &Context) -> Result<Self> {
        Ok(Self(gpu.labelled("sum of squares").zeros(PEAK + 1)?))
    }

    pub(crate) fn write(&mut self) -> Result<(Write<'_, [u32]>, Write<'_, u32>)> {
        let [bins, peak] = self.0.write().disjoint([0..BINS, PEAK..PEAK + 1])?;
        Ok((bins, peak.cast()?))
    }

    pub(crate) fn accumulator(&mut self) -> Result<Accumulator<'_>> {
        let (bins, peak) = self.write()?;
        Ok(Accumulator { bins: bins.into_atomic(), peak: peak.into_atomic(), workgroups: 0 })
    }

    /// Takes the sum out. It is infinite or NaN if a gradient was.
    pub(crate) fn take(&mut self, encoder: &mut Encoder) -> Result<Download<f64>> {
        let words = encoder.download(self.0.read())?;
        encoder.clear(self.0.write())?;
        Ok(words.map(|words| match f32::from_bits(words[PEAK]) {
            peak if !peak.is_finite() => peak.into(),
            _ => (0..BINS).map(|bin| f64::from(words[bin]) * unit(bin)).sum(),
        }))
    }

    /// Puts a sum in, as though its squares had been added here.
    pub(crate) fn put(&mut self, encoder: &mut Encoder, sum: f64) -> Result<()> {
        Rule(|sum| sum >= 0.0 || sum.is_nan(), "at least 0").check("the sum of squares", sum)?;
        let mut words = [0; PEAK + 1];
        if sum < unit(BINS) {
            for (bin, word) in words[..BINS].iter_mut().enumerate() {
                *word = (sum / unit(bin) % 256.0) as u32;
            }
        } else {
            words[PEAK] = (sum as f32).abs().to_bits();
        }
        Ok(encoder.upload(self.0.write(), &words)?)
    }
}

impl Accumulator<'_> {
    /// Makes sure that this many more workgroups cannot wrap a bin.
    pub(crate) fn admit(&mut self, workgroups: usize) -> Result<()> {
        self.workgroups += workgroups as u64;
        let what = || "the number of workgroups in one norm".into();
        check_limit(what, self.workgroups, ("the most that its sum can hold", MOST_WORKGROUPS))
    }
}

fn unit(bin: usize) -> f64 {
    2f64.powi(8 * bin as i32 - BIAS)
}
