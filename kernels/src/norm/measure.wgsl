// Turns the totals into a norm and a clip factor, in one workgroup. `mod.rs` has the method.

struct Clipping {
    by_peak: u32,
    enabled: u32,
    max_norm: f32,
}

// The number mantissa * 2^exponent, which may lie outside the range of an f32.
struct Wide {
    mantissa: f32,
    exponent: i32,
}

struct Totals {
    // Only the first `BINS` are used. The peaks lie where a view can start.
    bins: array<u32, 128>,
    peaks: array<u32, 2>,
}

@group(0) @binding(0) var<uniform> clipping: Clipping;
@group(0) @binding(1) var<storage, read_write> totals: Totals;

var<workgroup> taken_bins: array<u32, BINS>;
// The highest bin that is not zero.
var<workgroup> top_bin: atomic<u32>;

// Moves the bins to workgroup memory, and leaves zeros for the next sum. Every invocation must call it.
fn take_bins(lane: u32) {
    if lane < BINS {
        let bin = totals.bins[lane];
        totals.bins[lane] = 0u;
        taken_bins[lane] = bin;
        if bin != 0u { atomicMax(&top_bin, lane); }
    }
    workgroupBarrier();
}

// Gives the peaks, and leaves zeros for the next sum. Only one invocation may call it.
fn take_peaks() -> array<u32, 2> {
    let taken = totals.peaks;
    totals.peaks = array(0u, 0u);
    return taken;
}

// x * 2^exponent, as 0 or infinity where that is out of range. `x` must be normal or 0.
fn times_power_of_two(x: f32, exponent: i32) -> f32 {
    let bits = bitcast<u32>(x);
    let biased = i32(bits >> 23u) + exponent;
    let fraction = select(bits & FRACTION, 0u, biased > 254);
    return bitcast<f32>(select((u32(min(biased, 255)) << 23u) | fraction, 0u, bits == 0u || biased < 1));
}

// The value of a finite magnitude's bits, also if it is subnormal.
fn widen(bits: u32) -> Wide {
    let leading_one = select(FRACTION + 1u, 0u, bits <= FRACTION);
    return Wide(f32((bits & FRACTION) | leading_one), max(i32(bits >> 23u), 1) - WHOLE_BIAS);
}

fn narrow(x: Wide) -> f32 {
    return times_power_of_two(x.mantissa, x.exponent);
}

fn divide(x: Wide, divisor: f32) -> Wide {
    let parts = frexp(divisor);
    return Wide(x.mantissa / (2.0 * parts.fract), x.exponent - (parts.exp - 1));
}

fn root_of_bins() -> Wide {
    // A bin has 32 bits, so those more than seven below the top cannot reach an f32's 24.
    let top = min(atomicLoad(&top_bin), BINS - 1u);
    var sum = 0.0;
    for (var bin = max(top, 7u) - 7u; bin <= top; bin++) {
        sum = sum / 256.0 + f32(taken_bins[bin]);
    }
    // The sum is in the top bin's unit, 2^(8 top - BIAS), and the root halves that exponent.
    return Wide(sqrt(sum), 4 * i32(top) - BIAS / 2);
}

// min(1, max_norm / (norm + 1e-6))
fn clip_factor_for(wide_norm: Wide) -> f32 {
    if clipping.enabled == 0u { return 1.0; }
    let norm = narrow(wide_norm);
    // A GPU divides accurately only by numbers well below the largest f32.
    if bitcast<u32>(norm) >= bitcast<u32>(1e30f) {
        return min(1.0, narrow(Wide(clipping.max_norm / wide_norm.mantissa, -wide_norm.exponent)));
    }
    if norm + 1e-6 > clipping.max_norm { return clipping.max_norm / (norm + 1e-6); }
    return 1.0;
}

// The norm of the gradients over `scale`. One invocation calls it, after `take_bins`.
fn measure(peak_bits: u32, scale: f32) -> Measurement {
    if peak_bits >= INFINITY { return Measurement(bitcast<f32>(peak_bits), 1.0, 0u); }
    var scaled_norm = widen(peak_bits);
    if clipping.by_peak == 0u { scaled_norm = root_of_bins(); }
    let norm = divide(scaled_norm, scale);
    return Measurement(narrow(norm), clip_factor_for(norm), 1u);
}
