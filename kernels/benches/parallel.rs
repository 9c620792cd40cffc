//! Reduce, scan, compact and sort, on random words. `--profile` also times each kernel.

#[path = "../../wgpu-barrier/benches/runtime/timing.rs"]
#[allow(dead_code, reason = "other benchmarks use the rest")]
mod timing;

use timing::{Outcome, race, time};
use wgpu_barrier::{Buffer, Context, Encoder, Lowering, wgpu};
use wgpu_barrier_kernels::Result;
use wgpu_barrier_kernels::parallel::{Reduce, Scan, Sort, compact, reduce, scan, sort};

const CALLS: usize = 100;
const ROUNDS: usize = 7;

fn measure(
    gpu: &Context,
    row: &str,
    name: &str,
    mut call: impl FnMut(&mut Encoder) -> Result<()>,
) -> Outcome {
    let mut calls = || {
        time(|| {
            // The GPU starts on one call while the next is recorded, as it does under CUDA.
            for _ in 0..CALLS / 10 {
                let mut encoder = gpu.encoder();
                (0..10).try_for_each(|_| call(&mut encoder))?;
                encoder.submit()?;
            }
            Ok(gpu.sync().wait()?)
        })
    };
    race(row, ROUNDS, CALLS, &mut [(name, &mut calls)])?;

    let mut recorder = gpu.encoder();
    call(&mut recorder)?;
    let plan = recorder.into_plan()?;
    let replays = |count| -> Outcome<Encoder> {
        let mut encoder = gpu.encoder();
        (0..count).try_for_each(|_| encoder.replay(&plan))?;
        Ok(encoder)
    };
    let mut calls = || {
        time(|| {
            replays(CALLS)?.submit()?;
            Ok(gpu.sync().wait()?)
        })
    };
    race(row, ROUNDS, CALLS, &mut [(&format!("{name}, replayed"), &mut calls)])?;
    if std::env::args().any(|argument| argument == "--profile") {
        eprintln!("{row}/{name}\n{}", replays(10)?.submit_profiled()?.wait()?);
    }
    Ok(())
}

fn jobs(gpu: &Context, name: &str, log: u32) -> Outcome {
    let len = 1 << log;
    let row = |job: &str| format!("{job}, 2^{log}");
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = |most: u32| -> Outcome<Buffer<[u32]>> {
        Ok(gpu.buffer_from(&Vec::from_iter((0..len).map(|_| random.u32(..=most))))?)
    };
    let x = noise(u32::MAX)?;
    let keep = noise(1)?;
    let mut y = gpu.zeros(len)?;
    let mut values = gpu.zeros(len)?;
    let mut total = gpu.buffer_with(&0)?;

    // A sort is in place, so each call first gets its keys back. The report takes that time off.
    measure(gpu, &row("sort keys"), name, |encoder| {
        encoder.copy(x.read(), y.write())?;
        sort(encoder, Sort::new(), y.write())
    })?;
    measure(gpu, &row("sort pairs"), name, |encoder| {
        encoder.copy(x.read(), y.write())?;
        sort(encoder, Sort::new().values(values.write()), y.write())
    })?;
    measure(gpu, &row("refill"), name, |encoder| Ok(encoder.copy(x.read(), y.write())?))?;
    measure(gpu, &row("reduce"), name, |encoder| {
        reduce(encoder, Reduce::sum(), x.read(), total.write())
    })?;
    measure(gpu, &row("maximum"), name, |encoder| {
        reduce(encoder, Reduce::max(), x.read(), total.write())
    })?;
    measure(gpu, &row("scan"), name, |encoder| {
        scan(encoder, Scan::exclusive(), x.read(), y.write())
    })?;
    measure(gpu, &row("compact"), name, |encoder| {
        compact(encoder, keep.read(), x.read(), y.write(), total.write())
    })
}

fn main() -> Outcome {
    let gpu = &timing::open(Lowering::default())?;
    let bare = Context::builder().probe(false).optional_features(wgpu::Features::TIMESTAMP_QUERY);
    let bare = &bare.blocking()?;
    for log in [25, 20] {
        jobs(gpu, "ours", log)?;
        jobs(bare, "no subgroups", log)?;
    }
    Ok(())
}
