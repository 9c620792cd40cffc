//! The file that a checkpoint is saved to.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

pub(super) enum Destination {
    /// A new file, which takes the old one's name, mode and owner once it is whole. On Linux it has
    /// no name until then, so a process that is killed leaves nothing behind.
    Replacement(AtomicWriteFile),
    /// A pipe or a device, which can only be written to.
    Stream(File),
}

impl Destination {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        match fs::metadata(path) {
            Ok(found) if !found.is_file() => {
                File::options().write(true).open(path).map(Self::Stream)
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => AtomicWriteFile::open(followed(path)).map(Self::Replacement),
        }
    }

    pub(super) fn file(&self) -> &File {
        match self {
            Self::Replacement(replacement) => replacement.as_file(),
            Self::Stream(file) => file,
        }
    }

    pub(super) fn commit(self) -> io::Result<()> {
        match self {
            Self::Replacement(replacement) => replacement.commit(),
            Self::Stream(_) => Ok(()),
        }
    }
}

/// Where a chain of symbolic links ends, whether or not a file is there. The chain must not be a
/// circle, which `fs::metadata` reports.
fn followed(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(target) = fs::read_link(&path) {
        path.set_file_name(target);
    }
    path
}
