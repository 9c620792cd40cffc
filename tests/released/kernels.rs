//! Every kind of field, attribute, type and grid.

use wgpu_barrier::{
    Atomic, Context, Grid, Kernel, Mat2, Mat3, Mat4, Matrix, Read, Variable, Vec2, Vec3, Vec4,
    WgslType, Write, f16, op, wgpu,
};

use crate::{Scale, Test, fetch, gpu, run};

#[test]
fn a_pass_holds_dispatches_that_do_not_depend_on_each_other() -> Test {
    let src = gpu().buffer_from(&[1, 2, 3])?;
    let mut doubled = gpu().zeros(3)?;
    let mut tripled = gpu().zeros(3)?;
    let mut encoder = gpu().encoder();
    let mut pass = encoder.pass("wave");
    pass.dispatch(Scale { factor: 2, src: src.read(), dst: doubled.write() }, Grid::threads(3))?;
    pass.dispatch(Scale { factor: 3, src: src.read(), dst: tripled.write() }, Grid::threads(3))?;
    pass.end();
    let kernel = Scale { factor: 10, src: doubled.read(), dst: tripled.write() };
    encoder.run(kernel, Grid::workgroups([1, 1, 1]))?;
    encoder.submit()?;
    assert_eq!(fetch(tripled.read()), [20, 40, 60]);
    Ok(())
}

#[test]
fn files_and_text_are_joined_and_fields_are_matched_by_name() -> Test {
    #[derive(Kernel)]
    #[kernel(wgsl = ["released/shaders/bindings.wgsl", "released/shaders/entries.wgsl"])]
    #[kernel(source = "const CHOICE = 3u;", entry = "choose", one_workgroup)]
    struct Choose<'p> {
        r#box: Write<'p, u32>,
    }

    #[derive(Kernel)]
    #[kernel(
        source = "const CHOICE = 0u;",
        wgsl = "released/shaders/bindings.wgsl",
        wgsl = "released/shaders/entries.wgsl",
        entry = "apply"
    )]
    pub struct Apply<'a, 'b> {
        scale_factor: Read<'a, u32>,
        #[wgsl(name = "in")]
        pub input: Read<'a, [u32]>,
        out_values: Output<'b>,
    }
    type Output<'p> = Write<'p, [u32]>;

    let mut factor = gpu().buffer_with(&0)?;
    let input = gpu().buffer_from(&[1, 2])?;
    let mut out = gpu().zeros(2)?;
    run(Choose { r#box: factor.write() }, Grid::workgroups(1))?;
    let apply = Apply { scale_factor: factor.read(), input: input.read(), out_values: out.write() };
    run(apply, Grid::threads(2))?;
    assert_eq!(fetch(out.read()), [3, 6]);
    Ok(())
}

#[derive(Kernel)]
#[kernel(source = "
    override blockSize: u32 = 4;
    @id(7) override STEP: u32;
    override doubled = false;
    override shift: i32 = 0;
    override weight: f32 = 1.0;
    override untouched: u32 = 0;
    @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
    @compute @workgroup_size(blockSize) fn main() {
        atomicAdd(&total, select(STEP, 2u * STEP, doubled) * u32(weight) + u32(-shift) + untouched);
    }
")]
struct Count<'p> {
    block_size: u32,
    step: u32,
    doubled: bool,
    shift: i32,
    weight: f32,
    total: Atomic<'p, u32>,
}

#[test]
fn overrides_of_each_type_reach_the_shader_and_its_workgroup_size() -> Test {
    let mut total = gpu().buffer_with(&0)?;
    let count = Count {
        block_size: 8,
        step: 3,
        doubled: true,
        shift: -1,
        weight: 2.0,
        total: total.atomic(),
    };
    run(count, Grid::threads(10))?;
    assert_eq!(fetch(total.read()), 16 * 13);
    Ok(())
}

#[test]
fn each_kind_of_grid_runs_its_invocations() -> Test {
    let workgroups = gpu().buffer_with(&[2u32, 3, 1])?;
    let live = gpu().buffer_with(&9u32)?;
    let cases = [
        (Grid::threads(0), 0),
        (Grid::threads(5), 8),
        (Grid::threads([5, 2]), 16),
        (Grid::workgroups([2, 3, 2]), 48),
        (Grid::threads(&Variable::new(5u32)), 8),
        (Grid::indirect(workgroups.read()), 24),
        (Grid::count(live.read(), 100), 12),
        (Grid::count(live.read(), 4), 4),
    ];
    for (grid, invocations) in cases {
        let mut counter = gpu().buffer_with(&0)?;
        let total = counter.atomic();
        run(Count { block_size: 4, step: 1, doubled: false, shift: 0, weight: 1.0, total }, grid)?;
        assert_eq!(fetch(counter.read()), invocations);
    }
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
    assert_eq!(fetch(sums.read()), [9, 91]);
    assert_eq!(fetch(least.read()), -6);
    assert_eq!(words.map(|word| fetch(word.read())), [6, 2, 7, 5]);
    Ok(())
}

#[test]
fn immediates_come_by_value_and_from_a_variable() -> Test {
    macro_rules! kernel {
        ($name:ident, $lifetime:lifetime, $amount:ty) => {
            #[derive(Kernel)]
            #[kernel(
                one_workgroup,
                source = "
                var<immediate> amount: u32;
                @group(0) @binding(0) var<storage, read_write> total: u32;
                @compute @workgroup_size(1) fn main() { total += amount; }
            "
            )]
            struct $name<$lifetime> {
                amount: $amount,
                total: Write<$lifetime, u32>,
            }
        };
    }
    kernel!(ByValue, 'p, u32);
    kernel!(ByVariable, 'p, &'p Variable<u32>);

    let gpu = Context::builder().probe(false).features(wgpu::Features::IMMEDIATES).blocking()?;
    let mut total = gpu.buffer_with(&0)?;
    let mut encoder = gpu.encoder();
    encoder.run(ByValue { amount: 2, total: total.write() }, Grid::workgroups(1))?;
    let amount = Variable::new(40);
    encoder.run(ByVariable { amount: &amount, total: total.write() }, Grid::workgroups(1))?;
    let total = encoder.download(total.read())?;
    encoder.submit()?;
    assert_eq!(total.wait()?, 42);
    Ok(())
}

#[test]
fn a_reduction_with_barriers_and_a_subgroup_sum_derive_and_run() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<storage, read> values: array<u32>;
        @group(0) @binding(1) var<storage, read_write> sums: array<u32>;
        @group(0) @binding(2) var<storage, read_write> total: atomic<u32>;
        var<workgroup> partial: array<u32, 64>;
        @compute @workgroup_size(64) fn main(
            @builtin(workgroup_id) group: vec3u,
            @builtin(local_invocation_index) lane: u32,
            @builtin(subgroup_invocation_id) place: u32,
        ) {
            partial[lane] = values[group.x * 64u + lane];
            let sum = subgroupAdd(partial[lane]);
            if place == 0u { atomicAdd(&total, sum); }
            for (var half = 32u; half > 0u; half /= 2u) {
                workgroupBarrier();
                if lane < half { partial[lane] += partial[lane + half]; }
            }
            if lane == 0u { sums[group.x] = partial[0]; }
        }
    ")]
    struct Sum<'p> {
        values: Read<'p, [u32]>,
        sums: Write<'p, [u32]>,
        total: Atomic<'p, u32>,
    }

    let values = gpu().buffer_from(&Vec::from_iter(0..128))?;
    let mut sums = gpu().zeros(2)?;
    let mut total = gpu().buffer_with(&0)?;
    let sum = Sum { values: values.read(), sums: sums.write(), total: total.atomic() };
    run(sum, Grid::workgroups(2))?;
    assert_eq!(fetch(sums.read()), [2016, 6112]);
    assert_eq!(fetch(total.read()), 8128);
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
    run(Elect { winner: winner.write() }, Grid::threads(64))?;
    assert!((1..=64).contains(&fetch(winner.read())));
    Ok(())
}

#[test]
fn structs_with_attributes_and_a_runtime_tail_round_trip() -> Test {
    #[derive(Clone, Debug, PartialEq, WgslType)]
    struct Inner<T> {
        #[wgsl(size = 12, name = "tag")]
        label: T,
        #[wgsl(align = 32)]
        pair: Vec2<u32>,
    }

    #[derive(Debug, PartialEq, WgslType)]
    struct Scene {
        visit_count: u32,
        inner: [Inner<i32>; 2],
        turn: Mat3,
        points: Vec<Vec3>,
    }

    #[derive(Kernel)]
    #[kernel(source = "
        struct Inner { @size(12) tag: i32, @align(32) pair: vec2u }
        struct Scene {
            visitCount: atomic<u32>,
            @align(32) inner: array<Inner, 2>,
            turn: mat3x3f,
            points: array<vec3f>,
        }
        @group(0) @binding(0) var<storage, read_write> scene: Scene;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            atomicAdd(&scene.visitCount, arrayLength(&scene.points));
            scene.points[id.x] = scene.turn * scene.points[id.x];
            scene.inner[id.x].tag -= i32(scene.inner[id.x].pair.y);
        }
    ")]
    struct Turn<'p> {
        scene: Write<'p, Scene>,
    }

    let scene = |visit_count, labels: [i32; 2], points: [[f32; 3]; 2]| Scene {
        visit_count,
        inner: labels.map(|label| Inner { label, pair: Vec2::new(1, 10) }),
        turn: [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]].into(),
        points: points.map(Vec3::from).into(),
    };
    let mut buffer = gpu().buffer_with(&scene(1, [0, 5], [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]))?;
    run(Turn { scene: buffer.write() }, Grid::threads(2))?;
    assert_eq!(fetch(buffer.read()), scene(5, [-10, -5], [[3.0, 1.0, 2.0], [6.0, 4.0, 5.0]]));
    Ok(())
}

#[test]
fn a_uniform_struct_holds_vectors_matrices_and_glam_types() -> Test {
    #[derive(WgslType)]
    struct Parts {
        first: f32,
        position: glam::Vec3,
        small: Mat2,
        large: Mat4,
        tall: Matrix<2, 4>,
        turn: glam::Mat3,
        signs: [Vec4<i32>; 2],
    }

    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        struct Parts {
            first: f32,
            position: vec3f,
            small: mat2x2f,
            large: mat4x4f,
            tall: mat2x4f,
            turn: mat3x3f,
            signs: array<vec4i, 2>,
        }
        @group(0) @binding(0) var<uniform> parts: Parts;
        @group(0) @binding(1) var<storage, read_write> seen: array<f32, 7>;
        @compute @workgroup_size(1) fn main() {
            seen = array(
                parts.first, parts.position.z, parts.small[1].x, parts.large[3].w, parts.tall[1].z,
                parts.turn[2].z, f32(parts.signs[1].y),
            );
        }
    "
    )]
    struct Pick<'p> {
        parts: Parts,
        seen: Write<'p, [f32; 7]>,
    }

    let parts = Parts {
        first: 1.0,
        position: glam::vec3(0.0, 0.0, 2.0),
        small: [[0.0, 0.0], [3.0, 0.0]].into(),
        large: Matrix { columns: [[4.0; 4]; 4] },
        tall: [[0.0; 4], [0.0, 0.0, 5.0, 0.0]].into(),
        turn: glam::Mat3::IDENTITY * 6.0,
        signs: [Vec4::default(), Vec4 { x: 0, y: -7, z: 0, w: 0 }],
    };
    let mut seen = gpu().buffer_with(&[0.0; 7])?;
    run(Pick { parts, seen: seen.write() }, Grid::workgroups(1))?;
    assert_eq!(fetch(seen.read()), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, -7.0]);
    Ok(())
}

#[test]
fn halves_are_read_and_written() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        enable f16;
        @group(0) @binding(0) var<storage, read_write> halves: array<f16>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < arrayLength(&halves) { halves[id.x] *= 2.0h; }
        }
    ")]
    struct Double<'p> {
        halves: Write<'p, [f16]>,
    }

    let mut halves = gpu().buffer_from(&[1.5, 2.0, -4.0].map(f16::from_f32))?;
    run(Double { halves: halves.write() }, Grid::threads(3))?;
    assert_eq!(fetch(halves.read()), [3.0, 4.0, -8.0].map(f16::from_f32));
    Ok(())
}

#[test]
fn a_kernel_may_have_items_and_derives_of_its_own() -> Test {
    #[derive(Debug, Kernel)]
    #[kernel(wgsl = "released/shaders/scale.wgsl")]
    struct Own<'p> {
        factor: u32,
        src: Read<'p, [u32]>,
        dst: Write<'p, [u32]>,
    }

    impl<'p> Own<'p> {
        const SOURCE: u32 = 5;

        fn new(src: Read<'p, [u32]>, dst: Write<'p, [u32]>) -> Self {
            Self { factor: Self::SOURCE, src, dst }
        }
    }

    let src = gpu().buffer_from(&[2])?;
    let mut dst = gpu().zeros(1)?;
    run(Own::new(src.read(), dst.write()), Grid::threads(1))?;
    assert_eq!(fetch(dst.read()), [10]);
    Ok(())
}
