//! Turns what wgpu reports through scopes and callbacks into [`Error`]s.

use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::error::{Error, Result};

/// The faults that outlast the call that caused them.
#[derive(Debug, Default)]
pub(crate) struct Faults {
    lost: OnceLock<String>,
    /// A browser reports a fault after the call that caused it has returned.
    late: Mutex<Option<Error>>,
}

impl Faults {
    /// Records that the device is gone. The first reason given is kept.
    pub(crate) fn lose(&self, reason: impl Into<String>) -> Error {
        Error::DeviceLost { reason: self.lost.get_or_init(|| reason.into()).clone() }
    }

    #[inline]
    pub(crate) fn check_alive(&self) -> Result<()> {
        match self.lost.get() {
            None => Ok(()),
            Some(reason) => Err(Error::DeviceLost { reason: reason.clone() }),
        }
    }

    /// Keeps a fault for the next wait to report, and gives the one that it will report. That is
    /// the earliest, since the later ones are usually its effects.
    #[cfg(target_family = "wasm")]
    pub(crate) fn report_late(&self, error: Error) -> Error {
        self.late.lock().get_or_insert(error).clone()
    }

    /// Reports, once, the first fault that came too late for its call.
    pub(crate) fn take_late(&self) -> Result<()> {
        self.late.lock().take().map_or(Ok(()), Err)
    }
}

/// An open error scope of each kind. Scopes belong to a thread and nest, so the error handler of a
/// wrapped device stays its owner's.
pub(crate) struct Scopes {
    // These are in the order in which they must be popped, also when a panic drops them.
    memory: wgpu::ErrorScopeGuard,
    internal: wgpu::ErrorScopeGuard,
    validation: wgpu::ErrorScopeGuard,
}

impl Scopes {
    pub(crate) fn push(device: &wgpu::Device) -> Self {
        Self {
            validation: device.push_error_scope(wgpu::ErrorFilter::Validation),
            internal: device.push_error_scope(wgpu::ErrorFilter::Internal),
            memory: device.push_error_scope(wgpu::ErrorFilter::OutOfMemory),
        }
    }

    /// Closes the scopes at once. The future gives what they caught, as an error about `what`.
    pub(crate) fn pop(self, what: impl FnOnce() -> String) -> impl Future<Output = Result<()>> {
        let memory = self.memory.pop();
        let internal = self.internal.pop();
        let validation = self.validation.pop();
        async {
            // The first two leave a resource invalid, so a validation error beside them is an effect.
            match memory.await.or(internal.await).or(validation.await) {
                None => Ok(()),
                Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::OutOfMemory { what: what() }),
                Some(
                    wgpu::Error::Validation { description, .. }
                    | wgpu::Error::Internal { description, .. },
                ) => Err(Error::validation(what(), &description)),
            }
        }
    }
}
