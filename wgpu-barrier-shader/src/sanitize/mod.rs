//! Rewrites a kernel so that it checks itself as it runs. This is the sanitizer's half in the shader.
//!
//! The kernel gets one more binding, whose words [`layout`](crate::model::sanitizer::layout)
//! describes, and the functions of the `library`. Each place that can go wrong and is not proved
//! becomes a *site*: a call of one of those functions, with a number that the [`Plan`] explains to
//! the host.
//!
//! No expression of the kernel's is changed. The checks only look at values that it computes anyway,
//! so a correct kernel does what it did, and a barrier stays as uniform as it was. The one thing that
//! changes is that a write out of bounds is dropped.
//!
//! `survey` first finds the variables that need a shadow, and `shape` the checks that need making only
//! once. `body` then walks each function, and has the modules before it add their checks to its `code`.

// Each module uses only those above it.
mod options;

mod operations;

mod program;

mod cells;
mod conditional;
mod constants;
mod driver;
mod index_flow;

mod shape;
mod uses;

mod survey;

mod library;

mod code;

mod choices;
mod prints;

mod assertions;
mod barriers;
mod floats;
mod overflow;

mod bounds;

mod places;
mod strays;

mod outputs;
mod races;

mod textures;

mod body;
mod entry;

use std::collections::BTreeMap;

use naga::Module;
use naga::compact::{KeepUnused, compact};
use naga::front::wgsl::parse_str;

pub use options::Options;

use crate::edit::{apply, finish, specialise, validate};
use crate::model::Subject;
use crate::model::sanitizer::{Plan, Shape};
use code::Kernel;
use driver::Driver;
use index_flow::Tracked;
use library::Library;
use program::Program;
use shape::Dependences;
use survey::Survey;

/// A kernel that checks itself.
#[derive(Debug)]
pub struct Sanitized {
    /// It has one entry point, and no overrides. There is none if nothing had to be put into it.
    pub module: Option<Module>,
    /// What was put into it.
    pub plan: Plan,
}

/// Rewrites an entry point of a valid shader. Call this on a [`stack`](crate::stack) that is deep
/// enough for it. An error says why the kernel cannot be sanitized.
pub fn sanitize(text: &str, options: &Options<'_>) -> Result<Sanitized, String> {
    let text = &options.changes.edits.apply(text);
    let module = parse_str(text).map_err(|error| error.to_string())?;
    let mut module = specialise(module, &options.changes)?;
    let info = validate(&module)?;
    let program = Program::new(&module, &info);
    let survey = Survey::new(text, &program, options);
    let tracked = Tracked::new(&program, options);
    let dependences = Dependences::new(&program, options);
    let driver =
        if options.doubts(&Subject::Driver) { Driver::new(&module) } else { Driver::default() };
    let textures = program.textures;

    // A function must come after those that it calls, so the library's go first.
    let mut functions = module.functions.take();
    let mut entry = module.entry_points.remove(0);
    let library = Library::import(&mut module, &survey, options)?;
    let mut kernel = Kernel {
        module,
        library,
        survey,
        tracked,
        textures,
        dependences,
        driver,
        options,
        guarded: Vec::new(),
        classes: Default::default(),
    };
    let mut moved = BTreeMap::new();
    for (handle, function, span) in functions.drain() {
        let function = body::rewrite(&mut kernel, function, Some(handle), &info[handle], &moved);
        moved.insert(handle, kernel.module.functions.append(function, span));
    }
    let main = std::mem::take(&mut entry.function);
    let main = body::rewrite(&mut kernel, main, None, info.get_entry_point(0), &moved);
    entry.function = entry::wrap(&mut kernel, main);

    let Kernel { mut module, survey: Survey { mut plan, .. }, dependences, guarded, .. } = kernel;
    if !plan.reports() && guarded.is_empty() && !options.is_folded {
        return Ok(Sanitized { module: None, plan });
    }
    plan.checks.sort_by_key(|check| check.offset);
    if !options.is_thorough {
        plan.shape = shape(&mut plan, &dependences, guarded);
    }
    module.entry_points.push(entry);
    apply(&mut module, &options.changes);
    validate(&module)?;
    // What this kernel does not need of the library would cost time to compile.
    compact(&mut module, KeepUnused::No);
    finish(&mut module, options.changes.compiler);
    Ok(Sanitized { module: Some(module), plan })
}

/// Marks the checks that need making only once for each shape, and says what a shape is if any do.
fn shape(plan: &mut Plan, dependences: &Dependences, mut remaining: Vec<Subject>) -> Option<Shape> {
    let mut once = Vec::new();
    for check in &mut plan.checks {
        check.is_once = dependences.goes_by_shape(&check.subject);
        match check.is_once {
            true => once.push(&check.subject),
            false => remaining.push(check.subject.clone()),
        }
    }
    (!once.is_empty()).then(|| Shape { uniforms: dependences.uniforms(&once), remaining })
}
