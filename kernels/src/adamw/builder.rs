//! Groups, clipping and loss scaling, checked once.

use std::sync::Arc;

use wgpu_barrier::{Context, Variable};

use super::prepare::{Group, INACTIVE, Tables};
use super::update::Moments;
use super::{AdamW, Flat, LossScaling, Separate, Settings};
use crate::arena::{Arena, Layout, Packing};
use crate::error::{Error, Result};
use crate::norm::{Clipping, Norm};

/// The options of an [`AdamW`], from [`AdamW::builder`].
#[derive(Clone, Debug)]
#[must_use = "there is no optimiser until it is built"]
pub struct AdamWBuilder {
    groups: Vec<(String, Settings)>,
    /// The tensors that are not in the default group.
    members: Vec<(String, u32)>,
    clipping: (Norm, f64),
    loss_scaling: Option<LossScaling>,
}

impl AdamWBuilder {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            groups: vec![("default".into(), settings)],
            members: Vec::new(),
            clipping: (Norm::Two, f64::INFINITY),
            loss_scaling: None,
        }
    }

    /// Gives the named tensors settings of their own.
    pub fn group(
        mut self,
        name: impl Into<String>,
        settings: Settings,
        tensors: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let group = self.groups.len() as u32;
        self.groups.push((name.into(), settings));
        self.members.extend(tensors.into_iter().map(|tensor| (tensor.into(), group)));
        self
    }

    /// Never updates the named tensors, and leaves their gradients out of the norm.
    pub fn frozen(mut self, tensors: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.members.extend(tensors.into_iter().map(|tensor| (tensor.into(), INACTIVE)));
        self
    }

    /// Steps as though every gradient were multiplied by `min(1, max_norm / (norm + 1e-6))`.
    pub fn clip(mut self, norm: Norm, max_norm: f64) -> Self {
        self.clipping = (norm, max_norm);
        self
    }

    /// Takes the gradients to be multiplied by [`AdamW::loss_scale`], and moves that scale.
    pub fn loss_scaling(mut self, scaling: LossScaling) -> Self {
        self.loss_scaling = Some(scaling);
        self
    }

    /// An optimiser for this arena's tensors.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, a name is unknown or comes twice, or memory has run out.
    pub fn build(self, weights: &Arena) -> Result<AdamW> {
        self.assemble(&weights.gpu, &weights.layout, Flat::new)
    }

    /// An optimiser for tensors of these names and shapes, which lie in buffers of your own.
    /// Fails as [`build`](Self::build).
    pub fn build_separate(
        self,
        gpu: &Context,
        tensors: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<usize>>)>,
    ) -> Result<AdamW<Separate>> {
        self.assemble(gpu, &Arc::new(Layout::new(gpu, tensors, Packing::Separate)?), |_| Separate)
    }

    fn assemble<Storage>(
        self,
        gpu: &Context,
        layout: &Arc<Layout>,
        storage: impl FnOnce(&[u32]) -> Storage,
    ) -> Result<AdamW<Storage>> {
        let mut names = std::collections::HashSet::new();
        for (name, settings) in &self.groups {
            settings.check(name, 1.0)?;
            if !names.insert(name) {
                return Err(Error::DuplicateName { kind: "group", name: name.clone() });
            }
        }
        let clipping = Clipping::new(self.clipping.0, self.clipping.1)?;
        let scaling = self.loss_scaling.unwrap_or(LossScaling::OFF);
        scaling.check()?;

        let mut group_of = vec![0; layout.tensors.len().max(1)];
        for (name, group) in self.members {
            if std::mem::replace(&mut group_of[layout.index_of(&name)?], group) != 0 {
                return Err(Error::DuplicateName { kind: "tensor", name });
            }
        }
        let settings = || self.groups.iter().map(|(_, settings)| settings);
        let values = Vec::from_iter(settings().map(|settings| Group::new(settings, 1.0)));
        Ok(AdamW {
            lr_factor: 1.0,
            group_values: Variable::from_slice(&values),
            scales_loss: self.loss_scaling.is_some(),
            tables: Tables::new(gpu, (values.len(), group_of.len()), clipping, scaling)?,
            moments: Moments::zeros(gpu, layout, settings().any(|it| it.amsgrad))?,
            storage: storage(&group_of),
            groups: self.groups,
            group_of,
        })
    }
}
