//! Runs the `wesl` crate's linker.

use std::collections::HashSet;

use wesl::syntax::{GlobalDeclaration, TranslationUnit};
use wesl::{CompileOptions, EscapeMangler, ImportError, Mangler, ResolveError, Resolver};

use super::anchors::anchors;
use super::modules::{Module, Modules, STACK_BYTES, place};
use super::{Linked, Request, uses_wesl};
use crate::source::{Anchor, Piece, tokens};

/// Links a module. An error quotes the line at fault.
pub fn link(request: Request<'_>) -> Result<Linked, String> {
    let name = request.file.display();
    match crate::stack::run(STACK_BYTES, || link_here(request)) {
        Ok(Ok(result)) => result,
        Ok(Err(_panic)) => Err(format!("`{name}` could not be linked")),
        Err(error) => Err(format!("no thread could be started to link `{name}`: {error}")),
    }
}

fn link_here(request: Request<'_>) -> Result<Linked, String> {
    let resolver = Modules::new(request)?;
    if let Err(ResolveError::ModuleNotFound(_, reason)) = resolver.resolve_source(&resolver.root) {
        return Err(reason);
    }
    // What the linker's parser does not know, such as `debugPrintf`, works in a file of plain WGSL.
    if let Some(root) = resolver.loaded.take().pop()
        && request.flags.is_empty()
        && !uses_wesl(&root.piece)
    {
        return Ok(Linked { piece: root.piece, files: vec![root.file] });
    }

    // naga checks the result, and knows more of wgpu's extensions.
    let mut options = CompileOptions { validate: false, keep_root: true, ..Default::default() };
    options.features.flags.extend(request.flags.iter().map(|flag| (flag.clone(), true.into())));
    let outcome = wesl::compile(&resolver.root, &resolver, &EscapeMangler, &options);
    let modules = resolver.loaded.take();
    let mut linked = outcome.map_err(|error| explain(error, &modules))?.syntax;
    if let Some(flag) = request.flags.iter().find(|flag| first_mention(flag, &modules).is_none()) {
        return Err(format!("no module of `{}` has the flag `{flag}`", request.file.display()));
    }

    restore_names(&mut linked, &modules[0].piece);
    let text = linked.to_string();
    let printed =
        text.parse().map_err(|error| format!("the linker wrote invalid WGSL: {error}"))?;
    // The directives have no spans, and are put down to the root's first line.
    let start = modules[0].piece.code_start();
    let mut all_anchors = vec![Anchor { start: 0, original: 0, range: start..start }];
    all_anchors.extend(anchors(&linked, &printed, &modules));

    let (files, originals) = modules.into_iter().map(|module| (module.file, module.piece)).unzip();
    let piece = Piece::made_from(request.file.display().to_string(), text, originals, all_anchors);
    Ok(Linked { piece, files })
}

/// Gives each imported declaration its own name back, unless that name means something else
/// anywhere. Fields and messages can then use the name that the author wrote.
fn restore_names(linked: &mut TranslationUnit, root: &Piece) {
    let text = linked.to_string();
    let all: Vec<_> = tokens(&text, 0).map(|token| token.text).collect();
    let not_members = all.array_windows().filter(|[before, _]| *before != ".");
    let mut taken: HashSet<String> = not_members.map(|[_, token]| (*token).to_owned()).collect();
    let in_root: HashSet<_> = tokens(root.text(), 0).map(|token| token.text).collect();
    for declaration in &mut linked.global_declarations {
        let ident = match declaration.node_mut() {
            GlobalDeclaration::Declaration(variable) => &mut variable.ident,
            GlobalDeclaration::TypeAlias(alias) => &mut alias.ident,
            GlobalDeclaration::Struct(structure) => &mut structure.ident,
            GlobalDeclaration::Function(function) => &mut function.ident,
            GlobalDeclaration::ConstAssert(_) | GlobalDeclaration::Void => continue,
        };
        let mangled = ident.to_string();
        if !in_root.contains(mangled.as_str())
            && let Some((_, name)) = EscapeMangler.unmangle(&mangled)
            && taken.insert(name.clone())
        {
            ident.rename(name);
        }
    }
}

fn explain(error: wesl::Error, modules: &[Module]) -> String {
    let diagnostic = wesl::Diagnostic::from(error);
    let at_span = diagnostic.detail.span.and_then(|span| {
        let (position, offset) = place(modules, span.start)?;
        Some(modules[position].piece.locate(offset..offset).quote())
    });
    // A failed import has no span, but the name that it asks for.
    let name = match &*diagnostic.error {
        wesl::Error::ImportError(
            ImportError::MissingDecl(_, name)
            | ImportError::Private(name, _)
            | ImportError::DuplicateSymbol(name),
        ) => Some(name),
        wesl::Error::ResolveError(ResolveError::ModuleNotFound(module, _)) => {
            module.components.last()
        }
        _ => None,
    };
    let quote = at_span.or_else(|| first_mention(name?, modules));
    let quote = quote.unwrap_or_else(|| modules[0].piece.name().into());
    format!("invalid WESL: {}\n  {quote}", diagnostic.error)
}

/// A quotation of the first line that has this word.
fn first_mention(word: &str, modules: &[Module]) -> Option<String> {
    modules.iter().find_map(|Module { piece, .. }| {
        let token = tokens(piece.text(), piece.code_start()).find(|token| token.text == word)?;
        Some(piece.locate(token.range()).quote())
    })
}
