// Adds up the shares that a group's query heads have in the gradient of their keys or values.

override head_width: u32;
override group_size: u32;

@group(0) @binding(1) var<uniform> place: Place;
@group(0) @binding(2) var<storage> shares: array<T>;
@group(0) @binding(3) var<storage, read_write> gradient: array<T>;

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var position = id.y; position < extent.positions; position += groups.y) {
        let row = row_at(Place(0u, extent.width * group_size), id.z, position);
        for (var column = id.x; column < extent.width; column += groups.x * LANES) {
            let first = row + column / head_width * group_size * head_width + column % head_width;
            var sum = 0.0;
            for (var head = 0u; head < group_size; head++) {
                sum += f32(shares[min(first + head * head_width, arrayLength(&shares) - 1u)]);
            }
            gradient[row_at(place, id.z, position) + column] = to_element(sum);
        }
    }
}
