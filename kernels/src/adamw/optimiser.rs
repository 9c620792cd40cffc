//! What the optimiser does wherever its tensors lie.

use wgpu_barrier::{Download, Encoder, Read, Variable};

use super::prepare::{Group, Outcome, Scope, Tables};
use super::settings::NamedGroup;
use super::update::{Moments, Operands};
use super::{AdamWBuilder, Flat, Settings};
use crate::arena::{Layout, Tensor};
use crate::error::{Error, Result, Rule, check_length};
use crate::norm::Norm;

/// AdamW as PyTorch computes it, fused with the gradient norm, clipping and loss scaling.
///
/// A step reads nothing back and never rewrites the gradients. If one of them is NaN, infinite or
/// too large for a moment to hold, the device skips the step. Weights, moments and counts then stay
/// as they were.
///
/// `AdamW` steps an [`Arena`](crate::Arena), in three passes whatever the number of tensors.
/// `AdamW<`[`Separate`](crate::Separate)`>` steps buffers of your own. A step can be part of a
/// [`Plan`](wgpu_barrier::Plan), whose replays follow the setters here.
///
/// ```
/// # use wgpu_barrier_kernels::{AdamW, Arena, Norm, Settings};
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let mut weights = Arena::zeros(&gpu, [("weight", vec![64, 64]), ("bias", vec![64])])?;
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
pub struct AdamW<Storage = Flat> {
    pub(super) groups: Vec<NamedGroup>,
    pub(super) lr_factor: f64,
    pub(super) group_values: Variable<[Group]>,
    /// Each tensor's group, or `INACTIVE` if it is frozen. A binding cannot be empty, so with no
    /// tensors this has one entry all the same.
    pub(super) group_of: Vec<u32>,
    #[cfg_attr(not(feature = "checkpoint"), expect(dead_code))]
    pub(crate) scales_loss: bool,
    pub(crate) tables: Tables,
    pub(crate) moments: Moments,
    pub(super) storage: Storage,
}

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
}

impl AdamW {
    /// Starts an optimiser. `settings` are those of the group `"default"`, which has every tensor
    /// that is in no other.
    pub fn builder(settings: Settings) -> AdamWBuilder {
        AdamWBuilder::new(settings)
    }
}

impl<Storage> AdamW<Storage> {
    /// The names and shapes of the tensors, in order.
    pub fn tensors(&self) -> &[Tensor] {
        &self.layout().tensors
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
        if settings.amsgrad && self.moments.max_exp_avg_sq.is_none() {
            let what = format!("`amsgrad` in group `{group}`");
            return Err(Error::NotBuiltFor { what, needs: "`amsgrad` in some group" });
        }
        named.settings = settings;
        self.publish_settings()
    }

    /// The scale for your loss kernel to multiply the next gradients by; 1 without loss scaling.
    pub fn loss_scale(&self) -> Read<'_, f32> {
        let first_field = || self.tables.scaler.read().cast::<[f32]>()?.slice(..1)?.cast();
        first_field().expect("the scaler starts with an f32")
    }

    /// Downloads what the step before this point found and did.
    ///
    /// # Errors
    ///
    /// As [`Encoder::download`].
    pub fn report(&self, encoder: &mut Encoder) -> Result<Download<StepReport>> {
        let outcome = encoder.download(self.tables.outcome.read())?;
        Ok(outcome.map(|Outcome { norm, clip_factor, skipped, loss_scale }| StepReport {
            norm,
            clip_factor,
            skipped: skipped != 0,
            loss_scale,
        }))
    }

    #[cfg(feature = "checkpoint")]
    pub(crate) fn gpu(&self) -> &wgpu_barrier::Context {
        &self.moments.exp_avg.gpu
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.moments.exp_avg.layout
    }

    /// Checks that a list of weights or gradients, as `kind` calls them, has an entry for each
    /// tensor. Each that is not `None` must be its tensor's length.
    pub(crate) fn check_lengths(
        &self,
        kind: &str,
        lengths: impl ExactSizeIterator<Item = Option<usize>>,
    ) -> Result<()> {
        check_length(|| format!("the list of {kind}s"), self.tensors().len(), lengths.len())?;
        self.tensors().iter().zip(lengths).try_for_each(|(tensor, len)| {
            let what = || format!("the {kind} of {tensor}");
            check_length(what, tensor.len(), len.unwrap_or(tensor.len()))
        })
    }

    fn publish_settings(&self) -> Result<()> {
        let values = self.groups.iter().map(|group| Group::new(&group.settings, self.lr_factor));
        Ok(self.group_values.copy_from_slice(&Vec::from_iter(values))?)
    }

    pub(super) fn check_two_norm(&self) -> Result<()> {
        if self.tables.clipping.norm() != Norm::Two {
            let what = "a sum of squares across devices".into();
            return Err(Error::NotBuiltFor { what, needs: "the 2-norm" });
        }
        Ok(())
    }

    pub(super) fn upload_settings(&mut self, encoder: &mut Encoder) -> Result<()> {
        Ok(encoder.upload_variable(self.tables.groups.write(), &self.group_values)?)
    }

    /// The rest of a step, once the settings and the totals are on the device.
    pub(super) fn finish_step<'p>(
        &'p mut self,
        encoder: &mut Encoder,
        operands: impl IntoIterator<Item = Operands<'p>>,
        scope: Scope,
    ) -> Result<()> {
        self.tables.prepare(encoder, scope)?;
        self.moments.update(encoder, self.tables.coefficients.read(), operands)
    }
}
