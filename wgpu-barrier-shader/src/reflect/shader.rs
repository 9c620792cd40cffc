//! A shader that naga has parsed and validated, and its compute entry points.

use std::error::Error;

use naga::front::wgsl::ParseError;
use naga::valid::{FunctionInfo, ModuleInfo, ValidationError};
use naga::{Module, ShaderStage, WithSpan};

use super::{Stack, features, limits};
use crate::report::{Diagnostic, Rule};
use crate::source::Source;

/// A valid shader, with any number of entry points.
#[derive(Debug)]
pub struct Shader<'a> {
    source: &'a Source,
    module: Module,
    info: ModuleInfo,
    features: Vec<&'static str>,
}

impl<'a> Shader<'a> {
    /// Parses a shader and hands it to `analysis`, all on a stack that is deep enough for it.
    ///
    /// A shader past the [limits] is refused at once. A panic becomes
    /// an error, because naga is not proof against every input.
    pub fn analyse<T: Send>(
        source: &'a Source,
        analysis: impl FnOnce(&Self) -> T + Send,
    ) -> Result<T, Diagnostic> {
        Self::analyse_on(Stack::for_source(source)?, source, analysis)
    }

    /// As [`Self::analyse`], for a caller that already has the shader's stack.
    pub fn analyse_on<T: Send>(
        stack: Stack,
        source: &'a Source,
        analysis: impl FnOnce(&Self) -> T + Send,
    ) -> Result<T, Diagnostic> {
        match crate::stack::run(stack.bytes, || Ok(analysis(&Self::parse(source)?))) {
            Ok(Ok(result)) => result,
            Ok(Err(_panic)) => {
                Err(Diagnostic::error(Rule::Validation, "this shader could not be analysed"))
            }
            Err(error) => {
                let message = format!("no thread could be started to analyse the shader: {error}");
                Err(Diagnostic::error(Rule::Limit, message))
            }
        }
    }

    /// Parses a shader on the caller's stack, which a deeply nested one overflows. For a shader
    /// that somebody else wrote, use [`Self::analyse`].
    pub fn parse(source: &'a Source) -> Result<Self, Diagnostic> {
        let module = naga::front::wgsl::parse_str(source.text()).map_err(explain_parse_error)?;
        limits::check_types(&module)?;
        let validated = features::validate(source, &module)
            .map_err(|error| explain_validation_error(&error))?;
        Ok(Self { source, module, info: validated.info, features: validated.features })
    }

    /// The compute entry points, in the order of the module.
    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        let entry_point = |index| EntryPoint {
            source: self.source,
            module: &self.module,
            info: &self.info,
            features: &self.features,
            index,
        };
        (0..self.module.entry_points.len())
            .map(entry_point)
            .filter(|entry| entry.ir().stage == ShaderStage::Compute)
    }

    /// The compute entry point called `name`, or without a name the only one.
    pub fn entry_point(&self, name: Option<&str>) -> Result<EntryPoint<'_>, Diagnostic> {
        let all: Vec<_> = self.entry_points().collect();
        let names = all.iter().map(EntryPoint::name).collect::<Vec<_>>().join("`, `");
        let found = match (name, &all[..]) {
            (_, []) => Err("the shader has no `@compute` entry point".into()),
            (None, [only]) => Ok(*only),
            (None, _) => {
                Err(format!("choose one of the entry points `{names}` with `entry = \"...\"`"))
            }
            (Some(name), _) => {
                all.into_iter().find(|entry| entry.name() == name).ok_or_else(|| {
                    format!("the shader has no compute entry point `{name}`; it has `{names}`")
                })
            }
        };
        found.map_err(|message| Diagnostic::error(Rule::EntryPoint, message))
    }
}

/// One compute entry point of a [`Shader`].
#[derive(Clone, Copy, Debug)]
pub struct EntryPoint<'a> {
    /// The shader's text.
    pub source: &'a Source,
    pub(crate) module: &'a Module,
    pub(crate) info: &'a ModuleInfo,
    pub(super) features: &'a [&'static str],
    index: usize,
}

impl<'a> EntryPoint<'a> {
    /// The name of its function.
    pub fn name(&self) -> &'a str {
        &self.ir().name
    }

    /// The entry point in naga's IR.
    pub(crate) fn ir(&self) -> &'a naga::EntryPoint {
        &self.module.entry_points[self.index]
    }

    /// What naga's validator found out about its function.
    pub(crate) fn function_info(&self) -> &'a FunctionInfo {
        self.info.get_entry_point(self.index)
    }
}

fn explain_parse_error(error: ParseError) -> Diagnostic {
    let mut diagnostic =
        Diagnostic::error(Rule::Parse, format!("invalid WGSL: {}", error.message()));
    for (span, label) in error.labels() {
        diagnostic = diagnostic.with_label(span, label);
    }
    error.notes().fold(diagnostic, Diagnostic::with_note)
}

fn explain_validation_error(error: &WithSpan<ValidationError>) -> Diagnostic {
    let outermost: &dyn Error = error.as_inner();
    let causes = std::iter::successors(Some(outermost), |&cause| cause.source());
    let message = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    let diagnostic = Diagnostic::error(Rule::Validation, format!("invalid WGSL: {message}"));
    // naga's own labels are the names of its handles, which mean nothing to the author.
    error.spans().fold(diagnostic, |diagnostic, (span, _)| diagnostic.with_label(*span, ""))
}
