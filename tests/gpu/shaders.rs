//! What real shaders use: overrides, several entry points and groups, and grids from the GPU.

use wgpu_barrier::{Atomic, Error, Grid, Kernel, Read, Vec2, WgslType, Write, op, wgpu};

use crate::support::*;

#[derive(Kernel)]
#[kernel(source = "
    override blockSize: u32 = 4;
    @id(7) override STEP: u32;
    override doubled = false;
    @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
    @compute @workgroup_size(blockSize) fn main() { atomicAdd(&total, select(STEP, 2u * STEP, doubled)); }
")]
struct Count<'p> {
    block_size: u32,
    step: u32,
    total: Atomic<'p, u32>,
}

#[test]
fn each_value_of_an_override_has_one_pipeline_and_the_grid_follows_it() -> Test {
    let gpu = own_gpu();
    for (block_size, step, expected) in [(4, 1, 12), (64, 1, 64), (4, 3, 36), (4, 1, 12)] {
        let mut total = gpu.buffer_with(&0u32)?;
        run(&gpu, Count { block_size, step, total: total.atomic() }, Grid::threads(10))?;
        assert_eq!(fetch(&gpu, total.read()), expected);
    }
    assert_eq!(gpu.stats().pipelines, 3);
    Ok(())
}

#[test]
fn an_overridden_workgroup_size_is_held_to_the_limits() -> Test {
    let mut total = gpu().buffer_with(&0u32)?;
    let mut count = |block_size| {
        run(gpu(), Count { block_size, step: 1, total: total.atomic() }, Grid::threads(1))
    };
    assert_refused!(count(257), Error::LimitExceeded { .. }, "Count", "257", "256");
    assert_refused!(count(0), Error::BadGrid { .. }, "Count");
    Ok(())
}

#[test]
fn a_grid_takes_the_integers_that_a_program_has() -> Test {
    let count = |grid: Grid<'static>| {
        let mut total = gpu().buffer_with(&0u32)?;
        run(gpu(), Count { block_size: 1, step: 1, total: total.atomic() }, grid)?;
        Ok(fetch(gpu(), total.read()))
    };
    assert_eq!(count(Grid::threads(5u32))?, 5);
    assert_eq!(count(Grid::threads([2u32, 3]))?, 6);
    assert_eq!(count(Grid::threads([2usize, 4]))?, 8);
    assert_eq!(count(Grid::workgroups([2, 3, 4]))?, 24);
    assert_refused!(count(Grid::threads([2, -1])), Error::BadGrid { .. }, "Count", "-1", "0");
    Ok(())
}

#[test]
fn a_grid_comes_from_the_gpu() -> Test {
    let workgroups = gpu().buffer_with(&[2u32, 3, 1])?;
    let live = gpu().buffer_with(&9u32)?;
    let grids = [
        (Grid::indirect(workgroups.read()), 24),
        (Grid::count(live.read(), 100), 12),
        (Grid::count(live.read(), 9), 12),
    ];
    for (grid, expected) in grids {
        let mut total = gpu().buffer_with(&0u32)?;
        run(gpu(), Count { block_size: 4, step: 1, total: total.atomic() }, grid)?;
        assert_eq!(fetch(gpu(), total.read()), expected);
    }
    Ok(())
}

#[test]
fn entry_points_reuse_a_slot_and_bindings_have_any_group_and_name() -> Test {
    macro_rules! kernel {
        ($entry:literal, $($item:tt)*) => {
            #[derive(Kernel)]
            #[kernel(entry = $entry, source = "
                @group(0) @binding(0) var<storage, read_write> box: u32;
                @group(0) @binding(0) var<uniform> scaleFactor: u32;
                @group(2) @binding(5) var<storage, read_write> in: array<u32>;
                @group(3) @binding(1) var<storage, read_write> outValues: array<u32>;
            ", source = "
                @compute @workgroup_size(1) fn choose() { box = 3u; }
                @compute @workgroup_size(1) fn apply(@builtin(workgroup_id) id: vec3u) {
                    outValues[id.x] = scaleFactor * in[id.x];
                }
            ")]
            $($item)*
        };
    }
    kernel!(
        "choose",
        #[kernel(one_workgroup)]
        struct Choose<'p> {
            r#box: Write<'p, u32>,
        }
    );
    kernel!(
        "apply",
        struct Apply<'a, 'b> {
            scale_factor: Read<'a, u32>,
            #[wgsl(name = "in")]
            input: Read<'a, [u32]>,
            out_values: Write<'b, [u32]>,
        }
    );

    let mut factor = gpu().buffer_with(&0)?;
    let input = gpu().buffer_from(&[1, 2])?;
    let mut out = gpu().zeros(2)?;
    assert_refused!(
        run(gpu(), Choose { r#box: factor.write() }, Grid::workgroups(2)),
        Error::BadGrid { .. },
        "one_workgroup"
    );
    run(gpu(), Choose { r#box: factor.write() }, Grid::workgroups(1))?;
    run(
        gpu(),
        Apply { scale_factor: factor.read(), input: input.read(), out_values: out.write() },
        Grid::threads(2),
    )?;
    assert_eq!(fetch(gpu(), out.read()), [3, 6]);
    Ok(())
}

#[test]
fn a_grid_with_an_axis_that_the_shader_ignores_is_refused() -> Test {
    let mut x = gpu().zeros::<u32>(4)?;
    assert_refused!(
        run(gpu(), Increment { data: x.write() }, Grid::threads([4, 2])),
        Error::BadGrid { .. },
        "Increment"
    );
    Ok(())
}

#[test]
fn dispatches_share_an_atomic_under_contention() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<storage, read> values: array<i32>;
        @group(0) @binding(1) var<storage, read_write> least: atomic<i32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { atomicMin(&least, values[id.x]); }
    ")]
    struct Least<'p> {
        values: Read<'p, [i32]>,
        least: Atomic<'p, i32, op::Min>,
    }

    let values =
        gpu().buffer_from(&Vec::from_iter((0..8192).map(|x| (x - 5000) * (x - 5000) - 7)))?;
    let mut least = gpu().buffer_with(&i32::MAX)?;
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("least");
    let token = least.atomic();
    for values in values.read().chunks(1024)? {
        pass.dispatch(Least { values, least: token }, Grid::threads(1024))?;
    }
    pass.end();
    encoder.submit()?;
    assert_eq!(fetch(gpu(), least.read()), -7);
    Ok(())
}

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
    @compute @workgroup_size(64) fn main(@builtin(subgroup_invocation_id) lane: u32) {
        let sum = subgroupAdd(2u);
        if lane == 0u { atomicAdd(&total, sum); }
    }
")]
struct SubgroupSum<'p> {
    total: Atomic<'p, u32>,
}

#[test]
fn with_subgroups_a_sum_runs() -> Test {
    let mut total = gpu().buffer_with(&0u32)?;
    run(gpu(), SubgroupSum { total: total.atomic() }, Grid::workgroups(3))?;
    assert_eq!(fetch(gpu(), total.read()), 384);
    Ok(())
}

#[test]
fn a_missing_feature_is_named_with_its_kernel() -> Test {
    let gpu = builder().optional_features(wgpu::Features::empty()).blocking()?;
    let mut total = gpu.buffer_with(&0)?;
    let halves = gpu.zeros(4)?;
    let mut out = gpu.buffer_with(&Default::default())?;
    let refused = run(&gpu, SubgroupSum { total: total.atomic() }, Grid::workgroups(1));
    assert_refused!(refused, Error::MissingFeature { .. }, "SubgroupSum", "SUBGROUP");
    let refused = run(
        &gpu,
        crate::layout::Widen { halves: halves.read(), out: out.write() },
        Grid::threads(1),
    );
    assert_refused!(refused, Error::MissingFeature { .. }, "Widen", "SHADER_F16");
    assert_refused!(
        gpu.encoder().submit_profiled(),
        Error::MissingFeature { .. },
        "TIMESTAMP_QUERY"
    );
    Ok(())
}

#[test]
fn a_feature_that_no_type_gives_away_is_named_too() -> Test {
    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = r#"
        enable wgpu_debug_printf;
        @group(0) @binding(0) @coherent var<storage, read_write> out: u32;
        @compute @workgroup_size(1) fn main() { debugPrintf("%u", out); }
    "#
    )]
    struct Print<'p> {
        out: Write<'p, u32>,
    }

    let mut out = gpu().buffer_with(&0)?;
    assert_refused!(
        run(gpu(), Print { out: out.write() }, Grid::workgroups(1)),
        Error::MissingFeature { .. },
        "MEMORY_DECORATION_COHERENT"
    );
    Ok(())
}

#[test]
fn with_immediates_each_dispatch_has_its_own() -> Test {
    #[derive(WgslType)]
    struct Line {
        slope: u32,
        intercept: Vec2<u32>,
    }

    #[derive(Kernel)]
    #[kernel(source = "
        struct Line { slope: u32, intercept: vec2u }
        var<immediate> line: Line;
        @group(0) @binding(0) var<uniform> factor: u32;
        @group(0) @binding(1) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            data[id.x] = factor * (line.slope * data[id.x] + line.intercept.y);
        }
    ")]
    struct Apply<'p> {
        factor: u32,
        line: Line,
        data: Write<'p, [u32]>,
    }

    let line = |slope, intercept| Line { slope, intercept: Vec2::new(0, intercept) };
    let gpu = builder().optional_features(wgpu::Features::IMMEDIATES).blocking()?;
    let mut data = gpu.buffer_from(&[1, 2])?;
    let mut encoder = gpu.encoder();
    encoder.run(Apply { factor: 1, line: line(2, 3), data: data.write() }, Grid::threads(2))?;
    encoder.run(Apply { factor: 2, line: line(10, 1), data: data.write() }, Grid::threads(2))?;
    encoder.submit()?;
    assert_eq!(fetch(&gpu, data.read()), [102, 142]);

    let gpu = builder().optional_features(wgpu::Features::empty()).blocking()?;
    let mut data = gpu.buffer_from(&[1])?;
    let apply = Apply { factor: 1, line: line(1, 1), data: data.write() };
    assert_refused!(run(&gpu, apply, Grid::threads(1)), Error::MissingFeature { .. }, "IMMEDIATES");
    Ok(())
}

#[test]
fn a_view_of_the_written_buffer_is_read_through_typed_pointers() {
    pollster::block_on(checks::rewrites::widened_pointers(gpu()));
}

#[test]
fn a_view_of_the_written_buffer_bounds_a_loop_of_barriers() {
    pollster::block_on(checks::rewrites::widened_loop_bound(gpu()));
}

#[test]
fn long_chains_derive_and_run_from_a_thread_with_a_small_stack() -> Test {
    /// Doubles both lists of pieces once for each `*`.
    macro_rules! chains {
        ([* $($stars:tt)*] $($branch:literal)*; $($term:literal)*) => {
            chains!([$($stars)*] $($branch)* $($branch)*; $($term)* $($term)*);
        };
        ([] $($branch:literal)*; $($term:literal)*) => {
            #[derive(Kernel)]
            #[kernel(one_workgroup, source = "
                @group(0) @binding(0) var<storage, read> src: array<u32>;
                @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
                @compute @workgroup_size(1) fn main() {
                    let x = src[0];
                    let sum = 0u",
                $(source = $term,)*
                source = "; if x > 1u { dst[0] = sum; }",
                $(source = $branch,)*
                source = "}",
            )]
            struct Chains<'p> {
                src: Read<'p, [u32]>,
                dst: Write<'p, [u32]>,
            }
        };
    }
    // 256 branches, and 2,048 terms. The first branch is taken, since lavapipe gets deep ones wrong.
    chains!([********] "else if x == 1u { dst[0] = 1u; }"; "+ x + x + x + x + x + x + x + x");

    let apart_and_widened = || -> wgpu_barrier::Result<_> {
        let gpu = own_gpu();
        let src = gpu.buffer_from(&[2])?;
        let mut both = gpu.buffer_from(&[3; 128])?;
        run(&gpu, Chains { src: src.read(), dst: both.write() }, Grid::workgroups(1))?;
        let (src, dst) = both.write().split_at(64)?;
        run(&gpu, Chains { src: src.into_read(), dst }, Grid::workgroups(1))?;
        Ok(fetch(&gpu, both.read()))
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(apart_and_widened)?;
    let results = thread.join().unwrap()?;
    assert_eq!([results[0], results[64]], [2 * 2048, 2 * 2048 * 2048]);
    Ok(())
}

#[test]
fn dispatches_of_one_pass_share_atomics_of_each_operation() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<uniform> value: u32;
        @group(0) @binding(1) var<storage, read_write> sums: array<atomic<u32>>;
        @group(0) @binding(2) var<storage, read_write> least: atomic<i32>;
        @group(0) @binding(3) var<storage, read_write> most: atomic<u32>;
        @group(0) @binding(4) var<storage, read_write> in_all: atomic<u32>;
        @group(0) @binding(5) var<storage, read_write> in_any: atomic<u32>;
        @group(0) @binding(6) var<storage, read_write> parity: atomic<u32>;
        @compute @workgroup_size(1) fn main() {
            atomicAdd(&sums[0], value);
            atomicSub(&sums[1], value);
            atomicMin(&least, -i32(value));
            atomicMax(&most, value);
            atomicAnd(&in_all, value);
            atomicOr(&in_any, value);
            atomicXor(&parity, value);
        }
    ")]
    #[derive(Clone, Copy)]
    struct Fold<'p> {
        value: u32,
        sums: Atomic<'p, [u32], op::Add>,
        least: Atomic<'p, i32, op::Min>,
        most: Atomic<'p, u32, op::Max>,
        in_all: Atomic<'p, u32, op::And>,
        in_any: Atomic<'p, u32, op::Or>,
        parity: Atomic<'p, u32, op::Xor>,
    }

    let mut sums = gpu().buffer_from(&[0, 100])?;
    let mut least = gpu().buffer_with(&0)?;
    let mut words = [0, !0, 0, 0].map(|start| gpu().buffer_with(&start).unwrap());
    let [most, in_all, in_any, parity] = &mut words;
    let fold = Fold {
        value: 6,
        sums: sums.write().into_atomic(),
        least: least.atomic(),
        most: most.atomic(),
        in_all: in_all.atomic(),
        in_any: in_any.atomic(),
        parity: parity.atomic(),
    };
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("fold");
    pass.dispatch(fold, Grid::workgroups(1))?;
    pass.dispatch(Fold { value: 3, ..fold }, Grid::workgroups(1))?;
    pass.end();
    encoder.submit()?;
    assert_eq!(fetch(gpu(), sums.read()), [9, 91]);
    assert_eq!(fetch(gpu(), least.read()), -6);
    assert_eq!(words.map(|word| fetch(gpu(), word.read())), [6, 2, 7, 5]);
    Ok(())
}

#[test]
fn overrides_of_each_type_reach_the_shader() -> Test {
    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        override doubled = false;
        override shift: i32 = 0;
        override weight: f32 = 1.0;
        @group(0) @binding(0) var<storage, read_write> total: f32;
        @compute @workgroup_size(1) fn main() { total = select(1.0, 2.0, doubled) * weight + f32(shift); }
    "
    )]
    struct Weigh<'p> {
        doubled: bool,
        shift: i32,
        weight: f32,
        total: Write<'p, f32>,
    }

    let mut total = gpu().buffer_with(&0.0)?;
    let weigh = Weigh { doubled: true, shift: -1, weight: 2.25, total: total.write() };
    run(gpu(), weigh, Grid::workgroups(1))?;
    assert_eq!(fetch(gpu(), total.read()), 3.5);
    Ok(())
}

#[test]
fn every_finding_can_be_allowed() -> Test {
    #[derive(Kernel)]
    #[kernel(allow(shared_write, reason = "any one invocation's number will do"))]
    #[kernel(allow(in_place_race, missing_barrier, divergent_barrier, reason = "there is none"))]
    #[kernel(allow(split_atomic, float_bits_add, reason = "there is none"))]
    #[kernel(source = "
        @group(0) @binding(0) var<storage, read_write> winner: u32;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            winner = id.x + 1u;
        }
    ")]
    struct Elect<'p> {
        winner: Write<'p, u32>,
    }

    let mut winner = gpu().buffer_with(&0)?;
    run(gpu(), Elect { winner: winner.write() }, Grid::threads(64))?;
    assert!((1..=64).contains(&fetch(gpu(), winner.read())));
    Ok(())
}
