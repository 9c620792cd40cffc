alias Element = f32;
alias ElementBits = u32;
const FLOATS_AN_ELEMENT = 1u;
