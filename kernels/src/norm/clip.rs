//! The norm and clipping, without the optimiser.

use wgpu_barrier::{Buffer, Context, Download, Encoder, Grid, Kernel, Read, WgslType, Write};

use super::{Clipping, Norm, Totals, TotalsWords, add_squares};
use crate::elementwise::{self, elementwise_kernel};
use crate::error::Result;
use crate::float::{Float, Floats, FloatsMut, PaddedMut};
use crate::tiling::{TILE, floats_a_dispatch};

/// The norm of any number of tensors taken together, and clipping by it, with no readback.
///
/// The result is the same to the bit on every run, and within 1e-6 of the sum in `f64`. That
/// holds where the squares would leave the range of `f32` too.
///
/// ```
/// # use wgpu_barrier_kernels::{GradNorm, Norm};
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let mut a = gpu.buffer_from(&[3e20])?;
/// let mut b = gpu.buffer_from(&[0.0, 4e20])?;
/// let mut norm = GradNorm::new(&gpu, Norm::Two)?;
///
/// let mut encoder = gpu.encoder();
/// norm.clip(&mut encoder, [a.write(), b.write()], 1.0)?;
/// let report = norm.report(&mut encoder)?;
/// let a = encoder.download(a.read())?;
/// encoder.submit()?;
/// assert!((report.wait()?.norm / 5e20 - 1.0).abs() < 1e-6);
/// assert!((a.wait()?[0] - 0.6).abs() < 1e-6);
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct GradNorm {
    norm: Norm,
    totals: Totals,
    measurement: Buffer<Measurement>,
}

/// What a [`GradNorm`] last measured.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NormReport {
    /// The norm before clipping; 0 for no elements.
    pub norm: f32,
    /// What the gradients were multiplied by.
    pub clip_factor: f32,
    /// False if a gradient was NaN or infinite. None is then clipped.
    pub finite: bool,
}

#[derive(WgslType)]
struct Measurement {
    norm: f32,
    clip_factor: f32,
    finite: u32,
}

#[derive(Kernel)]
#[kernel(proved, one_workgroup, wgsl = [
    "src/float/bits.wgsl",
    "src/norm/totals.wgsl",
    "src/norm/measurement.wgsl",
    "src/norm/measure.wgsl",
    "src/norm/finish.wgsl",
])]
#[kernel(allow(not_finite, reason = "a norm that is too large for an `f32` is infinite"))]
struct FinishNorm<'p> {
    clipping: Clipping,
    totals: Write<'p, TotalsWords>,
    measurement: Write<'p, Measurement>,
}

elementwise_kernel!(Clip, "src/norm/measurement.wgsl", "src/norm/clip.wgsl", { measured: Read<'p, Measurement> });

impl GradNorm {
    /// Allocates the accumulator, which every later call reuses.
    ///
    /// # Errors
    ///
    /// If memory has run out.
    pub fn new(gpu: &Context, norm: Norm) -> Result<Self> {
        let nothing = Measurement { norm: 0.0, clip_factor: 1.0, finite: 1 };
        let measurement = gpu.labelled("gradient norm").buffer_with(&nothing)?;
        Ok(Self { norm, totals: Totals::new(gpu)?, measurement })
    }

    /// Measures the norm, for [`report`](Self::report) and [`value`](Self::value).
    ///
    /// # Errors
    ///
    /// If a tensor or the encoder is another context's.
    pub fn measure<'t, T: Float>(
        &mut self,
        encoder: &mut Encoder,
        gradients: impl IntoIterator<Item = Read<'t, [T]>>,
    ) -> Result<()> {
        encoder.all_or_nothing(|encoder| self.record(encoder, gradients, f64::INFINITY))
    }

    /// Measures the norm, and multiplies every gradient by `min(1, max_norm / (norm + 1e-6))`.
    /// Fails as [`measure`](Self::measure), or unless `max_norm` is above 0.
    pub fn clip<'t, T: Float>(
        &mut self,
        encoder: &mut Encoder,
        gradients: impl IntoIterator<Item = Write<'t, [T]>>,
        max_norm: f64,
    ) -> Result<()> {
        let gradients = Vec::from_iter(gradients);
        let piece_len = floats_a_dispatch(encoder, TILE);
        encoder.all_or_nothing(|encoder| {
            self.record(encoder, gradients.iter().map(Write::read), max_norm)?;
            let pad = |gradient| PaddedMut::new(encoder, FloatsMut::new(gradient));
            let mut gradients = gradients.into_iter().map(pad).collect::<Result<Vec<_>>>()?;
            let mut pass = encoder.pass("clip");
            let clip = |words| Clip::new(words, self.measurement.read());
            for gradient in &mut gradients {
                elementwise::dispatch(&mut pass, piece_len, None, gradient.write(), clip)?;
            }
            pass.end();
            gradients.into_iter().try_for_each(|gradient| gradient.finish(encoder))
        })
    }

    /// The last norm, for your own kernels to read.
    pub fn value(&self) -> Read<'_, f32> {
        let first_field = || self.measurement.read().cast::<[f32]>()?.slice(..1)?.cast();
        first_field().expect("a measurement starts with an f32")
    }

    /// Downloads the last measurement.
    ///
    /// # Errors
    ///
    /// As [`Encoder::download`].
    pub fn report(&self, encoder: &mut Encoder) -> Result<Download<NormReport>> {
        let measurement = encoder.download(self.measurement.read())?;
        Ok(measurement.map(|Measurement { norm, clip_factor, finite }| NormReport {
            norm,
            clip_factor,
            finite: finite != 0,
        }))
    }

    fn record<'t, T: Float>(
        &mut self,
        encoder: &mut Encoder,
        gradients: impl IntoIterator<Item = Read<'t, [T]>>,
        max_norm: f64,
    ) -> Result<()> {
        let clipping = Clipping::new(self.norm, max_norm)?;
        let gradients = gradients.into_iter().map(|gradient| Some(Floats::new(gradient)));
        add_squares(encoder, gradients, &mut self.totals)?;
        let totals = self.totals.write()?;
        let finish = FinishNorm { clipping, totals, measurement: self.measurement.write() };
        Ok(encoder.run(finish, Grid::workgroups(1))?)
    }
}
