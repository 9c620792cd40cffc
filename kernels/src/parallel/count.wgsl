@group(0) @binding(0) var<uniform> buffer_len: u32;
@group(0) @binding(1) var<storage> count: u32;
@group(0) @binding(2) var<storage, read_write> checked: u32;

fn assert(holds: bool) {}

@compute @workgroup_size(1)
fn main() {
    assert(count <= buffer_len);
    checked = min(count, buffer_len);
}
