use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "@compute @workgroup_size(1) fn main() {}")]
struct Example<Token> {
    data: Token,
}

fn main() {}
