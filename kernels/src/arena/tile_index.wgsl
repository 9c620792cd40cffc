// Finds the tensor that a tile belongs to.

struct Origin {
    first_tile: u32,
    // An entry stands for 2 to this power of tiles.
    index_shift: u32,
    tensors: u32,
}

@group(0) @binding(10) var<uniform> origin: Origin;
// The tile after each tensor's last, and then the tensor of each entry's first tile.
@group(0) @binding(11) var<storage, read> tile_index: array<u32>;

// `tile_in_piece` counts from the start of this dispatch's bindings.
fn tensor_of(tile_in_piece: u32) -> u32 {
    let tile = origin.first_tile + tile_in_piece;
    // No sound table needs these bounds, but the prover cannot know what a table holds.
    let last = origin.tensors - 1u;
    var tensor = tile_index[min(origin.tensors + (tile >> origin.index_shift), arrayLength(&tile_index) - 1u)];
    while tensor < last && tile >= tile_index[tensor] { tensor++; }
    return min(tensor, last);
}
