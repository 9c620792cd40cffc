//! What the user sets, and the values that each setting may have.

use crate::error::{Result, Rule};

const BETA: Rule =
    Rule { allows: |beta| (0.0..1.0).contains(&beta), in_words: "at least 0 and less than 1" };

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
