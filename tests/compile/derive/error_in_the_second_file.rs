use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(
    source = "const FIRST = 1;",
    source = "
    fn helper() -> f32 {
        return missing;
    }
"
)]
struct Example<'p> {
    src: Read<'p, [f32]>,
}

fn main() {}
