// c = scale * a b (+ bias) (+ c), for a batch of strided matrices.
//
// A workgroup makes a square tile of c. It stages a few steps of the inner dimension at a time in
// workgroup memory, and each invocation keeps 4 x 4 sums in registers, or 8 x 8 if `WIDE`.

struct View {
    start: u32,
    row_stride: u32,
    column_stride: u32,
    sequence_stride: u32,
    head_stride: u32,
}

struct Product {
    rows: u32,
    columns: u32,
    inner: u32,
    heads: u32,
    scale: f32,
    adds_bias: u32,
    accumulates: u32,
}

@group(0) @binding(0) var<uniform> product: Product;
@group(0) @binding(1) var<uniform> a_view: View;
@group(0) @binding(2) var<uniform> b_view: View;
@group(0) @binding(3) var<uniform> c_view: View;
@group(0) @binding(4) var<storage, read> a: array<f32>;
@group(0) @binding(5) var<storage, read> b: array<f32>;
@group(0) @binding(6) var<storage, read> bias: array<f32>;
@group(0) @binding(7) var<storage, read_write> c: array<f32>;

override WIDE: bool;
// A tile's side in vec4s, and the steps staged at once: one vec4 of each operand an invocation.
override QUADS: u32 = select(16u, 32u, WIDE);
override DEPTH: u32 = 256u / QUADS;

// A step's row is one vec4 longer than it needs, which spreads a column over the banks.
var<workgroup> a_tile: array<vec4f, 272>;
var<workgroup> b_tile: array<vec4f, 272>;

// The vec4 that one invocation stages, turn after turn.
struct Feed {
    at: vec4u,
    step: u32,
    stride: u32,
    slot: u32,
}

fn origin(view: View, matrix: u32) -> u32 {
    return view.start + matrix / product.heads * view.sequence_stride + matrix % product.heads * view.head_stride;
}

fn feed(lane: u32, start: u32, tile: u32, side: u32, side_stride: u32, inner_stride: u32) -> Feed {
    // Neighbouring invocations read along whichever dimension is contiguous.
    let step = select(lane / QUADS, lane % DEPTH, inner_stride == 1u);
    let quad = select(lane % QUADS, lane / DEPTH, inner_stride == 1u);
    let along = min((tile * QUADS + quad) * 4u + vec4u(0, 1, 2, 3), vec4(side - 1u));
    return Feed(start + along * side_stride, step, inner_stride, step * (QUADS + 1u) + quad);
}

fn indices(feed: Feed, k: u32) -> vec4u {
    return feed.at + min(k + feed.step, product.inner - 1u) * feed.stride;
}

fn load_a(i: vec4u) -> vec4f {
    return vec4(a[i.x], a[i.y], a[i.z], a[i.w]);
}

fn load_b(i: vec4u) -> vec4f {
    return vec4(b[i.x], b[i.y], b[i.z], b[i.w]);
}

fn add_outer(m: mat4x4f, x: vec4f, y: vec4f) -> mat4x4f {
    return mat4x4f(m[0] + x.x * y, m[1] + x.y * y, m[2] + x.z * y, m[3] + x.w * y);
}

var<private> sums: array<mat4x4f, 4>;

fn multiply(step: u32, quad: vec2u) {
    let slot = step * (QUADS + 1u) + quad;
    let x = a_tile[slot.y];
    let y = b_tile[slot.x];
    sums[0] = add_outer(sums[0], x, y);
    if WIDE {
        let far_x = a_tile[slot.y + 16u];
        let far_y = b_tile[slot.x + 16u];
        sums[1] = add_outer(sums[1], x, far_y);
        sums[2] = add_outer(sums[2], far_x, y);
        sums[3] = add_outer(sums[3], far_x, far_y);
    }
}

// Written out, because the guard that wgpu adds to every loop keeps drivers from unrolling it.
fn multiply_four(step: u32, quad: vec2u) {
    multiply(step, quad);
    multiply(step + 1u, quad);
    multiply(step + 2u, quad);
    multiply(step + 3u, quad);
}

fn store(start: u32, row: u32, column: u32, sum: f32) {
    if row >= product.rows || column >= product.columns { return; }
    let i = start + row * c_view.row_stride + column;
    var value = product.scale * sum;
    if product.adds_bias != 0u { value += bias[column]; }
    if product.accumulates != 0u { value += c[i]; }
    c[i] = value;
}

fn store_row(start: u32, row: u32, column: u32, sums: vec4f) {
    store(start, row, column, sums.x);
    store(start, row, column + 1u, sums.y);
    store(start, row, column + 2u, sums.z);
    store(start, row, column + 3u, sums.w);
}

fn store_block(start: u32, corner: vec2u, sums: mat4x4f) {
    store_row(start, corner.y, corner.x, sums[0]);
    store_row(start, corner.y + 1u, corner.x, sums[1]);
    store_row(start, corner.y + 2u, corner.x, sums[2]);
    store_row(start, corner.y + 3u, corner.x, sums[3]);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
    let a_feed = feed(lane, origin(a_view, tile.z), tile.y, product.rows, a_view.row_stride, a_view.column_stride);
    let b_feed = feed(lane, origin(b_view, tile.z), tile.x, product.columns, b_view.column_stride, b_view.row_stride);
    let quad = vec2(lane % 16u, lane / 16u);

    var a_next = load_a(indices(a_feed, 0u));
    var b_next = load_b(indices(b_feed, 0u));
    for (var k = 0u; k < product.inner; k += DEPTH) {
        a_tile[a_feed.slot] = select(vec4f(), a_next, k + a_feed.step < product.inner);
        b_tile[b_feed.slot] = select(vec4f(), b_next, k + b_feed.step < product.inner);
        workgroupBarrier();

        // The next turn's loads are in flight while this one multiplies.
        a_next = load_a(indices(a_feed, k + DEPTH));
        b_next = load_b(indices(b_feed, k + DEPTH));
        multiply_four(0u, quad);
        multiply_four(4u, quad);
        if !WIDE {
            multiply_four(8u, quad);
            multiply_four(12u, quad);
        }
        workgroupBarrier();
    }

    let start = origin(c_view, tile.z);
    let corner = (tile.xy * QUADS + quad) * 4u;
    store_block(start, corner, sums[0]);
    if WIDE {
        store_block(start, corner + vec2u(64, 0), sums[1]);
        store_block(start, corner + vec2u(0, 64), sums[2]);
        store_block(start, corner + vec2u(64, 64), sums[3]);
    }
}
