//! Fits three weights to their targets, with a kernel of its own and the built-in optimiser.

#![forbid(unsafe_code)]
#![deny(warnings)]

use wgpu_barrier::{Context, Grid, Kernel, Read, WgslType, Write};
use wgpu_barrier_kernels::{AdamW, Arena, Settings};

#[derive(WgslType)]
struct Goal {
    value: f32,
}

#[derive(Kernel)]
#[kernel(wgsl = ["src/gradient.wgsl", concat!(env!("OUT_DIR"), "/made.wgsl")], constants(WEIGHTS))]
struct Gradient<'p> {
    goal: Goal,
    weights: Read<'p, [f32]>,
    gradients: Write<'p, [f32]>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Context::blocking()?;
    let mut weights = Arena::<f32>::zeros(&context, [("w", [3])])?;
    let mut gradients = weights.zeros_like()?;
    let mut optimiser = AdamW::builder(Settings::new().lr(0.5)).build(&weights)?;

    let mut encoder = context.encoder();
    let kernel = Gradient {
        goal: Goal { value: 2.0 },
        weights: weights.read("w")?,
        gradients: gradients.write("w")?,
    };
    encoder.run(kernel, Grid::threads(Gradient::WEIGHTS))?;
    optimiser.step(&mut encoder, &mut weights, &gradients)?;
    let result = encoder.download(weights.read("w")?)?;
    encoder.submit()?;

    let result = result.wait()?;
    assert!(result.iter().all(|weight| (weight - 0.5).abs() < 1e-6), "{result:?}");
    println!("{} took a step", env!("CARGO_PKG_NAME"));
    Ok(())
}
