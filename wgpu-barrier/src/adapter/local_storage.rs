//! A blocklist that lasts in a browser.

use std::io;

use super::BlocklistStore;

/// A blocklist in the page's `localStorage`. A worker has none, so there it stays empty.
#[derive(Clone, Debug)]
pub struct LocalStorage {
    key: String,
}

impl LocalStorage {
    /// A store under `key`.
    pub fn new(key: impl Into<String>) -> Self {
        Self { key: key.into() }
    }

    fn with<T>(
        call: impl FnOnce(web_sys::Storage) -> Result<T, wasm_bindgen::JsValue>,
    ) -> io::Result<T> {
        let storage = web_sys::window().and_then(|window| window.local_storage().ok()?);
        let storage = storage.ok_or_else(|| io::Error::other("there is no localStorage here"))?;
        call(storage).map_err(|error| io::Error::other(format!("localStorage: {error:?}")))
    }
}

impl BlocklistStore for LocalStorage {
    fn load(&self) -> io::Result<String> {
        Self::with(|storage| storage.get_item(&self.key)).map(Option::unwrap_or_default)
    }

    fn update(&self, change: &dyn Fn(&str) -> io::Result<String>) -> io::Result<()> {
        let text = change(&self.load()?)?;
        Self::with(|storage| storage.set_item(&self.key, &text))
    }
}
