//! Waves of independent dispatches, each wave depending on the last.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use wgpu_barrier::{Buffer, Context, Encoder, Grid, Kernel, Lowering, Read, Shader, Write, wgpu};

use crate::HEAP;
use crate::raw::Raw;
use crate::timing::{Outcome, race, report, time};

const DISPATCHES: usize = 2048;
pub(crate) const ELEMENTS: usize = 4096;
const WIDEST: usize = 64;
/// The dispatches of the one long pass, each with buffers of its own.
const LONG_PASS: usize = 2000;
const ROUNDS: usize = 41;
/// More than a software adapter takes to run the long pass.
const SOFTWARE_TIME: Duration = Duration::from_millis(150);

#[derive(Kernel)]
#[kernel(wgsl = "benches/runtime/scale.wgsl")]
struct Scale<'p> {
    factor: f32,
    src: Read<'p, [f32]>,
    dst: Write<'p, [f32]>,
}

/// Each dispatch of a wave copies one of a pair of buffers to the other.
struct Typed<'a> {
    gpu: &'a Context,
    pairs: RefCell<Vec<[Buffer<[f32]>; 2]>>,
    /// The same text, loaded at run time, if that is to run.
    loaded: Option<Shader>,
}

impl<'a> Typed<'a> {
    fn new(gpu: &'a Context, pairs: usize) -> Outcome<Self> {
        let pairs = (0..pairs).map(|_| Ok([gpu.zeros(ELEMENTS)?, gpu.zeros(ELEMENTS)?]));
        Ok(Self { gpu, pairs: RefCell::new(pairs.collect::<Outcome<_>>()?), loaded: None })
    }

    fn record(&self, waves: &[usize], lowering: Lowering) -> Outcome<Encoder> {
        let mut encoder = self.gpu.encoder().with_lowering(lowering);
        let mut pairs = self.pairs.borrow_mut();
        for (wave, &width) in waves.iter().enumerate() {
            let mut pass = encoder.pass("wave");
            for [a, b] in &mut pairs[..width] {
                let (src, dst) = if wave % 2 == 0 { (a, b) } else { (b, a) };
                let kernel = Scale { factor: 1.0, src: src.read(), dst: dst.write() };
                let grid = Grid::threads(ELEMENTS);
                match &self.loaded {
                    None => pass.dispatch(kernel, grid)?,
                    Some(shader) => pass.dispatch(shader.with(kernel)?, grid)?,
                }
            }
        }
        Ok(encoder)
    }

    fn submit(&self, waves: &[usize], lowering: Lowering) -> Outcome {
        Ok(self.record(waves, lowering)?.submit()?)
    }
}

/// The time to submit, and to tidy up once the GPU is done. wgpu does some of that tidying in any
/// later submission, so it must be counted on both sides.
pub(crate) fn host_time(gpu: &Context, submit: impl FnOnce() -> Outcome) -> Outcome<Duration> {
    let submitting = time(submit)?;
    let submitted = Instant::now();
    let is_software = gpu.adapter_info().device_type == wgpu::DeviceType::Cpu;
    let ample = if is_software { SOFTWARE_TIME } else { 2 * submitting };
    // A sleep would let the core slow down.
    while submitted.elapsed() < ample {}
    Ok(submitting + time(|| Ok(gpu.sync().wait()?))?)
}

/// A software driver does little as commands are recorded, so there our own share is at its largest.
pub(crate) fn long_pass(gpu: &Context, row: &str) -> Outcome {
    let typed = Typed::new(gpu, LONG_PASS)?;
    let raw = Raw::new(gpu, LONG_PASS, false);
    let waves = &[LONG_PASS];
    race(
        row,
        ROUNDS,
        LONG_PASS,
        &mut [
            ("raw", &mut || host_time(gpu, || raw.submit(waves, 1))),
            ("recorded", &mut || host_time(gpu, || typed.submit(waves, Lowering::Separate))),
        ],
    )
}

pub(crate) fn run(gpu: &Context) -> Outcome {
    let typed = Typed::new(gpu, WIDEST)?;
    let loaded = Some(Shader::from_source(include_str!("scale.wgsl"))?);
    let loaded = Typed { loaded, ..Typed::new(gpu, WIDEST)? };
    let raw = Raw::new(gpu, WIDEST, false);
    let dynamic = Raw::new(gpu, WIDEST, true);
    let even = |width| vec![width; DISPATCHES / width];
    let wait = || -> Outcome { Ok(gpu.sync().wait()?) };

    for width in [1, WIDEST] {
        let waves = &even(width);
        let plan = typed.record(waves, Lowering::Separate)?.into_plan()?;
        let replay = || {
            let mut encoder = gpu.encoder();
            encoder.replay(&plan)?;
            Ok(encoder.submit()?)
        };
        race(
            &format!("host, width {width}"),
            ROUNDS,
            DISPATCHES,
            &mut [
                ("raw", &mut || host_time(gpu, || raw.submit(waves, 1))),
                ("raw, same calls", &mut || host_time(gpu, || dynamic.submit_as_typed(waves))),
                ("recorded", &mut || host_time(gpu, || typed.submit(waves, Lowering::Separate))),
                ("loaded", &mut || host_time(gpu, || loaded.submit(waves, Lowering::Separate))),
                ("replayed", &mut || host_time(gpu, replay)),
            ],
        )?;
    }

    let mixed = [vec![WIDEST], vec![1; 16]].concat().repeat(25);
    let shapes =
        [1, 2, 4, 8, 16, WIDEST].map(|width| (format!("waves, width {width}"), even(width)));
    for (row, waves) in shapes.iter().chain([&("waves, mixed".into(), mixed)]) {
        race(
            row,
            ROUNDS,
            waves.iter().sum(),
            &mut [
                ("raw, one pass", &mut || {
                    time(|| raw.submit(waves, usize::MAX).and_then(|()| wait()))
                }),
                ("raw, a pass each", &mut || time(|| raw.submit(waves, 1).and_then(|()| wait()))),
                ("merged", &mut || {
                    time(|| typed.submit(waves, Lowering::Merged).and_then(|()| wait()))
                }),
            ],
        )?;
    }

    let short = vec![16; DISPATCHES / 16];
    let long = vec![16; 10 * DISPATCHES / 16];
    let whole =
        |waves: &[usize]| time(|| typed.submit(waves, Lowering::Separate).and_then(|()| wait()));
    race(
        "recording",
        11,
        1,
        &mut [("short", &mut || whole(&short)), ("ten times", &mut || whole(&long))],
    )?;
    for (name, waves) in [("short", &short), ("ten times", &long)] {
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        whole(waves)?;
        report(
            &format!("recording memory/{name}"),
            (HEAP.peak_usage() - before) as f64 / 1024.0,
            "KiB",
        );
    }
    Ok(())
}
