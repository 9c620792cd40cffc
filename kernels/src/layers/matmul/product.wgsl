// What every way of multiplying shares: c = activate(scale * a b + bias + c) + residual.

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
    scale: f32,
    bias_start: u32,
    // Whether the sum has more steps in a later dispatch.
    goes_on: u32,
    @align(16) a: Place,
    @align(16) b: Place,
    @align(16) c: Place,
}

override a_is_transposed: bool;
override b_is_transposed: bool;
override accumulates: bool;
override has_bias: bool;
override has_residual: bool;
override has_carried: bool;

@group(0) @binding(0) var<uniform> product: Product;
@group(0) @binding(3) var<storage> bias: array<T>;
// It lies as `c` does.
@group(0) @binding(4) var<storage> residual: array<T>;
@group(0) @binding(5) var<storage, read_write> c: array<T>;
// The sums of earlier steps, which `c` would round. It lies as that does.
@group(0) @binding(6) var<storage, read_write> carried: array<f32>;

fn store(matrix: u32, row: u32, column: u32, sum: f32) {
    if row >= product.rows || column >= product.columns {
        return;
    }
    let i = product.c.start + (matrix * product.rows + row) * product.c.stride + column;
    var value = sum;
    if has_carried {
        value += carried[i];
        if product.goes_on != 0u {
            carried[i] = value;
            return;
        }
    }
    value *= product.scale;
    if has_bias {
        value += f32(bias[product.bias_start + column]);
    }
    if accumulates {
        value += f32(c[i]);
    }
    value = activate(value);
    if has_residual {
        value += f32(residual[i]);
    }
    c[i] = to_element(value);
}
