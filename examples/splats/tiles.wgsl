// Lists each visible disc once for each tile that it touches. The first entry point counts those
// tiles, and a scan of the counts tells the second where to write.

@group(0) @binding(0) var<uniform> size: vec2u;
@group(0) @binding(1) var<storage> discs: array<Disc>;
@group(0) @binding(2) var<storage> visible: array<u32>;
@group(0) @binding(3) var<storage> visible_len: u32;
@group(0) @binding(4) var<storage, read_write> counts: array<u32>;
@group(0) @binding(5) var<storage> starts: array<u32>;
@group(0) @binding(6) var<storage, read_write> listed_tiles: array<u32>;
@group(0) @binding(7) var<storage, read_write> listed_discs: array<u32>;

struct Tiles {
    first: vec2u,
    end: vec2u,
}

fn tiles_under(disc: Disc) -> Tiles {
    let last = vec2f(tiles_across(size) - 1u);
    let low = clamp((disc.centre - disc.radius) / f32(TILE), vec2f(), last);
    let high = clamp((disc.centre + disc.radius) / f32(TILE), vec2f(), last);
    return Tiles(vec2u(low), vec2u(high) + 1u);
}

@compute @workgroup_size(256)
fn count(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= visible_len { return; }
    let tiles = tiles_under(discs[visible[id.x]]);
    let sides = tiles.end - tiles.first;
    counts[id.x] = sides.x * sides.y;
}

@compute @workgroup_size(256)
fn list(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= visible_len { return; }
    let tiles = tiles_under(discs[visible[id.x]]);
    var place = starts[id.x];
    for (var y = tiles.first.y; y < tiles.end.y; y++) {
        for (var x = tiles.first.x; x < tiles.end.x; x++) {
            // This needs no guard. If the list is too short, the download fails and names this line.
            listed_tiles[place] = y * tiles_across(size).x + x;
            listed_discs[place] = visible[id.x];
            place++;
        }
    }
}
