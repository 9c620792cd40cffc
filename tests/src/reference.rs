//! The arithmetic that the kernels must match, in `f64`.

use wgpu_barrier_kernels::Norm;

/// The norm of all the tensors together.
pub fn norm(norm: Norm, tensors: &[Vec<f32>]) -> f64 {
    let values = tensors.iter().flatten().map(|&x| f64::from(x));
    match norm {
        Norm::Infinity => values.fold(0.0, |most, x| x.abs().max(most)),
        _ => values.fold(0.0, |sum, x| sum + x * x).sqrt(),
    }
}

/// What clipping multiplies by.
pub fn clip_factor(norm: f64, max_norm: f64) -> f64 {
    (max_norm / (norm + 1e-6)).min(1.0)
}

/// One weight under AdamW with PyTorch's default betas, eps and decay.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weight {
    /// Its value.
    pub value: f64,
    mean: f64,
    variance: f64,
    most_variance: f64,
    steps: i32,
}

impl Weight {
    /// A weight before its first step.
    pub fn new(value: f32) -> Self {
        Self { value: value.into(), ..Self::default() }
    }

    /// Takes one step.
    pub fn step(&mut self, gradient: f64, lr: f64, amsgrad: bool) {
        self.steps += 1;
        self.mean = 0.9 * self.mean + 0.1 * gradient;
        self.variance = 0.999 * self.variance + 0.001 * gradient * gradient;
        self.most_variance = self.most_variance.max(self.variance);
        let variance = if amsgrad { self.most_variance } else { self.variance };
        let deviation = (variance / (1.0 - 0.999f64.powi(self.steps))).sqrt();
        let mean = self.mean / (1.0 - 0.9f64.powi(self.steps));
        self.value = self.value * (1.0 - lr * 0.01) - lr * mean / (deviation + 1e-8);
    }
}
