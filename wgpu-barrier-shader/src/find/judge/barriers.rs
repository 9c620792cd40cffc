//! Finds a barrier that some invocations of a workgroup reach and others do not.
//!
//! All must reach the same barriers, in the same order and under the same conditions. If the
//! conditions differ, as `0 < n` and `1 < n` do, then some value parts the two invocations, even
//! though the samples did not. Each trace is compared with the first, as far as both are sure.

use super::race::{Mistake, Race, Races, Witness};
use crate::find::trace::{Trace, offset_of};

pub(crate) fn judge(traces: &[Trace], races: &mut Races) {
    let [first, others @ ..] = traces else { return };
    for other in others {
        if other.invocation.workgroup == first.invocation.workgroup
            && let Some(position) = first_difference(first, other)
        {
            races.add(divergence(first, other, position));
        }
    }
}

fn first_difference(left: &Trace, right: &Trace) -> Option<usize> {
    let longest = left.barriers.len().max(right.barriers.len());
    let sure =
        [left.sure_barriers, right.sure_barriers].into_iter().flatten().fold(longest, usize::min);
    (0..sure).find(|&position| left.barriers.get(position) != right.barriers.get(position))
}

/// Of the two barriers at `position`, the one that comes first in the text was passed over.
fn divergence(left: &Trace, right: &Trace, position: usize) -> Race {
    let offset = |trace: &Trace| {
        trace.barriers.get(position).map_or(usize::MAX, |barrier| offset_of(barrier.span))
    };
    let [waiting, absent] =
        if offset(left) <= offset(right) { [left, right] } else { [right, left] };
    let span = waiting.barriers[position].span;
    Race {
        mistake: Mistake::DivergentBarrier,
        variable: None,
        first: Witness { invocation: waiting.invocation, span },
        second: Witness { invocation: absent.invocation, span },
    }
}
