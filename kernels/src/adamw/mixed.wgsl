// The update where some array is of 16-bit floats. An invocation takes eight numbers, which are one
// `vec4u` of such an array, and two of a *wide* one, of f32.
//
// Weights and moments in bf16 are rounded stochastically, so that changes too small for them add up.
// The random bits depend only on the seed, the tensor's step and the place in the arena.

override gradients_are_wide: bool;
override weights_are_wide: bool;
override moments_are_wide: bool;
override gradient_format: u32;
override copy_format: u32;
override has_max_exp_avg_sq: bool;
override has_copy: bool;

@group(0) @binding(0) var<storage, read> coefficients: array<Coefficients>;
@group(0) @binding(1) var<storage, read> gradients: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> weights: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> exp_avg: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> exp_avg_sq: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> max_exp_avg_sq: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> copy: array<vec4u>;

// A workgroup takes one of so many tiles. They may fill several rows of the grid.
@group(0) @binding(7) var<uniform> tiles: u32;
const LANES = 128u;

alias Eight = array<vec4f, 2>;

fn from_wide(first: vec4u, second: vec4u) -> Eight {
    return Eight(bitcast<vec4f>(first), bitcast<vec4f>(second));
}

fn from_packed(words: vec4u, format: u32) -> Eight {
    return Eight(from_halves(split_words(words.xy), format), from_halves(split_words(words.zw), format));
}

fn nearest(x: Eight, format: u32) -> vec4u {
    return vec4(join_halves(nearest_halves(x[0], format)), join_halves(nearest_halves(x[1], format)));
}

fn stochastic(x: Eight, noise: vec4u) -> vec4u {
    // The update is short of time for its arithmetic, and nearly all numbers need no care for their range.
    const LARGEST_BF16 = 0x7f7f0000u;
    let most = max(magnitudes(x[0]), magnitudes(x[1]));
    if max(max(most.x, most.y), max(most.z, most.w)) <= LARGEST_BF16 {
        let low = bitcast<vec4u>(vec4(x[0].xz, x[1].xz)) + (noise & vec4(0xffffu));
        let high = bitcast<vec4u>(vec4(x[0].yw, x[1].yw)) + (noise >> vec4(16u));
        return (low >> vec4(16u)) | (high & vec4(0xffff0000u));
    }
    let first = stochastic_bf16(x[0], split_words(noise.xy));
    let second = stochastic_bf16(x[1], split_words(noise.zw));
    return vec4(join_halves(first), join_halves(second));
}

// Only the program makes a copy differ from its rounded master, and what it wrote there is kept.
fn with_writes(master: vec4f, copy_words: vec2u) -> vec4f {
    let halves = split_words(copy_words);
    return select(from_halves(halves, copy_format), master, halves == nearest_halves(master, copy_format));
}

// Eight random halves for one of the three arrays that are rounded.
fn noise_for(tensor: Coefficients, i: u32, array_number: u32) -> vec4u {
    let first = 4u * (3u * (origin.first_tile * LANES + i) + array_number);
    let key = tensor.noise_key;
    return vec4(hash(key, first), hash(key, first + 1u), hash(key, first + 2u), hash(key, first + 3u));
}

// A function cannot be given a binding, so each array has its own.

fn load_gradients(i: u32) -> Eight {
    if gradients_are_wide { return from_wide(gradients[2u * i], gradients[2u * i + 1u]); }
    return from_packed(gradients[i], gradient_format);
}

fn load_weights(i: u32) -> Eight {
    if weights_are_wide { return from_wide(weights[2u * i], weights[2u * i + 1u]); }
    return from_packed(weights[i], BF16);
}

fn load_exp_avg(i: u32) -> Eight {
    if moments_are_wide { return from_wide(exp_avg[2u * i], exp_avg[2u * i + 1u]); }
    return from_packed(exp_avg[i], BF16);
}

fn load_exp_avg_sq(i: u32) -> Eight {
    if moments_are_wide { return from_wide(exp_avg_sq[2u * i], exp_avg_sq[2u * i + 1u]); }
    return from_packed(exp_avg_sq[i], BF16);
}

fn load_max_exp_avg_sq(i: u32) -> Eight {
    if moments_are_wide { return from_wide(max_exp_avg_sq[2u * i], max_exp_avg_sq[2u * i + 1u]); }
    return from_packed(max_exp_avg_sq[i], BF16);
}

fn store_weights(i: u32, x: Eight, noise: vec4u) {
    if weights_are_wide {
        weights[2u * i] = bitcast<vec4u>(x[0]);
        weights[2u * i + 1u] = bitcast<vec4u>(x[1]);
    } else {
        weights[i] = stochastic(x, noise);
    }
}

fn store_exp_avg(i: u32, x: Eight, noise: vec4u) {
    if moments_are_wide {
        exp_avg[2u * i] = bitcast<vec4u>(x[0]);
        exp_avg[2u * i + 1u] = bitcast<vec4u>(x[1]);
    } else {
        exp_avg[i] = stochastic(x, noise);
    }
}

fn store_exp_avg_sq(i: u32, x: Eight, noise: vec4u) {
    if moments_are_wide {
        exp_avg_sq[2u * i] = bitcast<vec4u>(x[0]);
        exp_avg_sq[2u * i + 1u] = bitcast<vec4u>(x[1]);
    } else {
        exp_avg_sq[i] = stochastic(x, noise);
    }
}

fn store_max_exp_avg_sq(i: u32, x: Eight, noise: vec4u) {
    if moments_are_wide {
        max_exp_avg_sq[2u * i] = bitcast<vec4u>(x[0]);
        max_exp_avg_sq[2u * i + 1u] = bitcast<vec4u>(x[1]);
    } else {
        max_exp_avg_sq[i] = stochastic(x, noise);
    }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group.y * groups.x + group.x;
    if tile >= tiles { return; }
    let i = tile * LANES + lane;
    // The loads from the large arrays start first, so that finding the tensor overlaps them.
    let gradient = load_gradients(i);
    var weight = load_weights(i);
    let m = load_exp_avg(i);
    let v = load_exp_avg_sq(i);
    var is_written = false;
    if has_copy {
        let words = copy[i];
        is_written = any(words != nearest(weight, copy_format));
        if is_written { weight = Eight(with_writes(weight[0], words.xy), with_writes(weight[1], words.zw)); }
    }
    let tensor = coefficients[tensor_of(tile)];
    if tensor.live == 0u {
        if is_written { store_weights(i, weight, vec4u()); }
        return;
    }

    var first = next_moments(tensor, gradient[0], Moments(m[0], v[0]));
    var second = next_moments(tensor, gradient[1], Moments(m[1], v[1]));
    store_exp_avg(i, Eight(first.m, second.m), noise_for(tensor, i, 0u));
    // With the same noise, the maximum stays at least the moment.
    let noise_of_squares = noise_for(tensor, i, 1u);
    store_exp_avg_sq(i, Eight(first.v, second.v), noise_of_squares);
    if has_max_exp_avg_sq {
        if tensor.amsgrad != 0u {
            let most = load_max_exp_avg_sq(i);
            first.v = larger_square(first.v, most[0]);
            second.v = larger_square(second.v, most[1]);
            store_max_exp_avg_sq(i, Eight(first.v, second.v), noise_of_squares);
        }
    }

    let updated = Eight(next_weight(tensor, weight[0], first), next_weight(tensor, weight[1], second));
    store_weights(i, updated, noise_for(tensor, i, 2u));
    if has_copy { copy[i] = nearest(updated, copy_format); }
}
