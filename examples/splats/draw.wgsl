// Blends each pixel's discs from the front to the back, until the rest would not show.

@group(0) @binding(0) var<storage> discs: array<Disc>;
@group(0) @binding(1) var<storage> listed_tiles: array<u32>;
@group(0) @binding(2) var<storage> listed_discs: array<u32>;
@group(0) @binding(3) var<storage> listed_len: u32;
@group(0) @binding(4) var sprite: texture_2d<f32>;
@group(0) @binding(5) var bilinear: sampler;
@group(0) @binding(6) var picture: texture_storage_2d<rgba8unorm, write>;

const BACKGROUND = vec3(0.004, 0.005, 0.012);

// The list is sorted by tile, so a binary search finds where a tile's part of it starts.
fn start_of(tile: u32) -> u32 {
    var low = 0u;
    var high = listed_len;
    while low < high {
        let middle = (low + high) / 2u;
        if listed_tiles[middle] < tile { low = middle + 1u; } else { high = middle; }
    }
    return low;
}

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
    let size = textureDimensions(picture);
    if id.x >= size.x || id.y >= size.y { return; }
    let tile = group.y * tiles_across(size).x + group.x;
    let end = start_of(tile + 1u);
    var colour = vec3f();
    var clearness = 1.0;
    for (var place = start_of(tile); place < end && clearness > 0.004; place++) {
        let disc = discs[listed_discs[place]];
        let offset = (vec2f(id.xy) + 0.5 - disc.centre) / disc.radius;
        if dot(offset, offset) >= 1.0 { continue; }
        // A compute shader has no derivatives, so it names the mip level.
        let opacity = textureSampleLevel(sprite, bilinear, 0.5 + 0.5 * offset, 0.0).r;
        colour += clearness * opacity * disc.colour;
        clearness *= 1.0 - opacity;
    }
    colour += clearness * BACKGROUND;
    // A storage texture cannot be sRGB, so the shader applies the gamma.
    textureStore(picture, id.xy, vec4(pow(colour, vec3(1.0 / 2.2)), 1.0));
}
