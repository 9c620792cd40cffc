//! What the checks at run time cost: shaders that are not proved, beside raw wgpu with its own checks.

mod cases;
mod kernels;

use std::time::Duration;

use wgpu_barrier::wgpu::{DeviceType, ShaderModuleDescriptor, ShaderSource};
use wgpu_barrier::{Buffer, Context, Grid, Lowering, Result};

use crate::raw::{RawArrays, Start};
use crate::timing::{Outcome, race, report, time};
use cases::{Arguments, Case};

const ROUNDS: usize = 15;
/// A round has at least so many dispatches.
const DISPATCHES: usize = 100;
const WORKGROUP_SIZE: usize = 256;

pub(crate) fn run(gpu: &Context) -> Outcome {
    let is_software = gpu.adapter_info().device_type == DeviceType::Cpu;
    let len = if is_software { 16_000 } else { 16_000_000 };
    cases::all(len).iter().try_for_each(|case| compare(gpu, case))
}

fn compare(gpu: &Context, case: &Case) -> Outcome {
    let row = format!("unproved, {}", case.name);
    let inputs = case.inputs.iter().map(|input| gpu.buffer_from(input));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let mut out = gpu.buffer_from(&case.out)?;
    let raw = RawArrays::new(gpu, &case.uniforms, &case.inputs, Start::Kept(&case.out));
    let source = ShaderSource::Wgsl(case.source.into());
    let module = gpu.device().create_shader_module(ShaderModuleDescriptor { label: None, source });
    let shader = raw.compile(&module, [case.threads.div_ceil(WORKGROUP_SIZE), 1]);
    let time_raw = |times| {
        time(|| {
            raw.submit(&shader, times)?;
            Ok(gpu.sync().wait()?)
        })
    };

    gpu.trim();
    time_typed(gpu, case, &inputs, &mut out, 1)?;
    time_raw(1)?;
    let outputs = gpu.read(out.read()).wait()?.into_iter().zip(raw.output()?);
    let different = outputs.filter(|(ours, theirs)| ours != theirs).count();
    report(&format!("{row}/different"), different as f64, "values");

    let times = DISPATCHES.div_ceil(case.uniforms.len());
    race(
        &row,
        ROUNDS,
        times,
        &mut [
            ("typed", &mut || time_typed(gpu, case, &inputs, &mut out, times)),
            ("raw", &mut || time_raw(times)),
        ],
    )?;
    report(&format!("{row}/shadow"), gpu.stats().shadow_bytes as f64 / 1024.0, "KiB");
    report(&format!("{row}/written"), size_of_val(&*case.out) as f64 / 1024.0, "KiB");
    Ok(())
}

fn time_typed(
    gpu: &Context,
    case: &Case,
    inputs: &[Buffer<[u32]>],
    out: &mut Buffer<[u32]>,
    times: usize,
) -> Outcome<Duration> {
    time(|| {
        let mut encoder = gpu.encoder().with_lowering(Lowering::Merged);
        for _ in 0..times {
            for uniform in &case.uniforms {
                let arguments = Arguments { uniform, inputs, out };
                (case.run)(&mut encoder, arguments, Grid::threads(case.threads))?;
            }
        }
        encoder.submit()?;
        Ok(gpu.sync().wait()?)
    })
}
