//! The cost of dispatches, of checked submissions and of readback, beside raw wgpu.

mod checked;
mod dispatch;
mod raw;
mod readback;
mod timing;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

fn main() -> timing::Outcome {
    let gpu = timing::open(Default::default())?;
    dispatch::run(&gpu)?;
    dispatch::long_pass(&gpu, "host, one pass")?;
    checked::run(&gpu)?;
    readback::run(&gpu)?;
    let software = wgpu_barrier::Context::builder().probe(false).force_fallback_adapter(true);
    dispatch::long_pass(&software.blocking()?, "host, one pass in software")
}
