alias Element = f32;
const FLOATS_AN_ELEMENT = 1u;
