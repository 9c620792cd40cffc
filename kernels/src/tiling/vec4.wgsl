alias Element = vec4f;
alias ElementBits = vec4u;
const FLOATS_AN_ELEMENT = 4u;
