//! The promise, with no option set: a dispatch does not race and stays in bounds, or the program gets
//! an error. `tests/sanitizer` holds that to a model of WGSL.

mod built_in;
mod cost;
mod driver;
mod following;
mod grids;
mod outputs;
mod places;

use checks::everyday;
use pollster::block_on;
use wgpu_barrier::sanitizer::{Finding, Notice};
use wgpu_barrier::{Contents, Context, ContextBuilder, Read, wgpu};

use crate::support::builder;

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

macro_rules! as_in_a_browser {
    ($($name:ident,)*) => {$(
        #[test]
        fn $name() {
            let owner = plain();
            block_on(everyday::$name(&owner));
            block_on(everyday::$name(&defaults().wrap(owner.device(), owner.queue()).unwrap()));
        }
    )*};
}

as_in_a_browser! {
    an_index_from_data_is_checked,
    a_call_that_fails_a_condition_is_checked,
    a_race_through_data_is_checked,
    an_assertion_shows_its_values,
    what_working_shaders_rely_on_is_no_fault,
    an_output_is_written_whole,
    a_grid_from_the_gpu_is_checked,
    a_count_goes_past_the_longest_row,
    a_fault_follows_the_data,
}
