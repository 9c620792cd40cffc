// Rows of a table, picked by id. A table can be larger than one binding, so a dispatch gets the
// `rows` rows from `first` on.

const LANES = 256u;

struct Part {
    first: u32,
    rows: u32,
    // The rows of the whole table.
    vocabulary: u32,
    width: u32,
    // The column of the grid's first invocation.
    first_column: u32,
    // Where the rows start in the table, where the positions do in `ids`, and where their rows do.
    table_start: u32,
    ids_start: u32,
    start: u32,
    positions: u32,
}

override accumulates: bool;
override has_carried: bool;

@group(0) @binding(0) var<uniform> part: Part;
@group(0) @binding(1) var<storage> ids: array<u32>;
@group(0) @binding(2) var<storage> table: array<T>;
@group(0) @binding(3) var<storage, read_write> y: array<T>;

fn check_id(token_id: u32) {
    if token_id != PADDING { assert(token_id < part.vocabulary); }
}

// In the grid, x is the column and y the position.
@compute @workgroup_size(LANES)
fn forward(@builtin(global_invocation_id) id: vec3u) {
    let column = part.first_column + id.x;
    if column >= part.width { return; }
    let row = ids[part.ids_start + id.y];
    if column == 0u { check_id(row); }
    var value = 0.0;
    if row >= part.first && row - part.first < part.rows {
        value = f32(table[part.table_start + (row - part.first) * part.width + column]);
    }
    let i = part.start + id.y * part.width + column;
    if accumulates { value += f32(y[i]); }
    y[i] = to_element(value);
}

// The backward pass gathers where others scatter. That needs no atomics, and so gives the same sums
// every time. The positions that have one id are first linked in a chain.

@group(0) @binding(4) var<storage, read_write> new_links: array<u32>;

// The search for an id has so many loads in flight.
const RUN = 16u;

// There is a link for each position, to the next with its id, and then one for each row, to the
// first. The number of positions ends a chain.
@compute @workgroup_size(LANES)
fn link(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&new_links) { return; }
    var wanted = part.first + id.x - part.positions;
    var start = 0u;
    if id.x < part.positions {
        wanted = ids[part.ids_start + id.x];
        check_id(wanted);
        start = id.x + 1u;
    }
    var next = part.positions;
    for (var first = start; first < part.positions; first += RUN) {
        for (var i = 0u; i < RUN; i++) {
            let position = min(first + i, part.positions - 1u);
            next = min(next, select(part.positions, position, ids[part.ids_start + position] == wanted));
        }
        if next < part.positions { break; }
    }
    new_links[id.x] = next;
}

@group(0) @binding(5) var<storage> links: array<u32>;
@group(0) @binding(6) var<storage> dy: array<T>;
@group(0) @binding(7) var<storage, read_write> d_table: array<T>;
// If there is this, it takes the sums in the table's place. It starts at the first of the rows.
@group(0) @binding(8) var<storage, read_write> carried: array<f32>;

// In the grid, x is the column and y the table's row.
@compute @workgroup_size(LANES)
fn backward(@builtin(global_invocation_id) id: vec3u) {
    let column = part.first_column + id.x;
    var position = links[part.positions + id.y];
    if column >= part.width || position >= part.positions { return; }
    var sum = 0.0;
    for (var iteration = 0u; iteration < part.positions; iteration++) {
        if position >= part.positions { break; }
        sum += f32(dy[part.start + position * part.width + column]);
        position = links[position];
    }
    let i = id.y * part.width + column;
    if has_carried {
        carried[i] += sum;
    } else {
        d_table[part.table_start + i] = to_element(f32(d_table[part.table_start + i]) + sum);
    }
}
