//! Each back end computes what the model does.
//!
//! `VALUES=5000` runs the first 5,000 random shaders, and `VALUES=17..18` runs one.

use oracle::values::{Tally, compare};
use wgpu_barrier::{Context, ContextBuilder};

use crate::seeds::seeds;

const DEFAULT_SHADERS: u64 = 120;

fn compare_on(builder: ContextBuilder) {
    let gpu = builder.sanitize(false).blocking().unwrap();
    let seeds = seeds("VALUES", DEFAULT_SHADERS);
    let Tally { compared, proved } = compare(&gpu, seeds.clone());
    let info = gpu.adapter_info();
    println!(
        "shaders {seeds:?} on {} ({}): {compared} calls agree, of which {proved} are proved",
        info.name, info.backend
    );
    assert!(seeds.count() < 100 || proved > 200);
}

#[test]
fn the_device_computes_what_the_model_does() {
    compare_on(Context::builder());
}

#[test]
#[cfg(target_os = "linux")]
fn opengl_computes_what_the_model_does() {
    compare_on(Context::builder().backends(wgpu_barrier::wgpu::Backends::GL));
}
