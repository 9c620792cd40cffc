// What the kernels of a step tell each other.

// What the host works out for a group, in f64.
struct Group {
    lr: f32,
    // 1 - lr * weight_decay
    decay: f32,
    one_minus_beta1: f32,
    beta2: f32,
    one_minus_beta2: f32,
    ln_beta1: f32,
    ln_beta2: f32,
    eps: f32,
    // The bits of an f32, because it may be infinite.
    max_delta_bits: u32,
    // -1 to maximize
    direction: f32,
    amsgrad: u32,
}

// All that this step's update of one tensor needs.
struct Coefficients {
    // 0 if the tensor is left as it is, and then the other members are stale.
    live: u32,
    amsgrad: u32,
    // The direction over the loss scale.
    unscale: f32,
    clip_factor: f32,
    decay: f32,
    one_minus_beta1: f32,
    beta2: f32,
    one_minus_beta2: f32,
    // lr / (1 - beta1^steps)
    step_size: f32,
    // 1 / sqrt(1 - beta2^steps)
    inverse_root_correction: f32,
    eps: f32,
    max_delta_bits: u32,
    noise_key: u32,
}
