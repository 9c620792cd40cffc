#![forbid(unsafe_code)]
use wgpu_barrier::{WgslFloat, WgslType};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, WgslType)]
struct Forged {
    bits: u32,
}

impl From<Forged> for f32 {
    fn from(forged: Forged) -> Self {
        Self::from_bits(forged.bits)
    }
}

impl WgslFloat for Forged {}

fn main() {}
