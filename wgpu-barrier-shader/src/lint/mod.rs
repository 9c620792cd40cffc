//! Warns of WGSL that naga accepts, but that a browser refuses or a driver takes to mean something
//! else.
//!
//! A browser compiles the whole shader whichever entry point is run, so its three rules are
//! applied to the whole shader too.

mod aliasing;
mod nan;
mod operators;
#[cfg(test)]
mod tests;
mod uniformity;

use crate::reflect::EntryPoint;
use crate::report::Diagnostic;

/// A generated shader can repeat one mistake thousands of times.
const MOST_OF_A_RULE: usize = 10;

/// The warnings about an entry point and the shader that it is in.
pub fn lint(entry: &EntryPoint<'_>) -> Vec<Diagnostic> {
    let by_rule = [
        uniformity::check(entry),
        aliasing::check(entry.module),
        operators::check(entry.source.text()),
        nan::check(entry),
    ];
    by_rule.into_iter().flat_map(|warnings| warnings.into_iter().take(MOST_OF_A_RULE)).collect()
}
