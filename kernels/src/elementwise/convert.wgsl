fn is_needed() -> bool {
    return true;
}

fn combine(old: vec4f, given: vec4f) -> vec4f {
    return given;
}
