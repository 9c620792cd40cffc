//! Operations that take an encoder, as parts of one typed pass.

use wgpu_barrier::{Buffer, Encoder, Error, Grid, Read, Result, Write};
use wgpu_barrier_kernels::layers::{Matmul, matmul};

use crate::support::*;

/// `dst = 6 * src + 4`, in two steps of which the second depends on the first.
fn two_steps(encoder: &mut Encoder, src: Read<[u32]>, dst: Write<[u32]>) -> Result<()> {
    let len = src.len();
    let mut between = encoder.uncleared_scratch(len)?;
    encoder.run(affine(2, src, between.write()), Grid::threads(len))?;
    encoder.run(affine(3, between.read(), dst), Grid::threads(len))
}

#[test]
fn the_matmuls_for_q_k_and_v_share_one_real_pass() -> Test {
    let gpu = builder().sanitize(false).blocking()?;
    let x = gpu.buffer_from(&[1.0f32, 2.0])?;
    let weights = [1.0, 2.0, 3.0].map(|weight| gpu.buffer_from(&[weight, 10.0]).unwrap());
    let mut qkv = [(); 3].map(|()| gpu.zeros(1).unwrap());
    let before = gpu.stats();

    let mut encoder = gpu.encoder();
    let mut pass = encoder.pass("qkv");
    for (weight, y) in weights.iter().zip(&mut qkv) {
        let shape = Matmul::new(1, 2, 1);
        let x = x.read();
        pass.record(move |encoder| matmul(encoder, shape, x, weight.read(), y.write()))?;
    }
    pass.end();
    encoder.submit()?;

    assert_eq!(gpu.stats().passes - before.passes, 1);
    assert_eq!(qkv.map(|y| fetch(&gpu, y.read())), [[21.0], [22.0], [23.0]]);
    Ok(())
}

#[test]
fn an_operations_own_steps_keep_their_order_beside_the_dispatches_of_the_pass() -> Test {
    let x = gpu().buffer_from(&[1; 1000])?;
    let mut outputs: [Buffer<[u32]>; 4] = [(); 4].map(|()| gpu().zeros(1000).unwrap());
    let [first, second, third, fourth] = &mut outputs;

    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("wave");
    pass.dispatch(affine(4, x.read(), first.write()), Grid::threads(1000))?;
    pass.record(|encoder| two_steps(encoder, x.read(), second.write()))?;
    pass.record(|encoder| encoder.copy(x.read(), third.write()))?;
    pass.dispatch(affine(6, x.read(), fourth.write()), Grid::threads(1000))?;
    pass.end();
    encoder.submit()?;

    let found = outputs.map(|output| fetch(gpu(), output.read()));
    assert_eq!(found, [5, 10, 1, 7].map(|value| vec![value; 1000]));
    Ok(())
}

#[test]
fn an_operation_that_fails_records_nothing_and_the_pass_goes_on() -> Test {
    let x = gpu().buffer_from(&[1])?;
    let mut y = gpu().zeros(1)?;
    let mut z = gpu().zeros(1)?;

    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("wave");
    let failed = pass.record(|encoder| {
        two_steps(encoder, x.read(), y.write())?;
        encoder.upload(y.write(), &[1, 2])
    });
    assert_refused!(failed, Error::SizeMismatch { .. });
    pass.dispatch(affine(2, x.read(), z.write()), Grid::threads(1))?;
    pass.end();
    encoder.submit()?;

    assert_eq!([fetch(gpu(), y.read()), fetch(gpu(), z.read())], [[0], [3]]);
    Ok(())
}

#[test]
fn the_pass_keeps_its_claims_across_an_operation() -> Test {
    let x = gpu().buffer_from(&[1])?;
    let mut y = gpu().zeros(1)?;
    let shared = gpu().zeros(1)?.into_shared();

    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("wave");
    pass.dispatch(Increment { data: shared.write() }, Grid::threads(1))?;
    pass.record(|encoder| two_steps(encoder, x.read(), y.write()))?;
    let again = pass.dispatch(Increment { data: shared.write() }, Grid::threads(1));
    assert_refused!(again, Error::Hazard { .. });
    Ok(())
}

#[test]
fn a_fault_in_an_operation_names_the_pass_around_it() -> Test {
    let gpu = builder().on_notice(drop).blocking()?;
    let x = gpu.buffer_from(&[1])?;
    let mut y = gpu.zeros(2)?;

    let mut encoder = gpu.encoder();
    let mut pass = encoder.pass("outer");
    pass.record(|encoder| encoder.run(affine(2, x.read(), y.write()), Grid::threads(2)))?;
    pass.end();
    encoder.submit()?;

    assert_refused!(gpu.read(y.read()).wait(), Error::Sanitizer(_), "`Affine`", "pass `outer`");
    Ok(())
}
