// The input of a kernel, cut as `stretches.rs` describes. The shader that joins this one declares
// `ITEMS`, which is how many elements of a tile each invocation takes.

const LANES = 256u;
const TILE = ITEMS * LANES;

@group(0) @binding(0) var<uniform> tiles_each: u32;
@group(0) @binding(1) var<storage> count: u32;
@group(0) @binding(2) var<storage> x: array<u32>;
override has_count: bool;

alias Items = array<u32, ITEMS>;

fn input_len() -> u32 {
    var len = arrayLength(&x);
    if has_count { len = count; }
    return min(len, arrayLength(&x));
}

// The number of a stretch's tile among all tiles.
fn tile_number(stretch: u32, tile: u32) -> u32 {
    return stretch * tiles_each + tile;
}

// Elements that are `step` apart, with `filler` past the end. All are asked for before any is used,
// which hides the latency of memory.
fn load_items(first: u32, step: u32, filler: u32) -> Items {
    let len = input_len();
    var items: Items;
    for (var item = 0u; item < ITEMS; item++) {
        let index = first + item * step;
        items[item] = filler;
        if index < len { items[item] = x[index]; }
    }
    return items;
}
