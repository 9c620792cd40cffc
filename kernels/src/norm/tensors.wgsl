// Gives `squares.wgsl` the values of up to six tensors. wgpu puts a barrier between dispatches that
// share the totals, so fewer is faster, and six is what the default limit on bindings leaves.

struct Source {
    len: u32,
    first_workgroup: u32,
    @size(8) end_workgroup: u32,
}

@group(0) @binding(2) var<uniform> sources: array<Source, 6>;
@group(0) @binding(3) var<storage, read> a: array<Element>;
@group(0) @binding(4) var<storage, read> b: array<Element>;
@group(0) @binding(5) var<storage, read> c: array<Element>;
@group(0) @binding(6) var<storage, read> d: array<Element>;
@group(0) @binding(7) var<storage, read> e: array<Element>;
@group(0) @binding(8) var<storage, read> f: array<Element>;

fn fetch(source: u32, i: vec4u) -> array<Element, 4> {
    switch source {
        case 0u: { return array(a[i.x], a[i.y], a[i.z], a[i.w]); }
        case 1u: { return array(b[i.x], b[i.y], b[i.z], b[i.w]); }
        case 2u: { return array(c[i.x], c[i.y], c[i.z], c[i.w]); }
        case 3u: { return array(d[i.x], d[i.y], d[i.z], d[i.w]); }
        case 4u: { return array(e[i.x], e[i.y], e[i.z], e[i.w]); }
        default: { return array(f[i.x], f[i.y], f[i.z], f[i.w]); }
    }
}

fn widened(x: Element, exists: bool) -> vec4f {
    return select(vec4f(), vec4f(x), (vec4u(0, 1, 2, 3) < vec4(FLOATS_AN_ELEMENT)) & vec4(exists));
}

fn load(workgroup: u32, turn: u32, lane: u32) -> Values {
    var source = 0u;
    while workgroup >= sources[source].end_workgroup { source++; }
    let len = sources[source].len;
    let first = ((workgroup - sources[source].first_workgroup) * TURNS + turn) * 1024u;
    let i = first + vec4u(0, 256, 512, 768) + lane;
    let x = fetch(source, min(i, vec4(len - 1u)));
    let exists = i < vec4(len);
    return array(
        widened(x[0], exists.x), widened(x[1], exists.y), widened(x[2], exists.z), widened(x[3], exists.w),
    );
}
