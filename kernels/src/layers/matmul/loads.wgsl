// The operands of the kernels that need no tensor cores.

override has_b_quads: bool;

@group(0) @binding(1) var<storage> a: array<T>;
@group(0) @binding(2) var<storage> b: array<T>;
// The same again, if it is not transposed and its rows are whole quads.
@group(0) @binding(8) var<storage> b_quads: array<vec4<T>>;

// A place past the edge gives some other element, which the caller must not use.
fn load_a(matrix: u32, row: u32, step: u32) -> f32 {
    let offset = select(row * product.a.stride + step, step * product.a.stride + row, a_is_transposed);
    return f32(a[min(product.a.start + matrix * product.a.batch_stride + offset, arrayLength(&a) - 1u)]);
}

fn load_b(matrix: u32, step: u32, column: u32) -> f32 {
    let offset = select(step * product.b.stride + column, column * product.b.stride + step, b_is_transposed);
    return f32(b[min(product.b.start + matrix * product.b.batch_stride + offset, arrayLength(&b) - 1u)]);
}

// Four rows at one step.
fn load_a_quad(matrix: u32, quad: u32, step: u32) -> vec4f {
    let row = 4u * quad;
    return vec4(load_a(matrix, row, step), load_a(matrix, row + 1u, step), load_a(matrix, row + 2u, step), load_a(matrix, row + 3u, step));
}

// Four columns at one step.
fn load_b_quad(matrix: u32, step: u32, quad: u32) -> vec4f {
    if has_b_quads {
        let start = (product.b.start + matrix * product.b.batch_stride) / 4u;
        return vec4f(b_quads[min(start + step * (product.b.stride / 4u) + quad, arrayLength(&b_quads) - 1u)]);
    }
    let column = 4u * quad;
    return vec4(load_b(matrix, step, column), load_b(matrix, step, column + 1u), load_b(matrix, step, column + 2u), load_b(matrix, step, column + 3u));
}
