//! A kernel fills a texture, and egui's renderer draws it on the same device, with no window.
//!
//! In a program with eframe, the device, the queue and the renderer are in its `RenderState`.

use egui_wgpu::{Renderer, RendererOptions, ScreenDescriptor};
use wgpu_barrier::format::Rgba8Unorm;
use wgpu_barrier::{Context, Grid, Kernel, Texture, Write, wgpu};

const PICTURE_SIDE: usize = 64;
const SCREEN_SIDE: usize = 128;
/// Where egui puts the picture's corner, along both axes.
const CORNER: usize = 32;

#[derive(Kernel)]
#[kernel(
    proved,
    source = "
    @group(0) @binding(0) var picture: texture_storage_2d<rgba8unorm, write>;

    @compute @workgroup_size(8, 8)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        let size = textureDimensions(picture);
        if id.x < size.x && id.y < size.y {
            textureStore(picture, id.xy, vec4(vec2f(4u * id.xy) / 255.0, 1.0, 1.0));
        }
    }
"
)]
struct Gradient<'p> {
    picture: Write<'p, Texture<Rgba8Unorm>>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The device is egui's, and this library joins it.
    let instance = wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let mut renderer =
        Renderer::new(&device, wgpu::TextureFormat::Rgba8Unorm, RendererOptions::PREDICTABLE);
    let gpu = Context::builder().wrap(&device, &queue)?;

    let mut picture = gpu.labelled("picture").lendable().texture([PICTURE_SIDE; 2])?;
    let mut encoder = gpu.encoder();
    encoder.run(Gradient { picture: picture.write() }, Grid::threads([PICTURE_SIDE; 2]))?;
    encoder.submit()?;

    let view = picture.raw()?.create_view(&Default::default());
    let picture = renderer.register_native_texture(&device, &view, wgpu::FilterMode::Nearest);
    let screen = gpu.labelled("screen").texture_usages(wgpu::TextureUsages::RENDER_ATTACHMENT);
    let screen: Texture<Rgba8Unorm> = screen.lendable().texture([SCREEN_SIDE; 2])?;
    draw(&gpu, &mut renderer, picture, screen.raw()?);

    let mut encoder = gpu.encoder();
    let pixels = encoder.download_texture(screen.read())?;
    encoder.submit()?;
    let pixels = pixels.wait()?;
    let rows = pixels.chunks(SCREEN_SIDE).skip(CORNER).take(PICTURE_SIDE);
    for (y, row) in rows.enumerate() {
        for (x, pixel) in row[CORNER..][..PICTURE_SIDE].iter().enumerate() {
            if *pixel != [4 * x as u8, 4 * y as u8, 255, 255] {
                return Err(format!("egui drew {pixel:?} for the texel at {x}, {y}").into());
            }
        }
    }
    println!("egui drew all {} texels that the kernel wrote", PICTURE_SIDE * PICTURE_SIDE);
    Ok(())
}

/// One frame of a user interface that has only the picture in it.
fn draw(gpu: &Context, renderer: &mut Renderer, picture: egui::TextureId, screen: &wgpu::Texture) {
    let square = |corner: usize, side: usize| {
        egui::Rect::from_min_size([corner as f32; 2].into(), egui::Vec2::splat(side as f32))
    };
    let interface = egui::Context::default();
    let input = egui::RawInput { screen_rect: Some(square(0, SCREEN_SIDE)), ..Default::default() };
    let mut frame = interface.run_ui(input, |ui| {
        let place = square(CORNER, PICTURE_SIDE);
        ui.put(place, egui::Image::new((picture, place.size())));
    });
    for (id, changes) in frame.textures_delta.set.drain() {
        for change in &changes {
            renderer.update_texture(gpu.device(), gpu.queue(), id, change);
        }
    }

    let meshes = interface.tessellate(frame.shapes, 1.0);
    let size = ScreenDescriptor { size_in_pixels: [SCREEN_SIDE as u32; 2], pixels_per_point: 1.0 };
    let mut commands = gpu.device().create_command_encoder(&Default::default());
    let uploads = renderer.update_buffers(gpu.device(), gpu.queue(), &mut commands, &meshes, &size);
    let pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &screen.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations::default(),
        })],
        ..Default::default()
    });
    renderer.render(&mut pass.forget_lifetime(), &meshes, &size);
    gpu.queue().submit(uploads.into_iter().chain([commands.finish()]));
}
