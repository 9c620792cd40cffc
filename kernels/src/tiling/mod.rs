//! How long arrays are divided among dispatches and workgroups.
//!
//! A *tile* is 1,024 floats. An array that is too long for one binding or one grid is cut into
//! *pieces* of whole tiles, each with a dispatch of its own.
//!
//! A shader that is written in terms of `Element` is joined with `scalar.wgsl`, `vec4.wgsl` or, for
//! four 16-bit floats, `half4.wgsl`.

use wgpu_barrier::Encoder;

/// The invocations in each workgroup of this crate.
pub(crate) const LANES: usize = 256;
/// The floats that a workgroup covers with one vec4 an invocation.
pub(crate) const TILE: usize = 4 * LANES;
/// A view can start at any multiple of this many floats, on every device.
pub(crate) const VIEW_STEP: usize = 64;

/// The most workgroups along an axis that the device allows and a proof covers.
pub(crate) fn most_workgroups(encoder: &Encoder) -> usize {
    encoder.limits().max_compute_workgroups_per_dimension.min(u16::MAX.into()) as usize
}

/// The most floats that one dispatch can take, at `per_workgroup` a workgroup, in whole tiles.
pub(crate) fn floats_a_dispatch(encoder: &Encoder, per_workgroup: usize) -> usize {
    let by_binding = encoder.limits().max_storage_buffer_binding_size.min(u32::MAX.into()) / 4;
    let by_grid = most_workgroups(encoder) as u64 * per_workgroup as u64;
    (by_binding.min(by_grid) as usize / TILE).max(1) * TILE
}
