// The product of two square matrices, a tile at a time. Edit this while the example `live` runs.

const TILE = 8u;

@group(0) @binding(0) var<uniform> side: u32;
@group(0) @binding(1) var<storage> a: array<f32>;
@group(0) @binding(2) var<storage> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> product: array<f32>;

var<workgroup> of_a: array<array<f32, TILE>, TILE>;
var<workgroup> of_b: array<array<f32, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    var sum = 0.0;
    for (var start = 0u; start < side; start += TILE) {
        of_a[local.y][local.x] = 0.0;
        of_b[local.y][local.x] = 0.0;
        if id.y < side && start + local.x < side {
            of_a[local.y][local.x] = a[id.y * side + start + local.x];
        }
        if start + local.y < side && id.x < side {
            of_b[local.y][local.x] = b[(start + local.y) * side + id.x];
        }
        workgroupBarrier();
        for (var k = 0u; k < TILE; k++) {
            sum += of_a[local.y][k] * of_b[k][local.x];
        }
        workgroupBarrier();
    }
    if id.x < side && id.y < side {
        product[id.y * side + id.x] = sum;
    }
}
