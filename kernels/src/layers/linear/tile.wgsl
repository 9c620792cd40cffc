// What the two tiled kernels share. A workgroup makes TILE.x inputs' sums with TILE.y rows of the
// weights. With a gate, every second strip of those is the gate's.

// Its patch of a strip of the tile. One past the end of the strip gives some other patch.
fn load_tile_patch(tile: vec3u, strip: u32, number: u32) -> Packed {
    let in_whole = tile.y * (TILE.y / 4u) + strip;
    let matrix = select(WEIGHTS, strip % 2u, has_gate);
    return load_patch(matrix, clamped_strip(select(in_whole, in_whole / 2u, has_gate)), min(number, patches - 1u));
}

// So does this. To zero it here would make the invocation wait for the load.
fn load_tile_x(tile: vec3u, input: u32, quad: u32) -> vec4f {
    return load_x(tile.x * TILE.x + input, min(quad, 2u * patches - 1u));
}

fn or_zeros(loaded: vec4f, quad: u32) -> vec4f {
    return select(vec4f(), loaded, quad < 2u * patches);
}

const PAIRS = TILE.y / 8u;

// Stores an input's sums with two strips of the tile. `pair` counts those of all tiles.
fn store_pair(input: u32, pair: u32, sums: mat2x4f) {
    let strip = select(2u * pair, pair, has_gate);
    let first = load_addends(input, strip);
    let second = load_addends(input, strip + 1u);
    store(input, strip, sums[0], sums[1], first);
    if !has_gate { store(input, strip + 1u, sums[1], vec4f(), second); }
}
