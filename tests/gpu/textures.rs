use wgpu_barrier::dimension::{D2Array, D3};
use wgpu_barrier::format::{R8Uint, R32Float, Rgba8Unorm};
use wgpu_barrier::{Error, Grid, Kernel, Read, Sampler, Texture, Write, wgpu};

use crate::support::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var src: texture_2d<f32>;
    @group(0) @binding(1) var smooth_: sampler;
    @group(0) @binding(2) var dst: texture_storage_2d<rgba8unorm, write>;
    @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
        if any(id.xy >= textureDimensions(dst)) { return; }
        let centre = (vec2f(id.xy) + 0.5) / vec2f(textureDimensions(dst));
        textureStore(dst, id.xy, textureSampleLevel(src, smooth_, centre, 0.0));
    }
")]
struct Halve<'p> {
    src: Read<'p, Texture<Rgba8Unorm>>,
    smooth_: &'p Sampler,
    dst: Write<'p, Texture<Rgba8Unorm>>,
}

#[test]
fn one_mip_level_is_sampled_into_the_next() -> Test {
    let mut image: Texture<Rgba8Unorm> = gpu().labelled("image").mip_levels(2).texture([4, 2])?;
    let linear = wgpu::FilterMode::Linear;
    let sampler = gpu().sampler(&wgpu::SamplerDescriptor {
        mag_filter: linear,
        min_filter: linear,
        ..Default::default()
    })?;
    let (mut large, small) = image.write().split_mips(1)?;
    let mut encoder = gpu().encoder();
    encoder
        .upload_texture(large.reborrow(), &[0, 40, 100, 100, 80, 120, 200, 200].map(|x| [x; 4]))?;
    encoder.run(
        Halve { src: large.into_read(), smooth_: &sampler, dst: small },
        Grid::threads([2, 1]),
    )?;
    let small = encoder.download_texture(image.read().mips(1..)?)?;
    encoder.submit()?;
    assert_eq!(small.wait()?, [[60; 4], [150; 4]]);
    Ok(())
}

#[test]
fn a_volume_is_changed_in_place() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var volume: texture_storage_3d<r32float, read_write>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureStore(volume, id, -textureLoad(volume, id));
        }
    ")]
    struct Negate<'p> {
        volume: Write<'p, Texture<R32Float, D3>>,
    }

    let (mut volume, values) =
        (gpu().texture([3, 5, 2])?, Vec::from_iter((1..=30u8).map(f32::from)));
    let mut encoder = gpu().encoder();
    encoder.upload_texture(volume.write(), &values)?;
    encoder.run(Negate { volume: volume.write() }, Grid::threads([3, 5, 2]))?;
    let result = encoder.download_texture(volume.read())?;
    encoder.submit()?;
    assert!(result.wait()?.into_iter().eq(values.iter().map(|x| -x)));
    Ok(())
}

#[test]
fn rows_of_any_width_round_trip_and_a_wrong_count_is_refused() -> Test {
    let mut layers: Texture<R8Uint, D2Array> = gpu().texture([257, 3, 2])?;
    let texels = Vec::from_iter((0..257 * 6).map(|x| (x % 251) as u8));
    let mut encoder = gpu().encoder();
    assert_refused!(
        encoder.upload_texture(layers.write(), &texels[1..]),
        Error::SizeMismatch { .. },
        "1542",
        "1541"
    );
    encoder.upload_texture(layers.write(), &texels)?;
    let result = encoder.download_texture(layers.read())?;
    encoder.submit()?;
    assert_eq!(result.wait()?, texels);
    assert_refused!(
        gpu().texture::<R8Uint, D3>([1, 1, 5000]),
        Error::LimitExceeded { .. },
        "5000",
        "2048"
    );
    assert_refused!(gpu().texture::<R8Uint, D3>([1, 0, 1]), Error::BadTexture { .. });
    Ok(())
}
