// Rows of a table, picked by id. A table can be larger than one binding, so a dispatch gets the
// `rows` rows from `first` on.

struct Part {
    first: u32,
    rows: u32,
    width: u32,
}

override accumulates: bool;

@group(0) @binding(0) var<uniform> part: Part;
@group(0) @binding(1) var<storage> ids: array<u32>;
@group(0) @binding(2) var<storage> table: array<T>;
@group(0) @binding(3) var<storage, read_write> y: array<T>;

// In the grid, x is the column and y the position.
@compute @workgroup_size(64)
fn forward(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= part.width { return; }
    let row = ids[id.y];
    var value = 0.0;
    if row >= part.first && row - part.first < part.rows {
        value = f32(table[(row - part.first) * part.width + id.x]);
    }
    if accumulates { value += f32(y[id.y * part.width + id.x]); }
    y[id.y * part.width + id.x] = T(value);
}

// The backward pass gathers where others scatter. That needs no atomics, and so gives the same sums
// every time. The positions that have one id are first linked in a chain.

@group(0) @binding(4) var<storage, read_write> new_links: array<u32>;

// There is a link for each position, to the next with its id, and then one for each row, to the
// first. The number of positions ends a chain.
@compute @workgroup_size(64)
fn link(@builtin(global_invocation_id) id: vec3u) {
    let positions = arrayLength(&ids);
    if id.x >= arrayLength(&new_links) { return; }
    var wanted = part.first + id.x - positions;
    var start = 0u;
    if id.x < positions {
        wanted = ids[id.x];
        start = id.x + 1u;
    }
    var next = positions;
    for (var position = start; position < positions; position++) {
        if ids[position] == wanted {
            next = position;
            break;
        }
    }
    new_links[id.x] = next;
}

@group(0) @binding(5) var<uniform> positions: u32;
@group(0) @binding(6) var<storage> links: array<u32>;
@group(0) @binding(7) var<storage> dy: array<T>;
@group(0) @binding(8) var<storage, read_write> d_table: array<T>;

// In the grid, x is the column and y the table's row.
@compute @workgroup_size(64)
fn backward(@builtin(global_invocation_id) id: vec3u) {
    var position = links[positions + id.y];
    if id.x >= part.width || position >= positions { return; }
    var sum = 0.0;
    for (var turn = 0u; turn < positions; turn++) {
        if position >= positions { break; }
        sum += f32(dy[position * part.width + id.x]);
        position = links[position];
    }
    d_table[id.y * part.width + id.x] = T(f32(d_table[id.y * part.width + id.x]) + sum);
}
