//! The layers of a transformer, forward and backward, as plain functions on tokens.
//!
//! Each takes `f32` or [`f16`](struct@wgpu_barrier::f16), and sums in `f32`. [`linear`] and [`embed`] take `f32`
//! with [`Weights`](crate::Weights) that may be quantised, and [`sample`] takes `f32`. A matrix is a buffer of its rows,
//! one after the other. A function checks every length, and records all of its work or none. No sum
//! is made in an order that can vary, so a call always gives the same bits on one device. Every
//! kernel is `proved`.
//!
//! ```
//! use wgpu_barrier_kernels::layers::{Activation, Matmul, matmul};
//!
//! # let gpu = wgpu_barrier::Context::blocking()?;
//! let x = gpu.buffer_from(&[1.0f32, 2.0])?;
//! let weight = gpu.buffer_from(&[1.0, -1.0, 0.0, 1.0, -1.0, 1.0])?; // 2 × 3
//! let bias = gpu.buffer_from(&[0.5; 3])?;
//!
//! let mut encoder = gpu.encoder();
//! let mut y = encoder.scratch(3)?;
//! let linear = Matmul::new(1, 2, 3).bias(bias.read()).activation(Activation::Relu);
//! matmul(&mut encoder, linear, x.read(), weight.read(), y.write())?;
//! encoder.submit()?;
//! assert_eq!(gpu.read(y.read()).wait()?, [3.5, 0.0, 2.5]);
//! # Ok::<(), wgpu_barrier_kernels::Error>(())
//! ```

// Each module uses only those above it.
mod shape;

mod lengths;

mod by_row;

mod by_sequence;

mod cores;

mod activation;

mod column_sums;

mod matmul;

mod norm;

mod softmax;

mod cross_entropy;

mod embedding;

mod linear;

mod rotary;

mod attention;

mod sample;

pub use activation::{Activation, activate, activate_backward};
pub use attention::{
    Attention, AttentionSaved, KeyValueCache, Qkv, attention, attention_backward, cached_attention,
};
pub use cross_entropy::{CrossEntropy, cross_entropy, cross_entropy_backward};
pub use embedding::{PADDING, add_embedding, embedding, embedding_backward};
pub use lengths::Lengths;
pub use linear::{Linear, embed, linear};
pub use matmul::{Matmul, MatmulGradients, Tiling, matmul, matmul_backward};
pub use norm::{NormGradients, RowNorm, normalise, normalise_backward};
pub use rotary::{Llama3Scaling, Rotary, RotaryTable, Rotation, rotate, rotate_backward};
pub use sample::{Sampling, sample};
pub use shape::AttentionShape;
pub use softmax::{softmax, softmax_backward};
