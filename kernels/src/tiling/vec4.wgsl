alias Element = vec4f;
alias ElementBits = vec4u;
const FLOATS_AN_ELEMENT = 4u;

fn floats_of(element: Element) -> vec4f {
    return element;
}
