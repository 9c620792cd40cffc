//! Types that encase lays out.

use std::any::type_name;

use encase::internal::{CreateFrom, WriteInto};
use encase::{ShaderSize, ShaderType, StorageBuffer};
use wgpu_barrier::__private::model::{Kind, Outline};
use wgpu_barrier::{Encased, Grid, Kernel, Mat3, Matrix, Read, Vec2, Vec3, Vec4, WgslType, Write};

use crate::support::*;

#[test]
fn an_encased_type_is_a_uniform_an_element_and_a_buffer() -> Test {
    #[derive(Clone, Copy, Debug, PartialEq, ShaderType)]
    struct Body {
        #[shader(size(20))]
        mass: f32,
        position: Vec3,
    }

    #[derive(Kernel)]
    #[kernel(source = "
        struct Body { @size(20) mass: f32, position: vec3f }
        @group(0) @binding(0) var<uniform> shift: Body;
        @group(0) @binding(1) var<storage> turn: mat3x3f;
        @group(0) @binding(2) var<storage, read_write> bodies: array<Body>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            bodies[id.x].position = turn * shift.position * bodies[id.x].mass;
        }
    ")]
    struct Shift<'p> {
        shift: Encased<Body>,
        turn: Read<'p, Encased<Mat3>>,
        bodies: Write<'p, [Encased<Body>]>,
    }

    let body = |mass, position: [f32; 3]| Encased(Body { mass, position: position.into() });
    let turn =
        gpu().buffer_with(&Encased([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]].into()))?;
    let mut bodies = gpu().buffer_from(&[body(1.0, [0.0; 3]), body(2.0, [0.0; 3])])?;
    let kernel =
        Shift { shift: body(0.0, [1.0, 2.0, 3.0]), turn: turn.read(), bodies: bodies.write() };
    run(gpu(), kernel, Grid::threads(2))?;
    assert_eq!(
        fetch(gpu(), bodies.read()),
        [body(1.0, [3.0, 1.0, 2.0]), body(2.0, [6.0, 2.0, 4.0])]
    );
    Ok(())
}

#[test]
fn a_struct_with_both_derives_may_end_in_a_vec() -> Test {
    #[derive(ShaderType, WgslType)]
    struct Path {
        closed: u32,
        #[shader(align(32), size(runtime))]
        points: Vec<Vec4<u32>>,
    }

    let path = Path { closed: 1, points: vec![Vec4::new(2, 3, 4, 5); 2] };
    let mut theirs = StorageBuffer::new(Vec::<u8>::new());
    theirs.write(&path)?;
    let ours = fetch(gpu(), gpu().buffer_with(&path)?.read().cast::<[u32]>()?);
    assert_eq!(bytemuck::cast_slice::<_, u8>(&ours), theirs.as_ref());
    Ok(())
}

#[derive(ShaderType, WgslType)]
struct Three<X: ShaderSize, Y: ShaderSize> {
    first: X,
    second: Y,
    third: X,
}

#[derive(ShaderType, WgslType)]
struct Spaced<X: ShaderSize, Y: ShaderSize> {
    #[shader(size(20))]
    tag: i32,
    several: [X; 3],
    #[shader(align(32), size(12))]
    pair: Vec2,
    inner: Three<Y, X>,
}

/// Reads random bytes with each library, and writes the value back with each.
fn assert_same_bytes<T>(rng: &mut fastrand::Rng)
where
    T: WgslType + ShaderSize + WriteInto + CreateFrom,
    Encased<T>: WgslType,
{
    let name = type_name::<T>();
    let size = T::SHADER_SIZE.get() as usize;
    assert_eq!(T::LAYOUT.size, size, "{name}");
    assert_eq!(T::LAYOUT.stride(), Encased::<T>::LAYOUT.stride(), "{name}");
    for _ in 0..8 {
        let noise = Vec::from_iter((0..size).map(|_| rng.u8(..)));
        let mut expected = StorageBuffer::new(Vec::<u8>::new());
        expected.write(&StorageBuffer::new(&noise).create::<T>().unwrap()).unwrap();
        for value in [T::read(&noise), Encased::<T>::read(&noise).0] {
            let mut ours = vec![0; size];
            value.write(&mut ours);
            let mut wrapped = vec![0; size];
            WgslType::write(&Encased(value), &mut wrapped);
            assert_eq!([&ours, &wrapped], [expected.as_ref(); 2], "{name}");
        }
    }
}

/// The wrapper takes these from items that encase hides, which any of its releases may change.
fn assert_same_members<T: WgslType>()
where
    Encased<T>: WgslType,
{
    let name = type_name::<T>();
    let Kind::Struct { members: ours, .. } = T::LAYOUT.kind else { panic!("{name}") };
    let Kind::Outline(Outline::Struct { members: theirs }) = Encased::<T>::LAYOUT.kind else {
        panic!("{name}")
    };
    let ours = Vec::from_iter(ours.iter().map(|member| (member.offset, member.layout.size)));
    let theirs = Vec::from_iter(theirs.iter().map(|member| (member.offset, member.size)));
    assert_eq!(ours, theirs, "{name}");
}

#[test]
fn our_layouts_and_bytes_are_encases() {
    macro_rules! each_pair {
        ($rng:ident, [$($first:ty),*], $seconds:tt) => { $(each_pair!($rng, $first, $seconds);)* };
        ($rng:ident, $first:ty, [$($second:ty),*]) => {
            $(assert_same_members::<Spaced<$first, $second>>();)*
            $(assert_same_members::<Three<$first, $second>>();)*
            $(assert_same_bytes::<Spaced<$first, $second>>($rng);)*
        };
    }

    let rng = &mut fastrand::Rng::with_seed(15);
    each_pair!(
        rng,
        [f32, Vec2<i32>, Vec3, Vec4<u32>, Matrix<3, 2>, Matrix<2, 3>, Three<Vec3<u32>, u32>],
        [u32, Vec2, Vec3<i32>, Matrix<4, 4>, [Vec3; 2], Spaced<f32, Vec2>]
    );
}
