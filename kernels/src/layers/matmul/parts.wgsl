// Adds up the parts of sums that were split, in their order, and finishes them.

const TILE = vec2(8u, 128u);
// The loads that an invocation has in flight.
const RUN = 4u;

@compute @workgroup_size(TILE.y / 4u, TILE.x)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.y >= product.rows || id.x >= product.quads { return; }
    var sums = vec4f();
    if has_carried {
        for (var first = 0u; first < product.earlier_sums; first += RUN) {
            for (var i = 0u; i < RUN; i++) {
                let part = min(first + i, product.earlier_sums - 1u);
                sums += select(vec4f(), carried[carried_at(part, id.y, id.x)], part == first + i);
            }
        }
    }
    finish(0u, id.y, id.x, sums);
}
