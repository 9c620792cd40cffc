//! The calls that save a program some lines.

use wgpu_barrier::format::R32Float;
use wgpu_barrier::{Error, Grid, Kernel, Texture, Variable, Vec3, Write};

use crate::support::*;

#[test]
fn a_read_gives_the_contents_or_the_reason_why_not() -> Test {
    let x = gpu().buffer_from(&[1u32, 2, 3])?;
    assert_eq!(gpu().read(x.read()).wait()?, [1, 2, 3]);
    assert_eq!(pollster::block_on(gpu().read(x.read().element(2)?))?, 3);
    assert!(matches!(own_gpu().read(x.read()).wait(), Err(Error::WrongContext { .. })));
    assert!(matches!(
        pollster::block_on(own_gpu().read(x.read())),
        Err(Error::WrongContext { .. })
    ));
    Ok(())
}

#[test]
fn bytes_make_a_buffer_if_they_are_whole_elements() -> Test {
    let bytes: &[u8] = bytemuck::cast_slice(&[1.0f32, 2.0, 3.0, 0.0]);
    let points = gpu().buffer_from_bytes::<[Vec3]>(bytes)?;
    assert_eq!(fetch(gpu(), points.read()), [Vec3::new(1.0, 2.0, 3.0)]);
    assert!(gpu().buffer_from_bytes::<[Vec3]>(&[])?.is_empty());
    let error = gpu().buffer_from_bytes::<[Vec3]>(&bytes[..12]).unwrap_err();
    assert!(matches!(error, Error::BadCast { bytes: 12, .. }), "{error}");
    Ok(())
}

#[test]
fn a_resource_with_no_label_is_named_by_the_line_that_made_it() -> Test {
    let line = line!();
    let x = gpu().zeros::<u32>(2)?;
    let image: Texture<R32Float> = gpu().texture([2, 2])?;
    let error = x.read().slice(..3).unwrap_err().to_string();
    assert!(error.contains(&format!("`buffer made at {}:{}`", file!(), line + 1)), "{error}");
    assert_eq!(image.read().label(), format!("texture made at {}:{}", file!(), line + 2));
    Ok(())
}

#[test]
fn one_variable_drives_the_uniforms_and_grids_of_a_plan() -> Test {
    #[derive(Kernel)]
    #[kernel(
        proved,
        source = "
        @group(0) @binding(0) var<uniform> value: f32;
        @group(0) @binding(1) var<storage, read_write> x: array<f32>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] = value; }
    "
    )]
    struct Fill<'p> {
        value: &'p Variable<f32>,
        x: Write<'p, [f32]>,
    }

    let mut x = gpu().zeros(4)?;
    let len = Variable::new(1u32);
    let mut recorder = gpu().encoder();
    // The plan alone keeps these two alive.
    let value = len.map(|len| len as f32).map(|len| 1.0 / len);
    recorder.run(Fill { value: &value, x: x.write() }, Grid::threads(&len.map(|len| 2 * len)))?;
    drop(value);
    let plan = recorder.into_plan()?;

    let mut encoder = gpu().encoder();
    len.set(2);
    encoder.replay(&plan)?;
    len.set(1);
    encoder.replay(&plan)?;
    len.set(3);
    assert!(matches!(encoder.replay(&plan), Err(Error::ConditionFailed { .. })));
    encoder.submit()?;
    assert_eq!(fetch(gpu(), x.read()), [1.0, 1.0, 0.5, 0.5]);
    Ok(())
}

#[test]
fn a_follower_may_read_its_leader_and_may_be_set_until_that_changes() {
    let leader = Variable::new(1u32);
    let same = leader.clone();
    let follower = leader.map(move |value| value + same.get());
    leader.set(2);
    follower.set(9);
    assert_eq!(follower.get(), 9);
    leader.set(3);
    assert_eq!(follower.get(), 6);
}
