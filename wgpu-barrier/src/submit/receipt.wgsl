// Ends a pass. `receipt.rs` has the method.

struct Tally {
    parts: u32,
    // The transfers before a pass end by clearing this.
    follows_a_pass: u32,
}

@group(0) @binding(0) var<storage, read_write> tally: Tally;

@compute @workgroup_size(1)
fn main() {
    tally = Tally(tally.parts + 2u - tally.follows_a_pass, 1u);
}
