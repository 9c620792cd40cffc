use wgpu_barrier::{Kernel, Write};

#[derive(Clone, Copy)]
enum Size {
    Small,
    Large,
}

#[derive(Kernel)]
#[kernel(
    one_workgroup,
    source = "
    const LANES = 1u;
    @group(0) @binding(0) var<storage, read_write> x: u32;
    @compute @workgroup_size(LANES) fn main() { x += 1u; }
"
)]
struct RacesWhenLarge<'p> {
    #[variant(Small)]
    #[variant(Large, LANES = 64)]
    size: Size,
    x: Write<'p, u32>,
}

#[derive(Kernel)]
#[kernel(source = "@compute @workgroup_size(1) fn main() {}")]
struct LacksLarge {
    #[variant(Small)]
    size: Size,
}

fn main() {}
