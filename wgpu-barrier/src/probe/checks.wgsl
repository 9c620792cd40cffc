struct Padded {
    first: f32,
    vector: vec3f,
    packed: f32,
    matrix: mat3x3f,
}

@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
@group(0) @binding(2) var<storage, read_write> total: atomic<u32>;
@group(0) @binding(3) var<uniform> padded: Padded;

var<workgroup> partial: array<u32, 64>;

// Reads what the far end of the last dispatch wrote.
@compute @workgroup_size(64)
fn mirror(@builtin(global_invocation_id) id: vec3u) {
    dst[id.x] = src[arrayLength(&src) - 1u - id.x] + 1u;
}

@compute @workgroup_size(64)
fn contend(@builtin(global_invocation_id) id: vec3u) {
    atomicAdd(&total, id.x);
}

@compute @workgroup_size(64)
fn reduce(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    partial[lane] = group.x * 64u + lane;
    for (var stride = 32u; stride > 0u; stride /= 2u) {
        workgroupBarrier();
        if lane < stride {
            partial[lane] += partial[lane + stride];
        }
    }
    if lane == 0u {
        dst[group.x] = partial[0];
    }
}

@compute @workgroup_size(1)
fn unpack() {
    dst[0] = u32(padded.first);
    dst[1] = u32(padded.vector.z);
    dst[2] = u32(padded.packed);
    dst[3] = u32(padded.matrix[1].z);
    dst[4] = u32(padded.matrix[2].x);
}
