//! The matrix product.

use checks::layers::product::Shape;
use wgpu_barrier::wgpu;
use wgpu_barrier_kernels::Error;
use wgpu_barrier_kernels::layers::{
    Activation, Matmul, MatmulGradients, Tiling, matmul, matmul_backward,
};

use super::*;

for_both_types! {
    each_tiling_is_right_with_either_operand_transposed: tilings,
    a_product_past_the_limits_is_cut_into_pieces: pieces,
}

fn tilings<T: Element>() -> Test {
    Ok(block_on(checks::layers::product::tilings::<T>(&own_gpu()))?)
}

fn pieces<T: Element>() -> Test {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 4 << 10,
        max_compute_workgroups_per_dimension: 3,
        ..Default::default()
    };
    let gpu = &builder().limits(limits).blocking()?;
    for (batch, rows, inner, columns, transposed) in
        [(5, 3, 1, 3, ""), (2, 37, 61, 43, "a"), (1, 2, 3, 2501, "b"), (1, 1, 8300, 2, "b")]
    {
        let shape = Shape { batch, rows, inner, columns, transposed };
        let inputs = [0, 1, 2].map(|tensor| numbers(tensor, shape.lens()[tensor]));
        let sums = shape.reference(&inputs);
        let before = numbers(3, sums.len());
        let residual = numbers(4, sums.len());
        let expected =
            (0..sums.len()).map(|index| (sums[index] + before[index]).max(0.0) + residual[index]);

        let [a, b, bias] = inputs.map(|input| upload::<T>(gpu, &input));
        let residual_buffer = upload(gpu, &residual);
        let mut c = upload(gpu, &before);
        let fused = shape.product().bias(bias.read()).accumulate().activation(Activation::Relu);
        let mut encoder = gpu.encoder();
        matmul(
            &mut encoder,
            fused.residual(residual_buffer.read()),
            a.read(),
            b.read(),
            c.write(),
        )?;
        encoder.submit()?;
        assert_close("c", &download(gpu, &c), &Vec::from_iter(expected), 4.0 * T::TOLERANCE);
    }
    Ok(())
}

#[test]
fn a_product_of_the_wrong_shape_is_refused_and_an_empty_one_does_nothing() -> Test {
    let six = gpu().zeros::<f32>(6)?;
    let mut four = gpu().zeros(4)?;
    let encoder = &mut gpu().encoder();
    let mut multiply = |product| matmul(encoder, product, six.read(), six.read(), four.write());
    assert_refused!(
        multiply(Matmul::new(2, 4, 2)),
        Error::WrongLength { expected: 8, found: 6, .. },
        "`a` of matmul"
    );
    assert_refused!(multiply(Matmul::new(3, 2, 3)), Error::WrongLength { expected: 9, .. }, "`c`");
    assert_refused!(
        multiply(Matmul::new(2, 3, 2).bias(six.read())),
        Error::WrongLength { .. },
        "`bias`"
    );
    assert_refused!(multiply(Matmul::new(2, 0, 2)), Error::BadLayer { .. }, "`inner` is 0");
    assert_refused!(multiply(Matmul::new(usize::MAX, 3, 2)), Error::TooLarge { .. }, "`rows`");
    assert_refused!(multiply(Matmul::new(2, 3, 2).scale(f32::NAN)), Error::BadSetting { .. });
    assert_refused!(
        multiply(Matmul::new(2, 3, 2).tiling(Tiling::TensorCores)),
        Error::BadLayer { .. },
        "take `f16`"
    );

    let none = MatmulGradients::new();
    let fused = Matmul::new(2, 3, 2).activation(Activation::Silu);
    let backward = matmul_backward(encoder, fused, six.read(), six.read(), four.read(), none);
    assert_refused!(backward, Error::BadLayer { .. }, "Silu is fused");
    matmul(
        encoder,
        Matmul::new(0, 3, 2),
        six.read().slice(..0)?,
        six.read(),
        four.write().slice(..0)?,
    )?;
    Ok(())
}

#[test]
fn a_gradient_with_a_long_sum_is_right_however_it_is_split() -> Test {
    let shape = Shape { batch: 1, rows: 5, inner: 1030, columns: 7, transposed: "a" };
    let inputs = [numbers(0, 5 * 1030), numbers(1, 1030 * 7), vec![0.0; 7]];
    let [a, b, _] = inputs.each_ref().map(|input| upload::<f32>(gpu(), input));
    let mut c = upload(gpu(), &numbers(2, 35));
    let mut encoder = gpu().encoder();
    matmul(&mut encoder, shape.product(), a.read(), b.read(), c.write())?;
    encoder.submit()?;
    assert_close("c", &download(gpu(), &c), &shape.reference(&inputs), f32::TOLERANCE);
    Ok(())
}

#[test]
#[ignore = "needs cooperative matrices; scripts/test-tensor-cores runs it"]
fn tensor_cores_are_right_with_either_operand_transposed() -> Test {
    // SAFETY: only kernels that are proved run here, in a process of tests.
    let gpu = &unsafe { builder().cooperative_matrices() }.blocking()?;
    Ok(block_on(checks::layers::product::tensor_cores(gpu))?)
}
