// Puts some new positions' keys and values into the cache, and counts the keys that each sequence then has.

struct Places {
    @align(16) k: Place,
    @align(16) v: Place,
    @align(16) cache_start: u32,
    capacity: u32,
}

override head_width: u32;

@group(0) @binding(1) var<uniform> places: Places;
@group(0) @binding(2) var<storage> k: array<T>;
@group(0) @binding(3) var<storage> v: array<T>;
@group(0) @binding(4) var<storage, read_write> keys: array<T>;
@group(0) @binding(5) var<storage, read_write> values: array<T>;
@group(0) @binding(6) var<storage, read_write> key_counts: array<u32>;

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let capacity = places.capacity;
    let filled = min(length_of(id.z), capacity);
    if id.x == 0u && id.y == 0u {
        let last = min(filled + extent.positions - 1u, capacity);
        assert(last < capacity); // "the cache is full: {} of {}"
        key_counts[id.z] = min(filled + extent.positions, capacity);
    }
    // An invocation keeps to its own rows of the cache, wherever the new ones fall.
    let first_row = filled / groups.y * groups.y;
    for (var row = first_row + id.y; row < min(filled + extent.positions, capacity); row += groups.y) {
        if row < filled { continue; }
        let own = min(row - filled, extent.positions - 1u);
        for (var column = id.x; column < extent.width; column += groups.x * LANES) {
            let channel = column % head_width;
            let key = row_at(places.k, id.z, own);
            let partner = min(column - channel + partner_of(channel), extent.width - 1u);
            let i = places.cache_start + (id.z * capacity + row) * extent.width + column;
            keys[i] = to_element(rotated(turn_of(row, channel), f32(k[key + column]), f32(k[key + partner])));
            values[i] = v[row_at(places.v, id.z, own) + column];
        }
    }
}
