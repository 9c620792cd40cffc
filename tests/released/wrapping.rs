//! Living beside a program that uses wgpu itself.

use wgpu_barrier::dimension::D2;
use wgpu_barrier::format::R32Uint;
use wgpu_barrier::wgpu::util::DeviceExt;
use wgpu_barrier::{Context, Grid, Shared, Texture, wgpu};

use crate::{Scale, Test};

#[test]
fn a_wrapped_device_imports_lends_and_hands_over_commands() -> Test {
    let owner = Context::builder().probe(false).blocking()?;
    let gpu = Context::builder().probe(false).wrap(owner.device(), owner.queue())?;
    let theirs = owner.device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(&[1u32, 2]),
        usage: wgpu::BufferUsages::STORAGE,
    });
    let imported: Shared<[u32]> = gpu.labelled("theirs").import(&theirs)?;
    let vertices = gpu.labelled("vertices").buffer_usages(wgpu::BufferUsages::VERTEX);
    let mut lent = vertices.lendable().zeros(imported.len())?;

    let mut encoder = gpu.encoder();
    encoder.run(Scale { factor: 3, src: imported.read(), dst: lent.write() }, Grid::threads(2))?;
    let result = encoder.download(lent.read())?;
    let commands: wgpu::CommandBuffer = encoder.finish()?;
    owner.queue().submit([commands]);
    assert_eq!(result.wait()?, [3, 6]);
    assert!(lent.raw()?.usage().contains(wgpu::BufferUsages::VERTEX));
    Ok(())
}

#[test]
fn a_lent_texture_is_imported_again() -> Test {
    let gpu = crate::gpu();
    let target = gpu.labelled("target").texture_usages(wgpu::TextureUsages::RENDER_ATTACHMENT);
    let mut lent: Texture<R32Uint> = target.lendable().texture([2, 1])?;
    let imported = gpu.labelled("again").import_texture::<R32Uint, D2>(lent.raw()?)?;
    let mut encoder = gpu.encoder();
    encoder.upload_texture(lent.write(), &[7, 8])?;
    let texels = encoder.download_texture(imported.read())?;
    encoder.submit()?;
    assert_eq!(texels.wait()?, [7, 8]);
    Ok(())
}
