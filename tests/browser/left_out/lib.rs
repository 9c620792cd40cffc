//! A build without the feature `sanitize` runs what is proved of a call, and refuses the rest.

#![cfg(target_family = "wasm")]

use wasm_bindgen::prelude::*;
use wgpu_barrier::{Context, Grid, Kernel, Read, Write};
use wgpu_barrier_kernels::parallel::{Sort, sort};

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read> src: array<u32>;
    @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        dst[id.x] = 2u * src[id.x];
    }
")]
struct Double<'p> {
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}

/// Doubles 1, 2 and 3 with so many threads. The proof covers up to three.
#[wasm_bindgen]
pub async fn double(threads: usize) -> Result<Vec<u32>, JsError> {
    let gpu = Context::new().await?;
    let src = gpu.buffer_from(&[1, 2, 3])?;
    let mut dst = gpu.zeros(3)?;
    let mut encoder = gpu.encoder();
    encoder.run(Double { src: src.read(), dst: dst.write() }, Grid::threads(threads))?;
    encoder.submit()?;
    Ok(gpu.read(dst.read()).await?)
}

/// The sort's scatter is not proved, but all that is in doubt is allowed.
#[wasm_bindgen]
pub async fn sorted() -> Result<Vec<u32>, JsError> {
    let gpu = Context::new().await?;
    let mut keys = gpu.buffer_from(&[3, 1, 2])?;
    let mut encoder = gpu.encoder();
    sort(&mut encoder, Sort::new(), keys.write())?;
    encoder.submit()?;
    Ok(gpu.read(keys.read()).await?)
}
