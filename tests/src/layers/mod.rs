//! Each layer, in `f32` or `f16`, against a reference in `f64` and against PyTorch's values, which
//! `scripts/make_layer_fixtures.py` makes from the same inputs.
//!
//! The reference has only a forward pass. Its gradients are central differences.

#![allow(missing_docs, reason = "each check is named for its layer")]

pub mod attention;
pub mod decoding;
pub mod product;
pub mod rows;
pub mod sampling;
pub mod weights;

use wgpu_barrier::{Buffer, Context, Encoder, Read, WgslFloat, Write, f16};
use wgpu_barrier_kernels::Result;

use crate::{assert_close, fetch, value};

pub trait Element: WgslFloat {
    const TOLERANCE: f64;

    fn exactly(value: f64) -> Self;
}

impl Element for f32 {
    const TOLERANCE: f64 = 5e-6;

    fn exactly(value: f64) -> Self {
        value as f32
    }
}

impl Element for f16 {
    const TOLERANCE: f64 = 3e-3;

    fn exactly(value: f64) -> Self {
        Self::from_f64(value)
    }
}

/// Numbers from -2 to 2 that an `f16` holds exactly. None is 0, where ReLU has no slope.
pub fn numbers(tensor: usize, len: usize) -> Vec<f64> {
    (0..len)
        .map(|index| ((f64::from(value(16, tensor, index)) * 256.0).floor() + 0.5) / 128.0)
        .collect()
}

pub fn upload<T: Element>(gpu: &Context, values: &[f64]) -> Buffer<[T]> {
    gpu.buffer_from(&Vec::from_iter(values.iter().copied().map(T::exactly))).unwrap()
}

async fn download<T: Element>(gpu: &Context, buffer: &Buffer<[T]>) -> Vec<f32> {
    fetch(gpu, buffer.read()).await.into_iter().map(Into::into).collect()
}

/// The tokens of one run. The outputs start as noise, which a layer must overwrite.
struct Tokens<'p, T, const N: usize> {
    inputs: [Read<'p, [T]>; N],
    y: Write<'p, [T]>,
    dy: Read<'p, [T]>,
    gradients: [Write<'p, [T]>; N],
}

/// About 24 positions, spread over all of a tensor.
pub fn samples(len: usize) -> impl Iterator<Item = usize> {
    (0..len).step_by((len / 24) | 1)
}

pub fn pytorchs(key: &str) -> Vec<f32> {
    let bytes = include_bytes!("../../fixtures/layers.safetensors");
    let file = safetensors::SafeTensors::deserialize(bytes).unwrap();
    bytemuck::pod_collect_to_vec(file.tensor(key).unwrap().data())
}

fn assert_matches_pytorch<T: Element>(key: &str, found: &[f32]) {
    let found = Vec::from_iter(samples(found.len()).map(|index| found[index]));
    assert_close(key, &found, &pytorchs(key), T::TOLERANCE);
}

/// Has `record` run a layer forward and backward, on inputs of these lengths.
async fn check<T: Element, const N: usize>(
    gpu: &Context,
    case: &str,
    lens: [usize; N],
    reference: impl Fn(&[Vec<f64>; N]) -> Vec<f64>,
    record: impl FnOnce(&mut Encoder, Tokens<'_, T, N>) -> Result<()>,
) -> Result<()> {
    let mut inputs: [_; N] = std::array::from_fn(|tensor| numbers(tensor, lens[tensor]));
    let expected = reference(&inputs);
    let dy = numbers(9, expected.len());

    let input_buffers = inputs.each_ref().map(|input| upload(gpu, input));
    let dy_buffer = upload(gpu, &dy);
    let mut y = upload(gpu, &numbers(10, dy.len()));
    let mut gradients = lens.map(|len| upload(gpu, &numbers(11, len)));
    let mut encoder = gpu.encoder();
    let tokens = Tokens {
        inputs: input_buffers.each_ref().map(Buffer::read),
        y: y.write(),
        dy: dy_buffer.read(),
        gradients: gradients.each_mut().map(Buffer::write),
    };
    record(&mut encoder, tokens)?;
    encoder.submit()?;

    let y = download(gpu, &y).await;
    assert_close(case, &y, &expected, T::TOLERANCE);
    assert_matches_pytorch::<T>(&format!("{case}.y"), &y);
    for (tensor, gradient) in gradients.iter().enumerate() {
        let key = format!("{case}.{tensor}");
        let gradient = download(gpu, gradient).await;
        assert_matches_pytorch::<T>(&key, &gradient);

        const STEP: f64 = 1.0 / 65536.0;
        let mut objective = |index: usize, step: f64| {
            inputs[tensor][index] += step;
            let y = reference(&inputs);
            inputs[tensor][index] -= step;
            y.iter().zip(&dy).map(|(y, dy)| y * dy).sum::<f64>()
        };
        let some = || samples(gradient.len()).step_by(4);
        let slopes =
            some().map(|index| (objective(index, STEP) - objective(index, -STEP)) / (2.0 * STEP));
        let found = Vec::from_iter(some().map(|index| gradient[index]));
        assert_close(&key, &found, &Vec::from_iter(slopes), 4.0 * T::TOLERANCE);
    }
    Ok(())
}

fn softmax_of(row: &[f64]) -> Vec<f64> {
    let total: f64 = row.iter().map(|score| score.exp()).sum();
    row.iter().map(|score| if total > 0.0 { score.exp() / total } else { 0.0 }).collect()
}

/// Each of the checks above.
pub async fn all<T: Element>(gpu: &Context) -> Result<()> {
    product::tilings::<T>(gpu).await?;
    rows::activations::<T>(gpu).await?;
    rows::norms::<T>(gpu).await?;
    rows::softmaxes::<T>(gpu).await?;
    rows::losses::<T>(gpu).await?;
    rows::embeddings::<T>(gpu).await?;
    attention::whole_sequences::<T>(gpu).await?;
    attention::cached::<T>(gpu).await?;
    decoding::GROUPED.check::<T>(gpu).await
}

/// The checks of what takes only `f32`.
pub async fn quantised(gpu: &Context) -> Result<()> {
    weights::formats(gpu).await?;
    sampling::filters(gpu).await
}
