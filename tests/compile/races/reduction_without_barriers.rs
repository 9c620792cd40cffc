use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> data: array<f32>;
    var<workgroup> tile: array<f32, 64>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
        tile[lane] = data[id.x];
        workgroupBarrier();
        for (var s = 32u; s > 0u; s /= 2u) {
            if lane < s { tile[lane] += tile[lane + s]; }
        }
        data[id.x] = tile[lane];
    }
")]
struct Example<'p> {
    data: Write<'p, [f32]>,
}

fn main() {}
