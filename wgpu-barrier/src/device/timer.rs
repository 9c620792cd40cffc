//! A timeout that needs no particular executor.

use std::sync::Arc;
use std::time::Duration;

use super::Signal;

/// Dropping it cancels it.
pub(crate) struct Timer(Arc<Signal<()>>);

impl Timer {
    pub(crate) fn after(delay: Duration) -> Self {
        Self(wake_after(delay))
    }

    pub(crate) fn poll(&self, context: &std::task::Context<'_>) -> std::task::Poll<()> {
        self.0.poll(context)
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.0.set(());
    }
}

/// A signal that is set after `delay`. Setting it sooner ends the thread.
#[cfg(not(target_family = "wasm"))]
fn wake_after(delay: Duration) -> Arc<Signal<()>> {
    let signal = Arc::new(Signal::default());
    let promise = super::Promise::new(&signal, ());
    let waited = signal.clone();
    // If no thread can be had, the dropped promise ends the wait early rather than never.
    let _ = std::thread::Builder::new().name("wgpu-barrier timer".into()).spawn(move || {
        waited.wait(delay);
        promise.keep(());
    });
    signal
}

/// A signal that is set after `delay`.
#[cfg(target_family = "wasm")]
fn wake_after(delay: Duration) -> Arc<Signal<()>> {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen]
    extern "C" {
        // The global function, which pages and workers both have.
        #[wasm_bindgen(js_name = setTimeout)]
        fn set_timeout(callback: &JsValue, milliseconds: i32);
    }

    let signal = Arc::new(Signal::default());
    let promise = super::Promise::new(&signal, ());
    let milliseconds = delay.as_millis().try_into().unwrap_or(i32::MAX);
    set_timeout(&Closure::once_into_js(move || promise.keep(())), milliseconds);
    signal
}
