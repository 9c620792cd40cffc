// total += factor * part. A workgroup takes one tile.

@group(0) @binding(0) var<uniform> factor: f32;
@group(0) @binding(1) var<storage, read> part: array<f32>;
@group(0) @binding(2) var<storage, read_write> total: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var k = 0u; k < 4u; k++) {
        let i = group.x * 1024u + k * 256u + lane;
        if i < arrayLength(&total) { total[i] += factor * part[i]; }
    }
}
