//! Timing for every benchmark of the workspace. Each result is a line: name, value, unit.

use std::time::{Duration, Instant};

use wgpu_barrier::{Context, Lowering};

pub(crate) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
pub(crate) type Contender<'a> = (&'a str, &'a mut dyn FnMut() -> Outcome<Duration>);

const WARM_UP_ROUNDS: usize = 2;

/// Opens a context with nothing in the background, and names its adapter.
pub(crate) fn open(lowering: Lowering) -> Outcome<Context> {
    let gpu = Context::builder().probe(false).lowering(lowering).blocking()?;
    let info = gpu.adapter_info();
    println!("# {} ({}, {} {})", info.name, info.backend, info.driver, info.driver_info);
    Ok(gpu)
}

pub(crate) fn report(name: &str, value: f64, unit: &str) {
    println!("{name}\t{value:.4}\t{unit}");
}

pub(crate) fn time(work: impl FnOnce() -> Outcome) -> Outcome<Duration> {
    let started = Instant::now();
    work().map(|()| started.elapsed())
}

/// Reports each contender's median time for one of its `units`. They take turns, so that a drift
/// in the machine's speed touches all alike.
pub(crate) fn race(
    row: &str,
    rounds: usize,
    units: usize,
    contenders: &mut [Contender<'_>],
) -> Outcome {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..WARM_UP_ROUNDS + rounds {
        for ((_, run), times) in contenders.iter_mut().zip(&mut times) {
            times.push(run()?);
        }
    }
    for ((name, _), times) in contenders.iter().zip(&mut times) {
        let (_, median, _) = times[WARM_UP_ROUNDS..].select_nth_unstable(rounds / 2);
        report(&format!("{row}/{name}"), median.as_secs_f64() * 1e6 / units as f64, "µs");
    }
    Ok(())
}
