// For a few rows, where the time goes into reading b. A workgroup makes a few columns of one row,
// and many invocations share each sum, so that enough loads are in flight.

const COLUMNS = 8u;
const SHARES = 32u;
const RUN = 24u;
const TILE = vec2(1u, COLUMNS);

var<workgroup> shares: array<array<f32, SHARES + 1u>, COLUMNS>;
var<workgroup> totals: array<f32, COLUMNS>;

@compute @workgroup_size(COLUMNS * SHARES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // Neighbouring invocations read along whichever dimension is contiguous.
    let share = select(lane / COLUMNS, lane % SHARES, b_is_transposed);
    let column = group.x * COLUMNS + select(lane % COLUMNS, lane / SHARES, b_is_transposed);
    var sum = 0.0;
    for (var k = 0u; k < product.inner; k += RUN * SHARES) {
        for (var iteration = 0u; iteration < RUN; iteration++) {
            let step = k + iteration * SHARES + share;
            let is_inside = step < product.inner;
            sum += select(0.0, load_a(group.z, group.y, step), is_inside) * select(0.0, load_b(group.z, step, column), is_inside);
        }
    }
    if b_is_transposed { shares[lane / SHARES][lane % SHARES] = sum; } else { shares[lane % COLUMNS][lane / COLUMNS] = sum; }
    workgroupBarrier();

    if lane < COLUMNS {
        var total = 0.0;
        for (var i = 0u; i < SHARES; i++) {
            total += shares[lane][i];
        }
        totals[lane] = total;
    }
    workgroupBarrier();
    if lane < COLUMNS / 4u {
        let quad = vec4(totals[4u * lane], totals[4u * lane + 1u], totals[4u * lane + 2u], totals[4u * lane + 3u]);
        store(group.z, group.y, group.x * (COLUMNS / 4u) + lane, quad);
    }
}
