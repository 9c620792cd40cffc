//! The layers, at the sizes of GPT-2 small.

#[path = "../../wgpu-barrier/benches/runtime/timing.rs"]
#[allow(dead_code, reason = "other benchmarks use the rest")]
mod timing;

use timing::{Outcome, race, time};
use wgpu_barrier::{Buffer, Context, Encoder, Lowering, f16};
use wgpu_barrier_kernels::Result;
use wgpu_barrier_kernels::layers::{
    Attention, AttentionShape, Matmul, Qkv, RowNorm, Tiling, attention, matmul, normalise, softmax,
};

const STEPS: usize = 10;
const SUSTAINED_STEPS: usize = 100;
const ROUNDS: usize = 15;

/// Rows, inner, columns, and which operand is transposed.
const PRODUCTS: [(usize, usize, usize, &str); 8] = [
    (4096, 4096, 4096, ""),
    (4096, 768, 2304, ""),
    (4096, 768, 768, ""),
    (4096, 768, 3072, ""),
    (4096, 3072, 768, ""),
    (4096, 768, 50257, " b"),
    (768, 4096, 3072, " a"),
    (768, 4096, 768, " a"),
];

fn noise(gpu: &Context, len: usize) -> Outcome<Buffer<[f32]>> {
    let value = |index: usize| ((index * 7919 % 1009) as f32 / 1009.0 - 0.5) / 25.0;
    Ok(gpu.buffer_from(&Vec::from_iter((0..len).map(value)))?)
}

fn measure(gpu: &Context, row: &str, mut layer: impl FnMut(&mut Encoder) -> Result<()>) -> Outcome {
    let mut steps = |count: usize| {
        time(|| {
            let mut encoder = gpu.encoder();
            (0..count).try_for_each(|_| layer(&mut encoder))?;
            encoder.submit()?;
            Ok(gpu.sync().wait()?)
        })
    };
    race(row, ROUNDS, STEPS, &mut [("recorded", &mut || steps(STEPS))])?;
    // A submission's own cost is a large part of ten short steps.
    race(
        &format!("{row}, sustained"),
        3,
        SUSTAINED_STEPS,
        &mut [("recorded", &mut || steps(SUSTAINED_STEPS))],
    )
}

fn products(gpu: &Context) -> Outcome {
    for (rows, inner, columns, transposed) in PRODUCTS {
        let row = format!("product, {rows} {inner} {columns}{transposed}");
        let a = noise(gpu, rows * inner)?;
        let b = noise(gpu, inner * columns)?;
        let mut c = gpu.zeros(rows * columns)?;
        let product = match transposed {
            " a" => Matmul::new(rows, inner, columns).transpose_a(),
            " b" => Matmul::new(rows, inner, columns).transpose_b(),
            _ => Matmul::new(rows, inner, columns),
        };
        measure(gpu, &row, |encoder| matmul(encoder, product, a.read(), b.read(), c.write()))?;
    }
    Ok(())
}

fn tensor_cores() -> Outcome {
    // SAFETY: only the library's own kernels run, and those that use matrices are proved.
    let builder = unsafe { Context::builder().cooperative_matrices() };
    let gpu = &builder.probe(false).lowering(Lowering::Merged).blocking()?;
    let values = gpu.read(noise(gpu, 4096 * 4096)?.read()).wait()?;
    let a = gpu.buffer_from(&Vec::from_iter(values.into_iter().map(f16::from_f32)))?;
    let mut c = gpu.zeros(a.len())?;
    let product = Matmul::new(4096, 4096, 4096).tiling(Tiling::TensorCores);
    measure(gpu, "f16 product", |encoder| matmul(encoder, product, a.read(), a.read(), c.write()))
}

fn main() -> Outcome {
    let gpu = &timing::open(Lowering::Merged)?;
    products(gpu)?;
    tensor_cores()?;

    let x = noise(gpu, 16384 * 768)?;
    let weight = noise(gpu, 768)?;
    let mut y = gpu.zeros(x.len())?;
    let norm = RowNorm::layer(weight.read()).bias(weight.read());
    measure(gpu, "LayerNorm", |encoder| normalise(encoder, norm, x.read(), y.write()))?;
    measure(gpu, "softmax", |encoder| softmax(encoder, 768, x.read(), y.write()))?;

    let qkv = noise(gpu, 4096 * 3 * 768)?;
    let mut y = gpu.zeros(4096 * 768)?;
    let sides = AttentionShape { sequences: 4, positions: 1024, heads: 12, head_width: 64 };
    let shape = Attention::new(sides).causal();
    measure(gpu, "attention", |encoder| {
        attention(encoder, shape, Qkv::Fused(qkv.read()), y.write(), None)
    })
}
