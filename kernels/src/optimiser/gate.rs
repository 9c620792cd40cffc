//! The decision whether to take a step, and the tables that it works on. `gate.wgsl` explains them.

use wgpu_barrier::{Buffer, Context, Download, Encoder, Read, Vec2, WgslType};

use super::LossScaling;
use crate::error::Result;
use crate::norm::{Clipping, Totals};

/// What the last step found and did.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct StepReport {
    /// The norm of the unscaled gradients, before clipping.
    pub norm: f32,
    /// What clipping multiplied the gradients by.
    pub clip_factor: f32,
    /// Whether nothing was updated, because a gradient was NaN or infinite or would have made a
    /// moment so.
    pub skipped: bool,
    /// The scale that the gradients were taken to have.
    pub loss_scale: f32,
    /// The index of the tensor that made the step skip, which
    /// [`AdamW::culprit`](crate::AdamW::culprit) turns into a name.
    culprit: Option<usize>,
}

#[derive(Clone, Copy, Debug, WgslType)]
pub(crate) struct Policy {
    growth_factor: f32,
    backoff_factor: f32,
    growth_interval: u32,
    average_rate: f32,
    seed: Vec2<u32>,
}

#[derive(WgslType)]
pub(crate) struct Progress {
    pub(crate) loss_scale: f32,
    pub(crate) good_steps: u32,
    pub(crate) steps_taken: u32,
}

/// What the optimiser remembers of one tensor, besides its state.
#[derive(WgslType)]
pub(crate) struct History {
    pub(crate) steps: u32,
    squares_bound: f32,
}

#[derive(WgslType)]
pub(crate) struct Outcome {
    norm: f32,
    clip_factor: f32,
    skipped: u32,
    loss_scale: f32,
    culprit: u32,
    average_rate: f32,
}

/// Whose gradients the totals are of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    ThisDevice,
    AllDevices,
}

/// What `gate.wgsl` binds.
#[derive(Debug)]
pub(crate) struct Gate {
    pub(crate) clipping: Clipping,
    pub(crate) policy: Policy,
    pub(crate) totals: Totals,
    pub(crate) group_of: Buffer<[u32]>,
    pub(crate) progress: Buffer<Progress>,
    pub(crate) outcome: Buffer<Outcome>,
    pub(crate) histories: Buffer<[History]>,
}

impl Policy {
    /// Whether a step that is skipped lowers the loss scale.
    pub(crate) fn may_back_off(self) -> bool {
        self.backoff_factor < 1.0
    }
}

impl StepReport {
    pub(crate) fn culprit(&self) -> Option<usize> {
        self.culprit
    }
}

#[cfg(feature = "checkpoint")]
impl History {
    pub(crate) fn new(steps: u32, largest_square: f32) -> Self {
        Self { steps, squares_bound: (f64::from(largest_square) / 2f64.powi(128)) as f32 }
    }
}

impl Gate {
    pub(super) fn new(
        gpu: &Context,
        tensors: usize,
        clipping: Clipping,
        scaling: LossScaling,
        average_decay: f64,
        seed: u64,
    ) -> Result<Self> {
        let loss_scale = scaling.init_scale as f32;
        let start = Progress { loss_scale, good_steps: 0, steps_taken: 0 };
        let no_step = Outcome {
            norm: 0.0,
            clip_factor: 1.0,
            skipped: 0,
            loss_scale,
            culprit: 0,
            average_rate: 0.0,
        };
        Ok(Self {
            clipping,
            policy: Policy {
                growth_factor: scaling.growth_factor as f32,
                backoff_factor: scaling.backoff_factor as f32,
                growth_interval: scaling.growth_interval,
                average_rate: (1.0 - average_decay) as f32,
                seed: Vec2::new(seed as u32, (seed >> 32) as u32),
            },
            totals: Totals::new(gpu)?,
            group_of: gpu.labelled("group of each tensor").zeros(tensors)?,
            progress: gpu.labelled("loss scale").buffer_with(&start)?,
            outcome: gpu.labelled("step report").buffer_with(&no_step)?,
            histories: gpu.labelled("step counts").zeros(tensors)?,
        })
    }

    pub(crate) fn loss_scale(&self) -> Read<'_, f32> {
        let first_field = || self.progress.read().cast::<[f32]>()?.element(0);
        first_field().expect("the progress starts with an f32")
    }

    pub(crate) fn report(&self, encoder: &mut Encoder) -> Result<Download<StepReport>> {
        Ok(encoder.download(self.outcome.read())?.map(|outcome| StepReport {
            norm: outcome.norm,
            clip_factor: outcome.clip_factor,
            skipped: outcome.skipped != 0,
            loss_scale: outcome.loss_scale,
            culprit: (outcome.culprit as usize).checked_sub(1),
        }))
    }
}
