// Turns the totals into a norm and a clip factor, in one workgroup.

struct Clipping {
    by_peak: u32,
    enabled: u32,
    max_norm: f32,
}

struct Measurement {
    norm: f32,
    clip_factor: f32,
    finite: u32,
}

@group(0) @binding(0) var<uniform> clipping: Clipping;
@group(0) @binding(1) var<storage, read_write> bins: array<u32>;
@group(0) @binding(2) var<storage, read_write> peak: u32;

var<workgroup> taken_bins: array<u32, BINS>;
var<workgroup> top_bin: atomic<u32>;

// Moves the bins to workgroup memory, which resets them. Every invocation must call it.
fn take_bins(lane: u32) {
    if lane < BINS {
        let bin = bins[lane];
        bins[lane] = 0u;
        taken_bins[lane] = bin;
        if bin != 0u { atomicMax(&top_bin, lane); }
    }
    workgroupBarrier();
}

// x * 2^exponent, as 0 or infinity where that is out of range. `x` must be normal or 0.
fn times_power_of_two(x: f32, exponent: i32) -> f32 {
    let bits = bitcast<u32>(x);
    let biased = i32(bits >> 23u) + exponent;
    let fraction = select(bits & FRACTION, 0u, biased > 254);
    return bitcast<f32>(select((u32(min(biased, 255)) << 23u) | fraction, 0u, bits == 0u || biased < 1));
}

// The norm of the gradients over `scale`. One invocation calls it, after `take_bins`.
fn measure(scale: f32) -> Measurement {
    let largest = peak;
    peak = 0u;
    if largest >= INFINITY { return Measurement(bitcast<f32>(largest), 1.0, 0u); }

    // The norm is root * 2^exponent, which need not be an f32.
    var root = f32((largest & FRACTION) | select(FRACTION + 1u, 0u, largest <= FRACTION));
    var exponent = max(i32(largest >> 23u), 1) - 150;
    if clipping.by_peak == 0u {
        // A bin has 32 bits, so those more than seven below the top cannot reach an f32's 24.
        let top = atomicLoad(&top_bin);
        var sum = 0.0;
        for (var bin = max(top, 7u) - 7u; bin <= top; bin++) {
            sum = sum / 256.0 + f32(taken_bins[bin]);
        }
        root = sqrt(sum);
        exponent = 4 * i32(top) - BIAS / 2;
    }
    let divisor = frexp(scale);
    root /= 2.0 * divisor.fract;
    exponent -= divisor.exp - 1;
    let norm = times_power_of_two(root, exponent);

    var clip_factor = 1.0;
    if clipping.enabled != 0u {
        if bitcast<u32>(norm) < bitcast<u32>(1e30f) {
            if norm + 1e-6 > clipping.max_norm { clip_factor = clipping.max_norm / (norm + 1e-6); }
        } else {
            clip_factor = min(1.0, times_power_of_two(clipping.max_norm / root, -exponent));
        }
    }
    return Measurement(norm, clip_factor, 1u);
}
