//! The promise, with no option set: a dispatch does not race and stays in bounds, or the program gets
//! an error. `tests/sanitizer` holds that to a model of WGSL.

mod built_in;
mod cost;
mod driver;
mod following;
mod grids;
mod outputs;
mod places;
mod readme;

use checks::everyday;
use pollster::block_on;
use wgpu_barrier::sanitizer::{Finding, Notice};
use wgpu_barrier::{Contents, Context, ContextBuilder, Read, wgpu};

use crate::support::{Test, builder};

/// A fault fails its context's next `sync`, so each test has a context of its own.
fn defaults() -> ContextBuilder {
    let builder = builder().limits(wgpu::Limits::default());
    let listen = |notice| assert!(matches!(notice, Notice::Finding(_)), "{notice}");
    builder.sanitize(false).keep_runtime_checks(false).on_notice(listen)
}

fn plain() -> Context {
    defaults().blocking().unwrap()
}

/// The first finding that a download fails with.
fn finding<T: Contents + ?Sized>(gpu: &Context, from: Read<'_, T>) -> Finding {
    block_on(everyday::fault_in(gpu, from)).findings.remove(0)
}

#[test]
fn everyday_mistakes_are_errors() {
    block_on(everyday::all(&plain()));
}

#[test]
fn so_are_those_in_a_grid_from_the_gpu() -> Test {
    let owner = plain();
    block_on(everyday::grids_from_the_gpu(&owner));
    block_on(everyday::grids_from_the_gpu(&defaults().wrap(owner.device(), owner.queue())?));
    Ok(())
}

#[test]
fn so_are_they_on_a_wrapped_device() -> Test {
    let owner = plain();
    block_on(everyday::all(&defaults().wrap(owner.device(), owner.queue())?));
    Ok(())
}
