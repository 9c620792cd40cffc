//! Where a blocklist lasts from one run to the next.

use std::io;

/// A place to keep the text of a [`Blocklist`](crate::Blocklist). No error here stops a start.
pub trait BlocklistStore: Send + Sync + 'static {
    /// The stored text, which is empty if there is none yet.
    fn load(&self) -> io::Result<String>;

    /// Replaces the stored text with what `change` makes of it, all at once or not at all.
    fn update(&self, change: &dyn Fn(&str) -> io::Result<String>) -> io::Result<()>;
}

#[cfg(not(target_family = "wasm"))]
pub use file::FileStore;

#[cfg(not(target_family = "wasm"))]
mod file {
    use std::fs::{self, File, TryLockError};
    use std::io::{self, Write};
    use std::path::PathBuf;
    use std::time::Duration;

    const LOCK_ATTEMPTS: usize = 100;
    const LOCK_PAUSE: Duration = Duration::from_millis(10);

    /// A blocklist in a file, which is replaced atomically. Writers take turns through a `.lock`
    /// file beside it; readers never wait.
    #[derive(Clone, Debug)]
    pub struct FileStore(PathBuf);

    impl FileStore {
        /// A store at `path`. Nothing is created until an adapter fails the probe.
        pub fn new(path: impl Into<PathBuf>) -> Self {
            Self(path.into())
        }

        fn lock(&self) -> io::Result<File> {
            if let Some(folder) = self.0.parent() {
                fs::create_dir_all(folder)?;
            }
            let lock = File::create(self.0.with_added_extension("lock"))?;
            for _ in 0..LOCK_ATTEMPTS {
                match lock.try_lock() {
                    Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
                    result => return Ok(result.map(|()| lock)?),
                }
            }
            Err(io::Error::other(format!("another process holds the lock on {}", self.0.display())))
        }
    }

    impl super::BlocklistStore for FileStore {
        fn load(&self) -> io::Result<String> {
            match fs::metadata(&self.0) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
                // Reading a pipe or a device might never end.
                Ok(it) if !it.is_file() => {
                    Err(io::Error::other(format!("{} is not a file", self.0.display())))
                }
                _ => Ok(String::from_utf8_lossy(&fs::read(&self.0)?).into_owned()),
            }
        }

        fn update(&self, change: &dyn Fn(&str) -> io::Result<String>) -> io::Result<()> {
            let _lock = self.lock()?;
            if fs::metadata(&self.0).is_ok_and(|it| it.permissions().readonly()) {
                return Err(io::Error::other(format!("{} is read-only", self.0.display())));
            }
            let (text, draft) = (change(&self.load()?)?, self.0.with_added_extension("new"));
            let mut file = File::create(&draft)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
            fs::rename(draft, &self.0)
        }
    }
}

/// A blocklist in the page's `localStorage`. A worker has none, so there it stays empty.
#[cfg(target_family = "wasm")]
#[derive(Clone, Debug)]
pub struct LocalStorage(String);

#[cfg(target_family = "wasm")]
impl LocalStorage {
    /// A store under `key`.
    pub fn new(key: impl Into<String>) -> Self {
        Self(key.into())
    }

    fn with<T>(
        call: impl FnOnce(web_sys::Storage) -> Result<T, wasm_bindgen::JsValue>,
    ) -> io::Result<T> {
        let storage = web_sys::window().and_then(|window| window.local_storage().ok()?);
        let storage = storage.ok_or_else(|| io::Error::other("there is no localStorage here"))?;
        call(storage).map_err(|error| io::Error::other(format!("localStorage: {error:?}")))
    }
}

#[cfg(target_family = "wasm")]
impl BlocklistStore for LocalStorage {
    fn load(&self) -> io::Result<String> {
        Self::with(|storage| storage.get_item(&self.0)).map(Option::unwrap_or_default)
    }

    fn update(&self, change: &dyn Fn(&str) -> io::Result<String>) -> io::Result<()> {
        let text = change(&self.load()?)?;
        Self::with(|storage| storage.set_item(&self.0, &text))
    }
}
