alias In = f32;
alias Out = f32;

const LANES = 2u;
const LARGEST = Out(1000);

override factor: In;

@group(0) @binding(0) var<storage> src: array<In>;
@group(0) @binding(1) var<storage, read_write> dst: array<Out>;

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&dst) {
        dst[id.x] = min(Out(src[id.x] * factor), LARGEST);
    }
}
