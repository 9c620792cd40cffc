//! lampshade's times for the jobs of `kernels/benches/parallel.rs`, by the same method.

#[path = "../../wgpu-barrier/benches/runtime/timing.rs"]
#[allow(dead_code, reason = "other benchmarks use the rest")]
mod timing;

use lampshade::{
    Compactor, KeyValueSoaSorter, KeyValueSorter, Reducer, Scanner, Sorter, U32Reduction,
};
use timing::{Outcome, race, time};
use wgpu_barrier::{Context, Lowering, wgpu};

const CALLS: usize = 100;
const ROUNDS: usize = 7;

fn measure(
    gpu: &Context,
    row: &str,
    name: &str,
    mut call: impl FnMut(&mut wgpu::CommandEncoder) -> Result<(), lampshade::Error>,
) -> Outcome {
    let mut calls = || {
        time(|| {
            // The GPU starts on one call while the next is recorded, as it does under CUDA.
            for _ in 0..CALLS / 10 {
                let mut encoder = gpu.device().create_command_encoder(&Default::default());
                (0..10).try_for_each(|_| call(&mut encoder))?;
                gpu.queue().submit([encoder.finish()]);
            }
            gpu.device().poll(wgpu::PollType::wait_indefinitely())?;
            Ok(())
        })
    };
    race(row, ROUNDS, CALLS, &mut [(name, &mut calls)])
}

fn jobs(gpu: &Context, log: u32) -> Outcome {
    let len = 1 << log;
    let row = |job: &str| format!("{job}, 2^{log}");
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = |len: u32, most: u32| -> Outcome<wgpu::Buffer> {
        let words = Vec::from_iter((0..len).map(|_| random.u32(..=most)));
        let buffer = gpu.labelled("noise").lendable().buffer_from(&words)?;
        Ok(buffer.raw()?.clone())
    };
    let x = &noise(len, u32::MAX)?;
    let y = &noise(len, u32::MAX)?;
    let values = &noise(len, u32::MAX)?;
    let pairs = &noise(2 * len, u32::MAX)?;
    let sorted_pairs = &noise(2 * len, 0)?;
    let keep = &noise(len, 1)?;
    let total = &noise(1, 0)?;
    gpu.sync().wait()?;
    let context = &lampshade::Context {
        adapter_info: gpu.adapter_info(),
        device: gpu.device().clone(),
        queue: gpu.queue().clone(),
    };

    let mut sorter = Sorter::from_context(context);
    measure(gpu, &row("sort keys"), "lampshade", |encoder| sorter.record_sort(encoder, x, y, len))?;
    let mut sorter = KeyValueSorter::from_context(context);
    measure(gpu, &row("sort pairs"), "lampshade", |encoder| {
        sorter.record_sort(encoder, pairs, sorted_pairs, len)
    })?;

    let mut reducer = Reducer::from_context(context);
    measure(gpu, &row("reduce"), "lampshade", |encoder| {
        reducer.record_reduce(encoder, x, total, len, U32Reduction::Sum)
    })?;
    measure(gpu, &row("maximum"), "lampshade", |encoder| {
        reducer.record_reduce(encoder, x, total, len, U32Reduction::Max)
    })?;
    let mut scanner = Scanner::from_context(context);
    measure(gpu, &row("scan"), "lampshade", |encoder| {
        scanner.record_exclusive_scan(encoder, x, y, len)
    })?;
    let mut compactor = Compactor::from_context(context);
    measure(gpu, &row("compact"), "lampshade", |encoder| {
        compactor.record_compact(encoder, x, keep, y, total, len)
    })?;

    // This one sorts in place, so each call first gets its keys back.
    let refill =
        |encoder: &mut wgpu::CommandEncoder| encoder.copy_buffer_to_buffer(x, 0, y, 0, None);
    measure(gpu, &row("refill"), "lampshade", |encoder| {
        refill(encoder);
        Ok(())
    })?;
    let mut sorter = KeyValueSoaSorter::from_context(context);
    measure(gpu, &row("sort pairs"), "lampshade, with refill", |encoder| {
        refill(encoder);
        sorter.record_sort(encoder, y, values, len)
    })
}

fn main() -> Outcome {
    let gpu = &timing::open(Lowering::Merged)?;
    [25, 20].into_iter().try_for_each(|log| jobs(gpu, log))
}
