@group(0) @binding(0) var<storage, read> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> total: atomic<u32>;

// WGSL has no atomic f32. This swaps the bits of the sum in, and tries again if another
// invocation got there first.
fn add_to_total(value: f32) {
    var seen = atomicLoad(&total);
    loop {
        let sum = bitcast<u32>(bitcast<f32>(seen) + value);
        let attempt = atomicCompareExchangeWeak(&total, seen, sum);
        if attempt.exchanged { break; }
        seen = attempt.old_value;
    }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&values) { add_to_total(values[id.x]); }
}
