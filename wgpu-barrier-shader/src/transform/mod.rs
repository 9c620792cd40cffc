//! Rewrites a shader so that it means what its author wrote, however it is bound and wherever it
//! runs.
//!
//! Two rewrites depend on the arguments of a dispatch:
//!
//! - A `read` binding is *widened* to `read_write` when another binding writes to the same buffer,
//!   because wgpu tracks only whole buffers.
//! - A binding of an odd number of 2-byte elements is *padded* to a whole word, because nothing
//!   less can be bound. Its `arrayLength` must then give one less.
//!
//! Natively, [`rewrite`] does both on naga's IR at run time. A browser build has no naga, so for it
//! the derive works out `browser` edits of the text in advance.

#[cfg(feature = "analysis")]
pub mod browser;
mod length;
#[cfg(all(test, feature = "analysis"))]
mod tests;

use naga::front::wgsl::{ParseError, parse_str};
use naga::{AddressSpace, Module, StorageAccess};

/// The bindings to rewrite, by their names in WGSL.
#[derive(Clone, Debug, Default)]
pub struct Changes<'a> {
    /// Storage bindings that are to be `read_write`.
    pub widened: Vec<&'a str>,
    /// Storage bindings whose `arrayLength` is to give one less.
    pub padded: Vec<&'a str>,
}

/// Parses the text of a valid shader and rewrites it. Call this on a [`stack`](crate::stack) that
/// is deep enough for it.
pub fn rewrite(text: &str, changes: &Changes<'_>) -> Result<Module, ParseError> {
    let mut module = parse_str(text)?;
    let mut padded = Vec::new();
    for (handle, global) in module.global_variables.iter_mut() {
        let (Some(name), AddressSpace::Storage { access }) = (&global.name, &mut global.space)
        else {
            continue;
        };
        // A pointer's access mode is inferred from its variable, so nothing else has to change.
        if changes.widened.contains(&name.as_str()) {
            *access |= StorageAccess::STORE;
        }
        if changes.padded.contains(&name.as_str()) {
            padded.push(handle);
        }
    }
    length::shorten(&mut module, &padded);
    Ok(module)
}
