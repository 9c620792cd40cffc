//! The layers on weights with a format of their own. `scripts/make_language_fixtures.py` has had
//! llama.cpp quantise a tiny model, and the `gguf` package say what its numbers are.

use std::io::Cursor;

use serde_json::Value;
use wgpu_barrier_kernels::layers::{Linear, PADDING, Tiling, embed, linear};
use wgpu_barrier_kernels::{WeightFile, Weights};

use super::*;

pub const TINY_GGUF: &[u8] = include_bytes!("../../fixtures/tiny.gguf");

pub fn language_fixture() -> Value {
    serde_json::from_str(include_str!("../../fixtures/language.json")).unwrap()
}

/// `x weightsᵀ`.
pub fn product(x: &[f64], weights: &[f32], columns: usize) -> Vec<f64> {
    let dot =
        |x: &[f64], row: &[f32]| x.iter().zip(row).map(|(x, &weight)| x * f64::from(weight)).sum();
    x.chunks(columns).flat_map(|x| weights.chunks(columns).map(move |row| dot(x, row))).collect()
}

pub async fn run(gpu: &Context, layer: Linear<'_>, x: &[f64], len: usize) -> Result<Vec<f32>> {
    let mut y = upload(gpu, &numbers(10, len));
    let mut encoder = gpu.encoder();
    linear(&mut encoder, layer, upload(gpu, x).read(), y.write())?;
    encoder.submit()?;
    Ok(download(gpu, &y).await)
}

/// Checks that each row is picked as it is, and that padding gives zeros.
pub async fn check_embedding(gpu: &Context, weights: &Weights, values: &[f32]) -> Result<()> {
    let [rows, columns] = weights.shape();
    let ids = Vec::from_iter((0..rows as u32).rev().chain([PADDING]));
    let mut y = upload::<f32>(gpu, &numbers(10, ids.len() * columns));
    let mut encoder = gpu.encoder();
    embed(&mut encoder, weights, gpu.buffer_from(&ids)?.read(), y.write())?;
    encoder.submit()?;
    let expected = values.chunks(columns).rev().flatten().copied().chain(vec![0.0; columns]);
    assert_close("rows", &download(gpu, &y).await, &Vec::from_iter(expected), 1e-6);
    Ok(())
}

/// One tensor of each format, with `gguf`'s numbers for it.
pub async fn each_format(gpu: &Context) -> Result<Vec<(Weights, Vec<f32>)>> {
    let mut file = WeightFile::from_reader(Cursor::new(TINY_GGUF))?;
    let mut formats = Vec::new();
    let mut tensors = Vec::new();
    for (name, expected) in language_fixture()["gguf"]["tensors"].as_object().unwrap() {
        let values = file.values(name).await?;
        assert_eq!(crc32fast::hash(bytemuck::cast_slice(&values)), expected["crc32"], "{name}");
        if !name.contains("norm") && !formats.contains(&expected["format"]) {
            formats.push(expected["format"].clone());
            tensors.push((file.weights(gpu, &[name], None).await?, values));
        }
    }
    assert_eq!(tensors.len(), 8, "{formats:?}");
    Ok(tensors)
}

pub async fn check_product(
    gpu: &Context,
    (weights, values): &(Weights, Vec<f32>),
    tiling: Tiling,
    rows: usize,
) -> Result<()> {
    let [outputs, columns] = weights.shape();
    let x = numbers(0, rows * columns);
    let found = run(gpu, Linear::new(weights).tiling(tiling), &x, rows * outputs).await?;
    let tolerance = if tiling == Tiling::TensorCores { f16::TOLERANCE } else { 1e-4 };
    assert_close(
        &format!("{tiling:?} of {weights:?}"),
        &found,
        &product(&x, values, columns),
        tolerance,
    );
    Ok(())
}

/// Each format as a table and in a product, and one in tiles.
pub async fn formats(gpu: &Context) -> Result<()> {
    let tensors = each_format(gpu).await?;
    for tensor in &tensors {
        check_embedding(gpu, &tensor.0, &tensor.1).await?;
        check_product(gpu, tensor, Tiling::Row, 1).await?;
    }
    check_product(gpu, &tensors[0], Tiling::Large, 70).await
}
