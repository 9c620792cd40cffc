//! A value that is set once, and that threads and tasks can wait for.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::{Condvar, Mutex};

/// The first value set is the one that every waiter sees.
#[derive(Debug)]
pub(crate) struct Signal<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

#[derive(Debug)]
struct State<T> {
    value: Option<T>,
    wakers: Vec<Waker>,
}

impl<T> Default for Signal<T> {
    fn default() -> Self {
        let state = State { value: None, wakers: Vec::new() };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }
}

impl<T: Clone> Signal<T> {
    /// This wakes tasks, which runs an executor's code, so the caller must hold no lock.
    pub(crate) fn set(&self, value: T) {
        let wakers = {
            let mut state = self.state.lock();
            state.value.get_or_insert(value);
            std::mem::take(&mut state.wakers)
        };
        self.changed.notify_all();
        wakers.into_iter().for_each(Waker::wake);
    }

    pub(crate) fn get(&self) -> Option<T> {
        self.state.lock().value.clone()
    }

    pub(crate) fn is_set(&self) -> bool {
        self.state.lock().value.is_some()
    }

    pub(crate) fn poll(&self, context: &Context<'_>) -> Poll<T> {
        let mut state = self.state.lock();
        if let Some(value) = &state.value {
            return Poll::Ready(value.clone());
        }
        if !state.wakers.iter().any(|waker| waker.will_wake(context.waker())) {
            state.wakers.push(context.waker().clone());
        }
        Poll::Pending
    }

    /// Blocks until the value is set, or for at most `timeout`.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn wait(&self, timeout: std::time::Duration) -> Option<T> {
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| state.value.is_none(), timeout);
        state.value.clone()
    }
}

/// The duty to set a signal. Dropping it sets a fallback, so that no waiter hangs.
pub(crate) struct Promise<T: Clone> {
    signal: Arc<Signal<T>>,
    fallback: T,
}

impl<T: Clone> Promise<T> {
    pub(crate) fn new(signal: &Arc<Signal<T>>, fallback: T) -> Self {
        Self { signal: signal.clone(), fallback }
    }

    pub(crate) fn keep(self, value: T) {
        self.signal.set(value);
    }
}

impl<T: Clone> Drop for Promise<T> {
    fn drop(&mut self) {
        self.signal.set(self.fallback.clone());
    }
}
