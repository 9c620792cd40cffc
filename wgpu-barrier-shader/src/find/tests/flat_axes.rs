//! The axes along which a grid must have one workgroup.

use super::{findings, shader};

#[track_caller]
fn flat_axes(body: &str) -> [bool; 3] {
    let found = findings(&shader(body), false);
    assert_eq!(found.races, []);
    found.flat_axes
}

#[test]
fn an_axis_that_a_writing_shader_ignores_is_flat() {
    assert_eq!(flat_axes("dst[i] += src[i];"), [false, true, true]);
    assert_eq!(flat_axes("dst[id.y * p.width + i] += 1.0;"), [false, false, true]);
    assert_eq!(flat_axes("dst[lane] += 1.0;"), [true; 3]);
}

#[test]
fn a_shader_that_writes_the_same_values_again_may_have_any_grid() {
    assert_eq!(flat_axes("dst[i] = src[i];"), [false; 3]);
}

#[test]
fn a_shader_that_only_uses_atomics_may_have_any_grid() {
    assert_eq!(flat_axes("atomicAdd(&counts[0], keys[i]);"), [false; 3]);
}
