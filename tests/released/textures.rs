//! Textures and samplers.

use wgpu_barrier::dimension::{D2Array, D3};
use wgpu_barrier::format::{R8Uint, R32Float, Rgba8Unorm};
use wgpu_barrier::{Grid, Kernel, Read, Sampler, Texture, Write, wgpu};

use crate::{Test, gpu};

#[test]
fn one_mip_level_is_sampled_into_the_next() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var src: texture_2d<f32>;
        @group(0) @binding(1) var blend: sampler;
        @group(0) @binding(2) var dst: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            if any(id.xy >= textureDimensions(dst)) { return; }
            let centre = (vec2f(id.xy) + 0.5) / vec2f(textureDimensions(dst));
            textureStore(dst, id.xy, textureSampleLevel(src, blend, centre, 0.0));
        }
    ")]
    struct Halve<'p> {
        src: Read<'p, Texture<Rgba8Unorm>>,
        blend: &'p Sampler,
        dst: Write<'p, Texture<Rgba8Unorm>>,
    }

    let mut image: Texture<Rgba8Unorm> = gpu().labelled("image").mip_levels(2).texture([4, 2])?;
    assert_eq!(image.size(), [4, 2, 1]);
    let blend = gpu().sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        ..Default::default()
    })?;
    let (mut large, small) = image.write().split_mips(1)?;
    let greys = [0, 40, 100, 100, 80, 120, 200, 200];
    let mut encoder = gpu().encoder();
    encoder.upload_texture(large.reborrow(), &greys.map(|grey| [grey; 4]))?;
    let halve = Halve { src: large.into_read(), blend: &blend, dst: small };
    encoder.run(halve, Grid::threads([2, 1]))?;
    let small = encoder.download_texture(image.read().mips(1..)?)?;
    encoder.submit()?;
    assert_eq!(small.wait()?, [[60; 4], [150; 4]]);
    Ok(())
}

#[test]
fn layers_are_added_to_a_volume_in_place() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var layers: texture_2d_array<u32>;
        @group(0) @binding(1) var volume: texture_storage_3d<r32float, read_write>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            let amount = vec4f(textureLoad(layers, id.xy, id.z, 0));
            textureStore(volume, id, textureLoad(volume, id) + amount);
        }
    ")]
    struct Add<'p> {
        layers: Read<'p, Texture<R8Uint, D2Array>>,
        volume: Write<'p, Texture<R32Float, D3>>,
    }

    let mut layers = gpu().texture([3, 1, 2])?;
    let volume = gpu().texture([3, 1, 2])?.into_shared();
    let mut encoder = gpu().encoder();
    encoder.upload_texture::<R8Uint, _>(layers.write(), &[1, 2, 3, 4, 5, 6])?;
    encoder.upload_texture::<R32Float, _>(volume.write(), &[0.5; 6])?;
    encoder.run(Add { layers: layers.read(), volume: volume.write() }, Grid::threads([3, 1, 2]))?;
    let result = encoder.download_texture(volume.read())?;
    encoder.submit()?;
    assert_eq!(result.wait()?, [1.5, 2.5, 3.5, 4.5, 5.5, 6.5]);
    Ok(())
}
