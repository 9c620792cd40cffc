override head_width: u32;
// The gradient is turned back.
override is_backward: bool;
override asserts: bool;

@group(0) @binding(1) var<uniform> from_x: Place;
@group(0) @binding(2) var<uniform> to_y: Place;
@group(0) @binding(3) var<storage> x: array<T>;
@group(0) @binding(4) var<storage, read_write> y: array<T>;

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let known = arrayLength(&turns) / pairs;
    for (var own = id.y; own < extent.positions; own += groups.y) {
        let position = min(length_of(id.z), known) + own;
        if asserts && id.x == 0u { assert(position < known); } // "position {} is past the rotary table, which has {}"
        for (var column = id.x; column < extent.width; column += groups.x * LANES) {
            let channel = column % head_width;
            let turn = turn_of(position, channel) * vec2(1.0, select(1.0, -1.0, is_backward));
            let row = row_at(from_x, id.z, own);
            let partner = min(column - channel + partner_of(channel), extent.width - 1u);
            y[row_at(to_y, id.z, own) + column] = to_element(rotated(turn, f32(x[row + column]), f32(x[row + partner])));
        }
    }
}
