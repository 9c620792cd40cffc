//! The settings of loss scaling.

use crate::error::{Result, Rule};

const GROWTH: Rule =
    Rule { allows: |factor| (1.0..=128.0).contains(&factor), in_words: "from 1 to 128" };
const BACKOFF: Rule =
    Rule { allows: |factor| factor > 0.0 && factor <= 1.0, in_words: "above 0 and at most 1" };
const INTERVAL: Rule = Rule { allows: |steps| steps >= 1.0, in_words: "at least 1" };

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
