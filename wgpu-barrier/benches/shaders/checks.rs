//! What proofs buy: each shader through the safe API, and on raw wgpu with its default run-time
//! checks and with none.

use std::time::{Duration, Instant};

use wgpu_barrier::Context;
use wgpu_barrier::wgpu::{ShaderModuleDescriptor, ShaderRuntimeChecks, ShaderSource};

use crate::everyday::{Everyday, SHADERS, Squares, noise, side_for};
use crate::raw::{RawArrays, Start};
use crate::timing::{Outcome, race, report, time};

const SIDE: usize = 2048;
const ROUNDS: usize = 15;
/// A card that has been idle takes this long to reach its speed.
const WARM_UP: Duration = Duration::from_secs(2);
/// A round has enough dispatches to last about this long with all checks.
const ROUND: Duration = Duration::from_millis(40);
const MOST_DISPATCHES: usize = 1000;

pub(crate) fn run(gpu: &Context) -> Outcome {
    let side = side_for(gpu, SIDE);
    let mut squares = Squares::new(gpu, side)?;
    let inputs = noise(side).map(bytemuck::cast_vec);
    let raw = RawArrays::new(gpu, &[vec![side as u32]], &inputs, Start::Cleared(side * side));
    let started = Instant::now();
    while started.elapsed() < WARM_UP {
        SHADERS[0].submit(gpu, &mut squares, 4)?;
        gpu.sync().wait()?;
    }
    SHADERS.iter().try_for_each(|shader| compare(gpu, shader, &mut squares, &raw))
}

fn compare(
    gpu: &Context,
    shader: &Everyday,
    squares: &mut Squares,
    raw: &RawArrays<'_>,
) -> Outcome {
    let row = format!("shader, {}", shader.name);
    let compile = |checks| {
        let source = ShaderSource::Wgsl(shader.source.into());
        let descriptor = ShaderModuleDescriptor { label: Some(shader.name), source };
        // SAFETY: On a square whose side is a multiple of 64, each of these shaders stays in
        // bounds, divides by no zero and ends.
        let module = unsafe { gpu.device().create_shader_module_trusted(descriptor, checks) };
        raw.compile(&module, (shader.workgroups)(squares.side))
    };
    let checked = compile(ShaderRuntimeChecks::checked());
    let unchecked = compile(ShaderRuntimeChecks::unchecked());

    shader.submit(gpu, squares, 1)?;
    let ours = squares.output(gpu)?;
    let mut different = 0;
    for baseline in [&checked, &unchecked] {
        raw.submit(baseline, 1)?;
        different +=
            ours.iter().zip(raw.output()?).filter(|&(&ours, theirs)| ours != theirs).count();
    }
    report(&format!("{row}/different"), different as f64, "values");

    let wait = || -> Outcome { Ok(gpu.sync().wait()?) };
    let time_raw = |shader, times| time(|| raw.submit(shader, times).and_then(|()| wait()));
    let once = time_raw(&checked, 4)? / 4;
    let times = (ROUND.div_duration_f64(once) as usize).clamp(4, MOST_DISPATCHES);
    let mut time_typed = || {
        time(|| {
            shader.submit(gpu, squares, times)?;
            wait()
        })
    };
    race(
        &row,
        ROUNDS,
        times,
        &mut [
            ("typed", &mut time_typed),
            ("raw", &mut || time_raw(&checked, times)),
            ("raw, no checks", &mut || time_raw(&unchecked, times)),
        ],
    )
}
