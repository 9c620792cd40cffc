//! Programs that were written against version 0.1.0, and passed with it. They use only its public
//! API, and are never edited: if one fails, mend the library.

#![allow(warnings, reason = "these files cannot be edited to quiet a later lint")]

mod blocklist;
mod errors;
mod kernels;
mod memory;
mod optimiser;
mod plans;
mod readback;
mod textures;
mod wrapping;

use std::sync::LazyLock;

use wgpu_barrier::{Contents, Context, Grid, Kernel, Read, Write};

type Test = Result<(), Box<dyn std::error::Error>>;

fn gpu() -> &'static Context {
    static GPU: LazyLock<Context> =
        LazyLock::new(|| Context::builder().probe(false).blocking().unwrap());
    &GPU
}

fn run<'p>(kernel: impl Kernel<'p>, grid: Grid<'p>) -> wgpu_barrier::Result<()> {
    let mut encoder = gpu().encoder();
    encoder.run(kernel, grid)?;
    encoder.submit()
}

fn fetch<T: Contents + ?Sized>(from: Read<'_, T>) -> T::Owned {
    let mut encoder = gpu().encoder();
    let download = encoder.download(from).unwrap();
    encoder.submit().unwrap();
    download.wait().unwrap()
}

#[derive(Kernel)]
#[kernel(wgsl = "released/shaders/scale.wgsl")]
struct Scale<'p> {
    factor: u32,
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}
