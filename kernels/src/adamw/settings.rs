//! What the user sets, and the values that each setting may have.

use crate::error::{Result, Rule};

/// The settings of one group of tensors. Names, defaults and meanings are PyTorch's.
///
/// ```
/// let settings = wgpu_barrier_kernels::Settings::new().lr(3e-4).betas(0.9, 0.95);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Settings {
    pub(super) lr: f64,
    pub(super) betas: (f64, f64),
    pub(super) eps: f64,
    pub(super) weight_decay: f64,
    pub(super) amsgrad: bool,
    pub(super) maximize: bool,
    pub(super) max_delta: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new()
    }
}

impl Settings {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            lr: 1e-3,
            betas: (0.9, 0.999),
            eps: 1e-8,
            weight_decay: 1e-2,
            amsgrad: false,
            maximize: false,
            max_delta: f64::INFINITY,
        }
    }

    /// The learning rate; 1e-3 by default.
    pub const fn lr(self, lr: f64) -> Self {
        Self { lr, ..self }
    }

    /// How much of each moment a step keeps; 0.9 and 0.999 by default.
    pub const fn betas(self, beta1: f64, beta2: f64) -> Self {
        Self { betas: (beta1, beta2), ..self }
    }

    /// What is added to the denominator; 1e-8 by default.
    pub const fn eps(self, eps: f64) -> Self {
        Self { eps, ..self }
    }

    /// The decoupled weight decay; 1e-2 by default.
    pub const fn weight_decay(self, weight_decay: f64) -> Self {
        Self { weight_decay, ..self }
    }

    /// Divides by the largest second moment so far. It takes one more array.
    pub const fn amsgrad(self, amsgrad: bool) -> Self {
        Self { amsgrad, ..self }
    }

    /// Climbs the gradient.
    pub const fn maximize(self, maximize: bool) -> Self {
        Self { maximize, ..self }
    }

    /// Clamps how far a step moves a weight, apart from its decay. PyTorch has no such setting,
    /// and it is off by default.
    pub const fn max_delta(self, max_delta: f64) -> Self {
        Self { max_delta, ..self }
    }

    pub(super) fn check(&self, group: &str, lr_factor: f64) -> Result<()> {
        let beta = Rule(|beta| (0.0..1.0).contains(&beta), "at least 0 and less than 1");
        [
            ("`lr`", self.lr, Rule::NOT_NEGATIVE),
            ("`beta1`", self.betas.0, beta),
            ("`beta2`", self.betas.1, beta),
            ("`eps`", self.eps, Rule::NOT_NEGATIVE),
            ("`weight_decay`", self.weight_decay, Rule::NOT_NEGATIVE),
            ("`max_delta`", self.max_delta, Rule::BOUND),
            ("the scheduled `lr`", self.lr * lr_factor, Rule::NOT_NEGATIVE),
            ("`lr * weight_decay`", self.lr * lr_factor * self.weight_decay, Rule::NOT_NEGATIVE),
        ]
        .into_iter()
        .try_for_each(|(name, value, rule)| {
            rule.check(format_args!("{name} of group `{group}`"), value)
        })
    }
}

/// Dynamic loss scaling. Names, defaults and meanings are those of PyTorch's `GradScaler`.
///
/// ```
/// let scaling = wgpu_barrier_kernels::LossScaling::new().init_scale(1024.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct LossScaling {
    pub(super) init_scale: f64,
    pub(super) growth_factor: f64,
    pub(super) backoff_factor: f64,
    pub(super) growth_interval: u32,
}

impl Default for LossScaling {
    fn default() -> Self {
        Self::new()
    }
}

impl LossScaling {
    /// A scale of 1 that never changes.
    pub(super) const OFF: Self =
        Self { init_scale: 1.0, growth_factor: 1.0, backoff_factor: 1.0, growth_interval: 1 };

    /// The range that `prepare.wgsl` keeps the scale in, so that it always has an inverse.
    pub(crate) const SCALE: Rule =
        Rule(|scale| (2f64.powi(-120)..=2f64.powi(120)).contains(&scale), "from 2^-120 to 2^120");

    /// The defaults.
    pub const fn new() -> Self {
        Self { init_scale: 65536.0, growth_factor: 2.0, backoff_factor: 0.5, growth_interval: 2000 }
    }

    /// The scale of the first step; 65,536 by default.
    pub const fn init_scale(self, init_scale: f64) -> Self {
        Self { init_scale, ..self }
    }

    /// What a run of good steps multiplies the scale by; 2 by default.
    pub const fn growth_factor(self, growth_factor: f64) -> Self {
        Self { growth_factor, ..self }
    }

    /// What a skipped step multiplies the scale by; 0.5 by default.
    pub const fn backoff_factor(self, backoff_factor: f64) -> Self {
        Self { backoff_factor, ..self }
    }

    /// How many good steps in a row make the scale grow; 2,000 by default.
    pub const fn growth_interval(self, growth_interval: u32) -> Self {
        Self { growth_interval, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        Self::SCALE.check("`init_scale`", self.init_scale)?;
        Rule(|x| (1.0..=128.0).contains(&x), "from 1 to 128")
            .check("`growth_factor`", self.growth_factor)?;
        Rule(|x| x > 0.0 && x <= 1.0, "above 0 and at most 1")
            .check("`backoff_factor`", self.backoff_factor)?;
        Rule(|x| x >= 1.0, "at least 1").check("`growth_interval`", self.growth_interval.into())
    }
}
