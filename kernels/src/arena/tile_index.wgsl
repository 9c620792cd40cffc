// Finds the tensor that a tile belongs to.

struct Span {
    first_tile: u32,
    // An entry of `tile_index` stands for 2 to this power of tiles.
    index_shift: u32,
}

@group(0) @binding(10) var<uniform> span: Span;
@group(0) @binding(11) var<storage, read> tile_index: array<u32>;
@group(0) @binding(12) var<storage, read> tensor_ends: array<u32>;

// `tile_in_span` counts from the start of this dispatch's bindings.
fn tensor_of(tile_in_span: u32) -> u32 {
    let tile = span.first_tile + tile_in_span;
    var tensor = tile_index[tile >> span.index_shift];
    while tile >= tensor_ends[tensor] { tensor++; }
    return tensor;
}
