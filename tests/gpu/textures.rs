use wgpu_barrier::dimension::{D2Array, D3};
use wgpu_barrier::format::{Depth16Unorm, R8Uint, R32Float, Rgba8Unorm};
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

    let mut volume = gpu().texture([3, 5, 2])?;
    let values = Vec::from_iter((1..=30u8).map(f32::from));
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
    assert_refused!(gpu().texture::<R8Uint, D3>([1, -2, 1]), Error::BadTexture { .. }, "-2", "1");
    Ok(())
}

#[test]
fn an_imported_texture_is_checked_and_then_shares_its_texels() -> Test {
    let mut ours: Texture<R32Float> = gpu().labelled("ours").lendable().texture([2, 1])?;
    let import = || gpu().labelled("theirs");
    let wrong_format = import().import_texture::<R8Uint, D2Array>(ours.raw()?);
    assert_refused!(wrong_format, Error::BadTexture { .. }, "theirs", "R32Float");
    assert_refused!(
        import().import_texture::<R32Float, D3>(ours.raw()?),
        Error::BadTexture { .. },
        "D3"
    );

    let theirs = import().import_texture::<R32Float, D2Array>(ours.raw()?)?;
    let mut encoder = gpu().encoder();
    encoder.upload_texture(ours.write(), &[1.0, 2.0])?;
    let texels = encoder.download_texture(theirs.read())?;
    encoder.submit()?;
    assert_eq!(texels.wait()?, [1.0, 2.0]);
    Ok(())
}

#[test]
fn a_depth_is_compared_only_by_a_sampler_that_compares() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var depths: texture_depth_2d;
        @group(0) @binding(1) var nearer: sampler_comparison;
        @group(0) @binding(2) var<storage, read_write> lit: array<f32>;
        @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
            lit[id.x] = textureSampleCompareLevel(depths, nearer, vec2(0.25 + 0.5 * f32(id.x), 0.5), 0.5);
        }
    ")]
    struct Shadow<'p> {
        depths: Read<'p, Texture<Depth16Unorm>>,
        nearer: &'p Sampler,
        lit: Write<'p, [f32]>,
    }

    let compare = Some(wgpu::CompareFunction::Less);
    let comparing = gpu().sampler(&wgpu::SamplerDescriptor { compare, ..Default::default() })?;
    let plain = gpu().sampler(&Default::default())?;
    let mut depths = gpu().texture([2, 1])?;
    let mut lit = gpu().zeros(2)?;
    let mut encoder = gpu().encoder();
    encoder.upload_texture(depths.write(), &[0, u16::MAX])?;
    let mut shadow = |nearer| {
        encoder.run(Shadow { depths: depths.read(), nearer, lit: lit.write() }, Grid::threads(2))
    };
    assert_refused!(shadow(&plain), Error::BadBinding { field: "nearer", .. }, "compare");
    shadow(&comparing)?;
    encoder.submit()?;
    assert_eq!(fetch(gpu(), lit.read()), [0.0, 1.0]);
    Ok(())
}

#[test]
fn a_lent_texture_has_the_usages_that_were_asked_for() -> Test {
    let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
    let target = gpu().labelled("target").texture_usages(usage);
    let lent: Texture<R32Float> = target.lendable().texture([2, 1])?;
    assert!(lent.raw()?.usage().contains(usage));
    Ok(())
}
