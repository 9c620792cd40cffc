//! 16-bit floats outside the layers. No context here has a feature for them.

mod arrays;
mod checkpoints;
mod optimiser;

use wgpu_barrier::{Context, Read, bf16, f16};
use wgpu_barrier_kernels::{Arena, Float};

use crate::support::*;

/// Values from -1 to 1 that all three types hold exactly.
fn value(seed: usize, index: usize) -> f32 {
    ((seed * 101 + index * 37 + index / 257) % 257) as f32 / 128.0 - 1.0
}

fn values<T: Float>(seed: usize, len: usize) -> Vec<T> {
    (0..len).map(|index| T::from_f32(value(seed, index))).collect()
}

fn widened<T: Float>(gpu: &Context, floats: Read<'_, [T]>) -> Vec<f32> {
    fetch(gpu, floats).into_iter().map(Into::into).collect()
}

fn contents<T: Float>(gpu: &Context, arena: &Arena<T>) -> Vec<f32> {
    arena.into_iter().flat_map(|tensor| widened(gpu, tensor)).collect()
}

fn set<T: Float>(gpu: &Context, arena: &mut Arena<T>, value: impl Fn(usize, usize) -> f32) {
    let mut encoder = gpu.encoder();
    for (tensor, to) in arena.into_iter().enumerate() {
        let values = Vec::from_iter((0..to.len()).map(|index| T::from_f32(value(tensor, index))));
        encoder.upload(to, &values).unwrap();
    }
    encoder.submit().unwrap();
}
