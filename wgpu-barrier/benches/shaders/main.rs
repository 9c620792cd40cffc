//! Everyday shaders through the safe API, beside the same WGSL on raw wgpu.

mod checks;
mod everyday;
mod raw;
mod sanitizer;
#[path = "../runtime/timing.rs"]
mod timing;
mod unproved;

fn main() -> timing::Outcome {
    let gpu = timing::open(Default::default())?;
    checks::run(&gpu)?;
    unproved::run(&gpu)?;
    sanitizer::run(&gpu)
}
