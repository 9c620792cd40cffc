// For a norm without the optimiser: `finish` measures it, and `clip` scales the gradients by it.

@group(0) @binding(3) var<storage, read_write> measurement: Measurement;
@group(0) @binding(4) var<storage, read_write> gradient: array<f32>;
@group(0) @binding(5) var<uniform> measured: Measurement;

@compute @workgroup_size(128)
fn finish(@builtin(local_invocation_index) lane: u32) {
    take_bins(lane);
    if lane == 0u { measurement = measure(take_peak(), 1.0); }
}

@compute @workgroup_size(256)
fn clip(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if measured.clip_factor == 1.0 { return; }
    for (var k = 0u; k < 4u; k++) {
        let i = group.x * 1024u + k * 256u + lane;
        if i < arrayLength(&gradient) { gradient[i] *= measured.clip_factor; }
    }
}
