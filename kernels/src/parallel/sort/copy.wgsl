const ITEMS = 8u;

@group(0) @binding(4) var<storage, read_write> copy: array<u32>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let len = input_len();
    for (var tile = 0u; tile < tiles_each; tile++) {
        let start = tile_number(group.x, tile) * TILE;
        if start >= len { break; }
        var items = load_items(start + lane, LANES, 0u);
        for (var item = 0u; item < ITEMS; item++) {
            let index = start + item * LANES + lane;
            if index < len { copy[index] = items[item]; }
        }
    }
}
