//! Proves that an entry point does not race, stays in bounds and ends its loops.

mod proof;

use crate::condition::Conditions;
use crate::reflect::EntryPoint;
use crate::report::{Diagnostic, Rule};
pub use proof::{Options, Proof, Site, Verdict};

/// Proves what it can of an entry point. Call it within [`Shader::analyse`], for the stack.
///
/// [`Shader::analyse`]: crate::reflect::Shader::analyse
pub fn prove(entry: &EntryPoint<'_>, _options: Options<'_>) -> Proof {
    let message = format!("nothing is proved of `{}`", entry.name());
    let unknown = Verdict::Unknown(vec![Diagnostic::warning(Rule::Unproved, message)]);
    Proof {
        races: unknown.clone(),
        bounds: unknown.clone(),
        loops: unknown,
        loop_sites: Vec::new(),
        index_sites: Vec::new(),
        conditions: Conditions::default(),
        steps: 0,
    }
}
