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
pub(super) const LEN: usize = 64 * WORKGROUP;

/// Records each check's kernel. The tests change one at a time, to act a faulty driver.
pub(super) trait Kernels: 'static {
    fn mirror<'p>(
        encoder: &mut Encoder,
        src: Read<'p, [u32]>,
        dst: Write<'p, [u32]>,
    ) -> Result<()> {
        encoder.run(Mirror { src, dst }, Grid::threads(LEN))
    }

    fn contend(encoder: &mut Encoder, total: Write<'_, u32>) -> Result<()> {
        encoder.run(Contend { total: total.into_atomic() }, Grid::threads(LEN))
    }

    fn reduce(encoder: &mut Encoder, dst: Write<'_, [u32]>) -> Result<()> {
        encoder.run(Reduce { dst }, Grid::threads(LEN))
    }

    fn unpack(encoder: &mut Encoder, padded: Padded, dst: Write<'_, [u32]>) -> Result<()> {
        encoder.run(Unpack { padded, dst }, Grid::workgroups(1))
    }
}

pub(super) struct AsWritten;

impl Kernels for AsWritten {}

pub(super) fn built_in<K: Kernels>() -> [Check; 5] {
    [
        Check::new("ordering across passes", |gpu| ordering::<K>(gpu, Lowering::Separate)),
        Check::new("ordering within a pass", |gpu| ordering::<K>(gpu, Lowering::Merged)),
        Check::new("atomics under contention", atomics::<K>),
        Check::new("workgroup barriers", barriers::<K>),
        Check::new("struct layout", layout::<K>),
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
#[kernel(proved, wgsl = "src/probe/checks.wgsl", entry = "mirror")]
struct Mirror<'p> {
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}

async fn ordering<K: Kernels>(gpu: Context, lowering: Lowering) -> Result<bool> {
    const ROUNDS: u32 = 32;
    let start: Vec<u32> = (0..LEN as u32).collect();
    let mut current = gpu.buffer_from(&start)?;
    let mut next = gpu.zeros(LEN)?;
    let mut encoder = gpu.encoder().with_lowering(lowering);
    for _ in 0..ROUNDS {
        K::mirror(&mut encoder, current.read(), next.write())?;
        std::mem::swap(&mut current, &mut next);
    }
    Ok(answer(encoder, current.read()).await?.into_iter().eq(ROUNDS..ROUNDS + LEN as u32))
}

#[derive(Kernel)]
#[kernel(proved, wgsl = "src/probe/checks.wgsl", entry = "contend")]
struct Contend<'p> {
    total: Atomic<'p, u32>,
}

async fn atomics<K: Kernels>(gpu: Context) -> Result<bool> {
    let mut total = gpu.buffer_with(&0u32)?;
    let mut encoder = gpu.encoder();
    K::contend(&mut encoder, total.write())?;
    Ok(answer(encoder, total.read()).await? == (0..LEN as u32).sum::<u32>())
}

#[derive(Kernel)]
#[kernel(proved, wgsl = "src/probe/checks.wgsl", entry = "reduce")]
struct Reduce<'p> {
    dst: Write<'p, [u32]>,
}

async fn barriers<K: Kernels>(gpu: Context) -> Result<bool> {
    let mut sums = gpu.zeros(LEN / WORKGROUP)?;
    let mut encoder = gpu.encoder();
    K::reduce(&mut encoder, sums.write())?;
    let expected = (0..LEN as u32)
        .step_by(WORKGROUP)
        .map(|first| (first..first + WORKGROUP as u32).sum::<u32>());
    Ok(answer(encoder, sums.read()).await?.into_iter().eq(expected))
}

#[derive(WgslType)]
pub(super) struct Padded {
    first: f32,
    vector: Vec3,
    packed: f32,
    matrix: Mat3,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = "src/probe/checks.wgsl", entry = "unpack", one_workgroup)]
struct Unpack<'p> {
    padded: Padded,
    dst: Write<'p, [u32]>,
}

async fn layout<K: Kernels>(gpu: Context) -> Result<bool> {
    let matrix = [[0.0; 3], [0.0, 0.0, 4.0], [5.0, 0.0, 0.0]].into();
    let padded = Padded { first: 1.0, vector: Vec3::new(0.0, 0.0, 2.0), packed: 3.0, matrix };
    let mut members = gpu.zeros(5)?;
    let mut encoder = gpu.encoder();
    K::unpack(&mut encoder, padded, members.write())?;
    Ok(answer(encoder, members.read()).await? == [1, 2, 3, 4, 5])
}
