// Combines a value from each invocation of a workgroup, in a fixed order. Each gets the result.
//
// The file that uses this declares LANES, a multiple of 8.

var<workgroup> partials: array<vec2f, LANES>;
var<workgroup> eighths: array<vec2f, 8>;

fn combine(first: vec2f, second: vec2f, takes_max: bool) -> vec2f {
    return select(first + second, max(first, second), takes_max);
}

fn reduce(lane: u32, value: vec2f, takes_max: bool) -> vec2f {
    partials[lane] = value;
    workgroupBarrier();
    if lane < 8u {
        var eighth = value;
        for (var i = 1u; i < LANES / 8u; i++) {
            eighth = combine(eighth, partials[8u * i + lane], takes_max);
        }
        eighths[lane] = eighth;
    }
    workgroupBarrier();
    var all = eighths[0];
    for (var i = 1u; i < 8u; i++) {
        all = combine(all, eighths[i], takes_max);
    }
    return all;
}
