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
    a_product_of_few_tiles_and_long_sums_is_split_into_parts: parts,
}

fn tilings<T: Element>() -> Test {
    Ok(block_on(checks::layers::product::tilings::<T>(&own_gpu()))?)
}

fn with_small_limits(limits: wgpu::Limits) -> wgpu::Limits {
    wgpu::Limits {
        max_storage_buffer_binding_size: 4 << 10,
        max_compute_workgroups_per_dimension: 3,
        ..limits
    }
}

/// Checks a product that has all that can be fused, and counts its dispatches.
fn check_fused<T: Element>(
    gpu: &Context,
    (batch, rows, inner, columns, transposed): (usize, usize, usize, usize, &'static str),
    tiling: Option<Tiling>,
) -> Result<u64, Error> {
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
    let fused = fused.residual(residual_buffer.read());
    let fused = tiling.map_or(fused, |tiling| fused.tiling(tiling));
    let dispatches = gpu.stats().dispatches;
    let mut encoder = gpu.encoder();
    matmul(&mut encoder, fused, a.read(), b.read(), c.write())?;
    encoder.submit()?;
    let what = format!("{shape:?}");
    assert_close(&what, &download(gpu, &c), &Vec::from_iter(expected), 4.0 * T::TOLERANCE);
    Ok(gpu.stats().dispatches - dispatches)
}

fn pieces<T: Element>() -> Test {
    let gpu = &builder().limits(with_small_limits(Default::default())).blocking()?;
    for shape in [
        (5, 3, 1, 3, ""),
        (2, 37, 61, 43, "a"),
        (1, 2, 3, 2501, "b"),
        (1, 1, 8300, 2, "b"),
        (1, 2, 3, 2500, ""),
        (1, 2100, 2, 1, "a"),
    ] {
        assert!(check_fused::<T>(gpu, shape, None)? > 1, "{shape:?} was not cut");
    }
    Ok(())
}

fn parts<T: Element>() -> Test {
    let gpu = &own_gpu();
    // The last part is shorter, and only the first shape has rows of whole quads.
    for shape in [(1, 5, 1030, 8, "a"), (1, 5, 1030, 7, "b")] {
        assert_eq!(check_fused::<T>(gpu, shape, Some(Tiling::Small))?, 2, "{shape:?}");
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
#[ignore = "needs cooperative matrices; scripts/test-tensor-cores runs it"]
fn tensor_cores_are_right_with_either_operand_transposed() -> Test {
    // SAFETY: only kernels that are proved run here, in a process of tests.
    let gpu = &unsafe { builder().cooperative_matrices() }.blocking()?;
    Ok(block_on(checks::layers::product::tensor_cores(gpu))?)
}

#[test]
#[ignore = "needs cooperative matrices; scripts/test-tensor-cores runs it"]
fn tensor_cores_take_a_product_in_parts_and_in_pieces() -> Test {
    // SAFETY: as above.
    let on_cores = || unsafe { builder().cooperative_matrices() };
    let gpu = &on_cores().blocking()?;
    let tiling = Some(Tiling::TensorCores);
    for shape in [(1, 8, 3080, 12, "a"), (1, 5, 3080, 7, "b")] {
        assert_eq!(check_fused::<f16>(gpu, shape, tiling)?, 2, "{shape:?}");
    }

    let gpu = &on_cores().limits(with_small_limits(gpu.device().limits())).blocking()?;
    for shape in [(2, 37, 61, 255, "a"), (1, 9, 2100, 3, "b"), (1, 256, 11, 256, "a")] {
        check_fused::<f16>(gpu, shape, tiling)?;
    }
    // Its pieces would have one step each, and so start in the middle of a quad of `a`.
    let wide = (1, 5, 8, 1200, "");
    check_fused::<f16>(gpu, wide, None)?;
    assert_refused!(check_fused::<f16>(gpu, wide, tiling), Error::BadLayer { .. }, "eight rows");
    Ok(())
}
