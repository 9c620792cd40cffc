// Has a shader stage single elements, since Metal loads a matrix only from those.

alias Staged = f16;
const STAGED_A_QUAD = 4u;

fn piece_of(quad: vec4h, piece: u32) -> Staged {
    return quad[piece];
}
