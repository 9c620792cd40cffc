struct Settings {
    // Where the input starts in `words`.
    start: u32,
    // The most threads, or the most workgroups along an axis.
    most: u32,
    workgroup_width: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage> words: array<u32>;
@group(0) @binding(2) var<storage, read_write> workgroups: array<u32, 3>;

@compute @workgroup_size(1)
fn from_count() {
    let threads = min(words[settings.start], settings.most);
    let width = settings.workgroup_width;
    workgroups = array(threads / width + u32(threads % width != 0u), 1u, 1u);
}

@compute @workgroup_size(1)
fn within_limit() {
    let start = settings.start;
    let given = vec3(words[start], words[start + 1u], words[start + 2u]);
    let grid = select(vec3(0u), given, all(given <= vec3(settings.most)));
    workgroups = array(grid.x, grid.y, grid.z);
}
