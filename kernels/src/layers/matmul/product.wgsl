// What every way of multiplying shares: c = activate(scale * a b + bias + c) + residual.
//
// A *quad* is four neighbouring elements. A *step* is one index of the inner dimension.

// Where the matrices of a batch lie in a buffer.
struct Place {
    start: u32,
    // From one row to the next as they are stored, which are the columns if it is transposed.
    stride: u32,
    batch_stride: u32,
}

struct Product {
    rows: u32,
    inner: u32,
    columns: u32,
    // The quads of a row of `c`. The last may be partly past its edge.
    quads: u32,
    scale: f32,
    bias_start: u32,
    // The matrices of a batch may be the parts of one sum. It has so many steps, and they start so far apart.
    all_steps: u32,
    part_steps: u32,
    // How many sums an earlier dispatch has left in `carried` for each element.
    earlier_sums: u32,
    band: u32,
    @align(16) a: Place,
    @align(16) b: Place,
    @align(16) c: Place,
}

override a_is_transposed: bool;
override b_is_transposed: bool;
override accumulates: bool;
override has_bias: bool;
override has_residual: bool;
override has_c: bool;
override has_c_quads: bool;
override has_carried: bool;

@group(0) @binding(0) var<uniform> product: Product;
@group(0) @binding(3) var<storage> bias: array<T>;
// It lies as `c` does.
@group(0) @binding(4) var<storage> residual: array<T>;
// The result is bound as quads if its rows are whole ones, and `product.c` then counts those. With
// neither of these, the sums are left in `carried` for a later dispatch.
@group(0) @binding(5) var<storage, read_write> c: array<T>;
@group(0) @binding(6) var<storage, read_write> c_quads: array<vec4<T>>;
@group(0) @binding(7) var<storage, read_write> carried: array<vec4f>;

// Workgroups start in the order of x, which goes down a *band* of a few tiles before it goes across. So
// those that run together share both operands in the cache.
fn tile_of(group: vec3u) -> vec3u {
    return vec3(group.x / product.band, group.y * product.band + group.x % product.band, group.z);
}

fn steps_of(matrix: u32) -> u32 {
    return min(product.inner, product.all_steps - matrix * product.part_steps);
}

fn carried_at(matrix: u32, row: u32, quad: u32) -> u32 {
    return (matrix * product.rows + row) * product.quads + quad;
}

fn result(sum: f32, before: T, i: u32, column: u32) -> T {
    var value = sum * product.scale;
    if has_bias {
        value += f32(bias[product.bias_start + column]);
    }
    if accumulates {
        value += f32(before);
    }
    value = activate(value);
    if has_residual {
        value += f32(residual[i]);
    }
    return to_element(value);
}

fn finish(matrix: u32, row: u32, quad: u32, sums: vec4f) {
    let start = product.c.start + (matrix * product.rows + row) * product.c.stride;
    if has_c_quads {
        var values: vec4<T>;
        if accumulates { values = c_quads[start + quad]; }
        for (var i = 0u; i < 4u; i++) {
            values[i] = result(sums[i], values[i], 4u * (start + quad) + i, 4u * quad + i);
        }
        c_quads[start + quad] = values;
    } else if has_c {
        for (var i = 0u; i < 4u; i++) {
            let column = 4u * quad + i;
            if column < product.columns {
                var before: T;
                if accumulates { before = c[start + column]; }
                c[start + column] = result(sums[i], before, start + column, column);
            }
        }
    }
}

fn store(matrix: u32, row: u32, quad: u32, own_sums: vec4f) {
    if row >= product.rows || quad >= product.quads {
        return;
    }
    var sums = own_sums;
    if has_carried {
        let i = carried_at(matrix, row, quad);
        if product.earlier_sums != 0u { sums += carried[i]; }
        if !has_c && !has_c_quads { carried[i] = sums; }
    }
    finish(matrix, row, quad, sums);
}
