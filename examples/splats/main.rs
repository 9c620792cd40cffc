//! Draws 300,000 splats from three sides. One plan culls them, sorts them by depth and blends them,
//! and the host never learns a count in between.
//!
//! `cargo run --release --example splats [FOLDER]` writes a PNG for each view.

mod scene;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use glam::{Mat4, UVec2, Vec2, Vec3, vec3};
use scene::{SPRITE_SIDE, Splat};
use wgpu_barrier::format::{R8Unorm, Rgba8Unorm};
use wgpu_barrier::{
    Buffer, Context, Grid, Kernel, Out, Plan, Read, Sampler, Texture, Variable, WgslType, Write,
    wgpu,
};
use wgpu_barrier_kernels::parallel::{Scan, Sort, compact, compact_indices, scan, sort};

const SPLATS: usize = 300_000;
/// How many pairs of a disc and a tile there is room for.
const MOST_LISTED: usize = 16 * SPLATS;
const SIZE: UVec2 = UVec2::new(960, 540);
const EYES: [Vec3; 3] = [vec3(0.5, -1.2, 7.6), vec3(4.0, -4.0, 4.0), vec3(0.5, -0.5, 3.5)];

#[derive(WgslType)]
struct Disc {
    colour: Vec3,
    radius: f32,
    centre: Vec2,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = ["splats/common.wgsl", "splats/project.wgsl"])]
struct Project<'p> {
    view: &'p Variable<Mat4>,
    size: UVec2,
    splats: Read<'p, [Splat]>,
    discs: Out<'p, [Disc]>,
    depths: Out<'p, [f32]>,
    is_visible: Out<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = ["splats/common.wgsl", "splats/tiles.wgsl"], entry = "count")]
struct CountTiles<'p> {
    size: UVec2,
    discs: Read<'p, [Disc]>,
    visible: Read<'p, [u32]>,
    visible_len: Read<'p, u32>,
    counts: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = ["splats/common.wgsl", "splats/tiles.wgsl"], entry = "list")]
struct ListTiles<'p> {
    size: UVec2,
    discs: Read<'p, [Disc]>,
    visible: Read<'p, [u32]>,
    visible_len: Read<'p, u32>,
    starts: Read<'p, [u32]>,
    listed_tiles: Write<'p, [u32]>,
    listed_discs: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = ["splats/common.wgsl", "splats/draw.wgsl"], constants(TILE))]
struct Draw<'p> {
    discs: Read<'p, [Disc]>,
    listed_tiles: Read<'p, [u32]>,
    listed_discs: Read<'p, [u32]>,
    listed_len: Read<'p, u32>,
    sprite: Read<'p, Texture<R8Unorm>>,
    bilinear: &'p Sampler,
    picture: Out<'p, Texture<Rgba8Unorm>>,
}

/// What the host sets before a replay, and reads after it. The plan keeps all else alive.
struct Frame {
    view: Variable<Mat4>,
    visible_len: Buffer<u32>,
    picture: Texture<Rgba8Unorm>,
}

fn record(gpu: &Context, frame: &mut Frame) -> Result<Plan> {
    let Frame { view, visible_len, picture } = frame;
    let splats = gpu.buffer_from(&scene::splats(SPLATS))?;
    let mut sprite = gpu.texture([SPRITE_SIDE; 2])?;
    let mut encoder = gpu.encoder();
    encoder.upload_texture(sprite.write(), &scene::sprite())?;
    encoder.submit()?;
    let bilinear = gpu.sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        ..Default::default()
    })?;

    let mut recorder = gpu.encoder();
    let mut discs = gpu.zeros(SPLATS)?;
    let mut depths = gpu.zeros(SPLATS)?;
    let mut is_visible = gpu.zeros(SPLATS)?;
    let project = Project {
        view,
        size: SIZE,
        splats: splats.read(),
        discs: discs.out(),
        depths: depths.out(),
        is_visible: is_visible.out(),
    };
    recorder.run(project, Grid::threads(SPLATS))?;

    // Cull, and sort what is left from near to far.
    let keep = is_visible.read();
    let mut visible = gpu.zeros(SPLATS)?;
    let mut visible_depths = gpu.zeros(SPLATS)?;
    compact_indices(&mut recorder, keep, visible.write(), visible_len.write())?;
    compact(&mut recorder, keep, depths.read(), visible_depths.write(), visible_len.write())?;
    let visible_len = visible_len.read();
    let by_depth = Sort::new().values(visible.write()).count(visible_len);
    sort(&mut recorder, by_depth, visible_depths.write())?;

    // List the discs that touch each tile.
    let discs = discs.read();
    let visible = visible.read();
    let each_visible = || Grid::count(visible_len, SPLATS);
    let mut counts = gpu.zeros(SPLATS)?;
    let count = CountTiles { size: SIZE, discs, visible, visible_len, counts: counts.write() };
    recorder.run(count, each_visible())?;
    let mut starts = gpu.zeros(SPLATS)?;
    let mut listed_len = gpu.buffer_with(&0)?;
    let offsets = Scan::exclusive().count(visible_len).total(listed_len.write());
    scan(&mut recorder, offsets, counts.read(), starts.write())?;
    let mut listed_tiles = gpu.zeros(MOST_LISTED)?;
    let mut listed_discs = gpu.zeros(MOST_LISTED)?;
    let list = ListTiles {
        size: SIZE,
        discs,
        visible,
        visible_len,
        starts: starts.read(),
        listed_tiles: listed_tiles.write(),
        listed_discs: listed_discs.write(),
    };
    recorder.run(list, each_visible())?;

    // The sort is stable, so the discs of a tile stay in order of depth.
    let tiles = SIZE.map(|side| side.div_ceil(Draw::TILE)).element_product();
    let by_tile = Sort::new().bits(0..tiles.ilog2() + 1).count(listed_len.read());
    sort(&mut recorder, by_tile.values(listed_discs.write()), listed_tiles.write())?;

    let each_pixel = Grid::threads(picture.size());
    let draw = Draw {
        discs,
        listed_tiles: listed_tiles.read(),
        listed_discs: listed_discs.read(),
        listed_len: listed_len.read(),
        sprite: sprite.read(),
        bilinear: &bilinear,
        picture: picture.out(),
    };
    recorder.run(draw, each_pixel)?;
    Ok(recorder.into_plan()?)
}

fn save(path: &Path, texels: &[[u8; 4]]) -> Result<()> {
    let mut png = png::Encoder::new(std::fs::File::create(path)?, SIZE.x, SIZE.y);
    png.set_color(png::ColorType::Rgba);
    let mut writer = png.write_header()?;
    writer.write_image_data(texels.as_flattened())?;
    Ok(writer.finish()?)
}

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or_default());
    let gpu = Context::blocking()?;
    let mut frame = Frame {
        view: Variable::new(Mat4::IDENTITY),
        visible_len: gpu.buffer_with(&0)?,
        picture: gpu.texture([SIZE.x as usize, SIZE.y as usize])?,
    };
    let plan = record(&gpu, &mut frame)?;

    for (number, eye) in EYES.into_iter().enumerate() {
        frame.view.set(glam::camera::rh::view::look_at_mat4(eye, Vec3::ZERO, Vec3::Y));
        let mut encoder = gpu.encoder();
        encoder.replay(&plan)?;
        let texels = encoder.download_texture(frame.picture.read())?;
        let visible = encoder.download(frame.visible_len.read())?;
        encoder.submit()?;

        let path = folder.join(format!("splats-{number}.png"));
        save(&path, &texels.wait()?).with_context(|| format!("cannot write {}", path.display()))?;
        println!("{}: {} of {SPLATS} splats are in view", path.display(), visible.wait()?);
    }
    Ok(())
}
