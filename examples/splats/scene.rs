//! What is drawn: a knotted rope of splats, in some dust.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};
use wgpu_barrier::WgslType;

pub(crate) const SPRITE_SIDE: usize = 32;
const STRANDS: u8 = 5;

#[derive(WgslType)]
pub(crate) struct Splat {
    position: Vec3,
    radius: f32,
    colour: Vec3,
}

pub(crate) fn splats(len: usize) -> Vec<Splat> {
    let rng = &mut fastrand::Rng::with_seed(1);
    Vec::from_iter((0..len).map(|index| if index % 30 == 0 { dust(rng) } else { rope(rng) }))
}

/// The opacity of a splat, which fades towards its rim.
pub(crate) fn sprite() -> Vec<u8> {
    let texel = |index: usize| {
        let place = vec2((index % SPRITE_SIDE) as f32, (index / SPRITE_SIDE) as f32) + 0.5;
        let offset = 2.0 * place / SPRITE_SIDE as f32 - Vec2::ONE;
        (230.0 * (1.0 - offset.length_squared()).max(0.0).powi(2)) as u8
    };
    Vec::from_iter((0..SPRITE_SIDE * SPRITE_SIDE).map(texel))
}

fn trefoil(angle: f32) -> Vec3 {
    let ring = Vec2::from_angle(2.0 * angle) * (2.0 + (3.0 * angle).cos());
    vec3(ring.x, ring.y, 1.2 * (3.0 * angle).sin())
}

fn rope(rng: &mut fastrand::Rng) -> Splat {
    let angle = TAU * rng.f32();
    let centre = trefoil(angle);
    let along = (trefoil(angle + 0.001) - centre).normalize();
    let side = along.cross(Vec3::Z).normalize();
    let around = |turn: f32| side * turn.cos() + along.cross(side) * turn.sin();

    let strand = f32::from(rng.u8(..STRANDS)) / f32::from(STRANDS);
    let outwards = around(9.0 * angle + TAU * strand);
    let normal = around(TAU * rng.f32());
    let hue = (vec3(0.0, 2.1, 4.2) + angle + 1.5 * strand).map(|phase| 0.52 + 0.48 * phase.cos());
    let sunlight = normal.dot(vec3(-0.4, 0.6, 0.7)).max(0.0);
    let openness = 0.55 + 0.45 * normal.dot(outwards);
    Splat {
        position: centre + 0.34 * outwards + 0.15 * normal,
        radius: 0.04 + 0.015 * rng.f32(),
        colour: (hue * hue * (0.15 + sunlight) + 0.4 * sunlight.powi(24)) * openness,
    }
}

fn dust(rng: &mut fastrand::Rng) -> Splat {
    let position = vec3(rng.f32(), rng.f32(), rng.f32()) * 24.0 - 12.0;
    Splat { position, radius: 0.02, colour: vec3(0.7, 0.8, 1.0) * rng.f32() }
}
