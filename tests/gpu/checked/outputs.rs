//! An `Out` must be written whole.

use checks::everyday::Double;
use wgpu_barrier::format::R32Uint;
use wgpu_barrier::sanitizer::Fault;
use wgpu_barrier::{Context, Error, Grid, Kernel, Out, Read, Shader, Texture, Vec4};

use super::{finding, plain};
use crate::support::*;

#[derive(Kernel)]
struct Fill<'p> {
    width: u32,
    data: Read<'p, [u32]>,
    dst: Out<'p, [Vec4<u32>]>,
}

/// How many values of 24 vectors `body` writes if those are not all, and whether it was checked.
fn fill(gpu: &Context, body: &str, width: u32, threads: [usize; 2]) -> (Option<u64>, bool) {
    let shader = Shader::from_source(&format!(
        "@group(0) @binding(0) var<uniform> width: u32;
        @group(0) @binding(1) var<storage> data: array<u32>;
        @group(0) @binding(2) var<storage, read_write> dst: array<vec4u>;
        const ONE = vec4(1u);
        @compute @workgroup_size(2, 1) fn main(@builtin(global_invocation_id) id: vec3u) {{
            let i = id.x;
            {body}
        }}"
    ))
    .unwrap();
    let data = gpu.buffer_from(&Vec::from_iter((0..24).rev())).unwrap();
    let mut dst = gpu.zeros(24).unwrap();
    let mut encoder = gpu.encoder();
    let kernel = shader.with(Fill { width, data: data.read(), dst: dst.out() }).unwrap();
    encoder.run(kernel, Grid::threads(threads)).unwrap();
    let profile = encoder.submit_profiled().unwrap().wait().unwrap();
    let is_checked =
        profile.spans()[0].checks.iter().any(|check| check.what.contains("all of `dst`"));
    match gpu.read(dst.read()).wait() {
        Ok(_) => (None, is_checked),
        Err(Error::Sanitizer(report))
            if let Fault::Unwritten { written, .. } = report.findings[0].fault =>
        {
            (Some(written), is_checked)
        }
        Err(other) => panic!("{body}: {other}"),
    }
}

#[test]
fn with_timestamps_a_write_by_id_is_proved_whole_for_a_call_that_covers_it() {
    let gpu = plain();
    for body in [
        "if i < width { dst[i] = ONE; }",
        "if i >= min(width, arrayLength(&dst)) { return; } dst[i] = ONE;",
        "if i >= width { return; } if data[i] > 3u { dst[i] = ONE; } else { dst[i] = ONE + ONE; }",
    ] {
        assert_eq!(fill(&gpu, body, 24, [24, 1]), (None, false), "{body}");
        assert_eq!(fill(&gpu, body, 24, [22, 1]), (Some(22), true), "{body}");
        assert_eq!(fill(&gpu, body, 23, [24, 1]), (Some(23), true), "{body}");
    }
    let rows = "if i < width && id.y < 4u { dst[id.y * width + i] = ONE; }";
    assert_eq!(fill(&gpu, rows, 6, [6, 4]), (None, false));
    assert_eq!(fill(&gpu, rows, 6, [4, 4]), (Some(16), true));
    assert_eq!(fill(&gpu, rows, 6, [6, 3]), (Some(18), true));
    assert_eq!(fill(&gpu, rows, 5, [6, 9]), (Some(20), true));
}

#[test]
fn with_timestamps_any_other_way_to_write_it_is_counted() {
    let gpu = plain();
    for (body, written) in [
        ("dst[data[i]] = ONE;", None),
        ("dst[data[i] / 2u] = ONE;", Some(12)),
        ("if data[i] != 5u { dst[i] = ONE; }", Some(23)),
        ("if data[i] == 5u { return; } dst[i] = ONE;", Some(23)),
        (
            "if i < 5u { for (var j = i; j < 24u; j += 5u) { dst[j] = ONE; dst[j] = ONE + j; } }",
            None,
        ),
        ("for (var j = 0u; j < data[i]; j++) { dst[i] = ONE; }", Some(23)),
        ("for (var j = 0u; j < 4u; j++) { dst[i][j] = i; }", None),
        ("dst[i].x = i; dst[i].z = i; if i == 0u { dst[i] = ONE; }", Some(50)),
    ] {
        assert_eq!(fill(&gpu, body, 0, [24, 1]), (written, true), "{body}");
    }
}

#[test]
fn a_grid_that_is_empty_writes_nothing() -> Test {
    let gpu = plain();
    let src = gpu.zeros(10)?;
    let mut dst = gpu.zeros(10)?;
    let rounded_down = Grid::workgroups(dst.len() / 64);
    assert_refused!(
        run(&gpu, Double { src: src.read(), dst: dst.out() }, rounded_down),
        Error::BadGrid { .. },
        "`dst`"
    );
    run(&gpu, Double { src: src.read(), dst: dst.out().slice(..0)? }, Grid::threads(0))?;
    let none = gpu.buffer_with(&0)?;
    run(&gpu, Double { src: src.read(), dst: dst.out() }, Grid::count(none.read(), 10))?;
    assert!(matches!(finding(&gpu, dst.read()).fault, Fault::Unwritten { written: 0, .. }));
    Ok(())
}

#[test]
fn a_texture_and_an_optional_buffer_can_be_outputs() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        override has_corner: bool;
        @group(0) @binding(0) var image: texture_storage_2d<r32uint, write>;
        @group(0) @binding(1) var<storage, read_write> corner: u32;
        @compute @workgroup_size(4, 4) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureStore(image, id.xy, vec4(id.x));
            if has_corner && all(id.xy == vec2(11u)) { corner = 1u; }
        }
    ")]
    struct Paint<'p> {
        image: Out<'p, Texture<R32Uint>>,
        corner: Option<Out<'p, u32>>,
    }

    let gpu = plain();
    let mut image = gpu.texture([6, 5])?;
    let mut corner = gpu.buffer_with(&0)?;
    for (sides, has_corner, expected) in [
        ([6, 5], false, None),
        ([12, 12], true, None),
        ([6, 4], false, Some("`image` is an `Out`, and only 24 of its 30")),
        ([6, 5], true, Some("`corner` is an `Out`, and only 0 of its 1")),
    ] {
        run(
            &gpu,
            Paint { image: image.out(), corner: has_corner.then(|| corner.out()) },
            Grid::threads(sides),
        )?;
        let message = gpu.sync().wait().err().map(|error| error.to_string());
        assert_eq!(message.as_deref().and_then(|text| text.split(" values").next()), expected);
    }
    Ok(())
}
