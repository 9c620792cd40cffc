// The operands, an element at a time.

@group(0) @binding(1) var<storage> a: array<T>;
@group(0) @binding(2) var<storage> b: array<T>;

// A place past the edge gives some other element, which the caller must not use.
fn load_a(matrix: u32, row: u32, step: u32) -> f32 {
    let offset = select(row * product.a.stride + step, step * product.a.stride + row, a_is_transposed);
    return f32(a[min(product.a.start + matrix * product.a.batch_stride + offset, arrayLength(&a) - 1u)]);
}

fn load_b(matrix: u32, step: u32, column: u32) -> f32 {
    let offset = select(step * product.b.stride + column, column * product.b.stride + step, b_is_transposed);
    return f32(b[min(product.b.start + matrix * product.b.batch_stride + offset, arrayLength(&b) - 1u)]);
}
