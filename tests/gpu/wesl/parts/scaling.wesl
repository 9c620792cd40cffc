// This line moves the others, as the linker's output would not.
@group(0) @binding(0) var<uniform> factor: f32;

fn scaled(value: f32) -> f32 {
    return 1.0 +
        value / factor; // Nothing keeps the factor from being zero.
}
