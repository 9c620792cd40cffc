//! 16-bit floats outside the layers. No context here has a feature for them.

mod arrays;
mod checkpoints;
mod optimiser;

use wgpu_barrier::{Context, Read, bf16, f16};
use wgpu_barrier_kernels::{Arena, Float};

use crate::support::*;

trait Number: Float + std::fmt::Debug + PartialEq {
    fn nearest(value: f32) -> Self;
}

impl Number for f32 {
    fn nearest(value: f32) -> Self {
        value
    }
}

impl Number for f16 {
    fn nearest(value: f32) -> Self {
        Self::from_f32(value)
    }
}

impl Number for bf16 {
    fn nearest(value: f32) -> Self {
        Self::from_f32(value)
    }
}

/// Values from -1 to 1 that all three types hold exactly.
fn value(seed: usize, index: usize) -> f32 {
    ((seed * 101 + index * 37 + index / 257) % 257) as f32 / 128.0 - 1.0
}

fn values<T: Number>(seed: usize, len: usize) -> Vec<T> {
    (0..len).map(|index| T::nearest(value(seed, index))).collect()
}

fn widened<T: Number>(gpu: &Context, floats: Read<'_, [T]>) -> Vec<f32> {
    fetch(gpu, floats).into_iter().map(Into::into).collect()
}

fn contents<T: Number>(gpu: &Context, arena: &Arena<T>) -> Vec<f32> {
    arena.into_iter().flat_map(|tensor| widened(gpu, tensor)).collect()
}

fn set<T: Number>(gpu: &Context, arena: &mut Arena<T>, value: impl Fn(usize, usize) -> f32) {
    let mut encoder = gpu.encoder();
    for (tensor, to) in arena.into_iter().enumerate() {
        let values = Vec::from_iter((0..to.len()).map(|index| T::nearest(value(tensor, index))));
        encoder.upload(to, &values).unwrap();
    }
    encoder.submit().unwrap();
}
