//! What it costs the host to check a proof's conditions: recording with them, and with none to check.

use wgpu_barrier::Context;

use crate::everyday::{SHADERS, Squares};
use crate::timing::{Outcome, race, time};

const ROUNDS: usize = 101;
const DISPATCHES: usize = 2000;

pub(crate) fn run(checking: &Context) -> Outcome {
    // With all of wgpu's checks kept, no condition matters.
    let keeping =
        &Context::builder().keep_runtime_checks(true).wrap(checking.device(), checking.queue())?;
    let mut checking_squares = Squares::new(checking, 128)?;
    let mut keeping_squares = Squares::new(keeping, 128)?;
    SHADERS.iter().try_for_each(|shader| {
        let record = |gpu, squares: &mut Squares| {
            time(|| Ok(shader.record(gpu, squares, DISPATCHES).map(drop)?))
        };
        race(
            &format!("conditions, {}", shader.name),
            ROUNDS,
            DISPATCHES,
            &mut [
                ("checked", &mut || record(checking, &mut checking_squares)),
                ("none", &mut || record(keeping, &mut keeping_squares)),
            ],
        )
    })
}
