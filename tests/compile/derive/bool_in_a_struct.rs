use wgpu_barrier::*;

#[derive(WgslType)]
struct Flags {
    on: bool,
}

fn main() {}
