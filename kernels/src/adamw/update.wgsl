// The update where every array is of f32. An invocation takes one `Element`.

@group(0) @binding(0) var<storage, read> coefficients: array<Coefficients>;
@group(0) @binding(1) var<storage, read> gradients: array<Element>;
@group(0) @binding(2) var<storage, read_write> weights: array<Element>;
@group(0) @binding(3) var<storage, read_write> exp_avg: array<Element>;
@group(0) @binding(4) var<storage, read_write> exp_avg_sq: array<Element>;
@group(0) @binding(5) var<storage, read_write> max_exp_avg_sq: array<Element>;

struct Operands {
    tensor: Coefficients,
    weight: Element,
    moments: Moments,
}

// Starts the four loads from the large arrays first, so that finding the tensor overlaps them.
fn update_moments(i: u32) -> Operands {
    let loaded = array(gradients[i], weights[i], exp_avg[i], exp_avg_sq[i]);
    let tensor = coefficients[tensor_of(i / (1024u / FLOATS_AN_ELEMENT))];
    var moments: Moments;
    if tensor.live != 0u {
        moments = next_moments(tensor, loaded[0], Moments(loaded[2], loaded[3]));
        exp_avg[i] = moments.m;
        exp_avg_sq[i] = moments.v;
    }
    return Operands(tensor, loaded[1], moments);
}

@compute @workgroup_size(256)
fn plain(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&weights) { return; }
    let x = update_moments(id.x);
    if x.tensor.live != 0u { weights[id.x] = next_weight(x.tensor, x.weight, x.moments); }
}

@compute @workgroup_size(256)
fn amsgrad(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&weights) { return; }
    var x = update_moments(id.x);
    if x.tensor.live == 0u { return; }
    if x.tensor.amsgrad != 0u {
        x.moments.v = larger_square(x.moments.v, max_exp_avg_sq[id.x]);
        max_exp_avg_sq[id.x] = x.moments.v;
    }
    weights[id.x] = next_weight(x.tensor, x.weight, x.moments);
}
