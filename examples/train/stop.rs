//! Requests to stop, which a run that is to be saved must outlive.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// The signals that have come. By default it catches none, and they end the process at once.
#[derive(Default)]
pub(crate) struct StopRequests {
    /// The last signal's number, or 0.
    signal: Arc<AtomicUsize>,
    is_released: Arc<AtomicBool>,
}

impl StopRequests {
    /// A second signal is caught like the first, because `timeout` sends each one twice.
    pub(crate) fn catch() -> io::Result<Self> {
        let requests = Self::default();
        for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
            flag::register_conditional_default(signal, requests.is_released.clone())?;
            flag::register_usize(signal, requests.signal.clone(), signal as usize)?;
        }
        Ok(requests)
    }

    pub(crate) fn signal(&self) -> Option<u8> {
        let signal = self.signal.load(Ordering::SeqCst);
        (signal != 0).then_some(signal as u8)
    }

    /// Lets signals end the process again.
    pub(crate) fn release(&self) {
        self.is_released.store(true, Ordering::SeqCst);
    }
}

/// The signal of a closed terminal. Under `nohup` no output is a terminal, and it must stay ignored.
fn hangup() -> Option<i32> {
    let has_terminal = io::stdout().is_terminal() || io::stderr().is_terminal();
    let signal = cfg_select! {
        unix => Some(signal_hook::consts::SIGHUP),
        _ => None,
    };
    signal.filter(|_| has_terminal)
}
