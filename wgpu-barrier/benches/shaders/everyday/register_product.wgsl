// The product of two square matrices whose side is a multiple of 64. A workgroup makes 64 × 64
// elements, and each invocation keeps 4 × 4 of them in registers.

@group(0) @binding(0) var<uniform> side: u32;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;

const TILE = 64u;
const DEPTH = 16u;

var<workgroup> tile_a: array<f32, TILE * DEPTH>;
var<workgroup> tile_b: array<f32, DEPTH * TILE>;

@compute @workgroup_size(16, 16)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let top = group.y * TILE;
    let left = group.x * TILE;
    var sums: array<array<f32, 4>, 4>;
    for (var start = 0u; start < side; start += DEPTH) {
        for (var part = 0u; part < 4u; part++) {
            let index = part * 256u + lane;
            tile_a[index] = a[(top + index / DEPTH) * side + start + index % DEPTH];
            tile_b[index] = b[(start + index / TILE) * side + left + index % TILE];
        }
        workgroupBarrier();
        for (var k = 0u; k < DEPTH; k++) {
            for (var i = 0u; i < 4u; i++) {
                for (var j = 0u; j < 4u; j++) {
                    let from_a = tile_a[(local.y * 4u + i) * DEPTH + k];
                    let from_b = tile_b[k * TILE + local.x * 4u + j];
                    sums[i][j] += from_a * from_b;
                }
            }
        }
        workgroupBarrier();
    }
    for (var i = 0u; i < 4u; i++) {
        for (var j = 0u; j < 4u; j++) {
            out[(top + local.y * 4u + i) * side + left + local.x * 4u + j] = sums[i][j];
        }
    }
}
