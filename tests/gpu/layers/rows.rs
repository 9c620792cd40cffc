//! The layers that take a row or an element at a time. Each also runs where its rows are too many
//! for one dispatch.

use std::f64::consts::PI;
use std::sync::LazyLock;

use wgpu_barrier::wgpu;
use wgpu_barrier_kernels::Error;
use wgpu_barrier_kernels::layers::*;

use super::*;

for_both_types! {
    each_activation_is_right: activations,
    both_norms_are_right: norms,
    softmax_is_right: softmaxes,
    cross_entropy_is_right_and_skips_padding: losses,
    an_embedding_is_right_with_repeated_and_stray_ids: embeddings,
}

const ROWS: usize = 131;
const WIDTH: usize = 67;

fn contexts() -> [&'static Context; 2] {
    static NARROW: LazyLock<Context> = LazyLock::new(|| {
        let limits =
            wgpu::Limits { max_compute_workgroups_per_dimension: 128, ..Default::default() };
        builder().limits(limits).blocking().unwrap()
    });
    [gpu(), &NARROW]
}

/// The normal distribution's integral, by its power series.
fn normal_below(x: f64) -> f64 {
    let terms = (1..60).scan(x, |term, n| {
        *term *= x * x / f64::from(2 * n + 1);
        Some(*term)
    });
    0.5 + (x + terms.sum::<f64>()) * (-x * x / 2.0).exp() / (2.0 * PI).sqrt()
}

fn activations<T: Element>() -> Test {
    for activation in [Activation::Relu, Activation::Gelu, Activation::GeluTanh, Activation::Silu] {
        let function = |&x: &f64| match activation {
            Activation::Relu => x.max(0.0),
            Activation::Gelu => x * normal_below(x),
            Activation::GeluTanh => {
                x * (1.0 + ((2.0 / PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh()) / 2.0
            }
            _ => x / (1.0 + (-x).exp()),
        };
        let reference = |[x]: &[Vec<f64>; 1]| x.iter().map(function).collect();
        check::<T, 1>(
            cramped(),
            &format!("{activation:?}"),
            [ROWS * WIDTH],
            reference,
            |encoder, tokens| {
                let Tokens { inputs: [x], y, dy, gradients: [mut dx] } = tokens;
                activate(encoder, activation, x, y)?;
                encoder.copy(dy, dx.reborrow())?;
                activate_backward(encoder, activation, x, dx)
            },
        )?;

        let far = upload::<T>(gpu(), &[-60000.0, 60000.0]);
        let mut y = upload::<T>(gpu(), &[1.0; 2]);
        let mut slopes = upload::<T>(gpu(), &[1.0; 2]);
        let mut encoder = gpu().encoder();
        activate(&mut encoder, activation, far.read(), y.write())?;
        activate_backward(&mut encoder, activation, far.read(), slopes.write())?;
        encoder.submit()?;
        assert_close("far out", &download(gpu(), &y), &[0.0, 60000.0], 1e-7);
        assert_close("slopes far out", &download(gpu(), &slopes), &[0.0, 1.0], 1e-6);
    }
    Ok(())
}

fn norms<T: Element>() -> Test {
    for (gpu, case) in
        contexts().into_iter().flat_map(|gpu| [(gpu, "layer_norm"), (gpu, "rms_norm")])
    {
        let is_centred = case == "layer_norm";
        let reference = |[x, weight, bias]: &[Vec<f64>; 3]| {
            let mut y = Vec::new();
            for row in x.chunks(WIDTH) {
                let mean = if is_centred { row.iter().sum::<f64>() / WIDTH as f64 } else { 0.0 };
                let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / WIDTH as f64;
                y.extend(
                    (0..WIDTH)
                        .map(|i| (row[i] - mean) / (variance + 0.125).sqrt() * weight[i] + bias[i]),
                );
            }
            y
        };
        check::<T, 3>(gpu, case, [ROWS * WIDTH, WIDTH, WIDTH], reference, |encoder, tokens| {
            let Tokens { inputs: [x, weight, bias], y, dy, gradients: [dx, d_weight, d_bias] } =
                tokens;
            let norm = if is_centred { RowNorm::layer(weight) } else { RowNorm::rms(weight) };
            let norm = norm.bias(bias).epsilon(0.125);
            normalise(encoder, norm, x, y)?;
            let wanted = NormGradients::new(dx).weight(d_weight).bias(d_bias);
            normalise_backward(encoder, norm, x, dy, wanted)
        })?;
    }
    Ok(())
}

fn softmaxes<T: Element>() -> Test {
    for gpu in contexts() {
        let reference = |[x]: &[Vec<f64>; 1]| x.chunks(WIDTH).flat_map(softmax_of).collect();
        check::<T, 1>(gpu, "softmax", [ROWS * WIDTH], reference, |encoder, tokens| {
            let Tokens { inputs: [x], mut y, dy, gradients: [mut dx] } = tokens;
            softmax(encoder, WIDTH, x, y.reborrow())?;
            encoder.copy(dy, dx.reborrow())?;
            softmax_backward(encoder, WIDTH, y.read(), dx)
        })?;
    }
    Ok(())
}

/// Every tenth is past the end.
fn ids(count: usize, rows: usize) -> Vec<u32> {
    (0..count)
        .map(
            |position| {
                if position % 10 == 9 { u32::MAX } else { (position * position % rows) as u32 }
            },
        )
        .collect()
}

fn losses<T: Element>() -> Test {
    let targets = ids(ROWS, WIDTH);
    let logits = numbers(0, ROWS * WIDTH);
    let mut expected_losses = Vec::new();
    let mut expected_gradient = Vec::new();
    for (row, &target) in logits.chunks(WIDTH).zip(&targets) {
        let odds = softmax_of(row);
        let wanted = odds.get(target as usize);
        expected_losses.push(wanted.map_or(0.0, |odds| -odds.ln()));
        let slope = |class: usize| {
            wanted.map_or(0.0, |_| 0.5 * (odds[class] - f64::from(class as u32 == target)))
        };
        expected_gradient.extend((0..WIDTH).map(slope));
    }
    for gpu in contexts() {
        let targets = gpu.buffer_from(&targets)?;
        let mut logits = upload::<T>(gpu, &logits);
        let loss_scale = gpu.buffer_with(&4.0)?;
        let mut alone = gpu.zeros(ROWS)?;
        let mut losses = gpu.zeros(ROWS)?;
        let mut encoder = gpu.encoder();
        let loss = CrossEntropy::new(WIDTH).gradient_factor(0.125).loss_scale(loss_scale.read());
        cross_entropy(&mut encoder, loss, logits.read(), targets.read(), alone.write())?;
        cross_entropy_backward(&mut encoder, loss, logits.write(), targets.read(), losses.write())?;
        encoder.submit()?;
        for losses in [download(gpu, &alone), download(gpu, &losses)] {
            assert_close("losses", &losses, &expected_losses, f32::TOLERANCE);
            assert_matches_pytorch::<f32>("cross_entropy.y", &losses);
        }
        assert_close("gradient", &download(gpu, &logits), &expected_gradient, T::TOLERANCE);
        assert_matches_pytorch::<T>("cross_entropy.0", &download(gpu, &logits));
    }
    Ok(())
}

fn embeddings<T: Element>() -> Test {
    let ids = ids(300, ROWS);
    for gpu in contexts() {
        let id_buffer = gpu.buffer_from(&ids)?;
        let reference = |[table]: &[Vec<f64>; 1]| {
            let row = |&id: &u32| table.chunks(WIDTH).nth(id as usize).unwrap_or(&[0.0; WIDTH]);
            ids.iter().flat_map(row).copied().collect()
        };
        check::<T, 1>(gpu, "embedding", [ROWS * WIDTH], reference, |encoder, tokens| {
            let Tokens { inputs: [table], y, dy, gradients: [mut d_table] } = tokens;
            embedding(encoder, WIDTH, table, id_buffer.read(), y)?;
            encoder.clear(d_table.reborrow())?;
            embedding_backward(encoder, WIDTH, id_buffer.read(), dy, d_table)
        })?;
    }
    Ok(())
}

#[test]
fn lengths_that_are_not_whole_rows_are_refused() -> Test {
    let six = gpu().zeros::<f32>(6)?;
    let four = gpu().zeros::<f32>(4)?;
    let ids = gpu().zeros(2)?;
    let mut y = gpu().zeros(6)?;
    let encoder = &mut gpu().encoder();
    assert_refused!(
        softmax(encoder, 4, six.read(), y.write()),
        Error::BadLayer { .. },
        "length 6",
        "width, 4"
    );
    assert_refused!(
        softmax(encoder, 0, six.read(), y.write()),
        Error::BadLayer { .. },
        "`width` is 0"
    );
    assert_refused!(softmax(encoder, 2, four.read(), y.write()), Error::WrongLength { .. }, "`y`");
    assert_refused!(
        activate(encoder, Activation::Relu, four.read(), y.write()),
        Error::WrongLength { .. }
    );
    assert_refused!(
        normalise(encoder, RowNorm::rms(four.read()), six.read(), y.write()),
        Error::BadLayer { .. }
    );
    let negative = RowNorm::layer(six.read()).epsilon(-1.0);
    assert_refused!(normalise(encoder, negative, six.read(), y.write()), Error::BadSetting { .. });
    assert_refused!(
        embedding(encoder, 2, six.read(), ids.read(), y.write()),
        Error::WrongLength { .. },
        "[2, 2]"
    );
    Ok(())
}
