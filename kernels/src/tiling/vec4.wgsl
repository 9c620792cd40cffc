alias Element = vec4f;
const FLOATS_AN_ELEMENT = 4u;
