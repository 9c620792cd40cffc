//! What naga would compile wrongly is rewritten first.

use wgpu_barrier::{Context, Grid, Kernel, Shader, Write};

use crate::support::*;

#[derive(Kernel)]
#[kernel(wgsl = "shaders/miscompiled.wgsl", one_workgroup)]
struct Miscompiled<'p> {
    width: u32,
    zero: u32,
    out: Write<'p, [u32; 29]>,
}

pub(crate) fn assert_means_what_wgsl_says(gpu: &Context) -> Test {
    let mut out = gpu.buffer_with(&[0; 29])?;
    run(gpu, Miscompiled { width: 3, zero: 0, out: out.write() }, Grid::workgroups(1))?;
    let out = fetch(gpu, out.read());
    assert_eq!(out[..6], [3, 3, 3, 7, 7, 10], "vectors of zeros");
    assert_eq!(out[6..9], [123, 6, 130], "values from a loop's body");
    let integers = [0, 70, i32::MIN, 0, 9, -3, 2, -2, 4].map(i32::cast_unsigned);
    assert_eq!(out[9..18], integers);
    assert_eq!(out[18..21], [4, 5, 6], "beside an infinity");
    assert_eq!(out[21..25], [141_924, 321_654, 192_633, 3219], "products");
    assert_eq!(out[25..], [7, 30_303, 29_403, 60], "sums of products");
    Ok(())
}

#[test]
fn a_kernel_means_what_wgsl_says() -> Test {
    assert_means_what_wgsl_says(unsanitized())
}

#[test]
fn what_a_back_end_would_refuse_is_avoided() {
    pollster::block_on(checks::rewrites::awkward_for_a_back_end(gpu()));
}

#[test]
fn a_long_sum_is_rewritten_too() -> Test {
    #[derive(Kernel)]
    #[kernel(one_workgroup)]
    struct Sum<'p> {
        x: Write<'p, u32>,
    }

    let shader = Shader::from_source(&format!(
        "@group(0) @binding(0) var<storage, read_write> x: u32;
        @compute @workgroup_size(1) fn main() {{ x = (1u << x){}; }}",
        " + x".repeat(500)
    ))?;
    let mut x = unsanitized().buffer_with(&33)?;
    run(unsanitized(), shader.with(Sum { x: x.write() })?, Grid::workgroups(1))?;
    assert_eq!(fetch(unsanitized(), x.read()), 2 + 500 * 33);
    Ok(())
}
