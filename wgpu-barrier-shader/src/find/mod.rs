//! Finds races by running a few invocations of a shader at compile time.
//!
//! Each value has a sample, which decides branches, and a fingerprint, which is equal for two
//! values only if they are equal whatever the uniforms are. A finding is a pair of invocations
//! that reach one place with nothing to order them, so it comes with its witness. What was not
//! sampled is missed; nothing is guessed.

mod arithmetic;
mod atomics;
mod conflicts;
mod effects;
mod evaluate;
mod finding;
mod guards;
mod hints;
mod machine;
mod memory;
mod sampling;
#[cfg(test)]
mod tests;
mod trace;
mod value;
mod world;

pub use finding::Findings;
pub use sampling::find;
