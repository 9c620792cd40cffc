// The two products of `tiles.wgsl` in plain WGSL.

const SIDE = 16u;

alias Stored = T;

fn stored_at(element: u32) -> u32 {
    return element;
}

fn channel_of(stored: Stored, channel: u32) -> f32 {
    return f32(stored);
}

// Each step has a spare element, which spreads the steps over the banks.
var<workgroup> of_rows: array<array<vec4f, SIDE + 1u>, SIDE>;
var<workgroup> of_columns: array<array<vec4f, SIDE + 1u>, SIDE>;

// Shares what each invocation brings, and adds the product of the staged steps to its block.
fn multiply_staged(worker: Worker, block: mat4x4f) -> mat4x4f {
    var sums = block;
    workgroupBarrier();
    for (var step = 0u; step < SIDE; step++) {
        let rows = of_rows[step][worker.high];
        let columns = of_columns[step][worker.low];
        for (var c = 0u; c < 4u; c++) { sums[c] += rows * columns[c]; }
    }
    workgroupBarrier();
    return sums;
}

// The dot product of each of TILE positions of one tensor with each of TILE of another.
fn dot_products(worker: Worker, own: u32, first_own: u32, other: u32, first_other: u32) -> mat4x4f {
    var sums = mat4x4f();
    for (var first = 0u; first < end_of_channels(); first += SIDE) {
        var rows: vec4f;
        var columns: vec4f;
        for (var r = 0u; r < 4u; r++) {
            rows[r] = f32(element(worker, own, first_own + SIDE * r + worker.high, first + worker.low));
            columns[r] = f32(element(worker, other, first_other + SIDE * r + worker.high, first + worker.low));
        }
        of_rows[worker.low][worker.high] = rows;
        of_columns[worker.low][worker.high] = columns;
        sums = multiply_staged(worker, sums);
    }
    return sums;
}

// Adds the sum of TILE positions of a tensor, each times its weight, for TILE channels.
fn add_weighted(worker: Worker, block: mat4x4f, weights: mat4x4f, other: u32, first_other: u32, first_channel: u32) -> mat4x4f {
    var sums = block;
    // They move up a column each iteration, because an index that varies would keep them out of registers.
    var rest = weights;
    for (var part = 0u; part < 4u; part++) {
        var columns: vec4f;
        for (var c = 0u; c < 4u; c++) {
            columns[c] = f32(element(worker, other, first_other + SIDE * part + worker.high, first_channel + SIDE * c + worker.low));
        }
        of_rows[worker.low][worker.high] = rest[0];
        rest = mat4x4f(rest[1], rest[2], rest[3], vec4f());
        of_columns[worker.high][worker.low] = only_finite(columns);
        sums = multiply_staged(worker, sums);
    }
    return sums;
}

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_id) local: vec3u) {
    attend(worker_of(group, groups, local.x, local.y), group, groups.z);
}
