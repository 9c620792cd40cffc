//! Commands happen in the order written, on exactly the memory named.

use wgpu_barrier::{Buffer, Context, Error, Grid, Kernel, Lowering, Read, Write, f16};

use crate::support::*;

#[test]
fn a_second_pass_sees_the_first() -> Test {
    #[derive(Kernel)]
    #[kernel(wgsl = "shaders/scale.wgsl")]
    struct Scale<'p> {
        factor: f32,
        src: Read<'p, [f32]>,
        dst: Write<'p, [f32]>,
    }

    let gpu = Context::blocking()?;
    let x = gpu.buffer_from(&[1.0f32, 2.0, 3.0])?;
    let mut y: Buffer<[f32]> = gpu.zeros(3)?;
    let mut z: Buffer<[f32]> = gpu.zeros(3)?;
    let mut encoder = gpu.encoder();
    let mut pass = encoder.pass("double");
    pass.dispatch(Scale { factor: 2.0, src: x.read(), dst: y.write() }, Grid::threads(3))?;
    pass.end();
    encoder.run(Scale { factor: 5.0, src: y.read(), dst: z.write() }, Grid::threads(3))?;
    let result = encoder.download(z.read())?;
    encoder.submit()?;
    assert_eq!(result.wait()?, [10.0, 20.0, 30.0]);
    Ok(())
}

#[test]
fn each_dispatch_sees_its_own_uniform_even_past_the_ring() -> Test {
    let x = gpu().buffer_from(&[1])?;
    let step = gpu().view_alignment() / 4;
    let mut out = gpu().zeros(5000 * step)?;
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("many");
    for (factor, dst) in (0..).zip(out.write().chunks(step)?) {
        pass.dispatch(affine(factor, x.read(), dst.slice(..1)?), Grid::threads(1))?;
    }
    pass.end();
    encoder.submit()?;
    assert!(fetch(gpu(), out.read()).into_iter().step_by(step).eq(1..=5000));
    Ok(())
}

#[test]
fn uploads_lie_between_the_dispatches_around_them() -> Test {
    for len in [1, 100_000] {
        let mut x = gpu().zeros(len)?;
        let mut first = gpu().zeros(len)?;
        let mut second = gpu().zeros(len)?;
        let mut encoder = gpu().encoder();
        encoder.upload(x.write(), &vec![1; len])?;
        encoder.run(affine(10, x.read(), first.write()), Grid::threads(len))?;
        encoder.upload(x.write(), &vec![2; len])?;
        encoder.run(affine(10, x.read(), second.write()), Grid::threads(len))?;
        encoder.submit()?;
        assert_eq!(
            [fetch(gpu(), first.read()), fetch(gpu(), second.read())],
            [vec![11; len], vec![21; len]]
        );
    }
    Ok(())
}

#[test]
fn encoders_run_in_the_order_of_submission() -> Test {
    let mut x = gpu().buffer_with(&0u32)?;
    let mut earlier = gpu().encoder();
    let mut later = gpu().encoder();
    earlier.upload(x.write(), &1)?;
    later.upload(x.write(), &2)?;
    later.submit()?;
    earlier.submit()?;
    assert_eq!(fetch(gpu(), x.read()), 1);
    Ok(())
}

#[test]
fn a_temporary_outlives_its_commands() -> Test {
    let gpu = own_gpu();
    let mut out = gpu.zeros(2)?;
    let mut encoder = gpu.encoder();
    encoder.run(affine(2, gpu.buffer_from(&[3, 4])?.read(), out.write()), Grid::threads(2))?;
    gpu.sync().wait()?;
    let _same_size = gpu.buffer_from(&[9u32, 9])?;
    encoder.submit()?;
    assert_eq!(fetch(&gpu, out.read()), [7, 9]);
    Ok(())
}

#[test]
fn an_empty_buffer_does_nothing_and_downloads_as_empty() -> Test {
    let x = gpu().buffer_from::<u32>(&[])?;
    let mut y = gpu().zeros(0)?;
    let mut encoder = gpu().encoder();
    encoder.run(affine(1, x.read(), y.write()), Grid::threads(0))?;
    encoder.upload(y.write(), &[])?;
    encoder.copy(x.read(), y.write())?;
    encoder.clear(y.write())?;
    let y = encoder.download(y.read())?;
    encoder.submit()?;
    assert_eq!(y.wait()?, [0u32; 0]);
    Ok(())
}

#[test]
fn a_view_of_odd_length_touches_no_neighbour() -> Test {
    for len in [1, 3, 255, 257] {
        let mut arena = gpu().zeros::<u32>(1024)?;
        run(gpu(), Increment { data: arena.write().slice(64..64 + len)? }, Grid::threads(len))?;
        let expected = (0..1024).map(|index| u32::from((64..64 + len).contains(&index)));
        assert!(fetch(gpu(), arena.read()).into_iter().eq(expected));
    }
    Ok(())
}

#[test]
fn three_halves_travel_exactly() -> Test {
    let halves = [1.0, 2.0, 3.0, 4.0].map(f16::from_f32);
    let three = gpu().buffer_from(&halves[..3])?;
    let mut copy = gpu().zeros::<f16>(3)?;
    let four = gpu().buffer_from(&halves)?;
    let mut encoder = gpu().encoder();
    encoder.copy(three.read(), copy.write())?;
    let middle = encoder.download_range(four.read(), 1..3)?;
    encoder.submit()?;
    assert_eq!(
        (fetch(gpu(), copy.read()), middle.wait()?),
        (halves[..3].into(), halves[1..3].into())
    );
    Ok(())
}

#[test]
fn one_view_can_be_read_while_another_is_written() -> Test {
    let mut arena = gpu().buffer_from(&[5u32; 128])?;
    let (src, dst) = arena.write().split_at(64)?;
    run(gpu(), affine(2, src.into_read(), dst), Grid::threads(64))?;
    assert_eq!(fetch(gpu(), arena.read()), [[5; 64], [11; 64]].concat());
    Ok(())
}

#[test]
fn bad_views_and_transfers_are_refused_and_record_nothing() -> Test {
    let mut x = gpu().labelled("x").buffer_from(&[7u32; 256])?;
    let mut y = gpu().zeros::<u32>(3)?;
    assert_refused!(
        x.write().disjoint([0..100, 64..128]),
        Error::OverlappingViews { .. },
        "0..100",
        "`x`"
    );
    assert_refused!(x.read().slice(1..), Error::Misaligned { .. }, "byte 4", "256");
    assert_refused!(x.read().slice(..257), Error::OutOfRange { .. }, "257", "256");
    assert_refused!(x.read().slice(..=usize::MAX), Error::OutOfRange { .. });
    assert_refused!(x.read().chunks(0), Error::EmptyChunks { .. });
    assert_refused!(y.read().cast::<[wgpu_barrier::Vec4]>(), Error::BadCast { .. }, "12 bytes");
    let mut encoder = gpu().encoder();
    assert_refused!(encoder.upload(x.write(), &[1, 2]), Error::SizeMismatch { .. }, "256", "2");
    assert_refused!(encoder.copy(x.read(), y.write()), Error::SizeMismatch { .. });
    assert_refused!(encoder.upload_at(x.write(), usize::MAX, &[1]), Error::OutOfRange { .. });
    assert_refused!(
        encoder.run(Increment { data: x.write().slice(..0)? }, Grid::threads(1)),
        Error::BadBinding { .. }
    );
    encoder.run(Increment { data: y.write() }, Grid::threads(3))?;
    encoder.submit()?;
    assert_eq!((fetch(gpu(), x.read()), fetch(gpu(), y.read())), (vec![7; 256], vec![1; 3]));
    Ok(())
}

#[test]
fn all_or_nothing_drops_what_came_before_an_error() -> Test {
    let mut x = gpu().zeros::<u32>(1)?;
    let mut encoder = gpu().encoder();
    let mut escaped = None;
    encoder.upload(x.write(), &[10])?;
    let refused = encoder.all_or_nothing(|encoder| {
        encoder.upload(x.write(), &[20])?;
        escaped = Some(encoder.download(x.read())?);
        encoder.upload(x.write(), &[1, 2])
    });
    assert_refused!(refused, Error::SizeMismatch { .. });
    let kept = encoder.all_or_nothing(|encoder| {
        encoder.run(Increment { data: x.write() }, Grid::threads(1))?;
        encoder.download(x.read())
    })?;
    encoder.submit()?;
    assert_eq!((kept.wait()?, escaped.unwrap().wait()), (vec![11], Err(Error::Abandoned)));
    Ok(())
}

#[test]
fn each_typed_pass_is_a_real_one_unless_narrow_ones_are_merged() -> Test {
    let gpu = builder().sanitize(false).blocking()?;
    let mut buffers: Vec<_> = (0..64).map(|_| gpu.zeros::<u32>(1)).collect::<Result<_, _>>()?;
    for (lowering, passes) in [(Lowering::default(), 5), (Lowering::Merged, 2)] {
        let before = gpu.stats();
        let mut encoder = gpu.encoder().with_lowering(lowering);
        for width in [1, 2, 1, 64, 1] {
            let mut pass = encoder.pass("wave");
            for data in &mut buffers[..width] {
                pass.dispatch(Increment { data: data.write() }, Grid::threads(1))?;
            }
        }
        encoder.submit()?;
        assert_eq!(
            (gpu.stats().passes - before.passes, gpu.stats().dispatches - before.dispatches),
            (passes, 69)
        );
    }
    assert_eq!(fetch(&gpu, buffers[0].read()), [10]);
    Ok(())
}

#[test]
fn an_idle_gpu_gets_the_start_of_a_long_list_in_a_submission_of_its_own() -> Test {
    let gpu = own_gpu();
    let mut data = gpu.zeros(1)?;
    for (operations, submissions) in [(50, 1), (150, 2)] {
        gpu.sync().wait()?;
        let before = gpu.stats().submissions;
        let mut encoder = gpu.encoder();
        for _ in 0..operations {
            let kernel = Increment { data: data.write() };
            encoder.all_or_nothing(|encoder| encoder.run(kernel, Grid::threads(1)))?;
        }
        encoder.submit()?;
        assert_eq!(gpu.stats().submissions - before, submissions);
    }
    assert_eq!(fetch(&gpu, data.read()), [200]);
    Ok(())
}

#[test]
fn a_hundred_thousand_passes_go_in_several_submissions() -> Test {
    let gpu = own_gpu();
    let mut x = gpu.zeros::<u32>(1)?;
    let mut encoder = gpu.encoder();
    for _ in 0..100_000 {
        encoder.run(Increment { data: x.write() }, Grid::threads(1))?;
    }
    encoder.submit()?;
    assert_eq!(fetch(&gpu, x.read()), [100_000]);
    assert!(gpu.stats().submissions > 100);
    Ok(())
}

#[test]
fn any_element_of_an_array_can_be_a_grid_or_a_count() -> Test {
    let grids = gpu().buffer_from(&[[9u32, 1, 1], [1, 1, 1], [2, 1, 1]])?;
    let counts = gpu().buffer_from(&Vec::from_iter((0..100).map(|index| 10 * index)))?;
    let mut x = gpu().zeros(1024)?;
    let mut encoder = gpu().encoder();
    encoder.run(Increment { data: x.write() }, Grid::indirect(grids.read().element(1)?))?;
    encoder.run(Increment { data: x.write() }, Grid::indirect(grids.read().element(2)?))?;
    encoder.run(Increment { data: x.write() }, Grid::count(counts.read().element(70)?, 1024))?;
    assert_refused!(grids.read().element(3), Error::OutOfRange { .. });
    let unbindable = Increment { data: x.write().element(1)?.cast()? };
    assert_refused!(encoder.run(unbindable, Grid::threads(1)), Error::Misaligned { offset: 4, .. });
    encoder.submit()?;
    assert_eq!(fetch(gpu(), x.read()), [[3; 256], [2; 256], [1; 256], [0; 256]].concat());
    Ok(())
}

#[test]
fn a_range_is_copied_to_any_place() -> Test {
    let from = gpu().buffer_from(&[1u32, 2, 3, 4])?;
    let mut to = gpu().zeros(5)?;
    let mut encoder = gpu().encoder();
    encoder.copy_range(from.read(), 1..3, to.write(), 3)?;
    assert_refused!(encoder.copy_range(from.read(), .., to.write(), 2), Error::OutOfRange { .. });
    assert_refused!(encoder.copy_range(from.read(), ..5, to.write(), 0), Error::OutOfRange { .. });
    encoder.submit()?;
    assert_eq!(fetch(gpu(), to.read()), [0, 0, 0, 2, 3]);
    Ok(())
}
