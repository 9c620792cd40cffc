//! A training step, recorded once and replayed.

use wgpu_barrier::{Buffer, Download, Encoder, Plan, Variable, WgslFloat, bf16, f16};
use wgpu_barrier_kernels::{AdamW, AdamWBuilder, Arena, Flat, LossScaling, Norm, Settings};

use crate::data::Batch;
use crate::error::{Result, check_size};
use crate::model::{Gpt, Lesson};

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
    /// The gradient's norm before clipping. It is not finite where the loss scale was too high.
    pub norm: f32,
}

/// A model with its optimiser.
#[derive(Debug)]
pub struct Trainer<T = f32> {
    /// The model.
    pub model: Gpt<T>,
    /// The last step's gradients.
    pub gradients: Arena<T>,
    /// The optimiser, which also saves and loads the run.
    pub optimiser: AdamW<Flat, T>,
    plan: Plan,
    inputs: Variable<[u32]>,
    targets: Variable<[u32]>,
    losses: Buffer<[f32]>,
}

impl Training {
    /// What suits [`Config::TINY`](crate::Config::TINY).
    pub const TINY: Self = Self { sequences: 4, length: 64, lr: 2e-3 };

    fn optimiser(&self) -> AdamWBuilder {
        let settings = Settings::new().lr(self.lr).betas(0.9, 0.95).weight_decay(0.1);
        AdamW::builder(settings)
            .group_where("no decay", settings.weight_decay(0.0), |tensor| tensor.shape().len() == 1)
            .clip(Norm::Two, 1.0)
    }
}

impl Trainer {
    /// Trains in `f32` throughout.
    pub fn new(model: Gpt, training: Training) -> Result<Self> {
        let optimiser = training.optimiser().build(&model.weights)?;
        Self::record(model, optimiser, training)
    }
}

impl Trainer<f16> {
    /// Trains with `f16` activations and gradients, `bf16` moments and loss scaling. The optimiser
    /// keeps the `f32` weights, and `seed` fixes how it rounds.
    pub fn mixed(model: Gpt, training: Training, seed: u64) -> Result<Self> {
        let Gpt { gpu, config, weights: master } = model;
        let builder =
            training.optimiser().moments::<bf16>().seed(seed).loss_scaling(LossScaling::new());
        let (optimiser, weights) = builder.build_with_master(master)?;
        Self::record(Gpt { gpu, config, weights }, optimiser, training)
    }
}

impl<T: WgslFloat> Trainer<T> {
    /// Records the step: upload the batch, forward, backward, clip and update.
    fn record(
        mut model: Gpt<T>,
        mut optimiser: AdamW<Flat, T>,
        training: Training,
    ) -> Result<Self> {
        let Training { sequences, length, .. } = training;
        let positions = sequences.saturating_mul(length);
        check_size("the number of tokens in a batch", positions, MOST_POSITIONS)?;
        let mut gradients = model.weights.zeros_like()?;

        let targets = Variable::from_slice(&vec![0; positions]);
        let inputs = Variable::from_slice(&targets.get());
        let mut input_buffer = model.gpu.labelled("inputs").zeros(positions)?;
        let mut target_buffer = model.gpu.labelled("targets").zeros(positions)?;
        let mut losses = model.gpu.labelled("losses").zeros(positions)?;

        let mut encoder = model.gpu.encoder();
        encoder.upload_variable(input_buffer.write(), &inputs)?;
        encoder.upload_variable(target_buffer.write(), &targets)?;
        let lesson = Lesson {
            inputs: input_buffer.read(),
            targets: target_buffer.read(),
            length,
            loss_scale: optimiser.loss_scale(),
            gradients: &mut gradients,
            losses: &mut losses,
        };
        encoder = model.differentiate(encoder, lesson)?;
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
