// Turns the bits of a number into a key that compares as an unsigned integer, and back.

struct Order {
    // The bits that are flipped in every number.
    flipped: u32,
    // Those that are flipped as well in a negative one.
    flipped_if_negative: u32,
}

@group(0) @binding(3) var<uniform> order: Order;

// This keeps the sign, and so undoes itself.
fn flip_negative(bits: u32) -> u32 {
    return bits ^ (order.flipped_if_negative & bitcast<u32>(bitcast<i32>(bits) >> 31u));
}

fn to_key(bits: u32) -> u32 {
    return flip_negative(bits) ^ order.flipped;
}

fn from_key(key: u32) -> u32 {
    return flip_negative(key ^ order.flipped);
}
