//! The file that a checkpoint is saved to.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::format::io_error;
use crate::error::Result;

/// Has `save` write the file at `path`, which is replaced only if that succeeds.
pub(super) fn write<F: Future<Output = Result<()>>>(
    path: &Path,
    save: impl FnOnce(io::BufWriter<File>) -> F,
) -> Result<()> {
    let failed = || io_error(format!("write {}", path.display()));
    let destination = Destination::open(path).map_err(failed())?;
    let file = destination.file().try_clone().map_err(failed())?;
    pollster::block_on(save(io::BufWriter::new(file)))?;
    destination.commit().map_err(failed())
}

enum Destination {
    /// A new file, which takes the old one's name, mode and owner once it is whole. On Linux it has
    /// no name until then, so a process that is killed leaves nothing behind.
    Replacement(AtomicWriteFile),
    /// A pipe or a device, which can only be written to.
    Stream(File),
}

impl Destination {
    fn open(path: &Path) -> io::Result<Self> {
        match fs::metadata(path) {
            Ok(found) if !found.is_file() => {
                File::options().write(true).open(path).map(Self::Stream)
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => AtomicWriteFile::open(followed(path)).map(Self::Replacement),
        }
    }

    fn file(&self) -> &File {
        match self {
            Self::Replacement(replacement) => replacement.as_file(),
            Self::Stream(file) => file,
        }
    }

    fn commit(self) -> io::Result<()> {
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
