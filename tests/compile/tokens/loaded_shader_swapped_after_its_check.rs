use misused::*;
use wgpu_barrier::{Shader, ShaderKernel};

fn wrapped_twice(checked: ShaderKernel<Double>, other: &Shader) {
    let _ = other.with(checked);
}

fn main() {}
