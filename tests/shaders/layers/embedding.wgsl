// Token and position embeddings. In each grid x is the channel and y the row.
// A token table can be larger than one binding, so a dispatch gets the rows from `first_token` on.

struct Input {
    token: u32,
    // Whether no earlier row has this token, and the next row that has, or 0.
    is_first: u32,
    next: u32,
}

struct Shape {
    width: u32,
    length: u32,
    first_token: u32,
}

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read> inputs: array<Input>;
@group(0) @binding(2) var<storage, read> tokens: array<f32>;
@group(0) @binding(3) var<storage, read> positions: array<f32>;
@group(0) @binding(4) var<storage, read_write> y: array<f32>;
@group(0) @binding(5) var<storage, read> dy: array<f32>;
@group(0) @binding(6) var<storage, read_write> d_table: array<f32>;

@compute @workgroup_size(64)
fn forward(@builtin(global_invocation_id) id: vec3u) {
    let token = inputs[id.y].token - shape.first_token;
    if id.x >= shape.width || token >= arrayLength(&tokens) / shape.width { return; }
    let position = id.y % shape.length;
    y[id.y * shape.width + id.x] = tokens[token * shape.width + id.x] + positions[position * shape.width + id.x];
}

// The first row with a token adds up all of that token's rows. That needs no atomics, and so
// gives the same sum every time.
@compute @workgroup_size(64)
fn tokens_backward(@builtin(global_invocation_id) id: vec3u) {
    let input = inputs[id.y];
    let token = input.token - shape.first_token;
    if id.x >= shape.width || input.is_first == 0u || token >= arrayLength(&d_table) / shape.width { return; }
    var sum = dy[id.y * shape.width + id.x];
    for (var row = input.next; row != 0u; row = inputs[row].next) { sum += dy[row * shape.width + id.x]; }
    d_table[token * shape.width + id.x] += sum;
}

@compute @workgroup_size(64)
fn positions_backward(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= shape.width { return; }
    let first = id.y * shape.width + id.x;
    var sum = 0.0;
    for (var i = first; i < arrayLength(&dy); i += shape.length * shape.width) { sum += dy[i]; }
    d_table[first] = sum;
}
