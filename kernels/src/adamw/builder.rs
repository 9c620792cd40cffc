//! Groups, clipping and loss scaling, checked once.

use std::sync::Arc;

use wgpu_barrier::{Context, Variable};

use super::prepare::{Group, INACTIVE, Tables};
use super::settings::NamedGroup;
use super::update::Moments;
use super::{AdamW, Flat, LossScaling, Separate, Settings};
use crate::arena::{Arena, Layout, Packing};
use crate::error::{Error, Result};
use crate::norm::{Clipping, Norm};

/// The options of an [`AdamW`], from [`AdamW::builder`].
#[derive(Clone, Debug)]
#[must_use = "there is no optimiser until it is built"]
pub struct AdamWBuilder {
    groups: Vec<NamedGroup>,
    /// The tensors that are not in the default group.
    members: Vec<Member>,
    norm: Norm,
    max_norm: f64,
    loss_scaling: Option<LossScaling>,
}

#[derive(Clone, Debug)]
struct Member {
    tensor: String,
    /// The index of its group, or `INACTIVE` if it is frozen.
    group: u32,
}

const DEFAULT_GROUP: u32 = 0;

impl AdamWBuilder {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            groups: vec![NamedGroup { name: "default".into(), settings }],
            members: Vec::new(),
            norm: Norm::Two,
            max_norm: f64::INFINITY,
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
        self.groups.push(NamedGroup { name: name.into(), settings });
        self.members
            .extend(tensors.into_iter().map(|tensor| Member { tensor: tensor.into(), group }));
        self
    }

    /// Never updates the named tensors, and leaves their gradients out of the norm.
    pub fn frozen(mut self, tensors: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.members.extend(
            tensors.into_iter().map(|tensor| Member { tensor: tensor.into(), group: INACTIVE }),
        );
        self
    }

    /// Steps as though every gradient were multiplied by `min(1, max_norm / (norm + 1e-6))`.
    pub fn clip(mut self, norm: Norm, max_norm: f64) -> Self {
        self.norm = norm;
        self.max_norm = max_norm;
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
        let layout = Arc::new(Layout::new(gpu, tensors, Packing::Separate)?);
        self.assemble(gpu, &layout, |_| Separate)
    }

    fn assemble<Storage>(
        self,
        gpu: &Context,
        layout: &Arc<Layout>,
        storage: impl FnOnce(&[u32]) -> Storage,
    ) -> Result<AdamW<Storage>> {
        let mut names = std::collections::HashSet::new();
        for NamedGroup { name, settings } in &self.groups {
            settings.check(name, 1.0)?;
            if !names.insert(name) {
                return Err(Error::DuplicateName { kind: "group", name: name.clone() });
            }
        }
        let clipping = Clipping::new(self.norm, self.max_norm)?;
        let scaling = self.loss_scaling.unwrap_or(LossScaling::OFF);
        scaling.check()?;

        let mut group_of = vec![DEFAULT_GROUP; layout.tensors.len().max(1)];
        for Member { tensor, group } in self.members {
            let index = layout.index_of(&tensor)?;
            if group_of[index] != DEFAULT_GROUP {
                return Err(Error::DuplicateName { kind: "tensor", name: tensor });
            }
            group_of[index] = group;
        }
        let values =
            Vec::from_iter(self.groups.iter().map(|group| Group::new(&group.settings, 1.0)));
        let any_amsgrad = self.groups.iter().any(|group| group.settings.amsgrad);
        Ok(AdamW {
            lr_factor: 1.0,
            group_values: Variable::from_slice(&values),
            scales_loss: self.loss_scaling.is_some(),
            tables: Tables::new(gpu, values.len(), group_of.len(), clipping, scaling)?,
            moments: Moments::zeros(gpu, layout, any_amsgrad)?,
            storage: storage(&group_of),
            groups: self.groups,
            group_of,
        })
    }
}
