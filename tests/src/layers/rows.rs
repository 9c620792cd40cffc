//! The layers that take a row or an element at a time.

use std::f64::consts::PI;

use wgpu_barrier_kernels::layers::*;

use super::*;

const ROWS: usize = 131;
const WIDTH: usize = 67;

/// The normal distribution's integral, by its power series.
fn normal_below(x: f64) -> f64 {
    let terms = (1..60).scan(x, |term, n| {
        *term *= x * x / f64::from(2 * n + 1);
        Some(*term)
    });
    0.5 + (x + terms.sum::<f64>()) * (-x * x / 2.0).exp() / (2.0 * PI).sqrt()
}

pub async fn activations<T: Element>(gpu: &Context) -> Result<()> {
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
            gpu,
            &format!("{activation:?}"),
            [ROWS * WIDTH],
            reference,
            |encoder, tokens| {
                let Tokens { inputs: [x], y, dy, gradients: [mut dx] } = tokens;
                activate(encoder, activation, x, y)?;
                encoder.copy(dy, dx.reborrow())?;
                activate_backward(encoder, activation, x, dx)
            },
        )
        .await?;

        let far = upload::<T>(gpu, &[-60000.0, 60000.0]);
        let mut y = upload::<T>(gpu, &[1.0; 2]);
        let mut slopes = upload::<T>(gpu, &[1.0; 2]);
        let mut encoder = gpu.encoder();
        activate(&mut encoder, activation, far.read(), y.write())?;
        activate_backward(&mut encoder, activation, far.read(), slopes.write())?;
        encoder.submit()?;
        assert_close("far out", &download(gpu, &y).await, &[0.0, 60000.0], 1e-7);
        assert_close("slopes far out", &download(gpu, &slopes).await, &[0.0, 1.0], 1e-6);
    }
    Ok(())
}

pub async fn norms<T: Element>(gpu: &Context) -> Result<()> {
    for case in ["layer_norm", "rms_norm"] {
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
        })
        .await?;
    }
    Ok(())
}

pub async fn softmaxes<T: Element>(gpu: &Context) -> Result<()> {
    let reference = |[x]: &[Vec<f64>; 1]| x.chunks(WIDTH).flat_map(softmax_of).collect();
    check::<T, 1>(gpu, "softmax", [ROWS * WIDTH], reference, |encoder, tokens| {
        let Tokens { inputs: [x], mut y, dy, gradients: [mut dx] } = tokens;
        softmax(encoder, WIDTH, x, y.reborrow())?;
        encoder.copy(dy, dx.reborrow())?;
        softmax_backward(encoder, WIDTH, y.read(), dx)
    })
    .await?;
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

pub async fn losses<T: Element>(gpu: &Context) -> Result<()> {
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
    for losses in [download(gpu, &alone).await, download(gpu, &losses).await] {
        assert_close("losses", &losses, &expected_losses, f32::TOLERANCE);
        assert_matches_pytorch::<f32>("cross_entropy.y", &losses);
    }
    assert_close("gradient", &download(gpu, &logits).await, &expected_gradient, T::TOLERANCE);
    assert_matches_pytorch::<T>("cross_entropy.0", &download(gpu, &logits).await);
    Ok(())
}

pub async fn embeddings<T: Element>(gpu: &Context) -> Result<()> {
    let ids = ids(300, ROWS);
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
    })
    .await?;
    Ok(())
}
