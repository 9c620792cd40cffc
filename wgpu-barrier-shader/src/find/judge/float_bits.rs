//! Reports an atomic addition of a float's bits, which is wrong even for one invocation.

use super::race::{Mistake, Race, Races, Witness};
use crate::find::trace::Trace;

pub(crate) fn judge(traces: &[Trace], races: &mut Races) {
    for trace in traces {
        for add in &trace.float_bits_adds {
            let witness = Witness { invocation: trace.invocation, span: add.span };
            races.add(Race {
                mistake: Mistake::FloatBitsAdd,
                variable: Some(add.variable),
                first: witness,
                second: witness,
            });
        }
    }
}
