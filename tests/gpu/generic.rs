//! Kernels that vary in their element types or their constants, and constants that Rust gets from
//! the shader.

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

#[derive(Clone, Copy)]
enum Pace {
    Plain,
    Fast,
    Backward,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = "gpu/pieces/count.wgsl", constants(START, STEP, workgroup_size))]
struct Count<'p> {
    #[variant(Plain)]
    #[variant(Fast, STEP = 3, LANES = 4)]
    #[variant(Backward, STEP = -0.5, IS_FROM_START = false)]
    pace: Pace,
    x: Write<'p, [f32]>,
}

#[test]
fn each_variant_runs_with_its_own_constants_in_a_loaded_shader_too() -> Test {
    let doubled = include_str!("pieces/count.wgsl").replace("= origin +", "= 2 * origin +");
    let shader = Shader::from_source(&doubled)?;
    assert_eq!(shader.check::<Count>()?.workgroup_size, None);
    for (pace, expected, expected_loaded) in [
        (Pace::Plain, [10.0, 11.0, 0.0, 0.0], [20.0, 21.0, 0.0, 0.0]),
        (Pace::Fast, [10.0, 13.0, 16.0, 19.0], [20.0, 23.0, 26.0, 29.0]),
        (Pace::Backward, [0.0, -0.5, 0.0, 0.0], [0.0, -0.5, 0.0, 0.0]),
    ] {
        let mut x = gpu().zeros(4)?;
        run(gpu(), Count { pace, x: x.write() }, Grid::workgroups(1))?;
        assert_eq!(fetch(gpu(), x.read()), expected);
        run(gpu(), shader.with(Count { pace, x: x.write() })?, Grid::workgroups(1))?;
        assert_eq!(fetch(gpu(), x.read()), expected_loaded);
    }

    let mut too_short = gpu().zeros(2)?;
    let kernel = Count { pace: Pace::Fast, x: too_short.write() };
    let error = run(gpu(), kernel, Grid::workgroups(1)).unwrap_err().to_string();
    assert!(error.starts_with("cannot dispatch `Count::Fast`"), "{error}");
    Ok(())
}

#[test]
fn a_constant_that_differs_between_variants_is_a_function() {
    assert_eq!(Count::START, 10.0);
    assert_eq!([Pace::Plain, Pace::Fast, Pace::Backward].map(Count::step), [1.0, 3.0, -0.5]);
    assert_eq!(const { Count::workgroup_size(Pace::Fast) }, [4, 1, 1]);
}
