use encase::ShaderType;
use wgpu_barrier::{Encased, Kernel, Read, Vec2, WgslType};

#[derive(ShaderType)]
struct TooFew {
    a: f32,
}

#[derive(ShaderType)]
struct Misplaced {
    a: f32,
    b: [f32; 2],
}

#[derive(ShaderType)]
struct TooSmall {
    a: Vec2,
    #[shader(size(8))]
    b: f32,
}

#[derive(ShaderType)]
struct Padded {
    a: f32,
    #[shader(size(16))]
    b: Vec2,
}

#[derive(ShaderType, WgslType)]
struct WrongScalar {
    a: u32,
    b: Vec2,
}

#[derive(Kernel)]
#[kernel(source = "
    struct Pair { a: f32, b: vec2f }
    struct Vectors { a: vec2f, b: vec2f }
    @group(0) @binding(0) var<uniform> count: Pair;
    @group(0) @binding(1) var<storage> offset: Pair;
    @group(0) @binding(2) var<storage> size: Vectors;
    @group(0) @binding(3) var<storage> stride: array<Pair>;
    @group(0) @binding(4) var<storage> scalar: array<Pair>;
    @compute @workgroup_size(1) fn main() {}
")]
struct Mismatched<'p> {
    count: Encased<TooFew>,
    offset: Read<'p, Encased<Misplaced>>,
    size: Read<'p, Encased<TooSmall>>,
    stride: Read<'p, [Encased<Padded>]>,
    scalar: Read<'p, [wgpu_barrier::Encased<WrongScalar>]>,
}

fn main() {}
