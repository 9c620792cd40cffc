//! Reads the pieces of a kernel's shader.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use syn::Error;
use wgpu_barrier_shader::link::{Request, is_wesl, link};
use wgpu_barrier_shader::source::{Piece, Source};

use super::text::{Part, Text};

/// Where a piece of the shader comes from.
pub(super) enum Origin {
    /// `wgsl = ..`
    File(Text),
    /// `source = ..`
    Inline(Text),
}

/// `wesl(..)`
#[derive(Default)]
pub(super) struct WeslOptions {
    pub(super) package: Option<Text>,
    pub(super) flags: Vec<String>,
}

/// All that a shader was made from. A change to any of it must rebuild the kernel.
#[derive(Default)]
pub(super) struct Inputs {
    pub(super) files: BTreeSet<PathBuf>,
    pub(super) variables: Vec<String>,
}

struct Reader<'a> {
    crate_root: PathBuf,
    wesl: &'a WeslOptions,
    /// The files that are a piece already.
    joined: HashSet<PathBuf>,
    inputs: &'a mut Inputs,
}

/// Adds what it reads to `inputs`.
pub(super) fn read(
    origins: &[&Origin],
    wesl: &WeslOptions,
    inputs: &mut Inputs,
) -> syn::Result<Source> {
    let crate_root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into();
    let mut reader = Reader { crate_root, wesl, joined: HashSet::new(), inputs };
    let mut pieces = Vec::new();
    for origin in origins {
        pieces.extend(reader.read(origin)?);
    }
    Ok(Source::join(pieces))
}

impl Reader<'_> {
    /// There is no piece for a file that was named before.
    fn read(&mut self, origin: &Origin) -> syn::Result<Option<Piece>> {
        let (Origin::File(text) | Origin::Inline(text)) = origin;
        self.inputs.variables.extend_from_slice(&text.variables);
        let piece = match (origin, &text.parts[..]) {
            (_, [Part::Included(file)]) => self.read_once(file),
            (Origin::File(_), _) => self.read_once(Path::new(&text.value()?)),
            (Origin::Inline(_), [Part::Literal(inline)]) => Ok(Some(Piece::new("source", inline))),
            (Origin::Inline(_), parts) => self.concatenate(parts).map(Some),
        };
        piece.map_err(|message| Error::new(text.span, message))
    }

    fn concatenate(&mut self, parts: &[Part]) -> Result<Piece, String> {
        let piece = |part: &Part| match part {
            Part::Literal(inline) => Ok(Piece::new("source", inline)),
            Part::Included(file) => self.read_plain(file),
        };
        Ok(Piece::concatenate("source", parts.iter().map(piece).collect::<Result<_, _>>()?))
    }

    fn read_once(&mut self, file: &Path) -> Result<Option<Piece>, String> {
        if let Ok(identity) = self.crate_root.join(file).canonicalize()
            && !self.joined.insert(identity)
        {
            return Ok(None);
        }
        if is_wesl(file) { self.link(file) } else { self.read_plain(file) }.map(Some)
    }

    fn read_plain(&mut self, file: &Path) -> Result<Piece, String> {
        let name = self.shorten(file).display().to_string();
        let path = self.crate_root.join(file);
        let text = std::fs::read_to_string(&path)
            .map_err(|error| format!("cannot read `{name}` from the crate's root: {error}"))?;
        self.inputs.files.insert(path);
        Ok(Piece::new(name, text))
    }

    fn link(&mut self, file: &Path) -> Result<Piece, String> {
        let mut package = None;
        if let Some(text) = &self.wesl.package {
            package = Some(PathBuf::from(text.value().map_err(|error| error.to_string())?));
            self.inputs.variables.extend_from_slice(&text.variables);
        }
        let linked = link(Request {
            base: &self.crate_root,
            file: self.shorten(file),
            package: package.as_deref().map(|package| self.shorten(package)),
            flags: &self.wesl.flags,
        })?;
        self.inputs.files.extend(linked.files);
        Ok(linked.piece)
    }

    /// A path from the crate's root, if it is within that.
    fn shorten<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.crate_root).unwrap_or(path)
    }
}
