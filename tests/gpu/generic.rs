//! Kernels that are generic over their element types, and constants that Rust gets from the shader.

use wgpu_barrier::{Buffer, Grid, Kernel, Read, Result, Shader, WgslFloat, Write, f16};

use crate::support::*;

#[derive(Kernel)]
#[kernel(wgsl = "gpu/pieces/convert.wgsl", types(In = [f32, f16], Out = [f32, f16]), proved)]
#[kernel(constants(LANES, LARGEST, workgroup_size))]
struct Convert<'p, In, Out> {
    factor: In,
    src: Read<'p, [In]>,
    dst: Write<'p, [Out]>,
}

fn convert<In: WgslFloat, Out: WgslFloat>(factor: In, src: &Buffer<[In]>) -> Result<Vec<Out>> {
    let mut dst = gpu().zeros(src.len())?;
    let workgroups = src.len().div_ceil(Convert::<In, Out>::LANES as usize);
    run(
        gpu(),
        Convert { factor, src: src.read(), dst: dst.write() },
        Grid::workgroups(workgroups),
    )?;
    gpu().read(dst.read()).wait()
}

#[test]
fn with_f16_one_struct_runs_with_each_choice_of_its_types() -> Test {
    let halves = |values: [f32; 3]| values.map(f16::from_f32);
    let wide = gpu().buffer_from(&[1.0f32, 2.0, 3.0])?;
    let narrow = gpu().buffer_from(&halves([1.0, 2.0, 3.0]))?;
    assert_eq!(convert::<f32, f32>(0.5, &wide)?, [0.5, 1.0, 1.5]);
    assert_eq!(convert::<f32, f16>(0.5, &wide)?, halves([0.5, 1.0, 1.5]));
    assert_eq!(convert::<f16, f32>(f16::NEG_ONE, &narrow)?, [-1.0, -2.0, -3.0]);
    assert_eq!(convert::<f16, f16>(f16::NEG_ONE, &narrow)?, halves([-1.0, -2.0, -3.0]));

    let shader =
        Shader::from_source(&include_str!("pieces/convert.wgsl").replace("* factor", "+ factor"))?;
    let mut dst = gpu().zeros::<f32>(3)?;
    let kernel = Convert { factor: f16::ONE, src: narrow.read(), dst: dst.write() };
    run(gpu(), shader.with(kernel)?, Grid::threads(3))?;
    assert_eq!(fetch(gpu(), dst.read()), [2.0, 3.0, 4.0]);
    Ok(())
}

#[test]
fn only_the_types_that_need_a_feature_ask_for_it() -> Test {
    let gpu = bare();
    let src = gpu.buffer_from(&[1.0f32])?;
    let convert = |src, dst| Convert::<f32, f32> { factor: 1.0, src, dst };
    run(gpu, convert(src.read(), gpu.zeros(1)?.write()), Grid::threads(1))?;
    let mut halves = gpu.zeros::<f16>(1)?;
    let kernel = Convert { factor: 1.0, src: src.read(), dst: halves.write() };
    let error = run(gpu, kernel, Grid::threads(1)).unwrap_err().to_string();
    assert!(
        error.starts_with("kernel `Convert<f32, f16>` needs the feature SHADER_F16"),
        "{error}"
    );
    Ok(())
}

#[test]
fn constants_have_the_shaders_values_and_types() {
    #[derive(Kernel)]
    #[kernel(constants(OPEN, TILE, RATE, IS_ON, SIDES, ZEROS, TABLE, workgroup_size))]
    #[kernel(source = "
        const OPEN = 3 * -4;
        const TILE: u32 = 1u << 6u;
        const RATE = 0.25;
        const IS_ON = TILE > 8u;
        const SIDES = vec3(vec2(TILE), 2u);
        const ZEROS = vec2f();
        const TABLE = array(vec2(1, 2), vec2(3, 4));
        override depth = 2u;
        @compute @workgroup_size(TILE / 2u, 1, depth) fn main() { const TILE = 5; }
    ")]
    struct Known {}

    assert_eq!(Known::OPEN, -12i32);
    assert_eq!(Known::TILE, 64u32);
    assert_eq!(Known::RATE, 0.25f32);
    assert_eq!([Known::IS_ON], [true]);
    assert_eq!(Known::SIDES, [64u32, 64, 2]);
    assert_eq!(Known::ZEROS, [0f32; 2]);
    assert_eq!(Known::TABLE, [[1, 2], [3, 4]]);
    assert_eq!(Known::WORKGROUP_SIZE, [32, 1, 2]);
    assert_eq!(Convert::<f32, f32>::WORKGROUP_SIZE, [2, 1, 1]);
    assert_eq!(Convert::<f32, f16>::LARGEST, f16::from_f32(1000.0));
    assert_eq!(Convert::<f16, f32>::LARGEST, 1000f32);
}
