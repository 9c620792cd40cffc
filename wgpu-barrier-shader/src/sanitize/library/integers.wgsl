// Indices, and the arithmetic that leads to them.

// One more than the site of the first stray index, or 0; that index; and the length.
var<private> first_stray: vec3u;

// A branch here would make a loop over sparse data three times slower.
fn note_stray(site: u32, is_stray: bool, index: u32, len: u32) {
    if !IS_THOROUGH {
        first_stray = select(first_stray, vec3(site + 1u, index, len), is_stray & (first_stray.x == 0u));
    } else if is_stray {
        note(CLASS_BOUNDS, site, 0u, vec4u(index, len, 0u, 0u));
    }
}

fn record_first_stray() {
    if first_stray.x != 0u {
        records[CLASS_BOUNDS] = Record(first_stray.x, 1u, 0u, 0u, vec4u(first_stray.yz, 0u, 0u));
    }
}

fn check_divisor(site: u32, is_zero: bool) {
    if is_zero {
        note(CLASS_INTEGER, site, 0u, vec4u());
    }
}

// An integer that may become an index travels with its *exact* value. `x` is roughly what it would
// be if nothing wrapped. `y` is 0 if the two agree, and else one more than the site where they parted.
fn exact_of(value: u32) -> vec2f {
    return vec2f(f32(bitcast<i32>(value)), 0.0);
}

fn exact_result(exact: f32, left: vec2f, right: vec2f, value: u32, is_signed: bool, site: u32) -> vec2f {
    // A `u32` may stand for a negative number, to be added to another.
    let unsigned = f32(value);
    let nearest = select(select(unsigned, unsigned - 0x1p32, exact < 0.0), f32(bitcast<i32>(value)), is_signed);
    if abs(exact - nearest) < 0x1p31 {
        return vec2f(nearest, 0.0);
    }
    let earlier = select(right.y, left.y, left.y != 0.0);
    return vec2f(clamp(exact, -0x1p60, 0x1p60), select(f32(site + 1u), earlier, earlier != 0.0));
}

// Nothing that is added later can make up for a quotient of wrong numbers.
fn exact_quotient(left: vec2f, right: vec2f, value: u32) -> vec2f {
    let earlier = select(right.y, left.y, left.y != 0.0);
    return select(exact_of(value), vec2f(0x1p60, earlier), earlier != 0.0);
}

fn check_exact(exact: vec2f, index: u32) {
    if exact.y != 0.0 {
        note(CLASS_INTEGER, u32(exact.y) - 1u, 0u, vec4u(index, 0u, 0u, 0u));
    }
}
