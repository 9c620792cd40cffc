// The digit that one pass sorts by. There are as many values of a digit as lanes.

// With this many, the scatter just fits the 16 KiB of workgroup memory that every device has.
const ITEMS = 14u;
const DIGIT_BITS = 8u;

struct Digit {
    shift: u32,
    mask: u32,
}

@group(0) @binding(4) var<uniform> digit: Digit;

fn digit_of(key: u32) -> u32 {
    return ((key >> digit.shift) & digit.mask) % LANES;
}
