//! Turns what wgpu reports through scopes and callbacks into [`Error`]s.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::error::{Error, Result};

/// The faults of one device.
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

    pub(crate) fn check_alive(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |reason| Err(self.lose(reason)))
    }

    #[cfg(target_family = "wasm")]
    pub(crate) fn report_late(&self, error: Error) {
        self.late.lock().get_or_insert(error);
    }

    /// Reports, once, the first fault that came too late for its call.
    pub(crate) fn take_late(&self) -> Result<()> {
        self.late.lock().take().map_or(Ok(()), Err)
    }

    /// Runs wgpu calls inside error scopes. `what` names them in the error.
    ///
    /// In a browser the verdict comes later, through [`Self::take_late`].
    pub(crate) fn capture<T>(
        self: &Arc<Self>,
        device: &wgpu::Device,
        what: impl FnOnce() -> String,
        calls: impl FnOnce() -> T,
    ) -> Result<T> {
        let scopes = Scopes::push(device);
        let (value, verdict) = (calls(), scopes.pop());

        #[cfg(not(target_family = "wasm"))]
        if let Some(error) = pollster::block_on(verdict) {
            self.check_alive()?;
            return Err(Self::translate(error, what()));
        }

        #[cfg(target_family = "wasm")]
        {
            let (faults, what) = (self.clone(), what());
            wasm_bindgen_futures::spawn_local(async move {
                if let Some(error) = verdict.await {
                    faults.report_late(Self::translate(error, what));
                }
            });
        }

        self.check_alive().map(|()| value)
    }

    pub(crate) fn translate(error: wgpu::Error, what: String) -> Error {
        match error {
            wgpu::Error::OutOfMemory { .. } => Error::OutOfMemory { what },
            wgpu::Error::Validation { description, .. }
            | wgpu::Error::Internal { description, .. } => {
                let message = description.split_whitespace().collect::<Vec<_>>().join(" ");
                Error::Validation { what, message }
            }
        }
    }
}

/// Scopes belong to a thread and nest, so the callbacks of a borrowed device stay its owner's.
pub(super) struct Scopes {
    // In the order in which they must be popped, also when a panic drops them.
    memory: wgpu::ErrorScopeGuard,
    internal: wgpu::ErrorScopeGuard,
    validation: wgpu::ErrorScopeGuard,
}

impl Scopes {
    pub(super) fn push(device: &wgpu::Device) -> Self {
        Self {
            validation: device.push_error_scope(wgpu::ErrorFilter::Validation),
            internal: device.push_error_scope(wgpu::ErrorFilter::Internal),
            memory: device.push_error_scope(wgpu::ErrorFilter::OutOfMemory),
        }
    }

    pub(super) fn pop(self) -> impl Future<Output = Option<wgpu::Error>> {
        let (memory, internal, validation) =
            (self.memory.pop(), self.internal.pop(), self.validation.pop());
        // The other two make a resource invalid, so a validation error beside them is an effect.
        async { memory.await.or(internal.await).or(validation.await) }
    }
}
