//! A proof is worth only what the compiler makes of the shader. So random shaders run as a user's
//! do, without the checks that their proofs make needless, and must compute what the model does.
//!
//! `VALUES=5000` runs the first 5,000, and `VALUES=17..18` runs one.

use wgpu_barrier::{Context, Grid, Kernel, Read, Result, Shader, WgslType, Write, wgpu};

use super::{Case, Writer};
use crate::model::{Buffers, Call};
use crate::random::seeds;

const DEFAULT_SHADERS: u64 = 120;
const CALLS_A_SHADER: usize = 8;

#[derive(WgslType)]
struct Params {
    x: u32,
    y: u32,
    z: u32,
    w: i32,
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
    p: Params,
    a: Read<'p, [u32]>,
    o: Write<'p, [u32]>,
    sum: Write<'p, u32>,
}

fn run(gpu: &Context, shader: &Shader, case: &Case, call: &Call) -> Result<Buffers> {
    let [side, step] = [0, 1].map(|position| case.program.overrides[position].1 as u32);
    let [x, y, z, w] = call.buffers["p"][..].try_into().unwrap();
    let p = Params { x, y, z, w: w.cast_signed() };
    let a = gpu.buffer_from(&call.buffers["a"])?;
    let mut o = gpu.buffer_from(&call.buffers["o"])?;
    let mut sum = gpu.buffer_with(&call.buffers["sum"][0])?;
    let kernel = Random { side, step, p, a: a.read(), o: o.write(), sum: sum.write() };

    let mut encoder = gpu.encoder();
    encoder
        .run(shader.with(kernel)?, Grid::workgroups(call.workgroups.map(|side| side as usize)))?;
    let o = encoder.download(o.read())?;
    let sum = encoder.download(sum.read())?;
    encoder.submit()?;
    Ok(Buffers::from([("o".into(), o.wait()?), ("sum".into(), vec![sum.wait()?])]))
}

fn compare_on(backends: wgpu::Backends) {
    let gpu = Context::builder().backends(backends).sanitize(false).blocking().unwrap();
    let seeds = seeds("VALUES", DEFAULT_SHADERS);
    let mut compared = 0;
    let mut proved = 0;
    for seed in seeds.clone() {
        let mut writer = Writer::new(seed);
        writer.only_computes = seed % 4 != 0;
        // lavapipe runs eight lanes at once. The spare ones of a narrower workgroup go round loops too,
        // and one that never ends for those uses up the turns of all.
        writer.workgroup_sizes = &["8", "8", "8, 2", "8, SIDE"];
        let mut case = Case::written_by(writer, seed);
        let shader = Shader::from_source(&case.program.text).unwrap();
        for _ in 0..CALLS_A_SHADER {
            let call = case.call();
            // Only what is seen to end may go to a device.
            let Some(verdict) = case.model.run(&call).ok().filter(|run| run.is_clean()) else {
                continue;
            };
            let found = match run(&gpu, &shader, &case, &call) {
                Ok(found) => found,
                Err(wgpu_barrier::Error::BadGrid { .. }) => continue,
                Err(error) => case.fail(&call, &error.to_string()),
            };
            for (name, expected) in &verdict.outputs {
                if found[name] != *expected {
                    case.fail(&call, &format!("`{name}` is {:?}, not {expected:?}", found[name]));
                }
            }
            let claims = case.prover.claims(&call);
            compared += 1;
            proved += usize::from(claims.in_bounds && claims.ends);
        }
    }
    let adapter = gpu.adapter_info().name;
    println!(
        "shaders {seeds:?} on {adapter}: {compared} calls agree, of which {proved} are proved"
    );
    assert!(seeds.count() < 100 || proved > 200);
}

#[test]
fn vulkan_computes_what_the_model_does() {
    compare_on(wgpu::Backends::VULKAN);
}

#[test]
fn opengl_computes_what_the_model_does() {
    compare_on(wgpu::Backends::GL);
}
