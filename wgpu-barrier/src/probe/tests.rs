//! Each built-in check fails under the fault that it is there for, and only that one does.

use super::checks::{AsWritten, Kernels, LEN, Padded, built_in};
use crate::layout::bytes_of;
use crate::{Context, Encoder, Grid, Kernel, Read, Result, Write};

fn failing_checks<K: Kernels>() -> Vec<String> {
    let gpu = Context::builder().probe(false).blocking().unwrap();
    let fails = |check: &super::Check| !pollster::block_on((check.run)(gpu.clone())).unwrap();
    built_in::<K>().into_iter().filter(fails).map(|check| check.name).collect()
}

#[test]
fn a_sound_driver_fails_none() {
    assert_eq!(failing_checks::<AsWritten>(), [""; 0]);
}

#[test]
fn a_write_that_the_next_dispatch_does_not_see_is_found() {
    struct LateWrite;

    impl Kernels for LateWrite {
        fn mirror<'p>(
            encoder: &mut Encoder,
            src: Read<'p, [u32]>,
            mut dst: Write<'p, [u32]>,
        ) -> Result<()> {
            // The last element stays as it was.
            AsWritten::mirror(encoder, src, dst.reborrow())?;
            encoder.copy_range(src, LEN - 1.., dst, LEN - 1)
        }
    }

    assert_eq!(failing_checks::<LateWrite>(), ["ordering across passes", "ordering within a pass"]);
}

#[test]
fn an_atomic_that_loses_updates_is_found() {
    #[derive(Kernel)]
    #[kernel(
        allow(split_atomic, reason = "that is the fault"),
        source = "
        @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            let seen = atomicLoad(&total);
            storageBarrier();
            atomicStore(&total, seen + id.x);
        }
    "
    )]
    struct LoadThenStore<'p> {
        total: Write<'p, u32>,
    }

    impl Kernels for LoadThenStore<'static> {
        fn contend(encoder: &mut Encoder, total: Write<'_, u32>) -> Result<()> {
            encoder.run(LoadThenStore { total }, Grid::threads(LEN))
        }
    }

    assert_eq!(failing_checks::<LoadThenStore<'_>>(), ["atomics under contention"]);
}

#[test]
fn a_barrier_that_does_not_wait_is_found() {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
        // The first half of the workgroup has run ahead, and seen nothing of the second.
        @compute @workgroup_size(64)
        fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
            if lane == 0u {
                for (var other = 0u; other < 32u; other++) { dst[group.x] += group.x * 64u + other; }
            }
        }
    ")]
    struct RunsAhead<'p> {
        dst: Write<'p, [u32]>,
    }

    impl Kernels for RunsAhead<'static> {
        fn reduce(encoder: &mut Encoder, dst: Write<'_, [u32]>) -> Result<()> {
            encoder.run(RunsAhead { dst }, Grid::threads(LEN))
        }
    }

    assert_eq!(failing_checks::<RunsAhead<'_>>(), ["workgroup barriers"]);
}

#[test]
fn a_matrix_whose_columns_are_not_padded_is_found() {
    struct TightColumns;

    impl Kernels for TightColumns {
        fn unpack(encoder: &mut Encoder, padded: Padded, dst: Write<'_, [u32]>) -> Result<()> {
            let floats: Vec<f32> = crate::layout::read_array(&bytes_of(&padded));
            // The matrix starts at float 8, and its columns are taken to be 3 floats apart.
            let seen = [0, 6, 7, 8 + 3 + 2, 8 + 6].map(|index| floats[index] as u32);
            encoder.upload(dst, &seen)
        }
    }

    assert_eq!(failing_checks::<TightColumns>(), ["struct layout"]);
}
