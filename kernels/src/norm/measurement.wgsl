struct Measurement {
    norm: f32,
    clip_factor: f32,
    finite: u32,
}
