//! What a dispatch does with its kernel's proof: it checks the conditions, and picks a pipeline.

use checks::proved::{Shape, failure, refusals};
use wgpu_barrier::format::R32Uint;
use wgpu_barrier::{Error, Grid, Kernel, Read, Texture, Variable, WgslType, Write, f16, wgpu};

use crate::support::*;

#[test]
fn a_proved_kernel_refuses_a_call_that_would_race_or_stray() {
    pollster::block_on(refusals(gpu()));
    pollster::block_on(refusals(&builder().keep_runtime_checks(true).blocking().unwrap()));
}

#[derive(Kernel)]
#[kernel(proved, wgsl = "shaders/rows.wgsl")]
struct ChangingRows<'p> {
    shape: &'p Variable<Shape>,
    dst: Write<'p, [u32]>,
}

#[test]
fn a_replay_is_refused_if_its_variables_no_longer_meet_the_conditions() -> Test {
    let mut dst = gpu().zeros::<u32>(16)?;
    let shape = Variable::new(Shape { rows: 1, width: 4, stride: 4 });
    let grid = Variable::new([1u32, 1]);
    let mut encoder = gpu().encoder();
    encoder.run(ChangingRows { shape: &shape, dst: dst.write() }, Grid::workgroups(&grid))?;
    let plan = encoder.into_plan()?;

    let mut encoder = gpu().encoder();
    encoder.replay(&plan)?;
    shape.set(Shape { rows: 5, width: 4, stride: 4 });
    assert_refused!(
        encoder.replay(&plan),
        Error::ConditionFailed { .. },
        "`ChangingRows`",
        "24 against 20"
    );
    grid.set([0, 1]);
    encoder.replay(&plan)?;
    grid.set([1, 1]);
    shape.set(Shape { rows: 4, width: 4, stride: 4 });
    encoder.replay(&plan)?;
    encoder.submit()?;
    assert_eq!(fetch(gpu(), dst.read()), [[2; 4], [1; 4], [1; 4], [1; 4]].concat());
    Ok(())
}

#[test]
fn a_call_that_has_passed_clears_no_other_grid_on_the_same_buffers() -> Test {
    #[derive(Kernel)]
    #[kernel(
        proved,
        source = "@group(0) @binding(0) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { dst[id.x] = 1u; }"
    )]
    struct Unguarded<'p> {
        dst: Write<'p, [u32]>,
    }

    let mut dst = gpu().zeros(4)?;
    let mut encoder = gpu().encoder();
    let mut run = |threads| encoder.run(Unguarded { dst: dst.write() }, Grid::threads(threads));
    run(4)?;
    assert_refused!(run(5), Error::ConditionFailed { .. }, "`Unguarded`");
    Ok(run(4)?)
}

#[test]
fn a_refusal_names_the_buffer_the_line_and_the_least_length_that_would_do() -> Test {
    #[derive(Kernel)]
    #[kernel(
        proved,
        source = "@group(0) @binding(0) var<uniform> size: vec2u;
        @group(0) @binding(1) var<storage> table: array<u32>;
        @group(0) @binding(2) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x >= arrayLength(&dst) { return; }
            dst[id.x] = table[id.x / size.x % size.y * size.x + id.x % size.x];
        }"
    )]
    struct Repeat<'p> {
        size: [u32; 2],
        table: Read<'p, [u32]>,
        dst: Write<'p, [u32]>,
    }

    let mut dst = gpu().zeros::<u32>(1000)?;
    let mut repeat = |len| {
        let table = gpu().zeros::<u32>(len)?;
        let kernel = Repeat { size: [64, 3], table: table.read(), dst: dst.write() };
        run(gpu(), kernel, Grid::threads(1000))
    };
    assert_refused!(
        repeat(128),
        Error::ConditionFailed { .. },
        "`table` has 128 elements, and line 6 needs 192",
        "source:6: dst[id.x] = table["
    );
    repeat(192)?;
    Ok(())
}

#[test]
fn a_size_that_is_given_as_a_float_is_converted_as_the_shader_does() -> Test {
    #[derive(Kernel)]
    #[kernel(
        proved,
        source = "
        @group(0) @binding(0) var<uniform> size: vec2f;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(4, 4) fn main(@builtin(global_invocation_id) id: vec3u) {
            if all(id.xy < vec2u(size)) { dst[id.y * u32(size.x) + id.x] = 1u; }
        }"
    )]
    struct Fill<'p> {
        size: [f32; 2],
        dst: Write<'p, [u32]>,
    }

    let mut dst = gpu().zeros::<u32>(6)?;
    let mut fill = |size| run(gpu(), Fill { size, dst: dst.write() }, Grid::workgroups(1));
    for size in [[4.0, 2.0], [f32::NAN, 2.0], [-1.0, 2.0], [1e20, 2.0]] {
        assert_refused!(fill(size), Error::ConditionFailed { .. }, "`dst`");
    }
    fill([3.9, 2.5])?;
    assert_eq!(fetch(gpu(), dst.read()), [1; 6]);
    Ok(())
}

#[test]
fn a_grid_is_held_to_the_axes_that_a_shader_ignores_unless_that_is_allowed() -> Test {
    macro_rules! fill {
        ($name:ident $(, $($more:tt)*)?) => {
            #[derive(Kernel)]
            #[kernel(source = "
                @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
                @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lane: u32) { dst[lane] = 7u; }
            " $(, $($more)*)?)]
            struct $name<'p> {
                dst: Write<'p, [u32]>,
            }
        };
    }
    fill!(Flat);
    fill!(Allowed, allow(shared_write, reason = "each workgroup writes the same"));

    let mut dst = gpu().zeros::<u32>(4)?;
    let sides = gpu().buffer_with(&[2, 1, 1])?;
    for grid in [Grid::workgroups(2), Grid::workgroups([1, 2]), Grid::indirect(sides.read())] {
        assert_refused!(
            run(gpu(), Flat { dst: dst.write() }, grid),
            Error::BadGrid { .. },
            "the same place"
        );
    }
    run(gpu(), Allowed { dst: dst.write() }, Grid::workgroups([2, 2]))?;
    assert_eq!(fetch(gpu(), dst.read()), [7; 4]);
    Ok(())
}

#[test]
fn what_the_host_cannot_know_must_be_safe_for_all_values() -> Test {
    #[derive(Kernel)]
    #[kernel(proved, wgsl = "shaders/rows.wgsl")]
    struct InBuffer<'p> {
        shape: Read<'p, Shape>,
        dst: Write<'p, [u32]>,
    }

    #[derive(Kernel)]
    #[kernel(
        proved,
        source = "
        @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) { dst[id.x] = 1u; }
    "
    )]
    struct Unguarded<'p> {
        dst: Write<'p, [u32]>,
    }

    let mut dst = gpu().zeros::<u32>(8)?;
    let shape = gpu().buffer_with(&Shape { rows: 1, width: 1, stride: 1 })?;
    assert_refused!(
        run(gpu(), InBuffer { shape: shape.read(), dst: dst.write() }, Grid::workgroups(1)),
        Error::ConditionFailed { .. },
        "the host cannot know `shape."
    );
    let sides = gpu().buffer_with(&[1, 1, 1])?;
    let count = gpu().buffer_with(&3)?;
    let mut unguarded = |grid| {
        let result = run(gpu(), Unguarded { dst: dst.write() }, grid);
        result.map_err(|error| error.to_string())
    };
    assert!(unguarded(Grid::indirect(sides.read())).unwrap_err().contains("262140 against 8"));
    assert!(unguarded(Grid::count(count.read(), 9)).unwrap_err().contains("12 against 8"));
    unguarded(Grid::count(count.read(), 8))?;
    assert_eq!(fetch(gpu(), dst.read()), [1, 1, 1, 1, 0, 0, 0, 0]);
    Ok(())
}

#[test]
fn a_proved_kernel_that_ignores_an_axis_takes_a_grid_from_the_gpu() -> Test {
    #[derive(Kernel)]
    #[kernel(
        proved,
        source = "
        @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < arrayLength(&dst) { dst[id.x] += 1u; }
        }"
    )]
    struct Guarded<'p> {
        dst: Write<'p, [u32]>,
    }

    let mut dst = gpu().zeros::<u32>(4)?;
    let sides = gpu().buffer_with(&[1, 1, 1])?;
    run(gpu(), Guarded { dst: dst.write() }, Grid::indirect(sides.read()))?;
    let count = gpu().buffer_with(&4)?;
    run(gpu(), Guarded { dst: dst.write() }, Grid::count(count.read(), 100))?;
    assert_eq!(fetch(gpu(), dst.read()), [2; 4]);
    Ok(())
}

#[test]
fn conditions_see_overrides_signed_values_tails_halves_and_textures() -> Test {
    #[derive(WgslType)]
    struct Table {
        header: [u32; 3],
        rows: Vec<[u32; 2]>,
    }

    #[derive(Kernel)]
    #[kernel(
        proved,
        one_workgroup,
        source = "
        struct Table { header: array<u32, 3>, rows: array<array<u32, 2>> }
        @id(7) override laneCount = 1u;
        @group(0) @binding(0) var<uniform> shift: i32;
        @group(0) @binding(1) var<storage> table: Table;
        @group(0) @binding(2) var image: texture_storage_2d<r32uint, write>;
        @compute @workgroup_size(laneCount) fn main(@builtin(local_invocation_index) t: u32) {
            textureStore(image, vec2(0u, t), vec4(table.rows[i32(t) + shift][1]));
        }
    "
    )]
    struct Lookup<'p> {
        lane_count: u32,
        shift: i32,
        table: Read<'p, Table>,
        image: Write<'p, Texture<R32Uint>>,
    }

    let table = gpu().buffer_with(&Table { header: [0; 3], rows: vec![[0; 2]; 5] })?;
    let mut image = gpu().texture([1, 4])?;
    let mut look_up = |lane_count, shift| {
        let kernel = Lookup { lane_count, shift, table: table.read(), image: image.write() };
        run(gpu(), kernel, Grid::workgroups(1))
    };
    look_up(4, 1)?;
    assert_eq!(
        failure(look_up(4, 2)),
        ("laneCount + shift <= arrayLength(&table.rows)".into(), 6, 5)
    );
    assert_eq!(failure(look_up(4, -1)), ("0 <= shift".into(), 0, -1));
    assert_eq!(failure(look_up(5, 0)), ("laneCount <= textureDimensions(image).y".into(), 5, 4));

    #[derive(Kernel)]
    #[kernel(
        proved,
        source = "
        enable f16;
        @group(0) @binding(0) var<storage, read_write> x: array<f16>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] = 1.0; }
    "
    )]
    struct Halves<'p> {
        x: Write<'p, [f16]>,
    }

    let mut x = gpu().zeros::<f16>(3)?;
    let result = run(gpu(), Halves { x: x.write() }, Grid::threads(4));
    if gpu().features().contains(wgpu::Features::SHADER_F16) {
        assert_eq!(failure(result), ("num_workgroups.x <= arrayLength(&x)".into(), 4, 3));
    } else {
        assert_refused!(result, Error::MissingFeature { .. });
    }
    Ok(())
}

/// Its first loop ends only if `limit` leaves room for a step. Its second is not proved to end.
#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<uniform> limit: u32;
    @group(0) @binding(1) var<storage, read_write> total: atomic<u32>;
    @compute @workgroup_size(4) fn main() {
        var sum = 0u;
        for (var i = 0u; i < limit; i += 16u) {
            sum++;
            if f32(sum) > 2.5 { break; }
        }
        for (var round = 0u; round < 2u; round++) {
            var seen = atomicLoad(&total);
            loop {
                let swap = atomicCompareExchangeWeak(&total, seen, seen + sum);
                if swap.exchanged { break; }
                seen = swap.old_value;
            }
        }
    }
")]
struct Turns<'p> {
    limit: &'p Variable<u32>,
    total: Write<'p, u32>,
}

#[test]
fn without_proved_a_call_that_fails_a_condition_runs_with_the_checks() -> Test {
    for keeps_checks in [false, true] {
        let gpu = builder().sanitize(false).keep_runtime_checks(keeps_checks).blocking()?;
        let mut total = gpu.buffer_with(&0)?;
        let limit = Variable::new(20);
        let mut encoder = gpu.encoder();
        encoder.run(Turns { limit: &limit, total: total.write() }, Grid::workgroups(1))?;
        let plan = encoder.into_plan()?;
        let mut expected = 0;
        for (value, turns) in [(20, 2), (u32::MAX, 3), (1, 1)] {
            limit.set(value);
            let mut encoder = gpu.encoder();
            encoder.replay(&plan)?;
            encoder.run(Turns { limit: &limit, total: total.write() }, Grid::workgroups(1))?;
            encoder.submit()?;
            expected += 2 * 4 * 2 * turns;
            assert_eq!(fetch(&gpu, total.read()), expected);
        }
        let drops_checks = !keeps_checks && has_elided_checks(&gpu);
        assert_eq!(gpu.stats().pipelines > 1, drops_checks);
    }
    Ok(())
}

#[test]
fn a_variable_that_decides_no_check_costs_no_second_pipeline() -> Test {
    // Only its freedom from races depends on `last`, and wgpu has no check for those.
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<uniform> last: u32;
        @group(0) @binding(1) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
            let index = min(id.x, last);
            if index >= arrayLength(&out) { return; }
            for (var turn = 0u; turn < 3u; turn++) { out[index] += 1u; }
        }
    ")]
    struct Clamped<'p> {
        last: &'p Variable<u32>,
        out: Write<'p, [u32]>,
    }

    let gpu = builder().sanitize(false).keep_runtime_checks(false).blocking()?;
    let mut out = gpu.zeros(3)?;
    let last = Variable::new(1);
    let mut encoder = gpu.encoder();
    encoder.run(Clamped { last: &last, out: out.write() }, Grid::workgroups(1))?;
    let plan = encoder.into_plan()?;
    for (value, expected) in [(1, [3, 3, 0]), (2, [6, 6, 0])] {
        last.set(value);
        let mut encoder = gpu.encoder();
        encoder.replay(&plan)?;
        encoder.submit()?;
        assert_eq!(fetch(&gpu, out.read()), expected);
    }
    assert_eq!(gpu.stats().pipelines, 1);
    Ok(())
}

#[test]
fn a_kernel_runs_only_on_subgroups_of_the_sizes_that_it_declares() -> Test {
    macro_rules! dispatch {
        ($($size:literal),*) => {{
            #[derive(Kernel)]
            #[kernel(subgroup_sizes($($size),*), source = "@compute @workgroup_size(1) fn main() {}")]
            struct Sized {}
            run(gpu(), Sized {}, Grid::workgroups(1))
        }};
    }
    let wgpu::AdapterInfo { subgroup_min_size: least, subgroup_max_size: most, .. } =
        gpu().adapter_info();
    dispatch!(4, 8, 16, 32, 64, 128)?;
    for (size, result) in [(8, dispatch!(8)), (32, dispatch!(32))] {
        if (least, most) == (size, size) {
            result?;
        } else {
            assert_refused!(
                result,
                Error::SubgroupSize { .. },
                &format!("[{size}]"),
                &format!("from {least} to {most}")
            );
        }
    }
    Ok(())
}

#[test]
fn an_indirect_grid_past_the_limit_is_skipped_even_where_wgpu_does_not_check_it() -> Test {
    #[derive(Kernel)]
    #[kernel(
        proved,
        allow(skipped_grid, reason = "what runs is to be counted"),
        source = "
        @group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>, 64>;
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
            atomicAdd(&counts[id.x / 1024u], 1u);
        }"
    )]
    struct Count<'p> {
        counts: Write<'p, [u32; 64]>,
    }

    const NAME: &str =
        "proofs::an_indirect_grid_past_the_limit_is_skipped_even_where_wgpu_does_not_check_it";
    if !is_alone(NAME, &[("WGPU_VALIDATION_INDIRECT_CALL", "0")]) {
        return Ok(());
    }
    let (device, queue) = foreign_device(wgpu::Limits::default());
    let wrapped = builder().sanitize(false).wrap(&device, &queue)?;
    let opened = builder().sanitize(false).limits(wgpu::Limits::default()).blocking()?;
    for gpu in [&wrapped, &opened] {
        let grids = gpu.buffer_from(&[[100_000, 1, 1], [1, 1, 65_536], [3, 2, 1]])?;
        let mut counts = gpu.buffer_with(&[0; 64])?;
        for index in 0..3 {
            let grid = Grid::indirect(grids.read().element(index)?);
            run(gpu, Count { counts: counts.write() }, grid)?;
        }
        assert_eq!(fetch(gpu, counts.read()).iter().sum::<u32>(), 6);
    }

    // No kernel can look at this one first.
    let unbindable = crate::wrapping::raw_buffer(&device, 12, wgpu::BufferUsages::INDIRECT);
    let unbindable = wrapped.labelled("grid").import::<[u32; 3]>(&unbindable)?;
    let mut counts = wrapped.buffer_with(&[0; 64])?;
    let refused =
        run(&wrapped, Count { counts: counts.write() }, Grid::indirect(unbindable.read()));
    assert_refused!(refused, Error::MissingUsage { .. }, "STORAGE");
    Ok(())
}

#[test]
fn with_subgroups_a_proved_kernel_runs_only_on_the_sizes_that_proofs_cover() -> Test {
    #[derive(Kernel)]
    #[kernel(
        proved,
        source = "
        enable subgroups;
        @compute @workgroup_size(8) fn main(@builtin(subgroup_size) size: u32) {
            var by_quad = array(1, 2);
            by_quad[min(size / 4u - 1u, 1u)] = 0;
        }"
    )]
    struct Quads {}

    const NAME: &str =
        "proofs::with_subgroups_a_proved_kernel_runs_only_on_the_sizes_that_proofs_cover";
    // This gives lavapipe subgroups of 2.
    if !is_alone(NAME, &[("LP_NATIVE_VECTOR_WIDTH", "64")]) {
        return Ok(());
    }
    let result = run(gpu(), Quads {}, Grid::workgroups(1));
    match gpu().adapter_info().subgroup_min_size {
        4.. => result?,
        _ => assert_refused!(result, Error::SubgroupSize { .. }, "[4, 8, 16, 32, 64, 128]"),
    }
    Ok(())
}

fn has_elided_checks(gpu: &wgpu_barrier::Context) -> bool {
    let acts_as_metal = std::env::var("DEVICE").is_ok_and(|device| device == "metal");
    gpu.adapter_info().backend == wgpu::Backend::Vulkan && !acts_as_metal
}
