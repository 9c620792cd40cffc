// Each bit of the result depends on all those of `word`. Each line can be undone, so no two words
// give the same result. The constants are those of MurmurHash3's last step.
fn scramble(word: u32) -> u32 {
    var bits = word;
    bits = (bits ^ (bits >> 16u)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
    return bits ^ (bits >> 16u);
}

// The word at `position` in a stream that `key` chooses.
fn hash(key: u32, position: u32) -> u32 {
    return scramble(key + position * 0x9e3779b9u);
}
