alias Element = vec2u;

override format: u32;

fn floats_of(element: Element) -> vec4f {
    return from_halves(split_words(element), format);
}
