//! A histogram with a planted bug, which the default checks name, and the same histogram repaired.

use wgpu_barrier::{Atomic, Context, Error, Grid, Kernel, Read, Write};

#[derive(Kernel)]
#[kernel(wgsl = "planted_bug.wgsl", entry = "planted")]
struct Planted<'p> {
    values: Read<'p, [u32]>,
    bins: Write<'p, [u32; 256]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "planted_bug.wgsl", entry = "repaired")]
struct Repaired<'p> {
    values: Read<'p, [u32]>,
    atomic_bins: Atomic<'p, [u32; 256]>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The findings are printed below, so the context need not print them too.
    let gpu = Context::builder().on_notice(drop).blocking()?;
    let values = gpu.buffer_from(&Vec::from_iter(0..10_000u32))?;
    let grid = || Grid::threads(values.len());
    let mut bins = gpu.buffer_with(&[0; 256])?;

    let mut encoder = gpu.encoder();
    encoder.run(Planted { values: values.read(), bins: bins.write() }, grid())?;
    encoder.submit()?;
    let Err(Error::Sanitizer(report)) = gpu.read(bins.read()).wait() else {
        return Err("the planted bug was not found".into());
    };
    println!("error: {report}\n");

    let mut encoder = gpu.encoder();
    encoder.clear(bins.write())?;
    encoder.run(Repaired { values: values.read(), atomic_bins: bins.atomic() }, grid())?;
    let counts = encoder.download(bins.read())?;
    encoder.submit()?;
    println!("repaired, it counts {} values", counts.wait()?.iter().sum::<u32>());
    Ok(())
}
