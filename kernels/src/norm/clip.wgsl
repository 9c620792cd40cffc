@group(0) @binding(0) var<uniform> measured: Measurement;

fn is_needed() -> bool {
    return measured.clip_factor != 1.0;
}

fn combine(gradient: vec4f, nothing: vec4f) -> vec4f {
    return gradient * measured.clip_factor;
}
