// What the buffers hold. Every sum is an `f32`, whatever this is.
alias T = f32;

// Direct3D, and any driver that likes, rounds what is too large for an f16 to 65,504. Loss scaling
// must see that as infinite, and every driver keeps an infinity.
fn to_element(value: f32) -> T {
    const IS_F16 = f32(T(2049.0)) != 2049.0;
    if !IS_F16 { return T(value); }
    // From 65,520 up, the nearest f16 is infinite.
    const TOO_LARGE = 0x477ff000u;
    const INFINITE = 0x7f800000u;
    let magnitude = bitcast<u32>(value) & 0x7fffffffu;
    let infinity = bitcast<f32>((bitcast<u32>(value) ^ magnitude) | INFINITE);
    return T(select(value, infinity, (magnitude >= TOO_LARGE) & (magnitude < INFINITE)));
}
