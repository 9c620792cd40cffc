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
//! And wherever naga is to compile the shader, the other modules rewrite what it would get wrong, or
//! would write in a way that the back end's own compiler refuses.
//!
//! Widening, padding and dropping prints are edits of the text on every target, because a browser
//! build has no naga. `text` works them out in advance. The rest are for naga alone, so [`rewrite`]
//! does those on its IR at run time.

mod aliases;
mod chains;
mod components;
mod editor;
mod guard;
pub(crate) mod handles;
mod inputs;
mod mend;
mod names;
mod products;
#[cfg(feature = "simulation")]
mod simulation;
mod specialise;
mod switches;
#[cfg(all(test, feature = "analysis"))]
mod tests;
#[cfg(feature = "analysis")]
mod text;
#[cfg(feature = "text")]
mod wgsl;

use naga::Module;
use naga::front::wgsl::parse_str;

#[cfg(feature = "simulation")]
pub use simulation::Arithmetic;
#[cfg(feature = "sanitize")]
pub(crate) use specialise::validate;
#[cfg(feature = "text")]
pub use wgsl::to_wgsl;

use crate::model::Edits;
use editor::edit_functions;
pub use specialise::specialise;

/// What is to compile the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// Whatever a browser has.
    Browser,
    /// naga, for Vulkan.
    NagaToSpirv,
    /// naga, for OpenGL.
    NagaToGlsl,
    /// naga, and then FXC or DXC, for DirectX 12.
    NagaToHlsl,
    /// naga, for Metal.
    NagaToMsl,
}

/// What to make of a shader, for one pipeline.
#[derive(Clone, Debug)]
pub struct Changes<'a> {
    /// The name of the entry point.
    pub entry: &'a str,
    /// The values of its overrides.
    pub constants: &'a [(&'a str, f64)],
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
    /// Its IR has changed too. It has one entry point, perhaps by another name, and no overrides.
    Module(Box<Module>),
}

/// Rewrites the text of a valid shader. Call this on a [`stack`](crate::stack) that is deep enough
/// for it.
pub fn rewrite(text: &str, changes: &Changes<'_>) -> Result<Rewritten, String> {
    let text = changes.edits.apply(text);
    let mut module = parse_str(&text).map_err(|error| error.to_string())?;
    if !apply(&mut module, changes) && !changes.compiler.writes_source() {
        return Ok(Rewritten::Text(text));
    }
    let mut module = specialise(module, changes)?;
    finish(&mut module, changes.compiler);
    Ok(Rewritten::Module(module.into()))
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
        has_changed |= aliases::merge_aliases(module);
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

/// The rewrites that come last, when the module has no overrides left.
pub(crate) fn finish(module: &mut Module, compiler: Compiler) {
    if compiler == Compiler::NagaToHlsl {
        switches::take_constant_cases(module);
        products::spell_out_products(module);
        edit_functions(module, components::load_by_constants);
        edit_functions(module, components::store_by_constants);
        inputs::take_structs_apart(module);
    }
    if compiler.writes_source() {
        edit_functions(module, chains::cut_chains);
        names::prefix_names(module);
    }
}

impl Compiler {
    /// Whether naga writes source for another compiler to read.
    fn writes_source(self) -> bool {
        matches!(self, Self::NagaToGlsl | Self::NagaToHlsl | Self::NagaToMsl)
    }
}
