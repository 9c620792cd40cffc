//! Attempts to record a hazard that get past the compiler. Those that do not are in `compile/`.

use wgpu_barrier::{Atomic, Buffer, Error, Grid, Kernel, op, wgpu};

use crate::support::*;
use crate::wrapping::raw_buffer;

fn one<'p>() -> Grid<'p> {
    Grid::threads(1)
}

#[test]
fn every_hazard_on_a_shared_buffer_is_refused_by_dispatch() -> Test {
    let shared = |label| gpu().labelled(label).zeros::<u32>(128).map(Buffer::into_shared);
    let x = shared("x")?;
    let y = shared("y")?;
    let z = shared("z")?;
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("hazards");
    pass.dispatch(affine(1, x.read(), y.write().slice(..64)?), one())?;
    let alias = y.clone();
    for (src, dst) in [(&alias, &z), (&z, &x), (&x, &alias), (&z, &z)] {
        assert_refused!(
            pass.dispatch(affine(1, src.read(), dst.write()), one()),
            Error::Hazard { .. },
            "Affine::"
        );
    }
    pass.dispatch(affine(1, x.read(), y.write().slice(64..)?), one())?;
    pass.dispatch(affine(1, x.read(), z.write()), one())?;
    pass.end();
    encoder.run(Increment { data: y.write() }, one())?;
    encoder.submit()?;
    assert_eq!([&x, &y, &z].map(|buffer| fetch(gpu(), buffer.read())[0]), [0, 2, 1]);
    Ok(())
}

#[test]
fn a_shared_grid_cannot_be_written_in_its_pass() -> Test {
    let grid = gpu().zeros::<u32>(3)?.into_shared();
    let mut x = gpu().zeros(1)?;
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("grid");
    pass.dispatch(Increment { data: grid.write() }, Grid::threads(3))?;
    let refused = pass.dispatch(Increment { data: x.write() }, Grid::indirect(grid.read().cast()?));
    assert_refused!(refused, Error::Hazard { .. }, "grid");
    Ok(())
}

#[test]
fn two_imports_of_one_buffer_are_one_buffer() -> Test {
    let raw = raw_buffer(gpu().device(), 4, wgpu::BufferUsages::STORAGE);
    let a = gpu().labelled("a").import(&raw)?;
    let b = gpu().labelled("b").import(&raw.clone())?;
    assert_refused!(run(gpu(), affine(1, a.read(), b.write()), one()), Error::Hazard { .. });
    Ok(())
}

#[test]
fn a_lent_buffer_that_is_imported_again_is_one_buffer() -> Test {
    let mut ours = gpu().labelled("ours").lendable().zeros::<u32>(1)?;
    let raw = ours.raw()?.clone();
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("twice");
    pass.dispatch(Increment { data: ours.write() }, one())?;
    let theirs = gpu().labelled("theirs").import(&raw)?;
    assert_refused!(pass.dispatch(Increment { data: theirs.write() }, one()), Error::Hazard { .. });
    Ok(())
}

#[test]
fn one_atomic_cannot_fill_two_fields() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<storage, read_write> a: atomic<u32>;
        @group(0) @binding(1) var<storage, read_write> b: atomic<u32>;
        @compute @workgroup_size(1) fn main() { atomicAdd(&a, 1u); atomicAdd(&b, 1u); }
    ")]
    struct Both<'p> {
        a: Atomic<'p, u32>,
        b: Atomic<'p, u32>,
    }

    let mut total = gpu().buffer_with(&0)?;
    let token = total.atomic();
    assert_refused!(
        run(gpu(), Both { a: token, b: token }, one()),
        Error::Hazard { .. },
        "Both::a",
        "Both::b"
    );
    Ok(())
}

#[test]
fn a_forgotten_pass_still_ends() -> Test {
    let gpu = own_gpu();
    let mut x = gpu.zeros::<u32>(1)?;
    let mut encoder = gpu.encoder().with_lowering(Default::default());
    for _ in 0..2 {
        let mut pass = encoder.pass("forgotten");
        pass.dispatch(Increment { data: x.write() }, one())?;
        std::mem::forget(pass);
    }
    encoder.submit()?;
    assert_eq!((gpu.stats().passes, fetch(&gpu, x.read())), (2, vec![2]));
    Ok(())
}

#[test]
fn atomics_share_a_pass_only_if_they_read_the_bytes_alike() -> Test {
    macro_rules! atomic {
        ($name:ident, $ty:ty, $op:ty, $wgsl:literal, $call:literal) => {
            #[derive(Kernel)]
            #[kernel(source = "@group(0) @binding(0) var<storage, read_write> x:", source = $wgsl)]
            #[kernel(source = "; @compute @workgroup_size(1) fn main() {", source = $call)]
            #[kernel(source = "; }")]
            struct $name<'p> {
                x: Atomic<'p, $ty, $op>,
            }
        };
    }
    atomic!(MaxUnsigned, u32, op::Max, "atomic<u32>", "atomicMax(&x, 1u)");
    atomic!(MaxOfArray, [u32], op::Max, "array<atomic<u32>>", "atomicMax(&x[0], 2u)");
    atomic!(MaxSigned, i32, op::Max, "atomic<i32>", "atomicMax(&x, 1)");
    atomic!(AddUnsigned, u32, op::Add, "atomic<u32>", "atomicAdd(&x, 5u)");
    atomic!(AddSigned, i32, op::Add, "atomic<i32>", "atomicAdd(&x, -1)");

    let shared = gpu().labelled("x").buffer_with(&0u32)?.into_shared();
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("maxima");
    pass.dispatch(MaxUnsigned { x: shared.atomic() }, one())?;
    pass.dispatch(MaxOfArray { x: shared.write().cast()?.into_atomic() }, one())?;
    let refused = pass.dispatch(MaxSigned { x: shared.write().cast()?.into_atomic() }, one());
    assert_refused!(refused, Error::Hazard { .. }, "MaxOfArray::x", "MaxSigned::x");
    pass.end();
    let mut pass = encoder.pass("sums");
    pass.dispatch(AddUnsigned { x: shared.atomic() }, one())?;
    pass.dispatch(AddSigned { x: shared.write().cast()?.into_atomic() }, one())?;
    pass.end();
    encoder.submit()?;
    assert_eq!(fetch(gpu(), shared.read()), 6);
    Ok(())
}

#[test]
fn nothing_crosses_from_one_context_to_another() -> Test {
    let other = builder().wrap(gpu().device(), gpu().queue())?;
    let mut theirs = other.labelled("theirs").zeros::<u32>(3)?;
    let mut ours = gpu().zeros::<u32>(3)?;
    run(&other, Increment { data: theirs.write() }, one())?;
    let mut encoder = gpu().encoder();
    assert_refused!(
        encoder.run(Increment { data: theirs.write() }, one()),
        Error::WrongContext { .. },
        "theirs"
    );
    assert_refused!(encoder.copy(theirs.read(), ours.write()), Error::WrongContext { .. });
    assert_refused!(encoder.download(theirs.read()), Error::WrongContext { .. });
    let grid = Grid::indirect(theirs.read().cast()?);
    assert_refused!(
        encoder.run(Increment { data: ours.write() }, grid),
        Error::WrongContext { .. }
    );
    assert_refused!(encoder.replay(&other.encoder().into_plan()?), Error::WrongContext { .. });

    let smuggled = encoder.all_or_nothing(|inner| {
        *inner = other.encoder();
        inner.download(theirs.read())
    })?;
    encoder.submit()?;
    assert_eq!(smuggled.wait(), Err(Error::Abandoned));
    Ok(())
}

#[test]
#[cfg_attr(wgpu_30, ignore = "wgpu 30 itself panics on a buffer of another instance")]
fn a_buffer_of_another_device_is_an_error_and_not_a_panic() {
    let raw = raw_buffer(own_gpu().device(), 4, wgpu::BufferUsages::STORAGE);
    let used = gpu()
        .labelled("stray")
        .import(&raw)
        .and_then(|stray| run(gpu(), Increment { data: stray.write() }, one()));
    assert_refused!(used, Error::Validation { .. } | Error::WrongContext { .. });
}

#[test]
fn a_plan_keeps_its_buffers_from_the_pool_and_its_passes_to_itself() -> Test {
    let gpu = own_gpu();
    let mut x = gpu.buffer_from(&[5u32])?;
    let mut y = gpu.zeros(1)?;
    let mut recorder = gpu.encoder();
    recorder.run(Increment { data: x.write() }, one())?;
    recorder.run(affine(1, x.read(), y.write()), one())?;
    let plan = recorder.into_plan()?;
    drop(x);
    gpu.sync().wait()?;

    let bystander = gpu.buffer_from(&[100u32])?;
    let mut encoder = gpu.encoder();
    encoder.replay(&plan)?;
    encoder.run(Increment { data: y.write() }, one())?;
    drop(plan);
    encoder.submit()?;
    assert_eq!([fetch(&gpu, y.read()), fetch(&gpu, bystander.read())], [[8], [100]]);
    Ok(())
}
