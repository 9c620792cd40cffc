// The largest element in each row of a product of square matrices, or 0 if that is larger. WGSL
// has no atomic floats, so a loop swaps their bits.

@group(0) @binding(0) var<uniform> side: u32;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<atomic<u32>>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= side || id.y >= side {
        return;
    }
    var sum = 0.0;
    for (var k = 0u; k < side; k++) {
        sum += a[id.y * side + k] * b[k * side + id.x];
    }

    var seen = atomicLoad(&out[id.y]);
    while bitcast<f32>(seen) < sum {
        let swap = atomicCompareExchangeWeak(&out[id.y], seen, bitcast<u32>(sum));
        if swap.exchanged {
            break;
        }
        seen = swap.old_value;
    }
}
