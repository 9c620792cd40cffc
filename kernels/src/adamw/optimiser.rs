//! What the optimiser does wherever its tensors lie.

use std::marker::PhantomData;

use wgpu_barrier::{Download, Encoder, Read, Variable};

use super::prepare::{Group, Tables};
use super::settings::NamedGroup;
use super::update::{self, FIELDS};
use super::{AdamWBuilder, Settings};
use crate::arena::Tensor;
use crate::error::{Error, Result, Rule};
use crate::optimiser::{Common, Flat, Operands, Scope, StepReport};

/// AdamW as PyTorch computes it, fused with the gradient norm, clipping and loss scaling.
///
/// A step reads nothing back and never rewrites the gradients. If one of them is NaN, infinite or
/// too large for a moment to hold, the device skips the step. Weights, moments and counts then stay
/// as they were.
///
/// `AdamW` steps an [`Arena`](crate::Arena), in three passes whatever the number of tensors.
/// `AdamW<`[`Separate`](crate::Separate)`>` steps buffers of your own. A step can be part of a
/// [`Plan`](wgpu_barrier::Plan), whose replays follow the setters here. `W` is the type of the
/// program's weights.
///
/// ```
/// # use wgpu_barrier_kernels::{AdamW, Arena, Norm, Settings};
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let mut weights = Arena::<f32>::zeros(&gpu, [("weight", vec![64, 64]), ("bias", vec![64])])?;
/// let gradients = weights.zeros_like()?;
/// let settings = Settings::new().lr(3e-4);
/// let mut optimiser = AdamW::builder(settings)
///     .group("no decay", settings.weight_decay(0.0), ["bias"])
///     .clip(Norm::Two, 1.0)
///     .build(&weights)?;
///
/// for step in 1..=10 {
///     optimiser.set_lr_factor(f64::from(step) / 10.0)?; // a warm-up
///     let mut encoder = gpu.encoder();
///     optimiser.step(&mut encoder, &mut weights, &gradients)?;
///     encoder.submit()?;
/// }
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct AdamW<Storage = Flat, W = f32> {
    pub(crate) common: Common,
    pub(super) groups: Vec<NamedGroup>,
    pub(super) lr_factor: f64,
    pub(super) group_values: Variable<[Group]>,
    pub(super) tables: Tables,
    pub(super) storage: Storage,
    pub(super) weight: PhantomData<W>,
}

impl AdamW {
    /// Starts an optimiser. `settings` are those of the group `"default"`, which has every tensor
    /// that is in no other.
    pub fn builder(settings: Settings) -> AdamWBuilder {
        AdamWBuilder::new(settings)
    }
}

impl<Storage, W> AdamW<Storage, W> {
    /// The names and shapes of the tensors, in order.
    pub fn tensors(&self) -> &[Tensor] {
        &self.common.layout.tensors
    }

    /// Makes every group's rate `factor` times its `lr`, from the next step on. This is how a
    /// schedule is applied.
    ///
    /// # Errors
    ///
    /// If the factor is negative or not finite.
    pub fn set_lr_factor(&mut self, factor: f64) -> Result<()> {
        Rule::NOT_NEGATIVE.check("the factor of `lr`", factor)?;
        for group in &self.groups {
            group.settings.check(&group.name, factor)?;
        }
        self.lr_factor = factor;
        self.publish_settings()
    }

    /// Replaces one group's settings, from the next step on.
    ///
    /// # Errors
    ///
    /// If there is no such group, a setting is out of range, or `amsgrad` is on and was on in no
    /// group at the start.
    pub fn set_settings(&mut self, group: &str, settings: Settings) -> Result<()> {
        let unknown = || Error::UnknownName { kind: "group", name: group.into() };
        let named = self.groups.iter_mut().find(|named| named.name == group).ok_or_else(unknown)?;
        settings.check(group, self.lr_factor)?;
        if settings.amsgrad && self.common.state.len() < FIELDS.len() {
            let what = format!("`amsgrad` in group `{group}`");
            return Err(Error::NotBuiltFor { what, needs: "`amsgrad` in some group" });
        }
        named.settings = settings;
        self.publish_settings()
    }

    /// The scale for your loss kernel to multiply the next gradients by; 1 without loss scaling.
    pub fn loss_scale(&self) -> Read<'_, f32> {
        self.common.gate.loss_scale()
    }

    /// Downloads what the step before this point found and did.
    ///
    /// # Errors
    ///
    /// As [`Encoder::download`].
    pub fn report(&self, encoder: &mut Encoder) -> Result<Download<StepReport>> {
        self.common.check_master()?;
        self.common.gate.report(encoder)
    }

    /// The name of the tensor that made this step skip: the first with a gradient that is NaN or
    /// infinite, or else the first whose gradient is within a factor of two of the largest.
    ///
    /// There is none if the step was taken. There is also none if no gradient on this device was
    /// above 2.9e17 with the loss scale in it, as when another device's was at fault.
    pub fn culprit(&self, report: &StepReport) -> Option<&str> {
        self.tensors().get(report.culprit()?).map(Tensor::name)
    }

    fn publish_settings(&self) -> Result<()> {
        let values = self.groups.iter().map(|group| Group::new(&group.settings, self.lr_factor));
        Ok(self.group_values.copy_from_slice(&Vec::from_iter(values))?)
    }

    pub(super) fn upload_settings(&mut self, encoder: &mut Encoder) -> Result<()> {
        Ok(encoder.upload_variable(self.tables.groups.write(), &self.group_values)?)
    }

    /// The rest of a step, once the settings and the totals are on the device.
    pub(super) fn finish_step(
        &mut self,
        encoder: &mut Encoder,
        mut operands: Vec<Operands<'_>>,
        scope: Scope,
    ) -> Result<()> {
        self.tables.prepare(encoder, &mut self.common, scope)?;
        update::record(encoder, &mut self.common, self.tables.coefficients.read(), &mut operands)?;
        self.common.after_update(encoder, &operands)
    }
}
