// Some rows of `width`, with `len` in all, and where they lie in the two arrays.
struct Block {
    len: u32,
    width: u32,
    src_start: u32,
    src_stride: u32,
    dst_start: u32,
    dst_stride: u32,
}

@group(0) @binding(0) var<uniform> block: Block;
