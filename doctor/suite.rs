//! What the doctor checks. The references are those of the project's tests.

use std::error::Error;

use checks::{everyday, kernels, layers, noise, parallel, rewrites};
use pollster::block_on;
use wgpu_barrier::wgpu::Features;
use wgpu_barrier::{Context, f16};
use wgpu_barrier_kernels::{Columns, Norm};

type Finding = Result<Outcome, Box<dyn Error>>;

pub(crate) struct Check {
    pub(crate) name: &'static str,
    /// It panics if an answer is wrong.
    pub(crate) run: Box<dyn Fn(&Context) -> Finding>,
}

pub(crate) enum Outcome {
    Passed,
    Agreed { calls: usize },
    NotRun { reason: &'static str },
}

pub(crate) fn all(shaders: u64, has_tensor_cores: bool) -> Vec<Check> {
    let random = move |gpu: &Context| {
        Ok(Outcome::Agreed { calls: oracle::values::compare(gpu, 0..shaders).compared })
    };
    let mut checks = vec![
        Check::new("probe", probe),
        Check::new("copies", copies),
        Check::new("scans and sorts", |gpu| passed(parallel::all(gpu, 100_000))),
        Check::new("gradient norm", norm),
        Check::new("AdamW", adamw),
        Check::new("layers in f32", |gpu| passed(layers::all::<f32>(gpu))),
        Check::new("layers in f16", halves),
        Check::new("quantised layers and sampling", |gpu| passed(layers::quantised(gpu))),
        Check::new("rewritten shaders", rewritten),
        Check::new("checks at run time", faults),
        Check::new("grids from the GPU", grids),
        Check::new("random shaders", random),
    ];
    checks.extend(has_tensor_cores.then(|| Check::new("tensor cores", tensor_cores)));
    checks
}

impl Check {
    pub(crate) fn new(name: &'static str, run: impl Fn(&Context) -> Finding + 'static) -> Self {
        Self { name, run: Box::new(run) }
    }
}

fn passed(check: impl Future<Output = wgpu_barrier_kernels::Result<()>>) -> Finding {
    block_on(check)?;
    Ok(Outcome::Passed)
}

fn probe(gpu: &Context) -> Finding {
    let probed = Context::builder().probe(true).wrap(gpu.device(), gpu.queue())?;
    match probed.verdict().ok_or("it did not start")?.wait().outcome {
        wgpu_barrier::Outcome::Passed => Ok(Outcome::Passed),
        other => Err(format!("{other:?}").into()),
    }
}

fn copies(gpu: &Context) -> Finding {
    block_on(kernels::columns(gpu, Columns { rows: 100, stride: 48, offset: 16, width: 16 }));
    block_on(kernels::columns(gpu, Columns { rows: 333, stride: 17, offset: 5, width: 7 }));
    block_on(kernels::accumulation(gpu, 5001));
    Ok(Outcome::Passed)
}

fn norm(gpu: &Context) -> Finding {
    let mut rng = fastrand::Rng::with_seed(1);
    for scale in [1.0, 1e20, 1e-25] {
        let tensors = [1, 255, 4096, 700_001].map(|len| noise(&mut rng, len, scale));
        block_on(kernels::norm_and_clip(gpu, Norm::Two, &tensors));
    }
    Ok(Outcome::Passed)
}

fn adamw(gpu: &Context) -> Finding {
    for amsgrad in [false, true] {
        block_on(kernels::adamw(gpu, &[257, 4096, 0, 3, 200_000], amsgrad, 3, 1));
    }
    Ok(Outcome::Passed)
}

fn halves(gpu: &Context) -> Finding {
    if !gpu.features().contains(Features::SHADER_F16) {
        return Ok(Outcome::NotRun { reason: "the adapter has no f16" });
    }
    block_on(rewrites::padded_tail(gpu));
    passed(layers::all::<f16>(gpu))
}

fn tensor_cores(gpu: &Context) -> Finding {
    if gpu.encoder().cooperative_matrices().is_empty() {
        return Ok(Outcome::NotRun { reason: "the adapter has none" });
    }
    passed(layers::product::tensor_cores(gpu))
}

fn rewritten(gpu: &Context) -> Finding {
    block_on(rewrites::widened_pointers(gpu));
    block_on(rewrites::widened_loop_bound(gpu));
    block_on(rewrites::awkward_for_a_back_end(gpu));
    Ok(Outcome::Passed)
}

fn faults(gpu: &Context) -> Finding {
    block_on(everyday::all(gpu));
    Ok(Outcome::Passed)
}

fn grids(gpu: &Context) -> Finding {
    block_on(everyday::grids_from_the_gpu(gpu));
    Ok(Outcome::Passed)
}
