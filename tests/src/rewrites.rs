//! Kernels whose shaders the library must rewrite, in one way natively and in another for a browser.

use wgpu_barrier::{Context, Error, Grid, Kernel, Read, Result, Vec4, WgslType, Write, f16};

use crate::fetch;

/// Elements between two views, which is enough for any device's alignment.
const VIEW_LEN: usize = 64;

fn run<'p>(gpu: &Context, kernel: impl Kernel<'p>) -> Result<()> {
    let mut encoder = gpu.encoder();
    encoder.run(kernel, Grid::workgroups(1))?;
    encoder.submit()
}

/// Reads through typed pointers, from a view of the buffer that is written and from another buffer.
pub async fn widened_pointers(gpu: &Context) {
    #[derive(Kernel)]
    #[kernel(source = "
        alias Element = ptr<storage, u32, read>;
        @group(0) @binding(0) var<storage, read> near: array<u32>;
        @group(0) @binding(1) var<storage> far: array<u32>;
        @group(0) @binding(2) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            let a: ptr<storage, u32, read> = &near[id.x];
            let b: Element = &far[id.x];
            workgroupBarrier();
            dst[id.x] = *a + *b;
        }
    ")]
    struct Sum<'p> {
        near: Read<'p, [u32]>,
        far: Read<'p, [u32]>,
        dst: Write<'p, [u32]>,
    }

    let mut both = gpu.buffer_from(&[3; 2 * VIEW_LEN]).unwrap();
    let far = gpu.buffer_from(&[40; VIEW_LEN]).unwrap();
    let (near, dst) = both.write().split_at(VIEW_LEN).unwrap();
    run(gpu, Sum { near: near.into_read(), far: far.read(), dst }).unwrap();
    assert_eq!(fetch(gpu, both.read()).await, [[3; VIEW_LEN], [43; VIEW_LEN]].concat());
}

/// Loops over a barrier as often as a view of the written buffer says. That runs natively, and a
/// browser's refusal is explained.
pub async fn widened_loop_bound(gpu: &Context) {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<storage, read> rounds: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            for (var round = 0u; round < rounds[0]; round++) {
                workgroupBarrier();
                dst[id.x] *= 2u;
            }
        }
    ")]
    struct Doublings<'p> {
        rounds: Read<'p, [u32]>,
        dst: Write<'p, [u32]>,
    }

    let mut both = gpu.buffer_from(&[3; 2 * VIEW_LEN]).unwrap();
    let (rounds, dst) = both.write().split_at(VIEW_LEN).unwrap();
    let outcome = run(gpu, Doublings { rounds: rounds.into_read(), dst });
    if cfg!(target_family = "wasm") {
        assert!(matches!(outcome, Err(Error::BadBinding { field: "rounds", .. })), "{outcome:?}");
    } else {
        outcome.unwrap();
        assert_eq!(fetch(gpu, both.read()).await[VIEW_LEN], 24);
    }
}

/// Binds a struct inside which naga and the specification put a member at different offsets.
pub async fn nested_alignment(gpu: &Context) {
    #[derive(Debug, PartialEq, WgslType)]
    struct Inner {
        a: f32,
        b: f32,
        c: f32,
        d: f32,
    }

    #[derive(Debug, PartialEq, WgslType)]
    struct Outer {
        x: f32,
        inner: Inner,
        v: Vec4,
    }

    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        struct Inner { @align(16) a: f32, b: f32, c: f32, d: f32 }
        struct Outer { x: f32, inner: Inner, v: vec4f }
        @group(0) @binding(0) var<storage, read_write> outer: Outer;
        @compute @workgroup_size(1) fn main() {
            outer.v = vec4(outer.inner.a, outer.inner.b, outer.inner.c, outer.inner.d);
            outer.inner.d = outer.x;
        }
    "
    )]
    struct Gather<'p> {
        outer: Write<'p, Outer>,
    }

    let outer = |d, v| Outer { x: 9.0, inner: Inner { a: 1.0, b: 2.0, c: 3.0, d }, v };
    let mut buffer = gpu.buffer_with(&outer(4.0, Vec4::default())).unwrap();
    run(gpu, Gather { outer: buffer.write() }).unwrap();
    assert_eq!(fetch(gpu, buffer.read()).await, outer(9.0, Vec4::new(1.0, 2.0, 3.0, 4.0)));
}

/// Measures a struct's tail of an odd and of an even number of halves. It needs `SHADER_F16`.
pub async fn padded_tail(gpu: &Context) {
    #[derive(WgslType)]
    struct Samples {
        len: u32,
        values: Vec<f16>,
    }

    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        enable f16;
        struct Samples { len: u32, values: array<f16> }
        @group(0) @binding(0) var<storage, read_write> samples: Samples;
        fn len() -> u32 { let values = &samples.values; return arrayLength(values); }
        @compute @workgroup_size(1) fn main() { samples.len = len(); }
    "
    )]
    struct Measure<'p> {
        samples: Write<'p, Samples>,
    }

    for len in 1..=4 {
        let values = vec![f16::ONE; len];
        let mut samples = gpu.buffer_with(&Samples { len: 0, values: values.clone() }).unwrap();
        run(gpu, Measure { samples: samples.write() }).unwrap();
        let measured = fetch(gpu, samples.read()).await;
        assert_eq!(measured.len as usize, len);
        assert_eq!(measured.values, values);
    }
}

#[derive(Kernel)]
#[kernel(source = include_str!("../shaders/awkward.wgsl"), one_workgroup)]
struct Awkward<'p> {
    dx: Write<'p, [u32; 9]>,
    #[wgsl(name = "M_PI_F")]
    zero: u32,
    vk: u32,
}

/// Names, types, stores and branches that naga would write in a way that some compiler refuses.
pub async fn awkward_for_a_back_end(gpu: &Context) {
    let mut dx = gpu.buffer_with(&[0; 9]).unwrap();
    let mut encoder = gpu.encoder();
    encoder.run(Awkward { dx: dx.write(), zero: 0, vk: 7 }, Grid::workgroups(1)).unwrap();
    encoder.submit().unwrap();
    assert_eq!(fetch(gpu, dx.read()).await, [7, 1, 5, 123, 103, 131, 206, 2870, 526]);
}
