//! Checks, before a run starts, that each output can be written and would destroy nothing.
//!
//! Two paths can name one file through links, `..` or a file system that ignores case. So files are
//! compared by identity, which the system gives only for a file that exists. An output that does
//! not exist yet is therefore created for the check, and removed after it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use same_file::Handle;

use crate::options::Options;

/// A regular file that the run reads or writes.
struct Used {
    role: Role,
    identity: Handle,
}

/// What a file is to the run.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Text,
    Model,
    Resume,
    Save,
    Log,
    Trace,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Text => "the text",
            Self::Model => "a file of --model",
            Self::Resume => "--resume",
            Self::Save => "--save",
            Self::Log => "--log",
            Self::Trace => "--trace",
        }
    }
}

/// The files that were created for the check.
#[derive(Default)]
struct Placeholders {
    paths: Vec<PathBuf>,
}

impl Drop for Placeholders {
    fn drop(&mut self) {
        for path in &self.paths {
            // An empty file that stays does no harm: the run is about to write it.
            _ = fs::remove_file(path);
        }
    }
}

pub(crate) fn check(options: &Options, model_files: &[PathBuf]) -> Result<()> {
    let mut inputs = Vec::from_iter(model_files.iter().map(|path| (Role::Model, path)));
    inputs.extend(options.file.iter().map(|path| (Role::Text, path)));
    inputs.extend(options.resume.iter().map(|path| (Role::Resume, path)));
    let outputs =
        [(Role::Save, &options.save), (Role::Log, &options.log), (Role::Trace, &options.trace)];

    let mut placeholders = Placeholders::default();
    let mut used = Vec::new();
    for (role, path) in inputs.into_iter().filter(|(_, path)| path.is_file()) {
        let cannot = || format!("cannot read {}", path.display());
        used.push(Used { role, identity: Handle::from_path(path).with_context(cannot)? });
    }
    for (role, path) in outputs {
        let Some(path) = path else { continue };
        let verb = if role == Role::Save { "save to" } else { "write" };
        let cannot = || format!("cannot {verb} {}", path.display());
        let Some(identity) = open(role, path, &mut placeholders).with_context(cannot)? else {
            continue;
        };
        // A checkpoint is read whole at the start, and is replaced whole at the end.
        let may_share = |other| role == Role::Save && other == Role::Resume;
        let clashes = |other: &&Used| other.identity == identity && !may_share(other.role);
        if let Some(other) = used.iter().find(clashes) {
            bail!("{}: {} and {} are the same file", cannot(), role.name(), other.role.name());
        }
        used.push(Used { role, identity });
    }
    Ok(())
}

/// An output's identity, if it can be written. A pipe or a device has none, since it holds nothing
/// to destroy. It is not opened either, because a pipe's reader would see that as its end.
fn open(role: Role, path: &Path, placeholders: &mut Placeholders) -> io::Result<Option<Handle>> {
    let exists = path.try_exists()?;
    if exists && !path.is_file() && !path.is_dir() {
        return Ok(None);
    }
    if role == Role::Save && path.is_file() {
        // It is replaced and not written to, so it is the folder that must allow it.
        let real = path.canonicalize()?;
        tempfile::tempfile_in(real.parent().unwrap_or(&real))?;
        return Handle::from_path(real).map(Some);
    }
    let file = File::options().append(true).create(true).open(path)?;
    if !exists {
        // The path may be a link, which must stay.
        placeholders.paths.push(path.canonicalize()?);
    }
    Handle::from_file(file).map(Some)
}
