//! The product with weights that have a format of their own.

use std::io::Cursor;

use checks::layers::weights::{
    TINY_GGUF, check_embedding, check_product, each_format, formats, product, run,
};
use wgpu_barrier::wgpu;
use wgpu_barrier_kernels::layers::{Activation, Linear, RowNorm, Tiling, embed, linear};
use wgpu_barrier_kernels::{Error, WeightFile, WeightFormat, Weights};

use super::*;

#[test]
fn each_format_has_the_values_that_the_gguf_package_gives() -> Test {
    Ok(block_on(formats(gpu()))?)
}

/// Its numbers are exact in `f32` and in `f16`.
fn matrix(
    gpu: &Context,
    tensor: usize,
    shape: [usize; 2],
    format: WeightFormat,
) -> (Weights, Vec<f32>) {
    let values = Vec::from_iter(
        numbers(tensor, shape[0] * shape[1]).into_iter().map(|value| value as f32 / 8.0),
    );
    (Weights::from_values(gpu, shape, format, &values).unwrap(), values)
}

#[derive(Clone, Copy, Debug)]
struct Case {
    rows: usize,
    shape: [usize; 2],
    format: WeightFormat,
    has_gate: bool,
    is_centred: bool,
}

const GATED: Case = Case {
    rows: 1,
    shape: [70, 136],
    format: WeightFormat::F16,
    has_gate: true,
    is_centred: false,
};
/// No side is a multiple of anything.
const ODD: Case = Case {
    rows: 7,
    shape: [141, 13],
    format: WeightFormat::F32,
    has_gate: false,
    is_centred: true,
};

/// With a norm, a bias, an activation and a residual.
fn check_fused(gpu: &Context, case: Case, tiling: Tiling) -> Test {
    let Case { rows, shape: shape @ [outputs, inputs], format, has_gate, is_centred } = case;
    let [(weights, weight_values), (gate, gate_values)] =
        [1, 2].map(|tensor| matrix(gpu, tensor, shape, format));
    let x = numbers(0, rows * inputs);
    let others =
        [(3, inputs), (4, outputs), (5, rows * outputs)].map(|(tensor, len)| numbers(tensor, len));
    let [gain, bias, residual] = &others;

    let normed = Vec::from_iter(x.chunks(inputs).flat_map(|row| {
        let mean = if is_centred { row.iter().sum::<f64>() / inputs as f64 } else { 0.0 };
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / inputs as f64;
        row.iter().zip(gain).map(move |(x, gain)| (x - mean) / (variance + 0.5).sqrt() * gain)
    }));
    let [sums, gate_sums] =
        [weight_values, gate_values].map(|values| product(&normed, &values, inputs));
    let silu = |x: f64| x / (1.0 + (-x).exp());
    let expected = Vec::from_iter((0..sums.len()).map(|i| {
        let biased = sums[i] + bias[i % outputs];
        residual[i] + if has_gate { silu(gate_sums[i]) * biased } else { silu(biased) }
    }));

    let [gain, bias, residual] = others.each_ref().map(|values| upload::<f32>(gpu, values));
    let norm = if is_centred { RowNorm::layer(gain.read()) } else { RowNorm::rms(gain.read()) };
    let layer = Linear::new(&weights)
        .norm(norm.epsilon(0.5))
        .bias(bias.read())
        .gate(has_gate.then_some(&gate));
    let layer = layer.activation(Activation::Silu).residual(residual.read()).tiling(tiling);
    let tolerance = if tiling == Tiling::TensorCores { f16::TOLERANCE } else { f32::TOLERANCE };
    let found = block_on(run(gpu, layer, &x, expected.len()))?;
    assert_close(&format!("{case:?} by {tiling:?}"), &found, &expected, tolerance);
    Ok(())
}

#[test]
fn all_that_can_be_fused_is_right_by_rows_and_in_tiles() -> Test {
    for case in [GATED, ODD, Case { rows: 2, has_gate: false, shape: [4099, 8], ..GATED }] {
        check_fused(gpu(), case, Tiling::Row)?;
    }
    check_fused(gpu(), Case { rows: 67, ..GATED }, Tiling::Large)?;
    check_fused(gpu(), ODD, Tiling::Large)
}

/// Recording checks a proof's conditions, which must hold for every shape.
fn check_accepted(gpu: &Context, tiling: Tiling) -> Test {
    for outputs in [1, 2, 3, 4, 5, 9, 61, 64, 127, 130, 3001] {
        let (weights, _) = matrix(gpu, 1, [outputs, 8], WeightFormat::F16);
        for (rows, gate) in
            [1, 4, 68, 512].into_iter().flat_map(|rows| [(rows, None), (rows, Some(&weights))])
        {
            let mut y = gpu.zeros(rows * outputs)?;
            let layer = Linear::new(&weights).gate(gate).tiling(tiling);
            linear(&mut gpu.encoder(), layer, gpu.zeros(rows * 8)?.read(), y.write())?;
        }
    }
    Ok(())
}

#[test]
fn no_shape_fails_a_condition_of_a_proof() -> Test {
    check_accepted(gpu(), Tiling::Row)?;
    check_accepted(gpu(), Tiling::Large)
}

#[test]
#[ignore = "needs cooperative matrices; scripts/test-tensor-cores runs it"]
fn tensor_cores_take_each_format() -> Test {
    // SAFETY: only kernels that are proved run here, in a process of tests.
    let cores = &unsafe { builder().cooperative_matrices() }.blocking()?;
    for tensor in &block_on(each_format(cores))? {
        block_on(check_product(cores, tensor, Tiling::TensorCores, 19))?;
    }
    // The last has enough tiles for NVIDIA's larger ones.
    for case in [Case { rows: 133, ..GATED }, ODD, Case { rows: 260, shape: [2000, 40], ..GATED }] {
        check_fused(cores, case, Tiling::TensorCores)?;
    }
    block_on(check_product(cores, &longest_for_tiles(cores), Tiling::TensorCores, 4))?;
    check_accepted(cores, Tiling::TensorCores)
}

/// A software adapter takes no longer rows in tiles.
fn longest_for_tiles(gpu: &Context) -> (Weights, Vec<f32>) {
    // The format holds these exactly.
    let signs = numbers(1, 3 * 8192).into_iter().map(|number| number.signum() as f32);
    let values = Vec::from_iter(signs.map(|sign| sign * 127.0 / 128.0));
    (Weights::from_values(gpu, [3, 8192], WeightFormat::Q8_0, &values).unwrap(), values)
}

#[test]
fn the_longest_rows_are_summed_to_their_end() -> Test {
    let tensor = matrix(gpu(), 1, [3, 1 << 19], WeightFormat::F16);
    block_on(check_product(gpu(), &tensor, Tiling::Row, 4))?;
    match block_on(check_product(gpu(), &tensor, Tiling::Large, 4)) {
        Err(Error::TooLarge { .. }) if gpu().encoder().is_on_cpu() => {}
        outcome => outcome?,
    }
    block_on(check_product(gpu(), &longest_for_tiles(gpu()), Tiling::Large, 4))?;
    let longer = Weights::from_bytes(gpu(), [0, 1 << 20], WeightFormat::F16, &[]);
    assert_refused!(longer, Error::TooLarge { .. }, "columns");
    Ok(())
}

#[test]
fn weights_and_inputs_that_are_past_a_binding_or_a_grid_are_cut_into_pieces() -> Test {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 8 << 10,
        max_compute_workgroups_per_dimension: 5,
        ..Default::default()
    };
    let tiny = &builder().limits(limits).blocking()?;
    check_fused(tiny, Case { rows: 17, ..GATED }, Tiling::Row)?;
    check_fused(tiny, Case { rows: 17, ..ODD }, Tiling::Large)?;
    let (weights, values) = matrix(tiny, 1, ODD.shape, WeightFormat::F16);
    Ok(block_on(check_embedding(tiny, &weights, &values))?)
}

#[test]
fn matrices_of_several_formats_make_one_product() -> Test {
    let names = ["blk.0.attn_q", "blk.1.attn_q", "token_embd", "blk.1.attn_k"]
        .map(|name| format!("{name}.weight"));
    let mut file = WeightFile::from_reader(Cursor::new(TINY_GGUF))?;
    let weights = block_on(file.weights(gpu(), &names, None))?;
    assert_eq!(weights.shape(), [64 + 64 + 104 + 32, 256]);
    let values = names.iter().flat_map(|name| block_on(file.values(name)).unwrap()).collect();
    Ok(block_on(check_product(gpu(), &(weights, values), Tiling::Row, 1))?)
}

#[test]
fn a_wrong_transposition_or_an_unlike_gate_is_refused() -> Test {
    let (weights, _) = matrix(gpu(), 1, [3, 8], WeightFormat::F32);
    let plain = Linear::new(&weights);
    let run = |layer, x, y| block_on(run(gpu(), layer, &numbers(0, x), y));
    let transposed = "takes rows of 8 and gives rows of 3, but `x` has length 24 and `y` has 64";
    assert_refused!(run(plain, 8 * 3, 8 * 8), Error::BadLayer { .. }, transposed);
    let (gate, _) = matrix(gpu(), 2, [3, 8], WeightFormat::F16);
    assert_refused!(
        run(plain.gate(&gate), 8, 3),
        Error::BadLayer { .. },
        "is [F16] of shape [3, 8]"
    );
    let short = gpu().zeros(2)?;
    assert_refused!(run(plain.bias(short.read()), 8, 3), Error::WrongLength { .. }, "`bias`");
    assert_refused!(
        run(plain.norm(RowNorm::rms(short.read())), 8, 3),
        Error::WrongLength { .. },
        "`weight`"
    );
    assert_refused!(
        run(plain.tiling(Tiling::TensorCores), 8, 3),
        Error::BadLayer { .. },
        "no cooperative matrices"
    );
    assert_eq!(run(plain, 0, 0)?, [0.0; 0]);
    Ok(())
}

#[test]
fn an_id_past_the_vocabulary_is_a_fault() -> Test {
    let gpu = &own_gpu();
    let (weights, _) = matrix(gpu, 1, [3, 8], WeightFormat::F32);
    let mut y = gpu.zeros(8)?;
    let mut encoder = gpu.encoder();
    embed(&mut encoder, &weights, gpu.buffer_from(&[3])?.read(), y.write())?;
    encoder.submit()?;
    assert_refused!(
        gpu.read(y.read()).wait(),
        wgpu_barrier::Error::Sanitizer { .. },
        "`3 < 3` is false"
    );
    Ok(())
}

#[test]
fn numbers_that_a_format_cannot_hold_are_refused() {
    let make = |format, value, columns| {
        Weights::from_values(gpu(), [1, columns], format, &vec![value; columns])
    };
    assert_refused!(
        make(WeightFormat::Q4_0, 1.0, 40),
        Error::BadWeights { .. },
        "whole blocks of 32"
    );
    assert_refused!(make(WeightFormat::Q4_K, 1.0, 256), Error::BadWeights { .. }, "not Q4_K");
    assert_refused!(
        make(WeightFormat::Q8_0, f32::NAN, 32),
        Error::BadWeights { .. },
        "it holds NaN"
    );
    assert_refused!(
        make(WeightFormat::Q4_0, 1e9, 32),
        Error::BadWeights { .. },
        "which Q4_0 cannot"
    );
    assert_refused!(make(WeightFormat::F16, 1e9, 32), Error::Overflow { .. }, "65504");
    let short = Weights::from_bytes(gpu(), [2, 32], WeightFormat::Q4_0, &[0; 18]);
    assert_refused!(short, Error::WrongLength { expected: 36, .. }, "Q4_0");
}
