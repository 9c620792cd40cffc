//! Finds the shaders that a path stands for, and reads them.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};
use wgpu_barrier_shader::reflect::limits::MAX_BYTES;
use wgpu_barrier_shader::report::{Diagnostic, Rule};

/// A file's text, or why there is none.
pub(crate) struct FileText {
    /// The path, as it is shown.
    pub(crate) name: String,
    pub(crate) text: Result<String, Diagnostic>,
}

/// The file at `path`, whatever its name or kind, or each `*.wgsl` below it if it is a folder.
/// They come in the order of their names. A link to another folder is not followed.
pub(crate) fn read_all(path: &Path) -> impl Iterator<Item = FileText> {
    WalkDir::new(path).sort_by_file_name().into_iter().filter_map(move |entry| match entry {
        Ok(entry) if is_shader(&entry) => Some(file_text(entry.path(), read(entry.path()))),
        Ok(_) => None,
        Err(error) => {
            let path = error.path().unwrap_or(path);
            let cause: &dyn Display = error.io_error().map_or(&error, |cause| cause);
            Some(file_text(path, Err(unreadable(path, cause))))
        }
    })
}

/// Whether `path` is a folder in which [`read_all`] would find nothing.
pub(crate) fn has_none(path: &Path) -> bool {
    WalkDir::new(path).into_iter().all(|entry| entry.is_ok_and(|entry| !is_shader(&entry)))
}

fn file_text(path: &Path, text: Result<String, Diagnostic>) -> FileText {
    FileText { name: path.display().to_string(), text }
}

fn is_shader(entry: &DirEntry) -> bool {
    let path = entry.path();
    let is_named_by_user = entry.depth() == 0;
    if is_named_by_user {
        return !path.is_dir();
    }
    let is_wgsl = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl"));
    // Opening a pipe could wait for ever. A broken link is kept, so that it is reported.
    is_wgsl && path.metadata().map_or(true, |metadata| metadata.is_file())
}

fn read(path: &Path) -> Result<String, Diagnostic> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() > MAX_BYTES {
        let message = format!("`{}` is longer than the limit of {MAX_BYTES} bytes", path.display());
        return Err(Diagnostic::error(Rule::Limit, message));
    }
    String::from_utf8(bytes).map_err(|error| {
        unreadable(path, &error).with_help("save it as UTF-8, the only encoding that WGSL allows")
    })
}

fn unreadable(path: &Path, cause: &dyn Display) -> Diagnostic {
    Diagnostic::error(Rule::Unreadable, format!("cannot read `{}`: {cause}", path.display()))
}
