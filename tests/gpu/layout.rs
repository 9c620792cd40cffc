//! Each value goes through a real shader, which reads or writes its parts by name.

use checks::compile::Foreign;
use wgpu_barrier::{Grid, Kernel, Mat3, Read, Vec2, Vec3, Vec4, WgslType, Write, f16};

use crate::support::*;

#[test]
fn a_vec3_after_a_scalar_arrives_at_offset_16_from_another_crate_through_an_alias() -> Test {
    type Bodies<'p> = Write<'p, [Foreign]>;

    #[derive(Kernel)]
    #[kernel(source = "
        struct Body { mass: f32, position: vec3f }
        @group(0) @binding(0) var<uniform> shift: Body;
        @group(0) @binding(1) var<storage, read_write> bodies: array<Body>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            bodies[id.x].position += shift.position * bodies[id.x].mass;
        }
    ")]
    struct Shift<'p> {
        shift: Foreign,
        bodies: Bodies<'p>,
    }

    let body = |mass, position: [f32; 3]| Foreign { mass, position: position.into() };
    let mut bodies = gpu().buffer_from(&[body(1.0, [0.0; 3]), body(2.0, [1.0; 3])])?;
    run(
        gpu(),
        Shift { shift: body(0.0, [1.0, 2.0, 3.0]), bodies: bodies.write() },
        Grid::threads(2),
    )?;
    assert_eq!(
        fetch(gpu(), bodies.read()),
        [body(1.0, [1.0, 2.0, 3.0]), body(2.0, [3.0, 5.0, 7.0])]
    );
    assert_eq!(fetch(gpu(), bodies.read().cast::<[f32]>()?)[4..7], [1.0, 2.0, 3.0]);
    Ok(())
}

#[test]
fn nested_structs_matrices_attributes_atomics_and_a_runtime_tail_round_trip() -> Test {
    #[derive(Clone, Debug, PartialEq, WgslType)]
    struct Inner {
        #[wgsl(size = 12)]
        tag: i32,
        #[wgsl(align = 32)]
        pair: Vec2<u32>,
    }

    #[derive(Debug, PartialEq, WgslType)]
    struct Scene {
        visit_count: u32,
        inner: [Inner; 2],
        turn: Mat3,
        points: Vec<Vec3>,
    }

    #[derive(Kernel)]
    #[kernel(source = "
        struct Inner { @size(12) tag: i32, @align(32) pair: vec2u }
        struct Scene { visitCount: atomic<u32>, @align(32) inner: array<Inner, 2>, turn: mat3x3f, points: array<vec3f> }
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

    let scene = |visit_count, tags: [i32; 2], points: [[f32; 3]; 2]| Scene {
        visit_count,
        inner: tags.map(|tag| Inner { tag, pair: Vec2::new(1, 10) }),
        turn: [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]].into(),
        points: points.map(Vec3::from).into(),
    };
    let mut buffer = gpu().buffer_with(&scene(1, [0, 5], [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]))?;
    run(gpu(), Turn { scene: buffer.write() }, Grid::threads(2))?;
    assert_eq!(
        fetch(gpu(), buffer.read()),
        scene(5, [-10, -5], [[3.0, 1.0, 2.0], [6.0, 4.0, 5.0]])
    );
    Ok(())
}

#[test]
fn glam_types_bind_as_their_counterparts() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<uniform> turn: mat3x3f;
        @group(0) @binding(1) var<storage, read_write> points: array<vec3f>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            points[id.x] = turn * points[id.x];
        }
    ")]
    struct Turn<'p> {
        turn: glam::Mat3,
        points: Write<'p, [glam::Vec3]>,
    }

    let turn = glam::Mat3::from_cols_array(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]);
    let points = [glam::vec3(1.0, 2.0, 3.0), glam::vec3(-1.0, 0.0, 2.0)];
    let mut buffer = gpu().buffer_from(&points)?;
    run(gpu(), Turn { turn, points: buffer.write() }, Grid::threads(2))?;
    assert_eq!(fetch(gpu(), buffer.read()), points.map(|point| turn * point));
    Ok(())
}

#[derive(Kernel)]
#[kernel(
    source = "
    enable f16;
    @group(0) @binding(0) var<storage, read> halves: array<f16>;
    @group(0) @binding(1) var<storage, read_write> out: vec4f;
    @compute @workgroup_size(1) fn main() {
        out = vec4f(vec4h(halves[0], halves[1], halves[2], halves[0] + halves[2]));
    }
",
    one_workgroup
)]
pub(crate) struct Widen<'p> {
    pub(crate) halves: Read<'p, [f16]>,
    pub(crate) out: Write<'p, Vec4>,
}

#[test]
fn with_f16_a_shader_reads_an_odd_number_of_halves() -> Test {
    let halves = gpu().buffer_from(&[1.5, 2.0, -4.0].map(f16::from_f32))?;
    let mut out = gpu().buffer_with(&Vec4::default())?;
    run(gpu(), Widen { halves: halves.read(), out: out.write() }, Grid::threads(1))?;
    assert_eq!(fetch(gpu(), out.read()), Vec4::new(1.5, 2.0, -4.0, -2.5));
    Ok(())
}

#[test]
fn a_struct_inside_another_stays_where_naga_puts_it() {
    pollster::block_on(checks::rewrites::nested_alignment(gpu()));
}

#[test]
fn with_f16_a_tail_of_halves_has_its_true_length() {
    pollster::block_on(checks::rewrites::padded_tail(gpu()));
}
