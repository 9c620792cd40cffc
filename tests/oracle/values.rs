//! A proof is worth only what the compiler makes of the shader. So random shaders run as a user's
//! do, without the checks that their proofs make needless, and must compute what the model does.

use std::ops::Range;

use wgpu_barrier::{Context, Error, Grid, Kernel, Read, Result, Shader, WgslType, Write};

use crate::case::Case;
use crate::generator::{MOST_LANES, Mix, Options};
use crate::model::{Buffers, Call};

const CALLS_A_SHADER: usize = 8;
/// `Random` has no fields for the buffers of planned accesses.
const OPTIONS: Options = Options {
    mixes: &[Mix::ARITHMETIC, Mix::ARITHMETIC, Mix::ARITHMETIC, Mix::CARELESS, Mix::IDIOM],
    is_for_device: true,
};

#[derive(WgslType)]
struct Sizes {
    x: u32,
    y: u32,
    z: u32,
    w: i32,
}

#[derive(WgslType)]
struct Given {
    x: u32,
    y: u32,
    z: u32,
    order: [u32; MOST_LANES],
}

#[derive(Kernel)]
#[kernel(allow(
    shared_write,
    in_place_race,
    missing_barrier,
    divergent_barrier,
    non_uniform,
    reason = "only the calls that are clean in the model are made"
))]
struct Random<'p> {
    side: u32,
    step: u32,
    p: Sizes,
    q: Read<'p, Given>,
    a: Read<'p, [u32]>,
    o: Write<'p, [u32]>,
    total: Write<'p, u32>,
}

fn run(gpu: &Context, shader: &Shader, case: &Case, call: &Call) -> Result<Buffers> {
    let [side, step] = [0, 1].map(|position| case.shader.program.overrides[position].1 as u32);
    let [x, y, z, w] = call.buffers["p"][..].try_into().unwrap();
    let p = Sizes { x, y, z, w: w.cast_signed() };
    let (&[x, y, z], order) = call.buffers["q"].split_first_chunk().unwrap();
    let q = gpu.buffer_with(&Given { x, y, z, order: order.try_into().unwrap() })?;
    let a = gpu.buffer_from(&call.buffers["a"])?;
    let mut o = gpu.buffer_from(&call.buffers["o"])?;
    let mut total = gpu.buffer_with(&call.buffers["total"][0])?;
    let kernel =
        Random { side, step, p, q: q.read(), a: a.read(), o: o.write(), total: total.write() };

    let mut encoder = gpu.encoder();
    encoder.run(shader.with(kernel)?, Grid::workgroups(call.workgroups))?;
    let o = encoder.download(o.read())?;
    let total = encoder.download(total.read())?;
    encoder.submit()?;
    Ok(Buffers::from([("o".into(), o.wait()?), ("total".into(), vec![total.wait()?])]))
}

/// How many calls have agreed with the model.
#[derive(Default)]
pub struct Tally {
    pub compared: usize,
    pub proved: usize,
}

/// Panics at the first call that does not.
pub fn compare(gpu: &Context, seeds: Range<u64>) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let mut case = Case::new(seed, OPTIONS);
        let shader = Shader::from_source(&case.shader.program.text).unwrap();
        for number in 0..CALLS_A_SHADER {
            let (call, claims) = case.call(number);
            // Only what is seen to end may go to a device.
            let Some(verdict) = case.model.run(&call).ok().filter(|run| run.is_clean()) else {
                continue;
            };
            let found = match run(gpu, &shader, &case, &call) {
                Ok(found) => found,
                Err(Error::BadGrid { .. }) => continue,
                // A shader that strays in every ordinary call is refused, though this call is clean.
                Err(Error::BadShader { problems, .. })
                    if problems.iter().all(|problem| problem.rule == "out_of_bounds") =>
                {
                    continue;
                }
                Err(error) => case.shader.fail(&call, &error.to_string()),
            };
            for (name, expected) in &verdict.outputs {
                if found[name] != *expected {
                    case.shader
                        .fail(&call, &format!("`{name}` is {:?}, not {expected:?}", found[name]));
                }
            }
            tally.compared += 1;
            tally.proved += usize::from(claims.in_bounds && claims.ends);
        }
    }
    tally
}
