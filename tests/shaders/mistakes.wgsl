// Mistakes that only a run can show. Each entry point is right when `FIXED` is true.
// A comment that starts with `!` marks a line that the sanitizer must name.

override FIXED: bool;

@group(0) @binding(0) var<uniform> p: vec4u;
@group(0) @binding(1) var<storage> a: array<u32>;
@group(0) @binding(2) var<storage, read_write> o: array<u32>;
@group(0) @binding(3) var<storage, read_write> h: array<atomic<u32>>;

var<workgroup> s: array<u32, 128>;
var<workgroup> k: u32;

@compute @workgroup_size(64)
fn no_guard(@builtin(global_invocation_id) g: vec3u) {
    if FIXED && g.x >= arrayLength(&o) {
        return;
    }
    o[g.x] = g.x + 1u; // !
}

@compute @workgroup_size(64)
fn negative_remainder(@builtin(global_invocation_id) g: vec3u) {
    let n = i32(p.x);
    o[g.x] = a[(i32(g.x) - 2 + select(0, n, FIXED)) % n]; // !
}

@compute @workgroup_size(64)
fn short_buffer(@builtin(global_invocation_id) g: vec3u) {
    let width = select(p.x, p.x / 4u, FIXED);
    var sum = 0u;
    for (var column = 0u; column < width; column++) {
        sum += a[g.x * width + column]; // !
    }
    o[g.x] = sum;
}

@compute @workgroup_size(64)
fn plain_histogram(@builtin(global_invocation_id) g: vec3u) {
    if FIXED {
        atomicAdd(&h[a[g.x]], 1u);
    } else {
        o[a[g.x]] += 1u; // !
    }
}

@compute @workgroup_size(64)
fn plain_local_histogram(@builtin(local_invocation_index) t: u32) {
    s[select(a[t], t, FIXED)] += 1u; // !
    workgroupBarrier();
    o[t] = s[t];
}

@compute @workgroup_size(64)
fn split_atomic(@builtin(global_invocation_id) g: vec3u) {
    let i = a[g.x];
    if FIXED {
        atomicAdd(&h[i], 1u);
    } else {
        atomicStore(&h[i], atomicLoad(&h[i]) + 1u); // !
    }
}

@compute @workgroup_size(64)
fn two_lanes(@builtin(local_invocation_index) t: u32) {
    s[t] = t; // !
    if t == p.x {
        s[2u * t + select(1u, 64u, FIXED)] = 0u; // !
    }
    workgroupBarrier();
    o[t] = s[t];
}

@compute @workgroup_size(64)
fn after_uniform_load(@builtin(local_invocation_index) t: u32) {
    if t == 0u {
        k = atomicAdd(&h[0], 1u) + 1u;
    }
    if workgroupUniformLoad(&k) != 0u {
        s[t] = a[t]; // !
        if FIXED {
            workgroupBarrier();
        }
        o[t] = s[0]; // !
    }
}

@compute @workgroup_size(1)
fn negative_power(@builtin(global_invocation_id) g: vec3u) {
    let base = bitcast<f32>(a[0]);
    let power = pow(select(base, abs(base), FIXED), bitcast<f32>(a[1])); // !
    // The NaN is hidden again before the store.
    o[g.x] = u32(power > 0.0);
}

@compute @workgroup_size(1)
fn masked_row(@builtin(global_invocation_id) g: vec3u) {
    let first = bitcast<f32>(a[0]);
    let second = select(bitcast<f32>(a[1]), 1.0, FIXED);
    let most = max(first, second);
    let weight = exp(first - most); // !
    o[g.x] = bitcast<u32>(weight);
}

@compute @workgroup_size(1)
fn overflowing_index(@builtin(global_invocation_id) g: vec3u) {
    let side = i32(p.x);
    let n = i32(p.y);
    let last = select(side, 1, FIXED);
    o[g.x] = a[n / (side * side * side * side * last)]; // !
}

@compute @workgroup_size(64)
fn division_by_zero(@builtin(global_invocation_id) g: vec3u) {
    o[g.x] = a[g.x] / max(p.x, u32(FIXED)); // !
}

@compute @workgroup_size(1)
fn long_loop(@builtin(global_invocation_id) g: vec3u) {
    var sum = 0u;
    for (var turn = 0u; turn < select(p.x, 1000u, FIXED); turn++) { // !
        sum = sum * 3u + a[turn % 2u];
    }
    o[g.x] = sum;
}

@compute @workgroup_size(64)
fn wrong_guard(@builtin(global_invocation_id) g: vec3u) {
    let x = vec2(f32(a[g.x]), 1.0);
    let guarded = select(vec2(), 2.0 * log(x), x > vec2(select(-1.0, 0.0, FIXED))); // !
    o[g.x] = u32(guarded.x);
}

// Nothing here is a fault: a hash wraps on purpose, and the mask is minus infinity on purpose.
@compute @workgroup_size(64)
fn on_purpose(@builtin(global_invocation_id) g: vec3u) {
    var hash = g.x * 747796405u + 2891336453u;
    hash = ((hash >> ((hash >> 28u) + 4u)) ^ hash) * 277803737u;
    let score = bitcast<f32>(a[hash % 2u]) + f32(g.x);
    o[g.x] = bitcast<u32>(exp(score - 64.0)) + a[(g.x * 2654435761u) >> 31u] + u32(FIXED);
}
