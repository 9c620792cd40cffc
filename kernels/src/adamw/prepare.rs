//! The second pass of a step, and AdamW's tables for it. `tables.wgsl` explains each field.

use wgpu_barrier::{Buffer, Context, Encoder, Grid, Kernel, Read, WgslType, Write};

use super::Settings;
use crate::error::Result;
use crate::float::Precision;
use crate::norm::{Clipping, TotalsWords};
use crate::optimiser::{Common, History, Outcome, Policy, Progress, Scope};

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
    noise_key: u32,
}

#[derive(Kernel)]
#[kernel(proved, one_workgroup, wgsl = [
    "src/float/bits.wgsl",
    "src/float/scramble.wgsl",
    "src/norm/totals.wgsl",
    "src/norm/measurement.wgsl",
    "src/norm/measure.wgsl",
    "src/optimiser/inactive.wgsl",
    "src/optimiser/outcome.wgsl",
    "src/optimiser/gate.wgsl",
    "src/adamw/tables.wgsl",
    "src/adamw/prepare.wgsl",
])]
#[kernel(allow(not_finite, reason = "an overflow here is what makes the step be skipped"))]
struct PrepareStep<'p> {
    clipping: Clipping,
    policy: Policy,
    is_sharded: u32,
    rounds_moments: u32,
    totals: Write<'p, TotalsWords>,
    group_of: Read<'p, [u32]>,
    progress: Write<'p, Progress>,
    outcome: Write<'p, Outcome>,
    histories: Write<'p, [History]>,
    groups: Read<'p, [Group]>,
    coefficients: Write<'p, [Coefficients]>,
}

#[derive(Debug)]
pub(super) struct Tables {
    pub(super) groups: Buffer<[Group]>,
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

impl Tables {
    pub(super) fn new(gpu: &Context, groups: usize, tensors: usize) -> Result<Self> {
        Ok(Self {
            groups: gpu.labelled("groups").zeros(groups)?,
            coefficients: gpu.labelled("coefficients").zeros(tensors)?,
        })
    }

    pub(super) fn prepare(
        &mut self,
        encoder: &mut Encoder,
        common: &mut Common,
        scope: Scope,
    ) -> Result<()> {
        let Common { gate, state, .. } = common;
        let kernel = PrepareStep {
            clipping: gate.clipping,
            policy: gate.policy,
            is_sharded: (scope == Scope::AllDevices).into(),
            rounds_moments: state
                .iter()
                .any(|state| state.arena.precision != Precision::F32)
                .into(),
            totals: gate.totals.write()?,
            group_of: gate.group_of.read(),
            progress: gate.progress.write(),
            outcome: gate.outcome.write(),
            histories: gate.histories.write(),
            groups: self.groups.read(),
            coefficients: self.coefficients.write(),
        };
        Ok(encoder.run(kernel, Grid::workgroups(1))?)
    }
}
