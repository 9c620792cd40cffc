//! A training step, recorded once and replayed.

use wgpu_barrier::{Buffer, Download, Encoder, Plan, Variable};
use wgpu_barrier_kernels::{AdamW, Arena, Norm, Settings};

use crate::data::Batch;
use crate::error::{Result, check_size};
use crate::model::Gpt;

/// The rate rises over these steps and then stays. It does not depend on where the run will stop,
/// so a resumed run has the same rates.
const WARM_UP_STEPS: f64 = 10.0;
/// A batch travels with the plan's uniforms, and attention takes a workgroup for each sequence.
const MOST_POSITIONS: usize = 65535;

/// How to train.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Training {
    /// The sequences in a batch.
    pub sequences: usize,
    /// The tokens in a sequence.
    pub length: usize,
    /// The learning rate after the warm-up.
    pub lr: f64,
}

/// What one step measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The step, from 1.
    pub step: u64,
    /// The batch's mean loss before the update.
    pub loss: f64,
    /// The gradient's norm before clipping.
    pub norm: f32,
}

/// A model with its optimiser.
#[derive(Debug)]
pub struct Trainer {
    /// The model.
    pub model: Gpt,
    /// The last step's gradients.
    pub gradients: Arena,
    /// The optimiser, which also saves and loads the run.
    pub optimiser: AdamW,
    plan: Plan,
    inputs: Variable<[u32]>,
    targets: Variable<[u32]>,
    losses: Buffer<[f32]>,
}

impl Training {
    /// What suits [`Config::TINY`](crate::Config::TINY).
    pub const TINY: Self = Self { sequences: 4, length: 64, lr: 2e-3 };
}

impl Trainer {
    /// Records the step: upload the batch, forward, backward, clip and update.
    pub fn new(mut model: Gpt, Training { sequences, length, lr }: Training) -> Result<Self> {
        let positions = sequences.saturating_mul(length);
        check_size("the number of tokens in a batch", positions, MOST_POSITIONS)?;
        let settings = Settings::new().lr(lr).betas(0.9, 0.95).weight_decay(0.1);
        let vectors = model.weights.tensors().iter().filter(|tensor| tensor.shape().len() == 1);
        let mut optimiser = AdamW::builder(settings)
            .group("no decay", settings.weight_decay(0.0), vectors.map(|tensor| tensor.name()))
            .clip(Norm::Two, 1.0)
            .build(&model.weights)?;
        let mut gradients = model.weights.zeros_like()?;

        let targets = Variable::from_slice(&vec![0; positions]);
        let inputs = Variable::from_slice(&targets.get());
        let mut input_buffer = model.gpu.labelled("inputs").zeros(positions)?;
        let mut target_buffer = model.gpu.labelled("targets").zeros(positions)?;
        let mut losses = model.gpu.labelled("losses").zeros(positions)?;

        let mut encoder = model.gpu.encoder();
        encoder.upload_variable(input_buffer.write(), &inputs)?;
        encoder.upload_variable(target_buffer.write(), &targets)?;
        let batch = [input_buffer.read(), target_buffer.read()];
        encoder = model.differentiate(encoder, batch, length, &mut gradients, &mut losses)?;
        optimiser.step(&mut encoder, &mut model.weights, &gradients)?;
        let plan = encoder.into_plan()?;
        Ok(Self { model, gradients, optimiser, plan, inputs, targets, losses })
    }

    /// Replays the step on `batch`. After an error nothing has been recorded.
    pub fn step(
        &mut self,
        encoder: &mut Encoder,
        step: u64,
        batch: &Batch,
    ) -> Result<Download<Progress>> {
        self.model.check_tokens(&batch.inputs)?;
        self.model.check_tokens(&batch.targets)?;
        self.inputs.copy_from_slice(&batch.inputs)?;
        self.targets.copy_from_slice(&batch.targets)?;
        self.optimiser.set_lr_factor((step as f64 / WARM_UP_STEPS).min(1.0))?;
        let measured = encoder.all_or_nothing(|encoder| -> Result<_> {
            encoder.replay(&self.plan)?;
            let losses = encoder.download(self.losses.read())?;
            Ok(losses.zip(self.optimiser.report(encoder)?))
        })?;
        Ok(measured.map(move |(losses, report)| Progress {
            step,
            loss: losses.iter().copied().map(f64::from).sum::<f64>() / losses.len() as f64,
            norm: report.norm,
        }))
    }
}
