// Measures a norm without the optimiser.

@group(0) @binding(3) var<storage, read_write> measurement: Measurement;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_index) lane: u32) {
    take_bins(lane);
    if lane == 0u { measurement = measure(take_peaks()[PEAK], 1.0); }
}
