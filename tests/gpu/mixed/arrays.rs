//! Conversion, accumulation, the norm, clipping and the column slice.

use wgpu_barrier_kernels::{Columns, Error, GradNorm, Norm, NormReport, accumulate, convert};

use super::*;

/// Odd ones end in the middle of a word, and the last takes several pieces of `cramped`.
const LENGTHS: [usize; 7] = [0, 1, 2, 7, 1024, 4099, 40_001];

fn converted<From: Float, To: Float>(from: &[From]) -> Vec<To> {
    let gpu = bare();
    let mut to = gpu.zeros::<To>(from.len()).unwrap();
    let mut encoder = gpu.encoder();
    convert(&mut encoder, gpu.buffer_from(from).unwrap().read(), to.write()).unwrap();
    encoder.submit().unwrap();
    fetch(gpu, to.read())
}

fn assert_converts_as_the_host<From: Float, To: Float>(from: &[From]) {
    for (&given, found) in from.iter().zip(converted::<From, To>(from)) {
        let expected: f32 = To::from_f32(given.into()).into();
        let found: f32 = found.into();
        let is_same =
            found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan());
        assert!(is_same, "{given:?} became {found:e}, not {expected:e}");
    }
}

#[test]
fn every_16_bit_float_and_every_tie_converts_as_on_the_host() {
    assert_converts_as_the_host::<f16, f32>(&Vec::from_iter((0..=u16::MAX).map(f16::from_bits)));
    assert_converts_as_the_host::<bf16, f32>(&Vec::from_iter((0..=u16::MAX).map(bf16::from_bits)));
    assert_converts_as_the_host::<f16, bf16>(&Vec::from_iter((0..=u16::MAX).map(f16::from_bits)));

    // Each tie of either type has twelve zeros at its end. These are those, and their neighbours.
    let near_ties =
        (0..1u32 << 20).flat_map(|high| [0, 1, 0xfff].map(|low| f32::from_bits(high << 12 | low)));
    let near_ties = Vec::from_iter(near_ties);
    assert_converts_as_the_host::<f32, f16>(&near_ties);
    assert_converts_as_the_host::<f32, bf16>(&near_ties);
}

fn check_accumulate<Part: Float, Total: Float>(gpu: &Context) -> Test {
    for len in LENGTHS {
        // The element after each view must not be read or changed.
        let part = gpu.buffer_from(&values::<Part>(1, len + 1))?;
        let mut total = gpu.buffer_from(&values::<Total>(2, len + 1))?;
        let mut encoder = gpu.encoder();
        accumulate(&mut encoder, 0.75, part.read().slice(..len)?, total.write().slice(..len)?)?;
        encoder.submit()?;
        let factor = |index| if index < len { 0.75 } else { 0.0 };
        let expected = (0..=len)
            .map(|index| Total::from_f32(value(2, index) + factor(index) * value(1, index)));
        assert!(fetch(gpu, total.read()) == Vec::from_iter(expected), "at length {len}");
    }
    Ok(())
}

#[test]
fn any_two_types_accumulate_at_any_length() -> Test {
    for gpu in [bare(), cramped()] {
        check_accumulate::<f16, f32>(gpu)?;
        check_accumulate::<f32, bf16>(gpu)?;
        check_accumulate::<bf16, f16>(gpu)?;
    }
    let part = bare().zeros::<f16>(3)?;
    let mut total = bare().zeros::<f32>(4)?;
    let refused = accumulate(&mut bare().encoder(), 1.0, part.read(), total.write());
    assert_refused!(refused, Error::WrongLength { expected: 4, found: 3, .. });
    Ok(())
}

fn norm_of<T: Float>(gpu: &Context, tensors: &[Vec<T>]) -> NormReport {
    let buffers = Vec::from_iter(tensors.iter().map(|tensor| gpu.buffer_from(tensor).unwrap()));
    let mut norm = GradNorm::new(gpu, Norm::Two).unwrap();
    let mut encoder = gpu.encoder();
    norm.measure(&mut encoder, buffers.iter().map(|buffer| buffer.read())).unwrap();
    let report = norm.report(&mut encoder).unwrap();
    encoder.submit().unwrap();
    report.wait().unwrap()
}

fn check_norm<T: Float>(gpu: &Context, scale: f32) {
    let tensor =
        |len| Vec::from_iter((0..len).map(|index| T::from_f32(scale * value(len, index).powi(3))));
    let mut tensors = LENGTHS.map(tensor);
    let squares = tensors.iter().flatten().map(|&value| f64::from(value.into()).powi(2));
    let exact = squares.sum::<f64>().sqrt();
    let found = norm_of(gpu, &tensors);
    assert!((f64::from(found.norm) / exact - 1.0).abs() < 1e-6, "{found:?}, not {exact:e}");
    tensors.reverse();
    assert_eq!(norm_of(gpu, &tensors), found);

    let quads = tensor(40_000);
    let wide = Vec::from_iter(quads.iter().map(|&value| value.into()));
    assert_eq!(norm_of(gpu, &[quads]), norm_of::<f32>(gpu, &[wide]));
    for bad in [f32::INFINITY, f32::NAN] {
        assert!(!norm_of(gpu, &[tensor(9), vec![T::from_f32(bad)]]).finite);
    }
}

#[test]
fn the_norm_is_exact_over_each_type_s_range_and_in_any_order() {
    for gpu in [bare(), cramped()] {
        for scale in [1e-6, 1.0, 65_000.0] {
            check_norm::<f16>(gpu, scale);
        }
        for scale in [1e-38, 1.0, 1e35] {
            check_norm::<bf16>(gpu, scale);
        }
    }
}

#[test]
fn clipping_rounds_each_product_and_keeps_the_neighbour() -> Test {
    let gpu = cramped();
    let mut buffers = LENGTHS.map(|len| gpu.buffer_from(&values::<bf16>(len, len + 1)).unwrap());
    let views =
        buffers.iter_mut().zip(LENGTHS).map(|(buffer, len)| buffer.write().slice(..len).unwrap());
    let mut norm = GradNorm::new(gpu, Norm::Two)?;
    let mut encoder = gpu.encoder();
    norm.clip(&mut encoder, views, 3.0)?;
    let report = norm.report(&mut encoder)?;
    encoder.submit()?;
    let report = report.wait()?;
    assert!((report.norm * report.clip_factor - 3.0).abs() < 1e-5, "{report:?}");
    for (buffer, len) in buffers.iter().zip(LENGTHS) {
        let factor = |index| if index < len { report.clip_factor } else { 1.0 };
        let expected = (0..=len).map(|index| bf16::from_f32(value(len, index) * factor(index)));
        assert!(fetch(gpu, buffer.read()) == Vec::from_iter(expected), "at length {len}");
    }
    Ok(())
}

#[test]
fn columns_of_halves_are_copied_bit_for_bit() -> Test {
    let shapes = [
        [3, 3, 1, 1],
        [5, 7, 0, 7],
        [41, 24, 8, 16],
        [40, 22, 6, 10],
        [999, 77, 31, 45],
        [3, 50_001, 7, 49_990],
    ];
    for gpu in [bare(), cramped()] {
        for [rows, stride, offset, width] in shapes {
            let columns = Columns { rows, stride, offset, width };
            let bits = |index: usize| (index * 40_503) as u16;
            let matrix = gpu.buffer_from(&Vec::from_iter((0..rows * stride).map(bits)))?;
            let mut part = gpu.zeros::<u16>(rows * width)?;
            let mut joined = gpu.buffer_from(&vec![7u16; rows * stride])?;
            let mut encoder = gpu.encoder();
            columns.slice::<bf16>(&mut encoder, matrix.read().cast()?, part.write().cast()?)?;
            columns.join::<f16>(&mut encoder, part.read().cast()?, joined.write().cast()?)?;
            encoder.submit()?;

            let is_inside = |index: &usize| (offset..offset + width).contains(&(index % stride));
            let sliced = (0..rows * stride).filter(is_inside).map(bits);
            assert!(fetch(gpu, part.read()) == Vec::from_iter(sliced), "{columns:?}");
            let rejoined =
                (0..rows * stride).map(|index| if is_inside(&index) { bits(index) } else { 7 });
            assert!(fetch(gpu, joined.read()) == Vec::from_iter(rejoined), "{columns:?}");
        }
    }
    Ok(())
}

#[test]
fn an_arena_of_halves_takes_half_the_memory_and_adds_into_a_wide_one() -> Test {
    let gpu = &own_gpu();
    let before = gpu.stats().live_bytes;
    let mut part = Arena::<f16>::zeros(gpu, [("odd", [1023]), ("long", [63 * 1024])])?;
    assert_eq!(gpu.stats().live_bytes - before, 2 * 64 * 1024);
    set(gpu, &mut part, value);
    let mut total = part.zeros_as::<f32>()?;
    let mut encoder = gpu.encoder();
    total.copy_from(&mut encoder, &part)?;
    total.accumulate(&mut encoder, 2.0, &part)?;
    encoder.submit()?;
    let tripled = contents(gpu, &part).into_iter().map(|value| 3.0 * value);
    assert!(contents(gpu, &total) == Vec::from_iter(tripled));
    Ok(())
}
