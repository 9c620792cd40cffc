// How many positions each sequence has had so far.

override has_lengths: bool;

// This is the length of every sequence. Where each has its own, it is the first one's place in `lengths`.
@group(0) @binding(12) var<uniform> length_or_start: u32;
@group(0) @binding(13) var<storage> lengths: array<u32>;

fn length_of(sequence: u32) -> u32 {
    if has_lengths { return lengths[length_or_start + sequence]; }
    return length_or_start;
}
