//! Checks of the built-in kernels against a reference in `f64`. They are async, so that the GPU
//! tests and the browser tests run the same ones. A check panics if the answer is wrong.

pub mod compile;
pub mod everyday;
pub mod kernels;
pub mod layers;
pub mod mistakes;
pub mod parallel;
pub mod proved;
pub mod reference;
pub mod rewrites;

use wgpu_barrier::{Contents, Context, Read};

/// The contents after all submitted work.
pub async fn fetch<T: Contents + ?Sized>(gpu: &Context, from: Read<'_, T>) -> T::Owned {
    let mut encoder = gpu.encoder();
    let download = encoder.download(from).unwrap();
    encoder.submit().unwrap();
    download.await.unwrap()
}

/// Values between `-scale` and `scale`.
pub fn noise(rng: &mut fastrand::Rng, len: usize, scale: f32) -> Vec<f32> {
    (0..len).map(|_| (2.0 * rng.f32() - 1.0) * scale).collect()
}

/// A number from -1 to 1 that both languages compute exactly.
pub fn value(step: usize, tensor: usize, index: usize) -> f32 {
    let mut x = (step * 1_000_003 + tensor * 10_007 + index + 1) as u32;
    for _ in 0..2 {
        x = (x ^ (x >> 15)).wrapping_mul(0x2c1b_3c6d);
    }
    (x >> 16) as f32 / 32768.0 - 1.0
}

/// Checks that no value is further from its counterpart than `tolerance` times the largest.
#[track_caller]
pub fn assert_close(what: &str, found: &[f32], expected: &[impl Copy + Into<f64>], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let largest = expected.iter().fold(0.0, |most, &x| x.into().abs().max(most));
    for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let found = f64::from(found);
        let expected = expected.into();
        assert!(
            (found - expected).abs() <= tolerance * largest,
            "{what}[{index}] is {found}, not {expected}"
        );
    }
}

/// Makes each Rust block of the manual a doctest.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }

    pages! {
        readme: "../../README.md",
        borrow_errors: "../../docs/borrow-errors.md",
        browser: "../../docs/browser.md",
        checkpoints: "../../docs/checkpoints.md",
        context: "../../docs/context.md",
        debugging: "../../docs/debugging.md",
        encase: "../../docs/encase.md",
        first_kernel: "../../docs/first-kernel.md",
        from_wgpu: "../../docs/from-wgpu.md",
        inference: "../../docs/inference.md",
        language_models: "../../docs/language-models.md",
        layers: "../../docs/layers.md",
        mixed_precision: "../../docs/mixed-precision.md",
        operations: "../../docs/operations.md",
        optimiser: "../../docs/optimiser.md",
        parallel: "../../docs/parallel.md",
        performance: "../../docs/performance.md",
        proofs: "../../docs/proofs.md",
        races: "../../docs/races.md",
        readback: "../../docs/readback.md",
        shaders: "../../docs/shaders.md",
        textures: "../../docs/textures.md",
        variants: "../../docs/variants.md",
    }
}
