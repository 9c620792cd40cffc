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
//! Two more depend on the device. `debugPrintf` is dropped unless it has that feature. And where
//! wgpu's guard on loops is turned off, those that are not proved to end get one of ours.
//!
//! And wherever naga is to compile the shader, `mend` rewrites what it would get wrong.
//!
//! Widening, padding and dropping prints are edits of the text on every target, because a browser
//! build has no naga. `text` works them out in advance. Loop guards and mending are for naga alone,
//! so [`rewrite`] does those on its IR at run time.

mod editor;
mod guard;
pub(crate) mod handles;
mod mend;
#[cfg(feature = "sanitize")]
mod specialise;
#[cfg(all(test, feature = "analysis"))]
mod tests;
#[cfg(feature = "analysis")]
mod text;
#[cfg(feature = "text")]
mod wgsl;

use naga::Module;
use naga::front::wgsl::{ParseError, parse_str};

#[cfg(feature = "sanitize")]
pub use specialise::specialise;
#[cfg(feature = "sanitize")]
pub(crate) use specialise::validate;
#[cfg(feature = "text")]
pub use wgsl::to_wgsl;

use crate::model::Edits;
use editor::edit_functions;

/// What is to compile the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// Whatever a browser has.
    Browser,
    /// naga, for any back end but OpenGL.
    Naga,
    /// naga, for OpenGL.
    NagaToGlsl,
}

/// What to rewrite.
#[derive(Clone, Debug)]
pub struct Changes<'a> {
    /// Whose faults are to be avoided.
    pub compiler: Compiler,
    /// These are made before the text is parsed.
    pub edits: Edits,
    /// Where each loop starts, before those edits, that is to be given a bound on its turns.
    pub guarded_loops: &'a [usize],
}

/// A shader with its changes.
#[derive(Debug)]
pub enum Rewritten {
    /// The edits of its text were all that it needed.
    Text(String),
    /// Its IR has changed too.
    Module(Box<Module>),
}

/// Rewrites the text of a valid shader. Call this on a [`stack`](crate::stack) that is deep enough
/// for it.
pub fn rewrite(text: &str, changes: &Changes<'_>) -> Result<Rewritten, ParseError> {
    let text = changes.edits.apply(text);
    let mut module = parse_str(&text)?;
    let has_changed = apply(&mut module, changes);
    Ok(if has_changed { Rewritten::Module(module.into()) } else { Rewritten::Text(text) })
}

/// Rewrites the IR of the edited text, and says whether anything has changed.
pub(crate) fn apply(module: &mut Module, changes: &Changes<'_>) -> bool {
    let mut has_changed = false;
    if !changes.guarded_loops.is_empty() {
        let starts = changes.guarded_loops.iter().map(|&start| changes.edits.offset_after(start));
        let starts = Vec::from_iter(starts);
        has_changed |= edit_functions(module, |editor| guard::guard_loops(editor, &starts));
    }
    if changes.compiler != Compiler::Browser {
        has_changed |= mend::flatten_vectors(module);
        has_changed |= edit_functions(module, mend::keep_values_for_continuing);
        has_changed |= edit_functions(module, mend::mask_shifts);
    }
    if changes.compiler == Compiler::NagaToGlsl {
        has_changed |= edit_functions(module, mend::guard_divisions);
        has_changed |= edit_functions(module, mend::expand_remainders);
    }
    has_changed
}
