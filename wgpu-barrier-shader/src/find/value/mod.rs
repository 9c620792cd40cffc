//! What the finder knows of a value, and how WGSL's operators carry that forward.

// Each module uses only those above it.
mod fingerprint;

mod ids;

mod number;

pub(super) mod arithmetic;

mod tree;

pub(super) use fingerprint::{Fingerprint, FingerprintMap};
pub(super) use ids::Ids;
pub(super) use number::{Meaning, Number, Provenance};
pub(super) use tree::{Pointer, Root, Value};
