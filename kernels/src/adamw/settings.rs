//! What the user sets, and the values that each setting may have.

use crate::error::{Result, Rule};

const BETA: Rule =
    Rule { allows: |beta| (0.0..1.0).contains(&beta), in_words: "at least 0 and less than 1" };
const GROWTH: Rule =
    Rule { allows: |factor| (1.0..=128.0).contains(&factor), in_words: "from 1 to 128" };
const BACKOFF: Rule =
    Rule { allows: |factor| factor > 0.0 && factor <= 1.0, in_words: "above 0 and at most 1" };
const INTERVAL: Rule = Rule { allows: |steps| steps >= 1.0, in_words: "at least 1" };

/// The settings of one group of tensors. Names, defaults and meanings are PyTorch's.
///
/// ```
/// let settings = wgpu_barrier_kernels::Settings::new().lr(3e-4).betas(0.9, 0.95);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Settings {
    pub(super) lr: f64,
    pub(super) beta1: f64,
    pub(super) beta2: f64,
    pub(super) eps: f64,
    pub(super) weight_decay: f64,
    pub(super) amsgrad: bool,
    pub(super) maximize: bool,
    pub(super) max_delta: f64,
}

#[derive(Clone, Debug)]
pub(super) struct NamedGroup {
    pub(super) name: String,
    pub(super) settings: Settings,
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
            beta1: 0.9,
            beta2: 0.999,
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
        Self { beta1, beta2, ..self }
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
        let check =
            |name, value, rule: Rule| rule.check(format_args!("{name} of group `{group}`"), value);
        check("`lr`", self.lr, Rule::NOT_NEGATIVE)?;
        check("`beta1`", self.beta1, BETA)?;
        check("`beta2`", self.beta2, BETA)?;
        check("`eps`", self.eps, Rule::NOT_NEGATIVE)?;
        check("`weight_decay`", self.weight_decay, Rule::NOT_NEGATIVE)?;
        check("`max_delta`", self.max_delta, Rule::BOUND)?;

        // The device works with these too.
        let lr = self.lr * lr_factor;
        check("the scheduled `lr`", lr, Rule::NOT_NEGATIVE)?;
        check("`lr * weight_decay`", lr * self.weight_decay, Rule::NOT_NEGATIVE)?;
        check("`lr / (1 - beta1)`", lr / (1.0 - self.beta1), Rule::NOT_NEGATIVE)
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
    pub(crate) const SCALE: Rule = Rule {
        allows: |scale| (2f64.powi(-120)..=2f64.powi(120)).contains(&scale),
        in_words: "from 2^-120 to 2^120",
    };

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
        GROWTH.check("`growth_factor`", self.growth_factor)?;
        BACKOFF.check("`backoff_factor`", self.backoff_factor)?;
        INTERVAL.check("`growth_interval`", self.growth_interval.into())
    }
}
