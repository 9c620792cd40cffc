use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var image: texture_storage_2d<r32float, write>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        textureStore(image, id.xy, vec4f());
    }
")]
struct Example<'p> {
    image: Write<'p, Texture<format::Rgba8Unorm>>,
}

fn main() {}
