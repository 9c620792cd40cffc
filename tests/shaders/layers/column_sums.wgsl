// Sums each column of a matrix. A workgroup takes 8 columns, and splits their rows 32 ways.

@group(0) @binding(0) var<storage, read> matrix: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

var<workgroup> partials: array<array<f32, 8>, 32>;

@compute @workgroup_size(8, 32)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let width = arrayLength(&sums);
    var sum = 0.0;
    for (var i = local.y * width + id.x; i < arrayLength(&matrix); i += 32u * width) {
        sum += matrix[i];
    }
    partials[local.y][local.x] = sum;
    workgroupBarrier();

    if local.y == 0u && id.x < width {
        for (var part = 1u; part < 32u; part++) { sum += partials[part][local.x]; }
        sums[id.x] = sum;
    }
}
