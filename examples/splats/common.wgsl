// The side of a tile of the picture, in pixels.
const TILE = 8u;

// A splat as the camera sees it, in pixels.
struct Disc {
    colour: vec3f,
    radius: f32,
    centre: vec2f,
}

fn tiles_across(size: vec2u) -> vec2u {
    return (size + TILE - 1u) / TILE;
}
