//! A file in a browser, which reads it from its disk a part at a time.

use std::io;

use js_sys::{Function, Uint8Array};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;
use wgpu_barrier_kernels::ByteSource;

/// A `Blob` or a `File`.
#[derive(Debug)]
pub struct BlobSource {
    /// The bytes.
    pub blob: Blob,
    /// This is called with the length of each part that has been read.
    pub on_read: Function,
}

impl ByteSource for BlobSource {
    fn size(&mut self) -> io::Result<u64> {
        Ok(self.blob.size() as u64)
    }

    async fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let failed = |error: JsValue| io::Error::other(format!("{error:?}"));
        let (start, len) = (offset as f64, bytes.len() as f64);
        let part = self.blob.slice_with_f64_and_f64(start, start + len).map_err(failed)?;
        let read = Uint8Array::new(&JsFuture::from(part.array_buffer()).await.map_err(failed)?);
        if read.length() as usize != bytes.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        read.copy_to(bytes);
        self.on_read.call1(&JsValue::NULL, &len.into()).map(drop).map_err(failed)
    }
}
