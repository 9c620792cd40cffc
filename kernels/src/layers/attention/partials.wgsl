// What `decode.wgsl` and `merge.wgsl` share. Each invocation sums some of the values for one *quad*
// of channels, which is four, and the workgroup then joins those sums.

const LANES = 256u;
// This is at least the quads of a head.
const COLUMNS = 16u;
// The invocations that have one quad.
const SHARES = LANES / COLUMNS;

struct Sizes {
    heads: u32,
    key_value_heads: u32,
    capacity: u32,
    scale: f32,
    // How many new positions there are, and how many from this one on.
    queries: u32,
    remaining: u32,
    // Where the first sequence's query, key and value start, and how far on the next one's do.
    q_start: u32,
    k_start: u32,
    v_start: u32,
    stride: u32,
    // Where it starts in the cache, the mask and `out`.
    cache_start: u32,
    mask_start: u32,
    out_start: u32,
}

override quads: u32;

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(5) var<storage, read_write> out: array<T>;

// A quad of one head's sum of some values, each times `exp(score - largest)`, and the sum of those weights.
struct Partial {
    sums: vec4f,
    largest: f32,
    total: f32,
}

// The same for four heads. A column of `sums` is a head.
struct Progress {
    sums: mat4x4f,
    largest: vec4f,
    total: vec4f,
}

var<workgroup> of_lanes: array<array<vec4f, LANES>, 2>;
var<workgroup> largest_of_shares: array<vec4f, SHARES>;
var<workgroup> total_of_shares: array<vec4f, SHARES>;

fn scaled(progress: Progress, largest: vec4f) -> Progress {
    let shrink = exp(progress.largest - largest);
    let sums = progress.sums;
    return Progress(mat4x4f(sums[0] * shrink.x, sums[1] * shrink.y, sums[2] * shrink.z, sums[3] * shrink.w), largest, progress.total * shrink);
}

// Scales an invocation's sums to the workgroup's largest score, so that they can be added up.
fn levelled(lane: u32, own: Progress) -> Progress {
    if lane % COLUMNS == 0u { largest_of_shares[lane / COLUMNS] = own.largest; }
    workgroupBarrier();
    var largest = largest_of_shares[0];
    for (var share = 1u; share < SHARES; share++) { largest = max(largest, largest_of_shares[share]); }
    let level = scaled(own, largest);
    if lane % COLUMNS == 0u { total_of_shares[lane / COLUMNS] = level.total; }
    return level;
}

// Adds up two heads from `first` on. The first COLUMNS invocations get one, and the next the other.
fn joined(lane: u32, first: u32, sums: mat2x4f, largest: vec2f) -> Partial {
    of_lanes[0][lane] = sums[0];
    of_lanes[1][lane] = sums[1];
    workgroupBarrier();
    var all = Partial(vec4f(), select(largest.y, largest.x, lane < COLUMNS), 0.0);
    if lane < 2u * COLUMNS {
        for (var share = 0u; share < SHARES; share++) {
            all.sums += of_lanes[lane / COLUMNS][share * COLUMNS + lane % COLUMNS];
            all.total += total_of_shares[share][first + lane / COLUMNS];
        }
    }
    return all;
}

fn finish(sequence: u32, head: u32, quad: u32, whole: Partial) {
    let start = sizes.out_start + ((sequence * sizes.queries * sizes.heads + head) * quads + quad) * 4u;
    let result = whole.sums / divisor(whole.total);
    for (var i = 0u; i < 4u; i++) { out[start + i] = to_element(result[i]); }
}
