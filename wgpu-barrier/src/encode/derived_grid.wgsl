struct Settings {
    // The most workgroups along each axis.
    most: vec3u,
    // Where the input starts in `words`.
    start: u32,
    // The most threads of a count.
    capacity: u32,
    workgroup_width: u32,
}

struct DerivedGrid {
    workgroups: array<u32, 3>,
    given: array<u32, 3>,
    row: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage> words: array<u32>;
@group(0) @binding(2) var<storage, read_write> derived: DerivedGrid;

fn divide_up(number: u32, divisor: u32) -> u32 {
    return number / divisor + u32(number % divisor != 0u);
}

@compute @workgroup_size(1)
fn from_count() {
    let count = words[settings.start];
    let row = divide_up(min(count, settings.capacity), settings.workgroup_width);
    let height = max(divide_up(row, settings.most.x), 1u);
    derived = DerivedGrid(array(divide_up(row, height), height, 1u), array(count, 0u, 0u), row);
}

@compute @workgroup_size(1)
fn within_limit() {
    let start = settings.start;
    let given = vec3(words[start], words[start + 1u], words[start + 2u]);
    let grid = select(vec3(0u), given, all(given <= settings.most));
    derived = DerivedGrid(array(grid.x, grid.y, grid.z), array(given.x, given.y, given.z), 0u);
}
