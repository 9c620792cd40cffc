// Has a shader stage whole quads, which is fastest. Only Vulkan loads a matrix from those.

alias Staged = vec4h;
const STAGED_A_QUAD = 1u;

fn piece_of(quad: vec4h, piece: u32) -> Staged {
    return quad;
}
