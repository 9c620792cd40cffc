//! Finds races by running a few invocations of a shader on the CPU.
//!
//! # Terms
//!
//! - A *parameter* is a number that the host sets for a whole dispatch: a uniform, an override, a
//!   buffer's length or the size of the grid. *Data* is what buffers and textures hold.
//! - Every number has a *sample*, a concrete value that decides which way a branch goes, and a
//!   *fingerprint*, a hash of how it was computed. Two numbers have one fingerprint if they are
//!   equal whatever the parameters and the data are.
//! - A *scenario* is one choice of samples for the parameters and the data.
//! - A *run* interprets one invocation in one scenario. Its *trace* lists what it did to memory
//!   that other invocations can see, and which barriers it reached.
//! - A *location* is a variable in such memory, with the fingerprints of the indices into it.
//! - A *barrier interval* is the stretch of a run from one barrier to the next.
//! - A *witness* is an invocation, with the line at which it takes part in a race.
//!
//! # The algorithm
//!
//! 1. Settle the size of the workgroup. An override that decides it and has no default is guessed
//!    (`sizes`).
//! 2. Take the first scenario, in which parameters are large so that bounds checks pass. Run about
//!    a dozen invocations in it: neighbours along each axis, both ends of a workgroup, and the next
//!    workgroup each way (`search`, `run`).
//! 3. Compare the traces (`judge`). Two invocations race if they reach one location, at least one
//!    of them writes, and they are in different workgroups or in one barrier interval. They
//!    diverge if they are in one workgroup and reach different barriers.
//! 4. The runs note which branches another scenario would open (`hints`). Repeat from step 2 for
//!    up to four of those.
//! 5. If a size was guessed, keep only the races that a better guess shows too (`confirm`).
//!
//! Samples choose the path and fingerprints compare the locations, as in concolic testing, but
//! with no solver. So `dst[i + n]` and `dst[i]` never collide merely because of the sample of `n`.
//!
//! # Limits
//!
//! The finder can refute a shader, but never clear one. It misses a race between invocations that
//! it does not run, on a path that no scenario takes, or in a late iteration of a loop. It leaves
//! out every index that comes from data, and everything that an atomic's result guards.
//!
//! Its work is counted, and is linear in the shader's length (`budget`). A run that uses up its
//! share stops. What it has done by then is still judged, and nothing is concluded from what it
//! has not done.

// Each module uses only those above it.
mod subject;

mod budget;

mod value;

mod scenario;

mod compute;

mod constants;

mod sizes;

mod trace;

mod hints;

mod run;

mod judge;

mod search;

mod confirm;

mod explain;

#[cfg(test)]
mod tests;

use crate::reflect::EntryPoint;
use crate::report::Diagnostic;
pub use budget::Work;
use sizes::SizingOverrides;
use subject::Subject;

/// What the finder has to say of an entry point.
#[derive(Debug)]
pub struct Findings {
    /// An error for each rule that a variable breaks.
    pub races: Vec<Diagnostic>,
    /// The axes along which the grid must have one workgroup, or there would be a race.
    pub flat_axes: [bool; 3],
    /// A warning, if the budget ran out before the search did.
    pub incomplete: Option<Diagnostic>,
    /// What the search cost.
    pub work: Work,
}

/// Looks for races in an entry point. `one_workgroup` promises that no grid has a second workgroup.
pub fn find(entry: &EntryPoint<'_>, one_workgroup: bool) -> Findings {
    let subject = Subject::new(entry, one_workgroup);
    let overrides = SizingOverrides::of(subject);
    let sizes = overrides.first_guess();
    let mut result = search::search(subject, &sizes);
    confirm::drop_races_of_a_poor_guess(subject, &overrides, &sizes, &mut result);
    Findings {
        races: result.races.iter().map(|race| explain::race(subject, race)).collect(),
        flat_axes: result.flat_axes,
        incomplete: result.gave_up.map(|gave_up| explain::gave_up(subject, gave_up)),
        work: result.work,
    }
}
