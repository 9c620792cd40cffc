//! Rows and sums that are too long for one dispatch, one binding or the range of an `f16`.

use wgpu_barrier::wgpu;
use wgpu_barrier_kernels::Error;
use wgpu_barrier_kernels::layers::*;

use super::*;

/// lavapipe would end a loop over so many early.
const LONG: usize = (1 << 21) + 67;
/// It divides `LONG`'s two rows unevenly, so that they differ.
const PERIOD: usize = 1009;

/// A context in which a few rows fill a binding, and a few hundred columns a grid.
fn tiny() -> Context {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 8 << 10,
        max_compute_workgroups_per_dimension: 3,
        ..Default::default()
    };
    builder().limits(limits).blocking().unwrap()
}

/// Runs the layers that take a row at a time, forward and backward, and holds them to formulas.
fn check_rows<T: Element>(gpu: &Context, rows: usize, width: usize, tolerance: f64) -> Test {
    let periodic =
        |tensor, len| Vec::from_iter(numbers(tensor, PERIOD).into_iter().cycle().take(len));
    let [x, dy] = [0, 1].map(|tensor| periodic(tensor, rows * width));
    let targets = Vec::from_iter((0..rows).map(|row| width - 1 - row));

    let [x_buffer, dy_buffer] = [&x, &dy].map(|values| upload::<T>(gpu, values));
    let weight = gpu.buffer_from(&vec![T::exactly(0.5); width])?;
    let target_buffer = gpu.buffer_from(&Vec::from_iter(targets.iter().map(|&id| id as u32)))?;
    let [mut odds, mut d_scores, mut d_logits, mut normal, mut dx] =
        [(); 5].map(|()| gpu.zeros::<T>(x.len()).unwrap());
    let mut d_weight = gpu.zeros::<T>(width)?;
    let mut losses = gpu.zeros(rows)?;

    let mut encoder = gpu.encoder();
    softmax(&mut encoder, width, x_buffer.read(), odds.write())?;
    encoder.copy(dy_buffer.read(), d_scores.write())?;
    softmax_backward(&mut encoder, width, odds.read(), d_scores.write())?;
    encoder.copy(x_buffer.read(), d_logits.write())?;
    let loss = CrossEntropy::new(width);
    cross_entropy_backward(
        &mut encoder,
        loss,
        d_logits.write(),
        target_buffer.read(),
        losses.write(),
    )?;
    let norm = RowNorm::layer(weight.read()).epsilon(0.0);
    normalise(&mut encoder, norm, x_buffer.read(), normal.write())?;
    let wanted = NormGradients::new(dx.write()).weight(d_weight.write());
    normalise_backward(&mut encoder, norm, x_buffer.read(), dy_buffer.read(), wanted)?;
    encoder.submit()?;

    let found = [odds, d_scores, d_logits, normal, dx].map(|buffer| download(gpu, &buffer));
    let losses = download(gpu, &losses);
    let columns = || samples(width).chain([width - 1]);
    let mut expected_d_weight = vec![0.0; columns().count()];
    for (row, (x, dy)) in x.chunks(width).zip(dy.chunks(width)).enumerate() {
        let mean_of = |term: &dyn Fn(usize) -> f64| {
            let repeats = |i: usize| (width - i).div_ceil(PERIOD) as f64;
            (0..width.min(PERIOD)).map(|i| repeats(i) * term(i)).sum::<f64>() / width as f64
        };
        let total = width as f64 * mean_of(&|i| x[i].exp());
        let odds = |i: usize| x[i].exp() / total;
        let drift = width as f64 * mean_of(&|i| odds(i) * dy[i]);
        let mean = mean_of(&|i| x[i]);
        let deviation = mean_of(&|i| (x[i] - mean).powi(2)).sqrt();
        let normal = |i: usize| (x[i] - mean) / deviation;
        let mean_dy = mean_of(&|i| dy[i]);
        let along = mean_of(&|i| dy[i] * normal(i));
        let expected: [(&str, &dyn Fn(usize) -> f64); 5] = [
            ("softmax", &odds),
            ("softmax_backward", &|i| odds(i) * (dy[i] - drift)),
            ("cross_entropy_backward", &|i| odds(i) - f64::from(i == targets[row])),
            ("normalise", &|i| 0.5 * normal(i)),
            ("normalise_backward", &|i| 0.5 * (dy[i] - mean_dy - along * normal(i)) / deviation),
        ];
        for (found, (layer, formula)) in found.iter().zip(expected) {
            let found = Vec::from_iter(columns().map(|i| found[row * width + i]));
            assert_close(layer, &found, &Vec::from_iter(columns().map(formula)), tolerance);
        }
        assert_close("loss", &losses[row..=row], &[-odds(targets[row]).ln()], tolerance);
        for (sum, i) in expected_d_weight.iter_mut().zip(columns()) {
            *sum += dy[i] * normal(i);
        }
    }
    let d_weight = download(gpu, &d_weight);
    let d_weight = Vec::from_iter(columns().map(|i| d_weight[i]));
    assert_close("d_weight", &d_weight, &expected_d_weight, tolerance);
    Ok(())
}

#[test]
fn rows_of_millions_are_right() -> Test {
    check_rows::<f32>(gpu(), 2, LONG, 1e-4)
}

#[test]
fn with_f16_rows_of_which_a_binding_holds_only_a_few_are_right() -> Test {
    check_rows::<f16>(&tiny(), 9, 601, f16::TOLERANCE)
}

#[test]
fn rows_of_which_a_binding_holds_only_a_few_are_right() -> Test {
    check_rows::<f32>(&tiny(), 9, 601, f32::TOLERANCE)?;

    const CLASSES: usize = 262_208;
    let logits = gpu().zeros::<f32>(128 * CLASSES)?;
    let targets = gpu().zeros(128)?;
    let mut losses = gpu().zeros(128)?;
    let mut encoder = gpu().encoder();
    let loss = CrossEntropy::new(CLASSES);
    cross_entropy(&mut encoder, loss, logits.read(), targets.read(), losses.write())?;
    encoder.submit()?;
    assert_close("losses", &download(gpu(), &losses), &[(CLASSES as f64).ln(); 128], 1e-6);
    Ok(())
}

#[test]
fn a_row_that_no_binding_holds_is_refused_in_its_layers_name() -> Test {
    let gpu = tiny();
    let x = gpu.zeros::<f32>(4096)?;
    let mut y = gpu.zeros(4096)?;
    let encoder = &mut gpu.encoder();
    let refused = softmax(encoder, 4096, x.read(), y.write());
    assert_refused!(refused, Error::TooLarge { value: 4096, .. }, "a row of softmax", "binding");
    let qkv = Qkv::Separate { q: x.read(), k: x.read(), v: x.read() };
    let sides = AttentionShape { sequences: 1, positions: 1024, heads: 2, head_width: 2 };
    let refused = attention(encoder, Attention::new(sides), qkv, y.write(), None);
    assert_refused!(refused, Error::TooLarge { value: 4096, .. }, "a sequence of attention");
    Ok(())
}

#[test]
fn an_embedding_of_wide_rows_is_right() -> Test {
    const WIDTH: usize = 601;
    let gpu = &tiny();
    let ids = [4, 0, 6, 4, 2, 5, 4];
    let values = numbers(0, 7 * WIDTH);
    let id_buffer = gpu.buffer_from(&ids)?;
    let table = upload::<f32>(gpu, &values);
    let [mut y, mut sums] = [(); 2].map(|()| gpu.zeros(values.len()).unwrap());
    let mut encoder = gpu.encoder();
    embedding(&mut encoder, WIDTH, table.read(), id_buffer.read(), y.write())?;
    embedding_backward(&mut encoder, WIDTH, id_buffer.read(), y.read(), sums.write())?;
    encoder.submit()?;

    let picked = ids.map(|id| &values[id as usize * WIDTH..][..WIDTH]).concat();
    assert_close("y", &download(gpu, &y), &picked, 0.0);
    let uses = |index: usize| ids.iter().filter(|&&id| id as usize == index / WIDTH).count() as f64;
    let expected = Vec::from_iter((0..values.len()).map(|index| uses(index) * values[index]));
    assert_close("sums", &download(gpu, &sums), &expected, 0.0);
    Ok(())
}

/// Terms whose sum is 3, and is past the range of an `f16` half way.
fn there_and_back(len: usize) -> Vec<f64> {
    let mut terms = [vec![100.0; len / 2], vec![-100.0; len / 2]].concat();
    terms[0] += 3.0;
    terms
}

#[test]
fn with_f16_a_long_product_is_summed_in_f32_to_the_end() -> Test {
    const INNER: usize = 50_256;
    for (gpu, rows) in [(gpu(), 5), (&tiny(), 2)] {
        let a = upload::<f16>(gpu, &there_and_back(INNER).repeat(rows));
        let b = upload(gpu, &[1.0, 2.0].repeat(INNER));
        let bias = upload(gpu, &[0.5, -9.0]);
        for tiling in [Tiling::Small, Tiling::Direct] {
            let mut c = upload(gpu, &[1.0; 2].repeat(rows));
            let fused = Matmul::new(rows, INNER, 2).bias(bias.read()).accumulate();
            let fused = fused.activation(Activation::Relu).tiling(tiling);
            let mut encoder = gpu.encoder();
            matmul(&mut encoder, fused, a.read(), b.read(), c.write())?;
            encoder.submit()?;
            assert_eq!(download(gpu, &c), [4.5, 0.0].repeat(rows), "{tiling:?}");
        }
    }
    Ok(())
}

#[test]
fn with_f16_so_are_the_gradients_of_a_bias_and_of_an_embedding() -> Test {
    const ROWS: usize = 140_000;
    let dy = upload::<f16>(gpu(), &there_and_back(ROWS));
    let ids = gpu().buffer_from(&vec![1; ROWS])?;
    let one = upload(gpu(), &[1.0]);
    let mut d_bias = upload(gpu(), &[1.0]);
    let mut d_table = upload(gpu(), &[1.0; 2]);
    let mut encoder = gpu().encoder();
    let wanted = MatmulGradients::new().bias(d_bias.write());
    matmul_backward(
        &mut encoder,
        Matmul::new(ROWS, 1, 1),
        dy.read(),
        one.read(),
        dy.read(),
        wanted,
    )?;
    embedding_backward(&mut encoder, 1, ids.read(), dy.read(), d_table.write())?;
    encoder.submit()?;
    assert_eq!(download(gpu(), &d_bias), [3.0]);
    assert_eq!(download(gpu(), &d_table), [1.0, 4.0]);
    Ok(())
}

/// The early dispatches for a long row must not go on without its largest number or its sum.
#[test]
fn a_long_row_makes_no_infinity_on_the_way() -> Test {
    let gpu = builder().sanitize(true).blocking()?;
    let width = (1 << 19) + 2;
    let x = gpu.buffer_from(&Vec::from_iter([99.0, 101.0].into_iter().cycle().take(width)))?;
    let targets = gpu.buffer_from(&[1])?;
    let mut y = gpu.zeros::<f32>(width)?;
    let mut losses = gpu.zeros(1)?;

    let mut encoder = gpu.encoder();
    softmax(&mut encoder, width, x.read(), y.write())?;
    cross_entropy(
        &mut encoder,
        CrossEntropy::new(width),
        x.read(),
        targets.read(),
        losses.write(),
    )?;
    normalise(&mut encoder, RowNorm::layer(x.read()).epsilon(0.0), x.read(), y.write())?;
    let y = encoder.download(y.read().slice(0..2)?)?;
    encoder.submit()?;
    checks::assert_close("the norm", &y.wait()?, &[-99.0, 101.0], 1e-3);
    Ok(())
}
