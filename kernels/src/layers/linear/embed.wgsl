// Rows of some weights, picked by id. A dispatch has one band of them, and leaves the other ids' rows.

const LANES = 64u;

struct Picking {
    // The band's first row and its rows, and the rows of all bands.
    first: u32,
    rows: u32,
    vocabulary: u32,
    width: u32,
    ids_start: u32,
    y_start: u32,
}

@group(0) @binding(0) var<uniform> picking: Picking;
@group(0) @binding(1) var<storage> ids: array<u32>;
@group(0) @binding(2) var<storage> weights: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> y: array<f32>;

fn load_words(matrix: u32, index: u32) -> vec4u {
    return weights[index];
}

fn opaque(bits: u32) -> u32 {
    return bits;
}

// A workgroup takes a position.
@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let id = ids[picking.ids_start + group.x];
    if lane == 0u && picking.first == 0u && id != PADDING { assert(id < picking.vocabulary); }
    // Any band writes the zeros of an id that none has.
    let is_here = id - picking.first < picking.rows;
    if !is_here && id < picking.vocabulary { return; }
    let row = min(id - picking.first, picking.rows - 1u);
    let own = vec4(row % 4u) == vec4(0u, 1u, 2u, 3u);
    for (var number = lane; number < patches; number += LANES) {
        let unpacked = unpack(load_patch(0u, row / 4u, number), number);
        for (var half = 0u; half < 2u; half++) {
            let columns = dequantised(unpacked, half);
            for (var i = 0u; i < 4u; i++) {
                let column = 8u * number + 4u * half + i;
                let value = dot(select(vec4f(), columns[i], own), vec4(1.0));
                if column < picking.width { y[picking.y_start + group.x * picking.width + column] = select(0.0, value, is_here); }
            }
        }
    }
}
