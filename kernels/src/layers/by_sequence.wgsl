// For a kernel that goes through each element of some sequences' rows. In the grid, x shares out the
// columns, y the positions and z has the sequence.

const LANES = 64u;

// Where the first sequence starts, and how far on the next row does.
struct Place {
    start: u32,
    stride: u32,
}

struct Extent {
    positions: u32,
    width: u32,
}

@group(0) @binding(0) var<uniform> extent: Extent;

fn row_at(place: Place, sequence: u32, position: u32) -> u32 {
    return place.start + (sequence * extent.positions + position) * place.stride;
}
