// Copies a block of rows between two strided arrays of `Word`, four words an invocation.

@group(0) @binding(1) var<storage, read> src: array<Word>;
@group(0) @binding(2) var<storage, read_write> dst: array<Word>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let i = group.x * 1024u + vec4u(0, 256, 512, 768) + lane;
    let clamped = min(i, vec4(block.len - 1u));
    let row = clamped / block.width;
    let column = clamped - row * block.width;
    let s = block.src_start + row * block.src_stride + column;
    let d = block.dst_start + row * block.dst_stride + column;

    // All four loads are in flight before the first store.
    let words = array(src[s.x], src[s.y], src[s.z], src[s.w]);
    if i.x < block.len { dst[d.x] = words[0]; }
    if i.y < block.len { dst[d.y] = words[1]; }
    if i.z < block.len { dst[d.z] = words[2]; }
    if i.w < block.len { dst[d.w] = words[3]; }
}
