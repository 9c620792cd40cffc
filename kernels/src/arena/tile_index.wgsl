// Finds the tensor that a tile belongs to.

struct Origin {
    first_tile: u32,
    // An entry of `tile_index` stands for 2 to this power of tiles.
    index_shift: u32,
}

@group(0) @binding(10) var<uniform> origin: Origin;
@group(0) @binding(11) var<storage, read> tile_index: array<u32>;
@group(0) @binding(12) var<storage, read> tensor_ends: array<u32>;

// `tile_in_piece` counts from the start of this dispatch's bindings.
fn tensor_of(tile_in_piece: u32) -> u32 {
    let tile = origin.first_tile + tile_in_piece;
    // No sound table needs these bounds, but the prover cannot know what a table holds.
    let last = arrayLength(&tensor_ends) - 1u;
    var tensor = tile_index[min(tile >> origin.index_shift, arrayLength(&tile_index) - 1u)];
    while tensor < last && tile >= tensor_ends[tensor] { tensor++; }
    return min(tensor, last);
}
