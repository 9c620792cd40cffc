//! Limits and faults reach the caller as typed errors.

use wgpu_barrier::{Context, Error, Grid, Kernel, Write, wgpu};

use crate::readback::slow_download;
use crate::support::*;

#[test]
fn one_workgroup_too_many_names_the_limit_and_the_remedy() -> Test {
    let mut x = gpu().zeros::<u32>(1)?;
    let mut increment = |grid| run(gpu(), Increment { data: x.write() }, grid);
    let limit = "max_compute_workgroups_per_dimension";
    assert_refused!(
        increment(Grid::threads(1 << 24)),
        Error::LimitExceeded { .. },
        "Increment",
        "65536",
        limit,
        "65535"
    );
    assert_refused!(increment(Grid::workgroups(usize::MAX)), Error::LimitExceeded { .. }, limit);
    assert_refused!(increment(Grid::threads(usize::MAX)), Error::LimitExceeded { .. }, limit);
    Ok(())
}

#[test]
fn a_buffer_larger_than_a_binding_names_the_limit_and_the_remedy() -> Test {
    let mut x = cramped().labelled("table").zeros::<u32>(20_000)?;
    let refused = run(cramped(), Increment { data: x.write() }, Grid::threads(1));
    assert_refused!(refused, Error::LimitExceeded { .. }, "table", "80000", "65536", "chunks");
    Ok(())
}

#[test]
fn too_many_storage_buffers_names_the_kernel_the_count_and_the_limit() -> Test {
    let limits = wgpu::Limits {
        max_storage_buffers_per_shader_stage: 1,
        #[cfg(not(wgpu_30))]
        max_storage_buffers_in_vertex_stage: 1,
        #[cfg(not(wgpu_30))]
        max_storage_buffers_in_fragment_stage: 1,
        ..Default::default()
    };
    let gpu = builder().limits(limits).blocking()?;
    let refused =
        run(&gpu, affine(1, gpu.zeros(1)?.read(), gpu.zeros(1)?.write()), Grid::threads(1));
    assert_refused!(refused, Error::LimitExceeded { value: 2, limit: 1, .. }, "Affine");
    Ok(())
}

#[test]
fn an_allocation_past_the_limit_leaves_the_context_working() -> Test {
    for len in [(64 << 20) + 1, usize::MAX] {
        assert_refused!(
            gpu().labelled("huge").zeros::<f32>(len),
            Error::LimitExceeded { .. },
            "huge",
            "max_buffer_size"
        );
    }
    assert_eq!(fetch(gpu(), gpu().buffer_from(&[1u32])?.read()), [1]);
    Ok(())
}

#[test]
fn what_only_wgpu_can_refuse_is_a_validation_error_with_its_label() -> Test {
    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        override DIVISOR: u32;
        @group(0) @binding(0) var<storage, read_write> out: u32;
        @compute @workgroup_size(1) fn main() { out = 1u / DIVISOR; }
    "
    )]
    struct Divide<'p> {
        divisor: u32,
        out: Write<'p, u32>,
    }

    let mut out = gpu().buffer_with(&0)?;
    assert_refused!(
        run(gpu(), Divide { divisor: 0, out: out.write() }, Grid::threads(1)),
        Error::Validation { .. },
        "Divide"
    );
    run(gpu(), Divide { divisor: 1, out: out.write() }, Grid::threads(1))?;
    assert_eq!(fetch(gpu(), out.read()), 1);
    let mappable = gpu().labelled("odd").buffer_usages(wgpu::BufferUsages::MAP_READ);
    assert_refused!(mappable.zeros::<u32>(1), Error::Validation { .. }, "odd");
    Ok(())
}

#[test]
fn a_failed_submission_fails_its_downloads_and_gives_no_stale_bytes() -> Test {
    let gpu = own_gpu();
    let mut lent = gpu.labelled("lent").lendable().zeros::<u32>(1)?;
    let other = gpu.buffer_from(&[5u32])?;
    assert_eq!(fetch(&gpu, other.read()), [5]);
    let mut encoder = gpu.encoder();
    encoder.run(Increment { data: lent.write() }, Grid::threads(1))?;
    let download = encoder.download(other.read())?;
    lent.raw()?.destroy();
    assert_refused!(encoder.submit(), Error::Validation { .. }, "Increment", "lent");
    assert_refused!(download.wait(), Error::Validation { .. }, "lent");
    assert_eq!(fetch(&gpu, other.read()), [5]);
    Ok(())
}

#[test]
fn a_lost_device_fails_every_pending_download_and_every_later_call() -> Test {
    let gpu = own_gpu();
    let x = gpu.zeros::<u32>(1)?;
    let mut unsubmitted = gpu.encoder();
    let recorded = unsubmitted.download(x.read())?;
    let waited = slow_download(&gpu, 200)?;
    let awaited = slow_download(&gpu, 200)?;
    gpu.device().destroy();
    assert_refused!(awaited.wait(), Error::DeviceLost { .. });
    assert_refused!(pollster::block_on(waited), Error::DeviceLost { .. });
    assert_refused!(unsubmitted.submit(), Error::DeviceLost { .. });
    assert_refused!(recorded.wait(), Error::DeviceLost { .. });
    assert_refused!(gpu.zeros::<u32>(1), Error::DeviceLost { .. });
    assert_refused!(gpu.sync().wait(), Error::DeviceLost { .. });
    Ok(())
}

#[test]
fn no_adapter_and_a_device_that_does_not_open_are_different_errors() {
    assert_refused!(
        builder().backends(wgpu::Backends::empty()).blocking(),
        Error::NotSupported { .. },
        "install"
    );
    let limits = wgpu::Limits { max_bind_groups: 1000, ..Default::default() };
    assert_refused!(
        builder().limits(limits).blocking(),
        Error::DeviceFailedToOpen { .. },
        "max_bind_groups",
        "lower limits"
    );
}

#[test]
fn the_environment_chooses_the_adapter() {
    if is_alone(
        "faults::the_environment_chooses_the_adapter",
        &[("WGPU_ADAPTER_NAME", "no such card")],
    ) {
        assert_refused!(Context::blocking(), Error::NotSupported { .. }, "no such card");
    }
}

#[test]
fn every_optional_feature_can_be_asked_for() -> Test {
    let gpu = builder().optional_features(wgpu::Features::all()).blocking()?;
    assert!(!gpu.features().intersects(wgpu::Features::all_experimental_mask()));
    assert!(gpu.features().contains(own_gpu().features()));
    Ok(())
}
