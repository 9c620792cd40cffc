// What every kernel of `linear` shares: y = activate(x weightsᵀ + bias) + residual. With a gate, the
// first term is activate(x gateᵀ) * (x weightsᵀ + bias).

struct Part {
    // The rows of `x` and `y`, and the rows of the weights, which are columns of `y`.
    inputs: u32,
    outputs: u32,
    // Where the first of each lies, and the length of a row of `y`.
    x_start: u32,
    y_start: u32,
    bias_start: u32,
    y_stride: u32,
    epsilon: f32,
    // The same as the override. A loop of barriers whose length is a constant can be much slower.
    patches: u32,
    zero: u32,
}

const WEIGHTS = 0u;
const GATE = 1u;

override has_gate: bool;
override has_bias: bool;
override has_residual: bool;

// Only `few.wgsl` has a use for these four. The first is a multiple of 8.
override lanes = 64u;
// The strips of `y` that a workgroup makes, which with a gate is one, and the rows of `x` that it takes.
override strips: u32;
override inputs: u32;
// An RMSNorm of `x` comes first. Its divisor is the same for a whole row, and so can wait for the sums.
override has_norm: bool;

@group(0) @binding(0) var<uniform> part: Part;
// Each row has a whole number of patches.
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> weights: array<vec4u>;
@group(0) @binding(3) var<storage> gate: array<vec4u>;
@group(0) @binding(4) var<storage> bias: array<f32>;
// It lies as `y` does.
@group(0) @binding(5) var<storage> residual: array<f32>;
@group(0) @binding(6) var<storage, read_write> y: array<f32>;
@group(0) @binding(7) var<storage> norm: array<vec4f>;

// NVIDIA masks a word and sets its exponents in one instruction, but only if those are in a register.
fn opaque(bits: u32) -> u32 {
    return bits + part.zero;
}

fn load_words(matrix: u32, index: u32) -> vec4u {
    if has_gate && matrix == GATE { return gate[index]; }
    return weights[index];
}

// A row past the last gives the last, whose sums are then not stored.
fn load_x(input: u32, quad: u32) -> vec4f {
    return x[part.x_start + min(input, part.inputs - 1u) * 2u * patches + quad];
}

fn clamped_strip(strip: u32) -> u32 {
    return min(strip, (part.outputs - 1u) / 4u);
}

// What is added to a strip's sums with an input, before the activation and after it.
struct Addends {
    bias: vec4f,
    residual: vec4f,
}

fn load_addends(input: u32, strip: u32) -> Addends {
    var addends: Addends;
    for (var row = 0u; row < 4u; row++) {
        let output = min(4u * strip + row, part.outputs - 1u);
        if has_bias { addends.bias[row] = bias[part.bias_start + output]; }
        if has_residual { addends.residual[row] = residual[part.y_start + min(input, part.inputs - 1u) * part.y_stride + output]; }
    }
    return addends;
}

fn store(input: u32, strip: u32, sums: vec4f, gate_sums: vec4f, addends: Addends) {
    let biased = sums + addends.bias;
    let before = select(biased, gate_sums, has_gate);
    let activated = vec4(activate(before.x), activate(before.y), activate(before.z), activate(before.w));
    let values = select(activated, activated * biased, has_gate) + addends.residual;
    if input >= part.inputs { return; }
    for (var row = 0u; row < 4u; row++) {
        let output = 4u * strip + row;
        if output < part.outputs { y[part.y_start + input * part.y_stride + output] = values[row]; }
    }
}

// A loop moves the columns up each iteration, because an index that varies would keep them out of registers.
fn without_first(columns: mat4x4f) -> mat4x4f {
    return mat4x4f(columns[1], columns[2], columns[3], vec4f());
}
