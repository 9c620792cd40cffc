//! OpenGL gives the right values, or an error.

use std::sync::LazyLock;

use wgpu_barrier::dimension::D2Array;
use wgpu_barrier::format::Rg32Float;
use wgpu_barrier::{
    Context, Error, Grid, Kernel, Mat2, Mat3, Matrix, Outcome, Read, Texture, WgslType, Write, wgpu,
};

use crate::readback::slow_download;
use crate::support::*;

fn opengl() -> &'static Context {
    static GPU: LazyLock<Context> =
        LazyLock::new(|| builder().backends(wgpu::Backends::GL).probe(true).blocking().unwrap());
    &GPU
}

#[derive(Clone, Copy, WgslType)]
struct Spaced {
    first: f32,
    #[wgsl(align = 16)]
    second: f32,
}

macro_rules! kernels {
    ($($name:ident, $entry:literal, $field:ident: $ty:ty;)*) => {$(
        #[derive(Kernel)]
        #[kernel(wgsl = "shaders/opengl.wgsl", entry = $entry, one_workgroup)]
        struct $name<'p> {
            $field: $ty,
            out: Write<'p, f32>,
        }
    )*};
}

kernels! {
    Square, "read_square", square: Mat2;
    Wide, "read_wide", wide: Matrix<3, 2>;
    Tall, "read_tall", tall: Mat3;
    Stored, "read_stored", stored: Read<'p, Mat2>;
    Aligned, "read_spaced", spaced: Read<'p, Spaced>;
    Layered, "read_layers", layers: Read<'p, Texture<Rg32Float, D2Array>>;
}

#[test]
fn what_is_not_proved_is_checked() -> Test {
    let gpu = builder().backends(wgpu::Backends::GL).sanitize(false).on_notice(drop).blocking()?;
    pollster::block_on(checks::everyday::all(&gpu));
    Ok(())
}

#[test]
fn the_probe_passes_and_a_long_wait_ends() -> Test {
    assert_eq!(opengl().verdict().unwrap().wait().outcome, Outcome::Passed);
    assert_eq!(slow_download(opengl(), 200)?.wait()?, [1]);
    assert_eq!(pollster::block_on(slow_download(opengl(), 200)?)?, [1]);
    Ok(())
}

#[test]
fn a_layout_that_opengl_would_misread_is_refused() -> Test {
    let mut out = opengl().buffer_with(&0.0)?;
    let one = || Grid::threads(1);
    let refused = run(opengl(), Square { square: Mat2::default(), out: out.write() }, one());
    assert_refused!(refused, Error::BadBinding { field: "square", .. }, "OpenGL", "mat2x2");
    let refused = run(opengl(), Wide { wide: Matrix::default(), out: out.write() }, one());
    assert_refused!(refused, Error::BadBinding { field: "wide", .. }, "OpenGL", "mat3x2");
    let spaced = opengl().buffer_with(&Spaced { first: 1.0, second: 2.0 })?;
    let refused = run(opengl(), Aligned { spaced: spaced.read(), out: out.write() }, one());
    assert_refused!(refused, Error::BadBinding { .. }, "`Spaced.second` is 4 in OpenGL and 16");
    Ok(())
}

#[test]
fn the_other_matrices_are_read_rightly() -> Test {
    let mut out = opengl().buffer_with(&0.0)?;
    let stored = opengl().buffer_with(&Mat2::from([[0.0, 0.0], [0.0, 5.0]]))?;
    run(opengl(), Stored { stored: stored.read(), out: out.write() }, Grid::threads(1))?;
    assert_eq!(fetch(opengl(), out.read()), 5.0);
    let tall = Mat3::from([[0.0; 3], [0.0; 3], [0.0, 0.0, 6.0]]);
    run(opengl(), Tall { tall, out: out.write() }, Grid::threads(1))?;
    assert_eq!(fetch(opengl(), out.read()), 6.0);
    Ok(())
}

/// wgpu 30 would take the first for no array, and the second for a cube.
#[test]
fn an_array_of_a_format_that_cannot_be_stored_to_is_read_rightly_or_refused() -> Test {
    for (size, is_mistaken) in [([2, 1, 1], true), ([2, 2, 6], true), ([2, 1, 6], false)] {
        let made = opengl().texture::<Rg32Float, D2Array>(size);
        if is_mistaken && cfg!(wgpu_30) {
            assert_refused!(made, Error::BadTexture { .. }, "OpenGL", "D2Array");
            continue;
        }
        let mut layers = made?;
        let mut texels = vec![[0.0; 2]; size.iter().product()];
        texels[1] = [3.0, 4.0];
        let mut out = opengl().buffer_with(&0.0)?;
        let mut encoder = opengl().encoder();
        encoder.upload_texture(layers.write(), &texels)?;
        encoder.run(Layered { layers: layers.read(), out: out.write() }, Grid::threads(1))?;
        encoder.submit()?;
        assert_eq!(fetch(opengl(), out.read()), 4.0, "{size:?}");
    }
    Ok(())
}

#[test]
fn wgpus_checks_stay_whatever_is_proved() -> Test {
    // Vulkan compiles this twice, since its loop is proved to end only for the first limit.
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<uniform> limit: u32;
        @compute @workgroup_size(1) fn main() {
            for (var i = 0u; i < limit; i += 16u) { if f32(i) > 40.0 { break; } }
        }
    ")]
    struct Steps {
        limit: u32,
    }

    for (backends, pipelines) in [(wgpu::Backends::VULKAN, 2), (wgpu::Backends::GL, 1)] {
        let gpu = builder().backends(backends).sanitize(false).keep_runtime_checks(false);
        let gpu = gpu.blocking()?;
        for limit in [20, u32::MAX] {
            run(&gpu, Steps { limit }, Grid::workgroups(1))?;
        }
        assert_eq!(gpu.stats().pipelines, pipelines, "{backends:?}");
    }
    Ok(())
}

#[test]
fn a_kernel_means_what_wgsl_says() -> Test {
    // It divides by zero on purpose.
    let gpu = builder().backends(wgpu::Backends::GL).sanitize(false).blocking()?;
    crate::miscompiled::assert_means_what_wgsl_says(&gpu)
}
