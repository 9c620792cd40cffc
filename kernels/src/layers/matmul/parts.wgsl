// Adds up the parts of sums that were split, in their order, and finishes them.

const TILE = vec2(8u, 128u);

@compute @workgroup_size(TILE.y / 4u, TILE.x)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.y >= product.rows || id.x >= product.quads { return; }
    var sums = vec4f();
    if has_carried {
        for (var part = 0u; part < product.earlier_sums; part++) { sums += carried[carried_at(part, id.y, id.x)]; }
    }
    finish(0u, id.y, id.x, sums);
}
