//! What grows with the program, and what must not.

use wgpu_barrier::{Download, Grid, Kernel, Write};

use crate::support::*;

#[test]
fn a_long_list_of_transfers_goes_in_several_submissions() -> Test {
    let gpu = own_gpu();
    let mut x = gpu.zeros::<u32>(1)?;
    for nested in [false, true] {
        let before = gpu.stats().submissions;
        let mut encoder = gpu.encoder();
        for _ in 0..10 * 1024 {
            if nested {
                encoder.all_or_nothing(|encoder| encoder.clear(x.write()))?;
            } else {
                encoder.clear(x.write())?;
            }
        }
        encoder.submit()?;
        assert_eq!(gpu.stats().submissions - before, 10);
    }
    Ok(())
}

/// wgpu takes time for all the staging buffers that there are whenever one is dropped.
#[test]
fn small_downloads_that_wait_hold_few_buffers() -> Test {
    let values = Vec::from_iter(0..4000u32);
    for each_submission in [4000, 4] {
        let gpu = own_gpu();
        let buffer = gpu.buffer_from(&values)?;
        let mut downloads = Vec::new();
        for first in (0..values.len()).step_by(each_submission) {
            let mut encoder = gpu.encoder();
            for index in first..first + each_submission {
                downloads.push(encoder.download(buffer.read().element(index)?)?);
            }
            encoder.submit()?;
        }
        assert!(downloads.into_iter().map(Download::wait).eq(values.iter().copied().map(Ok)));
        assert!(gpu.stats().allocations < 50, "{:?}", gpu.stats());
    }
    Ok(())
}

#[derive(Kernel)]
#[kernel(
    one_workgroup,
    source = "
    override VALUE: u32;
    @group(0) @binding(0) var<storage, read_write> out: u32;
    @compute @workgroup_size(1) fn main() { out = VALUE; }
"
)]
struct Constant<'p> {
    value: u32,
    out: Write<'p, u32>,
}

#[test]
fn only_the_latest_pipelines_are_kept() -> Test {
    const KEPT: u32 = 1024;
    let gpu = own_gpu();
    let mut out = gpu.buffer_with(&0)?;
    let mut compiles = |value| {
        let before = gpu.stats().pipelines;
        gpu.encoder().run(Constant { value, out: out.write() }, Grid::threads(1)).unwrap();
        gpu.stats().pipelines > before
    };
    assert!((0..=KEPT).all(&mut compiles));
    assert!(!(1..=KEPT).any(&mut compiles));
    assert!(compiles(0), "a cached bind group has kept the oldest");
    Ok(())
}

#[test]
fn a_very_wide_pass_goes_in_several_submissions() -> Test {
    let gpu = builder().sanitize(false).blocking()?;
    let mut total = gpu.buffer_with(&0u32)?;
    gpu.sync().wait()?;
    let before = gpu.stats().submissions;
    let mut encoder = gpu.encoder();
    let mut pass = encoder.pass("wide");
    let token = total.atomic();
    for _ in 0..5000 {
        pass.dispatch(checks::compile::Count { total: token }, Grid::workgroups(1))?;
    }
    pass.end();
    encoder.submit()?;
    assert_eq!(gpu.stats().submissions - before, 3);
    assert_eq!(fetch(&gpu, total.read()) % 5000, 0);
    Ok(())
}
