//! Finds and reads the modules that the linker asks for.
//!
//! The linker's spans do not say which module they are in. So each module is handed over with as
//! many blanks before it as all the earlier ones are long, which gives it offsets of its own.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};

use wesl::syntax::PathOrigin;
use wesl::{ModulePath, ResolveError, Resolver};

use super::Request;
use crate::reflect::Stack;
use crate::source::{Piece, Source, tokens};

/// The linker recurses as naga does, and gets this much stack for it.
pub(super) const STACK_BYTES: usize = 256 << 20;
/// naga has a limit of its own, but it comes after the linker.
const MAX_NESTING: usize = 1024;

pub(super) struct Modules<'a> {
    request: Request<'a>,
    package: &'a Path,
    pub(super) root: ModulePath,
    /// In the order in which they were asked for, the root first.
    pub(super) loaded: RefCell<Vec<Module>>,
}

pub(super) struct Module {
    pub(super) file: PathBuf,
    pub(super) piece: Piece,
    /// The linker's offset of the first byte.
    pub(super) start: usize,
}

impl<'a> Modules<'a> {
    pub(super) fn new(request: Request<'a>) -> Result<Self, String> {
        let file = request.file;
        let package = request.package.or(file.parent()).unwrap_or(file);
        let within = file.strip_prefix(package).map_err(|_| {
            format!("`{}` is not in its package, `{}`", file.display(), package.display())
        })?;
        let within = within.with_extension("");
        let components = within.iter().map(|name| name.to_string_lossy().into_owned());
        let root = ModulePath::new(PathOrigin::Absolute, components.collect());
        Ok(Self { request, package, root, loaded: RefCell::default() })
    }

    fn file_of(&self, module: &ModulePath) -> Result<PathBuf, String> {
        if *module == self.root {
            return Ok(self.request.file.into());
        }
        let package = self.package.display();
        if module.origin != PathOrigin::Absolute {
            return Err(format!(
                "it is outside the package `{package}`; imports start with `package::` or `super::`"
            ));
        }
        let mut stem = self.package.to_owned();
        match &module.components[..] {
            [] => stem.push("package"),
            components => stem.extend(components),
        }
        let [wesl, wgsl] = ["wesl", "wgsl"].map(|extension| stem.with_extension(extension));
        let missing = format!("there is no `{}` or `{}`", wesl.display(), wgsl.display());
        [wesl, wgsl].into_iter().find(|file| self.request.base.join(file).is_file()).ok_or(missing)
    }

    fn load(&self, module: &ModulePath) -> Result<String, String> {
        let shown = self.file_of(module)?;
        let name = shown.display().to_string();
        let file = self.request.base.join(shown);
        let text = std::fs::read_to_string(&file)
            .map_err(|error| format!("cannot read `{name}`: {error}"))?;
        let piece = Piece::new(name, text);
        check_depth(&piece)?;

        let mut loaded = self.loaded.borrow_mut();
        let start = loaded.last().map_or(1, |last| last.start + last.piece.text().len() + 1);
        let padded = " ".repeat(start + piece.code_start()) + &piece.text()[piece.code_start()..];
        loaded.push(Module { file, piece, start });
        Ok(padded)
    }
}

impl Resolver for Modules<'_> {
    fn resolve_source<'a>(&'a self, module: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        let not_found = |reason| ResolveError::ModuleNotFound(module.clone(), reason);
        self.load(module).map(Cow::Owned).map_err(not_found)
    }
}

/// The position of the module that one of the linker's offsets is in, and the offset within it.
pub(super) fn place(modules: &[Module], offset: usize) -> Option<(usize, usize)> {
    let position = modules.iter().rposition(|module| module.start <= offset)?;
    let module = &modules[position];
    let within = module.piece.text().floor_char_boundary(offset - module.start);
    Some((position, within.max(module.piece.code_start())))
}

fn check_depth(piece: &Piece) -> Result<(), String> {
    let name = piece.name();
    let source = Source::join([piece.clone()]);
    let stack = Stack::for_source(&source).map_err(|error| error.to_plain_text(&source))?;
    if stack.bytes > STACK_BYTES {
        let bytes = stack.bytes;
        return Err(format!(
            "`{name}` may take {bytes} bytes of stack to link, and the limit is {STACK_BYTES}"
        ));
    }
    let mut depth = 0usize;
    for token in tokens(piece.text(), piece.code_start()) {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            let location = piece.locate(token.range());
            return Err(format!(
                "{location}: brackets nest {depth} deep, and the limit is {MAX_NESTING}"
            ));
        }
    }
    Ok(())
}
