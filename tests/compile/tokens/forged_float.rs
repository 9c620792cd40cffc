#![forbid(unsafe_code)]
use wgpu_barrier::{WgslFloat, WgslType};

#[derive(Clone, Copy, WgslType)]
struct Forged {
    bits: u32,
}

impl WgslFloat for Forged {}

fn main() {}
