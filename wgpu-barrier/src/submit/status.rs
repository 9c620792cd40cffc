//! What has become of one encoder's commands.

use std::sync::Arc;

use parking_lot::Mutex;

use super::external::ExternalSubmission;
use super::fence::Fence;
use crate::device::Signal;
use crate::error::{Error, Result};

/// An encoder shares this with its downloads.
#[derive(Default)]
pub(crate) struct SubmissionStatus {
    state: Mutex<State>,
}

#[derive(Clone, Default)]
enum State {
    #[default]
    Recording,
    /// The commands are now part of another encoder's.
    Moved(Arc<SubmissionStatus>),
    Sent(WaitTarget),
    Failed(Error),
}

/// Something that can be waited for.
#[derive(Clone)]
pub(crate) enum WaitTarget {
    Fence(Arc<Fence>),
    /// The end of a command buffer that the program submits itself, if it has done so.
    External(Arc<ExternalSubmission>),
    /// A fence that is pending under this serial, since inserting it at once might have blocked.
    PendingFence {
        fence: Arc<Fence>,
        #[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a browser never blocks"))]
        serial: u64,
    },
}

impl WaitTarget {
    /// What is set when the target has been reached.
    pub(crate) fn signal(&self) -> &Signal<()> {
        match self {
            Self::Fence(fence) | Self::PendingFence { fence, .. } => &fence.reached,
            Self::External(external) => &external.settled,
        }
    }

    pub(crate) fn is_reached(&self) -> bool {
        self.signal().is_set()
    }
}

impl SubmissionStatus {
    pub(crate) fn sent(target: WaitTarget) -> Arc<Self> {
        Arc::new(Self { state: Mutex::new(State::Sent(target)) })
    }

    /// What to wait for, which is `None` until the commands are sent; or why they failed.
    pub(crate) fn wait_target(&self) -> Result<Option<WaitTarget>> {
        let state = self.state.lock().clone();
        match state {
            State::Recording => Ok(None),
            State::Moved(successor) => successor.wait_target(),
            State::Sent(WaitTarget::External(external)) if let Some(error) = external.failure() => {
                Err(error)
            }
            State::Sent(target) => Ok(Some(target)),
            State::Failed(error) => Err(error),
        }
    }

    pub(crate) fn check_not_failed(&self) -> Result<()> {
        self.wait_target()?;
        Ok(())
    }

    pub(super) fn send(&self, target: WaitTarget) {
        self.end_recording(State::Sent(target));
    }

    pub(crate) fn move_to(&self, successor: &Arc<Self>) {
        self.end_recording(State::Moved(successor.clone()));
    }

    /// Says that the commands will never be sent, unless they have been.
    pub(crate) fn abandon(&self) {
        self.end_recording(State::Failed(Error::Abandoned));
    }

    /// The first failure is kept. A browser reports one after the commands were sent.
    pub(crate) fn fail(&self, error: Error) {
        let mut state = self.state.lock();
        if !matches!(*state, State::Failed(_)) {
            *state = State::Failed(error);
        }
    }

    fn end_recording(&self, next: State) {
        let mut state = self.state.lock();
        if matches!(*state, State::Recording) {
            *state = next;
        }
    }
}
