//! The portable float atomic add, with every invocation contending for one total.
//!
//! No update is lost, but their order varies, and with it the rounding. It is also slow under
//! contention: reduce within each workgroup first, and add once for each.

use wgpu_barrier::{Context, Grid, Kernel, Read, Result, Write};

#[derive(Kernel)]
#[kernel(wgsl = "float_atomic_add.wgsl")]
struct AddFloats<'p> {
    values: Read<'p, [f32]>,
    /// Not an `Atomic` token, because the loop looks at the total.
    total: Write<'p, u32>,
}

fn main() -> Result<()> {
    // Every partial sum of these is exact, so any order gives the same total.
    let values: Vec<f32> = (0..20_000u16).map(|i| f32::from(i % 7) / 4.0).collect();

    let gpu = Context::blocking()?;
    let buffer = gpu.buffer_from(&values)?;
    let mut total = gpu.buffer_with(&0f32)?;
    let mut encoder = gpu.encoder();
    let kernel = AddFloats { values: buffer.read(), total: total.write().cast()? };
    encoder.run(kernel, Grid::threads(values.len()))?;
    let total = encoder.download(total.read())?;
    encoder.submit()?;

    let total = total.wait()?;
    assert_eq!(total, values.iter().sum::<f32>());
    println!("{} invocations added up {total}, and lost nothing", values.len());
    Ok(())
}
