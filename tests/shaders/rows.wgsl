struct Shape {
    rows: u32,
    width: u32,
    stride: u32,
}

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < shape.width && id.y < shape.rows {
        dst[id.y * shape.stride + id.x] += 1u;
    }
}
