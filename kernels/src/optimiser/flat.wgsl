// Gives `squares.wgsl` the gradients of an arena, with zeros for the tensors that are inactive.

@group(0) @binding(2) var<uniform> any_inactive: u32;
@group(0) @binding(3) var<storage, read> group_of: array<u32>;
@group(0) @binding(4) var<storage, read> gradients: array<Element>;

// Whether loss scaling is to take the largest f16 for an overflow, as some drivers store one.
override may_saturate: bool;

fn gradients_of(element: Element) -> vec4f {
    let x = floats_of(element);
    if !may_saturate { return x; }
    let is_largest = magnitudes(x) == vec4(bitcast<u32>(65504f));
    return bitcast<vec4f>(select(bitcast<vec4u>(x), vec4(INFINITY), is_largest));
}

fn is_active(tile: u32) -> bool {
    return group_of[tensor_of(tile)] != INACTIVE;
}

fn tensor_at(workgroup: u32, iteration: u32, vector: u32) -> u32 {
    return tensor_of((workgroup * ITERATIONS + iteration) * 4u + vector);
}

fn load(workgroup: u32, iteration: u32, lane: u32) -> Values {
    let wanted = (workgroup * ITERATIONS + iteration) * 4u + vec4u(0, 1, 2, 3);
    // A tile past the end is loaded as the last one and then dropped, so that no load has a branch.
    let tiles = min(wanted, vec4(arrayLength(&gradients) / 256u - 1u));
    let i = tiles * 256u + lane;
    let x = array(gradients[i.x], gradients[i.y], gradients[i.z], gradients[i.w]);
    var is_counted = tiles == wanted;
    if any_inactive != 0u {
        is_counted &= vec4(is_active(tiles.x), is_active(tiles.y), is_active(tiles.z), is_active(tiles.w));
    }
    return Values(
        select(vec4f(), gradients_of(x[0]), is_counted.x),
        select(vec4f(), gradients_of(x[1]), is_counted.y),
        select(vec4f(), gradients_of(x[2]), is_counted.z),
        select(vec4f(), gradients_of(x[3]), is_counted.w),
    );
}
