// Numbers that are not finite.

// These go by the bits, since a compiler may assume that no float is a NaN.
const INFINITY = 0x7f800000u;

fn magnitude(value: f32) -> u32 {
    return bitcast<u32>(value) & 0x7fffffffu;
}

// Of two numbers, the one that is further from being finite.
fn worse(first: f32, second: f32) -> f32 {
    return select(first, second, magnitude(second) > magnitude(first));
}

// The bits are an argument, since a constant may not be a NaN.
fn from_bits(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}

// An operation is at fault if it makes an infinity of finite numbers, or a NaN of others.
fn is_made(result: f32, operands: vec4f) -> bool {
    let worst = magnitude(worse(worse(operands.x, operands.y), worse(operands.z, operands.w)));
    return magnitude(result) >= INFINITY && worst < min(magnitude(result), INFINITY + 1u);
}

fn check_float(site: u32, result: f32, operands: vec4f) {
    if magnitude(result) >= INFINITY && is_made(result, operands) {
        note(CLASS_FLOAT, site, bitcast<u32>(result), bitcast<vec4u>(operands));
    }
}

// The columns of `operands` are the operands.
fn check_floats(site: u32, result: vec4f, operands: mat4x4f) {
    if magnitude(worse(worse(result.x, result.y), worse(result.z, result.w))) >= INFINITY {
        let rows = transpose(operands);
        let component = select(
            select(select(3, 2, is_made(result.z, rows[2])), 1, is_made(result.y, rows[1])),
            0,
            is_made(result.x, rows[0]),
        );
        let low = component < 2;
        let odd = (component & 1) == 1;
        check_float(
            site,
            select(select(result.z, result.w, odd), select(result.x, result.y, odd), low),
            select(select(rows[2], rows[3], odd), select(rows[0], rows[1], odd), low),
        );
    }
}
