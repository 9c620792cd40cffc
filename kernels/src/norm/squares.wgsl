// Adds a workgroup's share of the squares to the totals. The shader that joins this one says, in
// `load` and `tensor_at`, where the values come from.
//
// Each invocation sums its own values in a fixed order. From there on only integers are added,
// which is exact and commutes, so the totals do not depend on which invocation runs first. `mod.rs`
// has the method.

@group(0) @binding(0) var<storage, read_write> bins: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read_write> peaks: array<atomic<u32>, 2>;

var<workgroup> our_bins: array<atomic<u32>, BINS>;
var<workgroup> our_peak: atomic<u32>;

// How often each invocation calls `load`.
const ITERATIONS = 4u;
// 2^-46 and 2^58. If the largest value lies between, plain f32 squares lose nothing that counts.
const SMALL = 81u << 23u;
const LARGE = 185u << 23u;

alias Values = array<vec4f, 4>;

fn largest_of(bits: vec4u) -> u32 {
    return max(max(bits.x, bits.y), max(bits.z, bits.w));
}

fn squares(x: Values) -> vec4f {
    return (x[0] * x[0] + x[1] * x[1]) + (x[2] * x[2] + x[3] * x[3]);
}

// |x| * 2^(WHOLE_BIAS - top). Works on the bits, because a GPU may take subnormals for zero.
fn rescaled(x: vec4f, top: i32) -> vec4f {
    let bits = magnitudes(x);
    let exponent = vec4i(bits >> vec4(23u));
    let whole = (bits & vec4(FRACTION)) | select(vec4(FRACTION + 1u), vec4u(), exponent == vec4i());
    let shift = max(exponent, vec4(1)) - top;
    return select(ldexp(vec4f(whole), max(shift, vec4(-60))), vec4f(), shift < vec4(-60));
}

// Adds sum * 2^exponent to the workgroup's bins, 8 bits to each.
fn add_limbs(sum: f32, exponent: i32) {
    let bits = bitcast<u32>(sum);
    let position = u32(i32(bits >> 23u) - WHOLE_BIAS + exponent + BIAS);
    let whole = ((bits & FRACTION) | (FRACTION + 1u)) << (position % 8u);
    for (var limb = 0u; limb < 4u; limb++) {
        let bin = min(position / 8u + limb, BINS - 1u);
        atomicAdd(&our_bins[bin], extractBits(whole, 8u * limb, 8u));
    }
}

// Notes which tensors the large ones among these values are from. An ordinary step never gets here.
fn accuse(x: Values, workgroup: u32, iteration: u32) {
    for (var vector = 0u; vector < 4u; vector++) {
        let largest = largest_of(magnitudes(x[vector]));
        if largest > LARGE {
            let rank = LAST_TENSOR - min(tensor_at(workgroup, iteration, vector), LAST_TENSOR);
            atomicMax(&peaks[SUSPECT], ((largest >> 23u) << 24u) | rank);
        }
    }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var sums = vec4f();
    var tops = vec4u();
    for (var iteration = 0u; iteration < ITERATIONS; iteration++) {
        let x = load(group.x, iteration, lane);
        sums += squares(x);
        tops = max(tops, max(magnitudes(x[0]), magnitudes(x[1])));
        tops = max(tops, max(magnitudes(x[2]), magnitudes(x[3])));
    }
    let largest = largest_of(tops);

    if largest != 0u {
        var exponent = 0;
        if largest < SMALL || largest > LARGE {
            let top = max(i32(largest >> 23u), 1);
            exponent = 2 * (top - WHOLE_BIAS);
            sums = vec4f();
            for (var iteration = 0u; iteration < ITERATIONS; iteration++) {
                let x = load(group.x, iteration, lane);
                sums += squares(Values(
                    rescaled(x[0], top), rescaled(x[1], top), rescaled(x[2], top), rescaled(x[3], top),
                ));
                accuse(x, group.x, iteration);
            }
        }
        add_limbs((sums.x + sums.y) + (sums.z + sums.w), exponent);
        atomicMax(&our_peak, largest);
    }
    workgroupBarrier();

    // 256 invocations have each added up to 255, so a bin has up to 16 bits. Its upper half is
    // carried to the next bin, so that the totals fill 128 times more slowly.
    if lane > 0u && lane < BINS {
        let limbs = (atomicLoad(&our_bins[lane]) & 255u) + (atomicLoad(&our_bins[lane - 1u]) >> 8u);
        if limbs != 0u { atomicAdd(&bins[lane], limbs); }
    }
    // Bin 0 lies below the square of the least f32, so this invocation has no bin to add.
    if lane == 0u { atomicMax(&peaks[PEAK], atomicLoad(&our_peak)); }
}
