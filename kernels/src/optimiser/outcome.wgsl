// What was decided about a step.
struct Outcome {
    norm: f32,
    clip_factor: f32,
    // How many steps in a row have been skipped, with this one.
    skipped: u32,
    loss_scale: f32,
    // 1 more than the index of the tensor that the step is skipped for, or 0.
    culprit: u32,
    // How much of the way to the weights their average moves.
    average_rate: f32,
}
