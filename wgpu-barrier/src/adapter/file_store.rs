//! A blocklist that lasts in a file.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use atomic_write_file::AtomicWriteFile;

use super::BlocklistStore;

const MOST_LINKS: usize = 40;
const LOCK_ATTEMPTS: usize = 100;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// A blocklist in a file, which is replaced atomically. Writers take turns through a `.lock`
/// file beside it; readers never wait.
#[derive(Clone, Debug)]
pub struct FileStore {
    path: PathBuf,
}

impl FileStore {
    /// A store at `path`. Nothing is created until an adapter fails the probe.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }
}

/// Where a chain of links ends, whether or not there is a file there yet.
fn follow_links(start: &Path) -> io::Result<PathBuf> {
    let mut path = start.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path.set_file_name(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other(format!("{} leads through over {MOST_LINKS} links", start.display())))
}

fn lock(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let lock = File::create(path.with_added_extension("lock"))?;
    for _ in 0..LOCK_ATTEMPTS {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
            result => return Ok(result.map(|()| lock)?),
        }
    }
    Err(io::Error::other(format!("another process holds the lock on {}", path.display())))
}

impl BlocklistStore for FileStore {
    fn load(&self) -> io::Result<String> {
        match fs::metadata(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            // Reading a pipe or a device might never end.
            Ok(metadata) if !metadata.is_file() => {
                Err(io::Error::other(format!("{} is not a file", self.path.display())))
            }
            _ => Ok(String::from_utf8_lossy(&fs::read(&self.path)?).into_owned()),
        }
    }

    fn update(&self, change: &dyn Fn(&str) -> io::Result<String>) -> io::Result<()> {
        // A link stays a link, and all who reach the file take the same lock.
        let path = follow_links(&self.path)?;
        let _lock = lock(&path)?;
        if fs::metadata(&path).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(io::Error::other(format!("{} is read-only", path.display())));
        }
        let text = change(&self.load()?)?;
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(text.as_bytes())?;
        file.commit()
    }
}
