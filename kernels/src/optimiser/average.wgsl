@group(0) @binding(0) var<uniform> outcome: Outcome;

fn is_needed() -> bool {
    return outcome.average_rate != 0.0;
}

fn combine(average: vec4f, weight: vec4f) -> vec4f {
    if outcome.average_rate == 1.0 { return weight; }
    return average + outcome.average_rate * (weight - average);
}
