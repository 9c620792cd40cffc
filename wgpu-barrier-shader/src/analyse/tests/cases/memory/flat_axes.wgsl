@group(0) @binding(0) var<uniform> width: u32;
@group(0) @binding(1) var<storage> src: array<u32>;
@group(0) @binding(2) var<storage, read_write> dst: array<u32>;
@group(0) @binding(3) var<storage, read_write> total: atomic<u32>;

// races: proved
// flat: y z
@compute @workgroup_size(64)
fn updates_a_row(@builtin(global_invocation_id) id: vec3u) {
    dst[id.x] += src[id.x];
}

// races: proved
// flat: y z
@compute @workgroup_size(64)
fn copies_a_row(@builtin(global_invocation_id) id: vec3u) {
    dst[id.x] = src[id.x];
}

// races: proved
// flat: z
@compute @workgroup_size(64)
fn updates_an_image(@builtin(global_invocation_id) id: vec3u) {
    if id.x < width {
        dst[id.y * width + id.x] += 1u;
    }
}

// races: proved
// flat: x y z
@compute @workgroup_size(64)
fn ignores_the_grid(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        dst[0] += 1u;
    }
}

// races: proved
// flat: x z
@compute @workgroup_size(8, 8)
fn is_one_workgroup_wide(@builtin(global_invocation_id) id: vec3u) {
    dst[id.y * 8u + id.x] += 1u;
}

// races: proved
// flat: z
@compute @workgroup_size(64)
fn leaves_other_rows_idle(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < vec2(width, 1u)) {
        dst[id.x] += 1u;
    }
}

// races: proved
// flat: z
@compute @workgroup_size(8, 8)
fn loses_z_in_a_vector(@builtin(global_invocation_id) id: vec3u) {
    if id.x < width {
        dst[id.y * width + id.x] += u32(length(vec3f(id).xy));
    }
}

// flat: z
@compute @workgroup_size(8, 8)
fn hides_x_and_y_in_a_choice(@builtin(global_invocation_id) id: vec3u) {
    let at = select(id.xy, id.yx, src[0] == 1u);
    dst[at.y * width + at.x] = 1u;
}

// races: proved
// flat:
@compute @workgroup_size(64)
fn only_adds_atomically(@builtin(global_invocation_id) id: vec3u) {
    atomicAdd(&total, src[id.x]);
}

// races: proved
// flat:
// accepts: x = 4, dst = 256
@compute @workgroup_size(64)
fn writes_where_a_ticket_says() {
    let ticket = atomicAdd(&total, 1u);
    if ticket < arrayLength(&dst) {
        dst[ticket] = 1u;
    }
}

// flat:
@compute @workgroup_size(64)
fn takes_a_place_from_a_list() {
    dst[src[atomicSub(&total, 1u) - 1u]] = 1u;
}

// flat:
@compute @workgroup_size(1)
fn writes_under_a_lock() {
    while atomicExchange(&total, 1u) == 1u {}
    dst[0] += 1u;
    atomicStore(&total, 0u);
}

// races: proved
// flat: x y z
@compute @workgroup_size(1)
fn sums_into_an_atomic_alone() {
    for (var i = 0u; i < 8u && atomicLoad(&total) < width; i++) {
        atomicStore(&total, atomicLoad(&total) + src[i]);
    }
}

var<private> never_read: u32;

// races: proved
// flat: y z
@compute @workgroup_size(64)
fn keeps_an_index_in_vain(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) count: vec3u) {
    never_read = id.x + id.y * (64u * count.x);
    dst[id.x] += 1u;
}
