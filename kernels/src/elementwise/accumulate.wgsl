@group(0) @binding(0) var<uniform> factor: f32;

fn is_needed() -> bool {
    return true;
}

fn combine(total: vec4f, part: vec4f) -> vec4f {
    return total + factor * part;
}
