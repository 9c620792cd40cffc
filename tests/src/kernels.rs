//! One check for each built-in kernel, on any sizes.

use fastrand::Rng;
use wgpu_barrier::{Buffer, Context};
use wgpu_barrier_kernels::{AdamW, Arena, Columns, GradNorm, Norm, Settings, accumulate};

use crate::reference::{self, Weight};
use crate::{assert_close, fetch, noise};

fn buffers(gpu: &Context, tensors: &[Vec<f32>]) -> Vec<Buffer<[f32]>> {
    tensors.iter().map(|values| gpu.buffer_from(values).unwrap()).collect()
}

/// Slices the columns, and joins them into a matrix of ones.
pub async fn columns(gpu: &Context, columns: Columns) {
    let Columns { rows, stride, offset, width } = columns;
    // Small integers are subnormal as floats, which only a copy of the bits keeps.
    let bits: Vec<u32> = (2..).take(rows * stride).collect();
    let matrix = gpu.buffer_from(&bits).unwrap();
    let mut part = gpu.zeros::<u32>(rows * width).unwrap();
    let mut joined = gpu.buffer_from(&vec![1u32; bits.len()]).unwrap();

    let mut encoder = gpu.encoder();
    columns
        .slice::<f32>(&mut encoder, matrix.read().cast().unwrap(), part.write().cast().unwrap())
        .unwrap();
    columns
        .join::<f32>(&mut encoder, part.read().cast().unwrap(), joined.write().cast().unwrap())
        .unwrap();
    encoder.submit().unwrap();

    let inside = |index: usize| (offset..offset + width).contains(&(index % stride));
    let sliced = bits.iter().enumerate().filter_map(|(index, &bits)| inside(index).then_some(bits));
    assert!(fetch(gpu, part.read()).await.into_iter().eq(sliced), "slice of {columns:?}");
    let expected =
        bits.iter().enumerate().map(|(index, &bits)| if inside(index) { bits } else { 1 });
    assert!(fetch(gpu, joined.read()).await.into_iter().eq(expected), "join of {columns:?}");
}

/// Measures the norm twice, the second time clipping to a third of it.
pub async fn norm_and_clip(gpu: &Context, kind: Norm, tensors: &[Vec<f32>]) {
    let mut gradients = buffers(gpu, tensors);
    let mut norm = GradNorm::new(gpu, kind).unwrap();
    let expected = reference::norm(kind, tensors);
    let max_norm = if expected > 0.0 { expected / 3.0 } else { 1.0 };

    let mut encoder = gpu.encoder();
    norm.measure(&mut encoder, gradients.iter().map(Buffer::read)).unwrap();
    let measured = norm.report(&mut encoder).unwrap();
    norm.clip(&mut encoder, gradients.iter_mut().map(Buffer::write), max_norm).unwrap();
    let clipped = norm.report(&mut encoder).unwrap();
    encoder.submit().unwrap();

    let (measured, clipped) = measured.zip(clipped).await.unwrap();
    assert!(measured.finite && measured.clip_factor == 1.0);
    assert_close("norm", &[measured.norm], &[expected], 1e-6);
    assert_eq!(measured.norm.to_bits(), clipped.norm.to_bits());
    assert_eq!(fetch(gpu, norm.value()).await, measured.norm);
    let factor = reference::clip_factor(expected, max_norm);
    assert_close("clip factor", &[clipped.clip_factor], &[factor], 2e-6);
    for (buffer, values) in gradients.iter().zip(tensors) {
        let expected: Vec<_> = values.iter().map(|x| x * clipped.clip_factor).collect();
        // A GPU may take a subnormal product for zero.
        let flushed = |x: &f32| if x.is_normal() { *x } else { 0.0 };
        assert!(
            fetch(gpu, buffer.read()).await.iter().map(flushed).eq(expected.iter().map(flushed))
        );
    }
}

/// Adds a multiple of one tensor to another.
pub async fn accumulation(gpu: &Context, len: usize) {
    let part: Vec<_> = (0..len).map(|index| (index % 1001) as f32).collect();
    let buffer = gpu.buffer_from(&part).unwrap();
    let mut total = gpu.buffer_from(&vec![1.0; len]).unwrap();
    let mut encoder = gpu.encoder();
    accumulate(&mut encoder, 0.5, buffer.read(), total.write()).unwrap();
    encoder.submit().unwrap();
    assert!(fetch(gpu, total.read()).await.into_iter().eq(part.iter().map(|x| 1.0 + 0.5 * x)));
}

/// Takes clipped steps over an arena and over separate buffers. Every other tensor has a rate of
/// its own, and in the second step every third has no gradient.
pub async fn adamw(gpu: &Context, lens: &[usize], amsgrad: bool, steps: usize, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let names: Vec<_> = (0..lens.len()).map(|index| index.to_string()).collect();
    let shapes = || names.iter().zip(lens.iter().map(|&len| [len]));
    let rates = [0.01, 0.03];
    let settings = Settings::new().amsgrad(amsgrad);
    let builder = AdamW::builder(settings.lr(rates[0]))
        .group("odd", settings.lr(rates[1]), names.iter().skip(1).step_by(2))
        .clip(Norm::Two, 1.0);

    let first: Vec<_> = lens.iter().map(|&len| noise(&mut rng, len, 1.0)).collect();
    let mut arena = Arena::<f32>::zeros(gpu, shapes()).unwrap();
    let mut loose = buffers(gpu, &first);
    let mut arena_gradients = arena.zeros_like().unwrap();
    let mut flat = builder.clone().build(&arena).unwrap();
    let mut separate = builder.build_separate(gpu, shapes()).unwrap();
    let mut expected: Vec<Vec<_>> =
        first.iter().map(|values| values.iter().copied().map(Weight::new).collect()).collect();
    let mut encoder = gpu.encoder();
    for (to, values) in (&mut arena).into_iter().zip(&first) {
        encoder.upload(to, values).unwrap();
    }
    encoder.submit().unwrap();

    for step in 0..steps {
        let has_gradient = |index: usize| step != 1 || index % 3 != 1;
        let scale = [10.0, 1e-3, 1.0][step % 3];
        let mut gradients: Vec<_> = lens.iter().map(|&len| noise(&mut rng, len, scale)).collect();
        let loose_gradients = buffers(gpu, &gradients);

        let mut encoder = gpu.encoder();
        for (to, from) in (&mut arena_gradients).into_iter().zip(&loose_gradients) {
            encoder.copy(from.read(), to).unwrap();
        }
        let without = (0..lens.len()).filter(|&index| !has_gradient(index));
        flat.set_without_gradient(without.clone().map(|index| &*names[index])).unwrap();
        flat.step(&mut encoder, &mut arena, &arena_gradients).unwrap();
        let given = loose_gradients
            .iter()
            .enumerate()
            .map(|(index, gradient)| has_gradient(index).then(|| gradient.read()));
        separate.step(&mut encoder, loose.iter_mut().map(Buffer::write), given).unwrap();
        let reports =
            flat.report(&mut encoder).unwrap().zip(separate.report(&mut encoder).unwrap());
        encoder.submit().unwrap();

        without.for_each(|index| gradients[index].clear());
        let norm = reference::norm(Norm::Two, &gradients);
        let (flat, separate) = reports.await.unwrap();
        assert_close("norm", &[flat.norm, separate.norm], &[norm; 2], 1e-6);
        for (index, (weights, gradients)) in expected.iter_mut().zip(&gradients).enumerate() {
            for (weight, &gradient) in weights.iter_mut().zip(gradients) {
                weight.step(
                    f64::from(gradient) * reference::clip_factor(norm, 1.0),
                    rates[index % 2],
                    amsgrad,
                );
            }
        }
    }
    for ((flat, separate), expected) in arena.into_iter().zip(&loose).zip(expected) {
        // The 1 makes the tolerance absolute where a short tensor happens to be near 0.
        let expected: Vec<_> = expected.iter().map(|weight| weight.value).chain([1.0]).collect();
        for (what, weights) in [("flat", flat), ("separate", separate.read())] {
            assert_close(what, &[fetch(gpu, weights).await, vec![1.0]].concat(), &expected, 1e-6);
        }
    }
}
