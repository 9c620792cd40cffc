//! A stack on which naga can recurse as deeply as a shader nests.

use std::{io, thread};

/// Runs `work` on a thread with a stack of this size, and waits for it. The outer error says that
/// the thread could not be started, and the inner one that `work` panicked.
#[cfg(not(target_family = "wasm"))]
pub fn run<T: Send>(
    bytes: usize,
    work: impl FnOnce() -> T + Send,
) -> io::Result<thread::Result<T>> {
    let builder = thread::Builder::new().name("wgpu-barrier shader".into()).stack_size(bytes);
    thread::scope(|scope| Ok(builder.spawn_scoped(scope, work)?.join()))
}

/// Runs `work` on a stack of this size. A page has no threads, and a panic there aborts.
#[cfg(target_family = "wasm")]
pub fn run<T>(bytes: usize, work: impl FnOnce() -> T) -> io::Result<thread::Result<T>> {
    Ok(Ok(run_here(bytes, work)))
}

#[cfg(target_family = "wasm")]
pub use stacker::grow as run_here;
