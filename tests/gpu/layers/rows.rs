//! The layers that take a row or an element at a time. Each also runs where its rows are too many
//! for one dispatch.

use std::sync::LazyLock;

use checks::layers::rows;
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

fn contexts() -> [&'static Context; 2] {
    static NARROW: LazyLock<Context> = LazyLock::new(|| {
        let limits =
            wgpu::Limits { max_compute_workgroups_per_dimension: 128, ..Default::default() };
        builder().limits(limits).blocking().unwrap()
    });
    [gpu(), &NARROW]
}

fn activations<T: Element>() -> Test {
    Ok(block_on(rows::activations::<T>(cramped()))?)
}

fn norms<T: Element>() -> Test {
    Ok(contexts().into_iter().try_for_each(|gpu| block_on(rows::norms::<T>(gpu)))?)
}

fn softmaxes<T: Element>() -> Test {
    Ok(contexts().into_iter().try_for_each(|gpu| block_on(rows::softmaxes::<T>(gpu)))?)
}

fn losses<T: Element>() -> Test {
    Ok(contexts().into_iter().try_for_each(|gpu| block_on(rows::losses::<T>(gpu)))?)
}

fn embeddings<T: Element>() -> Test {
    Ok(contexts().into_iter().try_for_each(|gpu| block_on(rows::embeddings::<T>(gpu)))?)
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
