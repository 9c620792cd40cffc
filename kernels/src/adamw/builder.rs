//! Groups, clipping and loss scaling, checked once.

use std::marker::PhantomData;
use std::sync::Arc;

use wgpu_barrier::{Context, Variable};

use super::prepare::{Group, Tables};
use super::settings::NamedGroup;
use super::update::FIELDS;
use super::{AdamW, Separate, Settings};
use crate::arena::{Arena, Layout, Packing, Tensor};
use crate::error::{Error, Result};
use crate::float::{Float, Precision};
use crate::norm::Norm;
use crate::optimiser::{Flat, INACTIVE, LossScaling, Master, Options};

/// The options of an [`AdamW`], from [`AdamW::builder`].
#[derive(Clone, Debug)]
#[must_use = "there is no optimiser until it is built"]
pub struct AdamWBuilder {
    groups: Vec<NamedGroup>,
    options: Options,
}

impl AdamWBuilder {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            groups: vec![NamedGroup { name: "default".into(), settings }],
            options: Options::new(),
        }
    }

    /// Gives the named tensors settings of their own.
    pub fn group(
        mut self,
        name: impl Into<String>,
        settings: Settings,
        tensors: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let group = self.add_group(name.into(), settings);
        self.options.members.add_named(group, tensors);
        self
    }

    /// Gives settings of their own to the tensors that `predicate` chooses. A tensor that is named
    /// in another group, or that an earlier predicate chose, stays there.
    ///
    /// ```
    /// # use wgpu_barrier_kernels::{AdamW, Settings};
    /// # let settings = Settings::new();
    /// let builder = AdamW::builder(settings)
    ///     .frozen_where(|tensor| tensor.name().starts_with("encoder."))
    ///     .group_where("no decay", settings.weight_decay(0.0), |tensor| tensor.shape().len() < 2);
    /// ```
    pub fn group_where(
        mut self,
        name: impl Into<String>,
        settings: Settings,
        predicate: impl Fn(&Tensor) -> bool + Send + Sync + 'static,
    ) -> Self {
        let name = name.into();
        let in_errors = format!("the predicate of group `{name}`");
        let group = self.add_group(name, settings);
        self.options.members.add_chosen(group, in_errors, Arc::new(predicate));
        self
    }

    /// Never updates the named tensors, and leaves their gradients out of the norm.
    pub fn frozen(mut self, tensors: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.members.add_named(INACTIVE, tensors);
        self
    }

    /// Freezes the tensors that `predicate` chooses, by the rule of [`group_where`](Self::group_where).
    pub fn frozen_where(
        mut self,
        predicate: impl Fn(&Tensor) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.options.members.add_chosen(INACTIVE, "`frozen_where`".into(), Arc::new(predicate));
        self
    }

    /// Steps as though every gradient were multiplied by `min(1, max_norm / (norm + 1e-6))`.
    pub fn clip(mut self, norm: Norm, max_norm: f64) -> Self {
        self.options.norm = norm;
        self.options.max_norm = max_norm;
        self
    }

    /// Takes the gradients to be multiplied by [`AdamW::loss_scale`], and moves that scale.
    pub fn loss_scaling(mut self, scaling: LossScaling) -> Self {
        self.options.loss_scaling = Some(scaling);
        self
    }

    /// Keeps an exponential moving average of the weights, for [`AdamW::average`]. The first step
    /// copies them. Each later one that is taken makes it `decay * average + (1 - decay) * weight`.
    pub fn average(mut self, decay: f64) -> Self {
        self.options.average_decay = Some(decay);
        self
    }

    /// Keeps the moments in `f32` or `bf16`. `.moments::<bf16>()` halves their memory.
    pub fn moments<M: Float>(mut self) -> Self {
        const { assert!(has_full_range::<M>(), "`f16` has too little range for moments; use `bf16`") };
        self.options.state_precision = Precision::of::<M>();
        self
    }

    /// Fixes the stochastic rounding of `bf16` weights and moments; 0 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// An optimiser for this arena's tensors, which are `f32` or `bf16`. For `f16` it does not compile:
    ///
    /// ```compile_fail,E0080
    /// # use wgpu_barrier::{Context, f16};
    /// # use wgpu_barrier_kernels::{AdamW, Arena, Settings};
    /// # let gpu = Context::blocking()?;
    /// let weights = Arena::<f16>::zeros(&gpu, [("weight", [2])])?;
    /// AdamW::builder(Settings::new()).build(&weights)?;
    /// # Ok::<(), wgpu_barrier_kernels::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a setting is out of range, a name is unknown or comes twice, a predicate has no effect,
    /// or memory has run out.
    pub fn build<W: Float>(self, weights: &Arena<W>) -> Result<AdamW<Flat, W>> {
        const { assert!(has_full_range::<W>(), "`f16` weights need `build_with_master`") };
        self.assemble(&weights.untyped.gpu, weights.layout(), Flat::new)
    }

    /// An optimiser that keeps these `f32` weights, and a 16-bit copy of them for the program.
    ///
    /// The copy is what you give to [`step`](AdamW#method.step), `save` and
    /// `load`. A step updates the master, and the same dispatch overwrites the copy
    /// with its nearest values. What you write to the copy is kept: a step or a save takes each
    /// element that is no longer the master's nearest in place of the master's.
    ///
    /// Fails as [`build`](Self::build), or if a weight is too large for `W`. A browser cannot wait
    /// for that answer, so there it fails the first step or report after it has come.
    pub fn build_with_master<W: Float>(self, master: Arena) -> Result<(AdamW<Flat, W>, Arena<W>)> {
        const { assert!(size_of::<W>() < size_of::<f32>(), "`f32` weights need no master; use `build`") };
        let mut optimiser = self.assemble(&master.untyped.gpu, master.layout(), Flat::new)?;
        let (master, copy) = Master::new(master, &optimiser.common.index)?;
        optimiser.common.master = Some(master);
        Ok((optimiser, copy))
    }

    /// An optimiser for tensors of these names and shapes, which lie in buffers of your own.
    /// Fails as [`build`](Self::build), or if `bf16` moments or an average were asked for.
    pub fn build_separate(
        self,
        gpu: &Context,
        tensors: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<usize>>)>,
    ) -> Result<AdamW<Separate>> {
        let layout = Arc::new(Layout::new(gpu, tensors, Packing::Separate)?);
        self.assemble(gpu, &layout, |_| Separate)
    }

    fn add_group(&mut self, name: String, settings: Settings) -> u32 {
        self.groups.push(NamedGroup { name, settings });
        self.groups.len() as u32 - 1
    }

    fn assemble<Storage, W>(
        self,
        gpu: &Context,
        layout: &Arc<Layout>,
        storage: impl FnOnce(&[u32]) -> Storage,
    ) -> Result<AdamW<Storage, W>> {
        let mut names = std::collections::HashSet::new();
        for NamedGroup { name, settings } in &self.groups {
            settings.check(name, 1.0)?;
            if !names.insert(name) {
                return Err(Error::DuplicateName { kind: "group", name: name.clone() });
            }
        }
        let any_amsgrad = self.groups.iter().any(|group| group.settings.amsgrad);
        let fields = if any_amsgrad { &FIELDS[..] } else { &FIELDS[..2] };
        let common = self.options.build(gpu, layout, fields)?;
        let values =
            Vec::from_iter(self.groups.iter().map(|group| Group::new(&group.settings, 1.0)));
        Ok(AdamW {
            lr_factor: 1.0,
            group_values: Variable::from_slice(&values),
            tables: Tables::new(gpu, values.len(), common.group_of.len())?,
            storage: storage(&common.group_of),
            groups: self.groups,
            weight: PhantomData,
            common,
        })
    }
}

/// Whether `T` has the range that an optimiser's arithmetic needs.
const fn has_full_range<T: Float>() -> bool {
    !matches!(Precision::of::<T>(), Precision::F16)
}
