// Finds the greatest key of each stretch, and its first place. A minimum has its order reversed.

const ITEMS = 8u;
const NOWHERE = 0xffffffffu;
// The key of a NaN, which beats every number.
const NAN_KEY = 0xffffffffu;

// The result if there is no element.
@group(0) @binding(4) var<uniform> identity: u32;
// Where each element of `x` came from, if `x` is the result of an earlier dispatch.
@group(0) @binding(5) var<storage> origins: array<u32>;
@group(0) @binding(6) var<storage, read_write> extremes: array<u32>;
@group(0) @binding(7) var<storage, read_write> places: array<u32>;
override is_float: bool;
override has_origins: bool;
override has_places: bool;

var<workgroup> greatest: atomic<u32>;
// It counts down from `NOWHERE`, because workgroup memory starts at zero.
var<workgroup> earliest: atomic<u32>;

fn key_or_nan(bits: u32) -> u32 {
    let is_nan = is_float && (bits & 0x7fffffffu) > 0x7f800000u;
    return select(to_key(bits), NAN_KEY, is_nan);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let len = input_len();
    var best = to_key(identity);
    var place = NOWHERE;
    for (var tile = 0u; tile < tiles_each; tile++) {
        let start = tile_number(group.x, tile) * TILE;
        if start >= len { break; }
        var keys = load_items(start + lane, LANES, identity);
        var most = 0u;
        for (var item = 0u; item < ITEMS; item++) {
            keys[item] = key_or_nan(keys[item]);
            most = max(most, keys[item]);
        }
        // Few tiles hold a new best, so only those are searched.
        let is_better = most > best || place == NOWHERE;
        if is_better && start + lane < len {
            best = most;
            for (var item = ITEMS; item > 0u; item--) {
                if keys[item - 1u] == most { place = start + (item - 1u) * LANES + lane; }
            }
        }
    }
    if has_origins && place < arrayLength(&origins) { place = origins[place]; }

    atomicMax(&greatest, best);
    workgroupBarrier();
    if best == atomicLoad(&greatest) { atomicMax(&earliest, NOWHERE - place); }
    workgroupBarrier();
    if lane != 0u { return; }
    extremes[group.x] = from_key(atomicLoad(&greatest));
    if has_places { places[group.x] = NOWHERE - atomicLoad(&earliest); }
}
