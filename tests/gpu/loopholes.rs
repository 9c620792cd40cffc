//! Attempts to get past a token or a proof through run-time shaders, `Encased`, scratch buffers, generic
//! kernels and dropped checks. Those that do not compile are in `compile/`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use checks::proved::failure;
use wgpu_barrier::{Encased, Error, Grid, Kernel, Shader, Variable, Write, f16};

use crate::support::*;

/// Its proof needs `count <= arrayLength(&dst)`.
const MARK: &str = "
    @group(0) @binding(0) var<uniform> count: u32;
    @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
    @compute @workgroup_size(1) fn main() { for (var i = 0u; i < count; i++) { dst[i] = count; } }";

#[derive(Kernel)]
#[kernel(one_workgroup, proved)]
struct Mark<'p> {
    count: &'p Variable<u32>,
    dst: Write<'p, [u32]>,
}

fn one<'p>() -> Grid<'p> {
    Grid::workgroups(1)
}

#[test]
fn a_loaded_shader_does_not_inherit_the_proof_of_one_that_was_dropped() -> Test {
    let count = Variable::new(4);
    let mut dst = gpu().zeros(4)?;
    let mut mark = |text: &str| {
        let shader = Shader::from_source(text)?;
        run(gpu(), shader.with(Mark { count: &count, dst: dst.write() })?, one())
    };
    // The allocator is likely to give each the address of the last.
    for _ in 0..5 {
        mark(MARK)?;
        assert_refused!(
            mark(&MARK.replace("dst[i]", "dst[i + 1u]")),
            Error::ConditionFailed { .. }
        );
    }
    Ok(())
}

#[test]
fn a_loaded_shader_does_not_inherit_the_proof_of_its_structs_own() -> Test {
    use checks::proved::{Rows, Shape};

    let mut dst = gpu().zeros(4)?;
    let shape = Shape { rows: 1, width: 4, stride: 4 };
    run(gpu(), Rows { shape, dst: dst.write() }, one())?;
    let strays = Shader::from_source(
        "struct Shape { rows: u32, width: u32, stride: u32 }
        @group(0) @binding(0) var<uniform> shape: Shape;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
            dst[shape.width + id.x] = 1u;
        }",
    )?;
    let refused = run(gpu(), strays.with(Rows { shape, dst: dst.write() })?, one());
    assert_refused!(refused, Error::ConditionFailed { .. }, "shape.width");
    Ok(())
}

#[test]
fn a_shader_that_suits_a_write_does_not_suit_a_read_of_the_same_name() -> Test {
    mod reader {
        #[derive(wgpu_barrier::Kernel)]
        #[kernel(one_workgroup, proved)]
        pub(super) struct Mark<'p> {
            count: &'p wgpu_barrier::Variable<u32>,
            dst: wgpu_barrier::Read<'p, [u32]>,
        }
    }

    let shader = Shader::from_source(MARK)?;
    shader.check::<Mark<'_>>()?;
    assert_refused!(shader.check::<reader::Mark<'_>>(), Error::BadShader { .. }, "is a `Read`");
    Ok(())
}

#[test]
fn a_loaded_shader_is_held_to_the_hazards_of_a_shared_buffer() -> Test {
    let shader = Shader::from_source(MARK)?;
    let count = Variable::new(1);
    let dst = gpu().zeros(1)?.into_shared();
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("twice");
    pass.dispatch(shader.with(Mark { count: &count, dst: dst.write() })?, one())?;
    let refused = pass.dispatch(shader.with(Mark { count: &count, dst: dst.write() })?, one());
    assert_refused!(refused, Error::Hazard { .. }, "Mark::dst");
    Ok(())
}

#[test]
fn no_field_can_say_that_an_absent_buffer_is_there() -> Test {
    #[derive(Kernel)]
    #[kernel(one_workgroup, proved)]
    struct Claims<'p> {
        has_dst: bool,
        dst: Option<Write<'p, [u32]>>,
    }

    let shader = Shader::from_source(
        "override has_dst: bool;
        @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(1) fn main() { if has_dst { dst[1000] = 1u; } }",
    )?;
    assert_refused!(shader.check::<Claims<'_>>(), Error::BadShader { .. }, "has_dst");
    Ok(())
}

#[test]
fn a_shader_that_ignores_an_absent_buffer_is_held_to_the_length_of_its_placeholder() -> Test {
    #[derive(Kernel)]
    #[kernel(one_workgroup, proved)]
    struct Ignores<'p> {
        dst: Option<Write<'p, [u32]>>,
    }

    let shader = Shader::from_source(
        "override has_dst: bool;
        @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(1) fn main() { dst[100000] = u32(has_dst); }",
    )?;
    let refused = run(gpu(), shader.with(Ignores { dst: None })?, one());
    assert_refused!(refused, Error::ConditionFailed { .. }, "arrayLength(&dst)");
    Ok(())
}

#[test]
fn a_value_that_encodes_differently_each_time_runs_as_it_was_checked() -> Test {
    /// It is small and large by turns.
    struct Fickle(Arc<AtomicUsize>);

    impl AsRef<[u32; 2]> for Fickle {
        fn as_ref(&self) -> &[u32; 2] {
            &[[2, 0], [1 << 20, 0]][self.0.fetch_add(1, Ordering::Relaxed) % 2]
        }
    }

    impl AsMut<[u32; 2]> for Fickle {
        fn as_mut(&mut self) -> &mut [u32; 2] {
            unreachable!("a uniform is never read back")
        }
    }

    impl From<[u32; 2]> for Fickle {
        fn from(_: [u32; 2]) -> Self {
            Self(Arc::default())
        }
    }

    encase::impl_vector!(2, Fickle, u32; using AsRef AsMut From);

    #[derive(Kernel)]
    #[kernel(one_workgroup, proved)]
    #[kernel(source = "
        @group(0) @binding(0) var<uniform> place: vec2u;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(1) fn main() { dst[place.x] += place.x; }
    ")]
    struct Put<'p> {
        place: Encased<Fickle>,
        dst: Write<'p, [u32]>,
    }

    let looks = Arc::new(AtomicUsize::new(0));
    let mut dst = gpu().zeros(4)?;
    let mut put =
        || run(gpu(), Put { place: Encased(Fickle(looks.clone())), dst: dst.write() }, one());
    put()?;
    assert_refused!(put(), Error::ConditionFailed { .. }, "place.x");
    assert_eq!(fetch(gpu(), dst.read()), [0, 0, 2, 0]);
    Ok(())
}

#[test]
fn an_encased_float_in_a_struct_is_checked_as_the_integer_that_the_shader_sees() -> Test {
    // encase tells the sizes of a struct's members, and not their types.
    #[derive(encase::ShaderType)]
    struct Settings {
        count: f32,
    }

    #[derive(Kernel)]
    #[kernel(one_workgroup, proved)]
    struct Mistyped<'p> {
        settings: Encased<Settings>,
        dst: Write<'p, [u32]>,
    }

    let shader = Shader::from_source(
        "struct Settings { count: u32 }
        @group(0) @binding(0) var<uniform> settings: Settings;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(1) fn main() {
            for (var i = 0u; i < settings.count; i++) { dst[i] = 1u; }
        }",
    )?;
    let mut dst = gpu().zeros(4)?;
    let settings = Encased(Settings { count: 1.0 });
    let kernel = shader.with(Mistyped { settings, dst: dst.write() })?;
    let (_, count, len) = failure(run(gpu(), kernel, one()));
    assert_eq!([count, len], [1f32.to_bits().into(), 4]);
    Ok(())
}

#[test]
fn the_padding_of_an_encased_struct_shows_no_earlier_owners_bytes() -> Test {
    #[derive(encase::ShaderType)]
    struct Gappy {
        #[shader(size(16))]
        value: u32,
    }

    let gpu = own_gpu();
    drop(gpu.buffer_from(&[u32::MAX; 4])?);
    gpu.sync().wait()?;
    let gappy = gpu.buffer_from(&[Encased(Gappy { value: 7 })])?;
    assert_eq!(fetch(&gpu, gappy.read().cast::<[u32]>()?), [7, 0, 0, 0]);
    Ok(())
}

#[test]
fn a_shorter_loan_of_the_same_scratch_memory_is_held_to_its_own_length() -> Test {
    let gpu = own_gpu();
    let shader = Shader::from_source(MARK)?;
    let count = Variable::new(100);
    let mut encoder = gpu.encoder();
    let mut mark = |len| {
        let mut dst = encoder.scratch(len)?;
        encoder.run(shader.with(Mark { count: &count, dst: dst.write() })?, one())
    };
    mark(100)?;
    let live_bytes = gpu.stats().live_bytes;
    assert_eq!(failure(mark(99)), ("count <= arrayLength(&dst)".into(), 100, 99));
    assert_eq!(gpu.stats().live_bytes, live_bytes);
    Ok(())
}

#[test]
fn scratch_memory_that_is_reused_after_a_forgotten_pass_is_not_in_that_pass() -> Test {
    let mut kept = gpu().zeros(1)?;
    let mut encoder = gpu().encoder();
    let mut first = encoder.scratch(1)?;
    encoder.run(Increment { data: first.write() }, one())?;
    let mut pass = encoder.pass("forgotten");
    pass.dispatch(affine(5, first.read(), kept.write()), one())?;
    std::mem::forget(pass);
    drop(first);

    let mut second = encoder.scratch(1)?;
    encoder.run(Increment { data: second.write() }, one())?;
    encoder.submit()?;
    assert_eq!([&kept, &second].map(|buffer| fetch(gpu(), buffer.read())[0]), [6, 1]);
    Ok(())
}

#[test]
fn scratch_memory_cannot_be_reached_through_wgpu() -> Test {
    let scratch = gpu().encoder().scratch::<u32>(1)?;
    assert_refused!(scratch.raw(), Error::NotLendable { .. });
    Ok(())
}

#[test]
fn with_f16_each_type_of_a_generic_kernel_is_held_to_its_own_length_of_the_same_bytes() -> Test {
    #[derive(Kernel)]
    #[kernel(one_workgroup, proved, types(T = [f32, f16]), source = "
        alias T = f32;
        @group(0) @binding(0) var<uniform> index: u32;
        @group(0) @binding(1) var<storage, read_write> dst: array<T>;
        @compute @workgroup_size(1) fn main() { dst[index] = 1.0; }
    ")]
    struct Put<'p, T> {
        index: u32,
        dst: Write<'p, [T]>,
    }

    let mut halves = gpu().zeros::<f16>(4)?;
    run(gpu(), Put { index: 3, dst: halves.write() }, one())?;
    let refused = run(gpu(), Put { index: 3, dst: halves.write().cast::<[f32]>()? }, one());
    assert_refused!(refused, Error::ConditionFailed { .. }, "against 2");
    Ok(())
}

#[test]
fn a_text_cannot_give_a_generic_kernels_alias_another_type() -> Test {
    #[derive(Kernel)]
    #[kernel(one_workgroup, types(T = [f32, f16]))]
    struct Put<'p, T> {
        dst: Write<'p, [T]>,
    }

    let shader = Shader::from_source(
        "alias T = f32;
        @group(0) @binding(0) var<storage, read_write> dst: array<f32>;
        @compute @workgroup_size(1) fn main() { dst[0] = f32(T(1.0)); }",
    )?;
    shader.check::<Put<'_, f32>>()?;
    assert_refused!(shader.check::<Put<'_, f16>>(), Error::BadShader { .. }, "f16");
    Ok(())
}

#[test]
fn a_variable_that_changes_as_it_is_read_runs_as_it_was_checked() -> Test {
    let leader = Arc::new(Variable::new(1u32));
    let is_armed = Arc::new(AtomicBool::new(false));
    let count = leader.map({
        let leader = Arc::downgrade(&leader);
        let is_armed = is_armed.clone();
        move |count| {
            if is_armed.swap(false, Ordering::Relaxed) {
                leader.upgrade().unwrap().set(1 << 20);
            }
            count
        }
    });
    let mut dst = gpu().zeros(4)?;
    let mut recorder = gpu().encoder();
    recorder
        .run(Shader::from_source(MARK)?.with(Mark { count: &count, dst: dst.write() })?, one())?;
    let plan = recorder.into_plan()?;

    leader.set(2);
    is_armed.store(true, Ordering::Relaxed);
    let mut encoder = gpu().encoder();
    encoder.replay(&plan)?;
    assert_refused!(encoder.replay(&plan), Error::ConditionFailed { .. });
    encoder.submit()?;
    assert_eq!(fetch(gpu(), dst.read()), [2, 2, 0, 0]);
    Ok(())
}

#[test]
fn a_plan_within_a_plan_is_checked_again_too() -> Test {
    let count = Variable::new(4);
    let mut dst = gpu().zeros(4)?;
    let mut inner = gpu().encoder();
    inner.run(Shader::from_source(MARK)?.with(Mark { count: &count, dst: dst.write() })?, one())?;
    let mut outer = gpu().encoder();
    outer.replay(&inner.into_plan()?)?;
    let outer = outer.into_plan()?;

    count.set(5);
    assert_refused!(gpu().encoder().replay(&outer), Error::ConditionFailed { .. }, "5 against 4");
    Ok(())
}

#[test]
fn a_replay_that_fails_a_condition_gets_its_checks_back_and_leaves_the_neighbours_alone() -> Test {
    #[derive(Kernel)]
    #[kernel(one_workgroup, allow(out_of_bounds, reason = "that is what is tried"))]
    struct Unproved<'p> {
        count: &'p Variable<u32>,
        dst: Write<'p, [u32]>,
    }

    let gpu = own_gpu();
    let count = Variable::new(64);
    let mut buffers = Vec::from_iter((0..3).map(|_| gpu.zeros::<u32>(64).unwrap()));
    let kernel = Unproved { count: &count, dst: buffers[1].write() };
    let mut recorder = gpu.encoder();
    recorder.run(Shader::from_source(MARK)?.with(kernel)?, one())?;
    let plan = recorder.into_plan()?;

    count.set(4096);
    let mut encoder = gpu.encoder();
    encoder.replay(&plan)?;
    encoder.submit()?;
    let contents = Vec::from_iter(buffers.iter().map(|buffer| fetch(&gpu, buffer.read())));
    assert_eq!(contents, [[0; 64], [4096; 64], [0; 64]]);
    Ok(())
}
