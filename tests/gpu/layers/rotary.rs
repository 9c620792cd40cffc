//! Rotary embedding by itself.

use checks::layers::decoding::{rotary, turned};
use wgpu_barrier_kernels::Error;
use wgpu_barrier_kernels::layers::{AttentionShape, Rotary, Rotation, rotate, rotate_backward};

use super::*;

for_both_types! {
    each_pair_is_turned_by_its_position_and_its_gradient_is_turned_back: there_and_back,
}

fn there_and_back<T: Element>() -> Test {
    let values = numbers(0, 2 * 5 * 3 * 6);
    let x = upload::<T>(gpu(), &values);
    let earlier = gpu().buffer_from(&[0, 7])?;
    for is_interleaved in [false, true] {
        let table = rotary(6, is_interleaved).table(gpu(), 12)?;
        let sides = AttentionShape { sequences: 2, positions: 5, heads: 3, head_width: 6 };
        let rotation = Rotation::new(&table, sides).after(earlier.read());
        let [mut y, mut back] = [(); 2].map(|()| gpu().zeros(x.len()).unwrap());
        let mut encoder = gpu().encoder();
        rotate(&mut encoder, rotation, x.read(), y.write())?;
        rotate_backward(&mut encoder, rotation, y.read(), back.write())?;
        encoder.submit()?;
        let expected = turned(&values, [18, 6], is_interleaved, |row| row % 5 + row / 5 * 7);
        assert_close("y", &download(gpu(), &y), &expected, T::TOLERANCE);
        // A rotation's transpose is its inverse.
        assert_close("x", &download(gpu(), &back), &values, T::TOLERANCE);
    }
    Ok(())
}

#[test]
fn two_lists_of_divisors_both_count() -> Test {
    let turns = |rotary: Rotary| rotary.table(gpu(), 3).map(|table| fetch(gpu(), table.read()));
    let plain = Rotary::halves(4, 1e4);
    let twice = plain.clone().slowed([2.0, 1.0]).slowed([4.0, 4.0]);
    assert_eq!(turns(twice)?, turns(plain.slowed([8.0, 4.0]))?);
    Ok(())
}

#[test]
fn a_position_past_the_table_or_a_bad_setting_is_refused() -> Test {
    let gpu = &own_gpu();
    let table = rotary(6, false).table(gpu, 12)?;
    let x = gpu.zeros::<f32>(5 * 6)?;
    let mut y = gpu.zeros(x.len())?;
    let sides = AttentionShape { sequences: 1, positions: 5, heads: 1, head_width: 6 };
    let rotation = Rotation::new(&table, sides);
    let narrow = Rotation::new(&table, AttentionShape { heads: 3, head_width: 2, ..sides });
    assert_refused!(
        rotate(&mut gpu.encoder(), narrow, x.read(), y.write()),
        Error::BadLayer { .. },
        "`head_width` is 2, but the rotary table's is 6"
    );
    let past = "position 12 is past the rotary table, which has 12";
    let mut encoder = gpu.encoder();
    assert_refused!(
        rotate(&mut encoder, rotation.after(8), x.read(), y.write()),
        Error::Gpu(_),
        past
    );
    rotate(&mut encoder, rotation.after(gpu.buffer_from(&[8])?.read()), x.read(), y.write())?;
    encoder.submit()?;
    assert_refused!(gpu.read(y.read()).wait(), wgpu_barrier::Error::Sanitizer { .. }, past);

    let table = |rotary: Rotary| rotary.table(gpu, 4);
    assert_refused!(table(Rotary::halves(5, 1e4)), Error::BadLayer { .. }, "must be even");
    assert_refused!(table(Rotary::halves(4, 0.0)), Error::BadSetting { .. }, "`base`");
    assert_refused!(
        table(Rotary::halves(4, 1e4).slowed([1.0])),
        Error::WrongLength { .. },
        "`divisors`"
    );
    Ok(())
}
