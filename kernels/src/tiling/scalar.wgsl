alias Element = f32;
alias ElementBits = u32;
const FLOATS_AN_ELEMENT = 1u;

fn floats_of(element: Element) -> vec4f {
    return vec4(element, 0.0, 0.0, 0.0);
}
