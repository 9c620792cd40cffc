//! The second pass of a step, and the tables that it works on. The shaders explain each field.

use wgpu_barrier::{Buffer, Context, Encoder, Grid, Kernel, Read, WgslType, Write};

use super::{LossScaling, Settings};
use crate::error::Result;
use crate::norm::{Clipping, Totals, TotalsMut};

/// As in `tables.wgsl`.
pub(super) const INACTIVE: u32 = u32::MAX;

#[derive(WgslType)]
pub(super) struct Group {
    lr: f32,
    decay: f32,
    one_minus_beta1: f32,
    beta2: f32,
    one_minus_beta2: f32,
    ln_beta1: f32,
    ln_beta2: f32,
    eps: f32,
    max_delta_bits: u32,
    direction: f32,
    amsgrad: u32,
}

#[derive(WgslType)]
pub(super) struct Coefficients {
    live: u32,
    amsgrad: u32,
    unscale: f32,
    clip_factor: f32,
    decay: f32,
    one_minus_beta1: f32,
    beta2: f32,
    one_minus_beta2: f32,
    step_size: f32,
    inverse_root_correction: f32,
    eps: f32,
    max_delta_bits: u32,
}

#[derive(Clone, Copy, Debug, WgslType)]
struct Scaling {
    growth_factor: f32,
    backoff_factor: f32,
    growth_interval: u32,
}

#[derive(WgslType)]
pub(crate) struct Scaler {
    pub(crate) scale: f32,
    pub(crate) good_steps: u32,
}

/// What the optimiser remembers of one tensor, besides its moments.
#[derive(WgslType)]
pub(crate) struct History {
    pub(crate) steps: u32,
    /// No finite second moment of the tensor is larger. In units of 2^128.
    moment_bound: f32,
}

/// Whose gradients the totals are of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    ThisDevice,
    AllDevices,
}

#[derive(WgslType)]
pub(super) struct Outcome {
    pub(super) norm: f32,
    pub(super) clip_factor: f32,
    pub(super) skipped: u32,
    pub(super) loss_scale: f32,
}

#[derive(Kernel)]
#[kernel(proved, one_workgroup, wgsl = [
    "src/norm/totals.wgsl",
    "src/norm/measure.wgsl",
    "src/adamw/tables.wgsl",
    "src/adamw/prepare.wgsl",
])]
#[kernel(allow(not_finite, reason = "an overflow here is what makes the step be skipped"))]
struct PrepareStep<'p> {
    clipping: Clipping,
    scaling: Scaling,
    is_sharded: u32,
    bins: Write<'p, [u32]>,
    peak: Write<'p, u32>,
    groups: Read<'p, [Group]>,
    group_of: Read<'p, [u32]>,
    scaler: Write<'p, Scaler>,
    outcome: Write<'p, Outcome>,
    histories: Write<'p, [History]>,
    coefficients: Write<'p, [Coefficients]>,
}

/// The optimiser's small state on the device.
#[derive(Debug)]
pub(crate) struct Tables {
    pub(super) clipping: Clipping,
    scaling: Scaling,
    pub(super) totals: Totals,
    pub(super) groups: Buffer<[Group]>,
    pub(super) group_of: Buffer<[u32]>,
    pub(crate) scaler: Buffer<Scaler>,
    pub(super) outcome: Buffer<Outcome>,
    pub(crate) histories: Buffer<[History]>,
    pub(super) coefficients: Buffer<[Coefficients]>,
}

impl Group {
    pub(super) fn new(settings: &Settings, lr_factor: f64) -> Self {
        let Settings { beta1, beta2, .. } = *settings;
        let lr = settings.lr * lr_factor;
        // The floor keeps the logarithm of a beta of 0 finite.
        let ln = |beta: f64| beta.ln().max(-80.0) as f32;
        Self {
            lr: lr as f32,
            decay: (1.0 - lr * settings.weight_decay) as f32,
            one_minus_beta1: (1.0 - beta1) as f32,
            beta2: beta2 as f32,
            one_minus_beta2: (1.0 - beta2) as f32,
            ln_beta1: ln(beta1),
            ln_beta2: ln(beta2),
            eps: settings.eps as f32,
            max_delta_bits: (settings.max_delta as f32).abs().to_bits(),
            direction: if settings.maximize { -1.0 } else { 1.0 },
            amsgrad: settings.amsgrad.into(),
        }
    }
}

#[cfg(feature = "checkpoint")]
impl History {
    pub(crate) fn new(steps: u32, largest_moment: f32) -> Self {
        Self { steps, moment_bound: (f64::from(largest_moment) / 2f64.powi(128)) as f32 }
    }
}

impl Tables {
    pub(super) fn new(
        gpu: &Context,
        groups: usize,
        tensors: usize,
        clipping: Clipping,
        scaling: LossScaling,
    ) -> Result<Self> {
        let scale = scaling.init_scale as f32;
        let no_step = Outcome { norm: 0.0, clip_factor: 1.0, skipped: 0, loss_scale: scale };
        Ok(Self {
            clipping,
            scaling: Scaling {
                growth_factor: scaling.growth_factor as f32,
                backoff_factor: scaling.backoff_factor as f32,
                growth_interval: scaling.growth_interval,
            },
            totals: Totals::new(gpu)?,
            groups: gpu.labelled("groups").zeros(groups)?,
            group_of: gpu.labelled("group of each tensor").zeros(tensors)?,
            scaler: gpu.labelled("loss scale").buffer_with(&Scaler { scale, good_steps: 0 })?,
            outcome: gpu.labelled("step report").buffer_with(&no_step)?,
            histories: gpu.labelled("step counts").zeros(tensors)?,
            coefficients: gpu.labelled("coefficients").zeros(tensors)?,
        })
    }

    pub(super) fn prepare(&mut self, encoder: &mut Encoder, scope: Scope) -> Result<()> {
        let TotalsMut { bins, peak } = self.totals.write()?;
        let kernel = PrepareStep {
            clipping: self.clipping,
            scaling: self.scaling,
            is_sharded: (scope == Scope::AllDevices).into(),
            bins,
            peak,
            groups: self.groups.read(),
            group_of: self.group_of.read(),
            scaler: self.scaler.write(),
            outcome: self.outcome.write(),
            histories: self.histories.write(),
            coefficients: self.coefficients.write(),
        };
        Ok(encoder.run(kernel, Grid::workgroups(1))?)
    }
}
