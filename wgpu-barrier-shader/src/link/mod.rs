//! Links a WESL module and its imports into one piece of WGSL, which points back into them.

#[cfg(feature = "wesl")]
mod anchors;
#[cfg(feature = "wesl")]
mod linker;
#[cfg(feature = "wesl")]
mod modules;
#[cfg(all(test, feature = "wesl"))]
mod tests;

use std::path::{Path, PathBuf};

#[cfg(feature = "wesl")]
pub use linker::link;

use crate::source::Piece;

/// Which module to link, and how. Messages show its paths as they are given.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The folder that the other paths start from.
    pub base: &'a Path,
    /// The module that has the entry point.
    pub file: &'a Path,
    /// The folder that `package::` stands for. Without one it is the file's.
    pub package: Option<&'a Path>,
    /// The flags that are true in an `@if`.
    pub flags: &'a [String],
}

/// A linked shader.
#[derive(Debug)]
pub struct Linked {
    /// Its WGSL.
    pub piece: Piece,
    /// Every file that went into it.
    pub files: Vec<PathBuf>,
}

/// Whether a file is to be linked, which its name says.
pub fn is_wesl(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "wesl")
}

/// Without the linker, a file that has only WGSL in it can still be read.
#[cfg(not(feature = "wesl"))]
pub fn link(request: Request<'_>) -> Result<Linked, String> {
    let name = request.file.display().to_string();
    let path = request.base.join(request.file);
    let text =
        std::fs::read_to_string(&path).map_err(|error| format!("cannot read `{name}`: {error}"))?;
    let piece = Piece::new(&name, text);
    if !request.flags.is_empty() || uses_wesl(&piece) {
        return Err(format!(
            "`{name}` is WESL, which needs wgpu-barrier's feature `wesl`, or `wesl-at-run-time` for a `Shader`"
        ));
    }
    Ok(Linked { piece, files: vec![path] })
}

/// Whether it has an import, a path or an `@if`. None of those can be in WGSL.
fn uses_wesl(piece: &Piece) -> bool {
    let all: Vec<_> = crate::source::tokens(piece.text(), piece.code_start()).collect();
    all.array_windows().any(|[first, second]| {
        matches!([first.text, second.text], ["import", _] | [":", ":"] | ["@", "if"])
    })
}
