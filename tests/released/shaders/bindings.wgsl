@group(0) @binding(0) var<storage, read_write> box: u32;
@group(0) @binding(0) var<uniform> scaleFactor: u32;
@group(2) @binding(5) var<storage, read_write> in: array<u32>;
@group(3) @binding(1) var<storage, read_write> outValues: array<u32>;
