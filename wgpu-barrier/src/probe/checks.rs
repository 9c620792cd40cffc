//! Kernels whose answers are known, each leaning on one thing that the library relies on.

use std::time::Duration;

use super::Check;
use crate::{
    Atomic, Contents, Context, Encoder, Grid, Kernel, Lowering, Mat3, Read, Result, Vec3, WgslType,
    Write,
};

/// A GPU that takes longer is busy, not wrong.
const PATIENCE: Duration = Duration::from_secs(10);
const WORKGROUP: usize = 64;
const LEN: usize = 64 * WORKGROUP;

pub(super) fn built_in() -> [Check; 5] {
    [
        Check::new("ordering across passes", |gpu| ordering(gpu, Lowering::Separate)),
        Check::new("ordering within a pass", |gpu| ordering(gpu, Lowering::Merged)),
        Check::new("atomics under contention", atomics),
        Check::new("workgroup barriers", barriers),
        Check::new("struct layout", layout),
    ]
}

async fn answer<T: Contents + ?Sized>(
    mut encoder: Encoder,
    result: Read<'_, T>,
) -> Result<T::Owned> {
    let result = encoder.download(result)?.timeout(PATIENCE);
    encoder.submit()?;
    result.await
}

#[derive(Kernel)]
#[kernel(wgsl = "src/probe/checks.wgsl", entry = "mirror")]
struct Mirror<'p> {
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}

async fn ordering(gpu: Context, lowering: Lowering) -> Result<bool> {
    const ROUNDS: u32 = 32;
    let start: Vec<u32> = (0..LEN as u32).collect();
    let (mut a, mut b) = (gpu.buffer_from(&start)?, gpu.zeros(LEN)?);
    let mut encoder = gpu.encoder().with_lowering(lowering);
    for _ in 0..ROUNDS {
        encoder.run(Mirror { src: a.read(), dst: b.write() }, Grid::threads(LEN))?;
        std::mem::swap(&mut a, &mut b);
    }
    Ok(answer(encoder, a.read()).await?.into_iter().eq(ROUNDS..ROUNDS + LEN as u32))
}

#[derive(Kernel)]
#[kernel(wgsl = "src/probe/checks.wgsl", entry = "contend")]
struct Contend<'p> {
    total: Atomic<'p, u32>,
}

async fn atomics(gpu: Context) -> Result<bool> {
    let mut total = gpu.buffer_with(&0u32)?;
    let mut encoder = gpu.encoder();
    encoder.run(Contend { total: total.atomic() }, Grid::threads(LEN))?;
    Ok(answer(encoder, total.read()).await? == (0..LEN as u32).sum::<u32>())
}

#[derive(Kernel)]
#[kernel(wgsl = "src/probe/checks.wgsl", entry = "reduce")]
struct Reduce<'p> {
    dst: Write<'p, [u32]>,
}

async fn barriers(gpu: Context) -> Result<bool> {
    let mut sums = gpu.zeros(LEN / WORKGROUP)?;
    let mut encoder = gpu.encoder();
    encoder.run(Reduce { dst: sums.write() }, Grid::threads(LEN))?;
    let expected = (0..LEN as u32)
        .step_by(WORKGROUP)
        .map(|first| (first..first + WORKGROUP as u32).sum::<u32>());
    Ok(answer(encoder, sums.read()).await?.into_iter().eq(expected))
}

#[derive(WgslType)]
struct Padded {
    first: f32,
    vector: Vec3,
    packed: f32,
    matrix: Mat3,
}

#[derive(Kernel)]
#[kernel(wgsl = "src/probe/checks.wgsl", entry = "unpack", one_workgroup)]
struct Unpack<'p> {
    padded: Padded,
    dst: Write<'p, [u32]>,
}

async fn layout(gpu: Context) -> Result<bool> {
    let matrix = [[0.0; 3], [0.0, 0.0, 4.0], [5.0, 0.0, 0.0]].into();
    let padded = Padded { first: 1.0, vector: Vec3::new(0.0, 0.0, 2.0), packed: 3.0, matrix };
    let mut members = gpu.zeros(5)?;
    let mut encoder = gpu.encoder();
    encoder.run(Unpack { padded, dst: members.write() }, Grid::workgroups(1))?;
    Ok(answer(encoder, members.read()).await? == [1, 2, 3, 4, 5])
}
