// Everyday mistakes that no compiler can see. `fixed` picks the repaired twin where the shader has to
// change, and `// !` marks each line that may be blamed.

override fixed: bool;

@group(0) @binding(0) var<uniform> p: vec4u;
@group(0) @binding(1) var<storage> a: array<u32>;
@group(0) @binding(2) var<storage, read_write> o: array<u32>;
@group(0) @binding(3) var<storage, read_write> h: array<atomic<u32>>;

fn assert(holds: bool) {}

// The columns of a sparse matrix count from 1.
@compute @workgroup_size(64)
fn gather(@builtin(global_invocation_id) g: vec3u) {
    o[g.x] = a[a[g.x] - u32(fixed)]; // !
}

// A queue has less room than there are items.
@compute @workgroup_size(64)
fn enqueue(@builtin(global_invocation_id) g: vec3u) {
    if !fixed || g.x < arrayLength(&o) {
        o[atomicAdd(&h[0], 1u)] = 1u + a[g.x]; // !
    }
}

// The counter still has the last frame's value.
@compute @workgroup_size(64)
fn append_again(@builtin(global_invocation_id) g: vec3u) {
    o[select(p.x, 0u, fixed) + atomicAdd(&h[0], 1u)] = g.x; // !
}

// `p.x` is a stride, and `p.y` the repaired one.
@compute @workgroup_size(8, 8)
fn rows(@builtin(global_invocation_id) g: vec3u) {
    o[g.y * select(p.x, p.y, fixed) + g.x] = g.x + g.y; // !
}

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) g: vec3u) {
    o[select(a[g.x], g.x, fixed)] = g.x; // !
}

// A guard drops what does not fit.
@compute @workgroup_size(64)
fn guarded_append(@builtin(global_invocation_id) g: vec3u) {
    if fixed && g.x >= arrayLength(&o) { return; }
    let slot = atomicAdd(&h[0], 1u);
    assert(slot < arrayLength(&o)); // !
    if slot < arrayLength(&o) { o[slot] = g.x; }
}


// A counter is cleared while others add to it.
@compute @workgroup_size(64)
fn cleared_too_late(@builtin(global_invocation_id) g: vec3u) {
    if !fixed && a[g.x] == 7u { atomicStore(&h[a[0]], 0u); } // !
    atomicAdd(&h[a[g.x]], 1u); // !
}

// ---- These are right, or are so for the data that the tests give them.

@compute @workgroup_size(64)
fn unchosen(@builtin(global_invocation_id) g: vec3u) {
    let i = g.x;
    let before = a[i - 1u];
    let pair = select(vec2(0u), vec2(a[i], a[i + 1u]), vec2(i, i + 1u) < vec2(arrayLength(&a)));
    o[i] = select(before * before + a[a[i - 1u]], 0u, i == p.x) + pair.x + pair.y; // !
}

const VISITED = 1u;

// `p.x` makes one invocation store another constant there, and `p.y` makes one read.
@compute @workgroup_size(64)
fn flags(@builtin(global_invocation_id) g: vec3u) {
    if g.x % 2u == 0u { o[a[g.x]] = 1u; } // !
    if g.x % 4u == 0u { o[a[g.x]] = VISITED; } // !
    if g.x == p.x { o[a[g.x]] = 2u; } // !
    if g.x == p.y { o[8u + g.x] = o[a[g.x]]; } // !
}
