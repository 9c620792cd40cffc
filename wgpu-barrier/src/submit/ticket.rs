//! What has become of one encoder's commands.

use std::sync::Arc;

use parking_lot::Mutex;

use super::fence::Fence;
use super::receipt::Receipt;
use crate::device::Signal;
use crate::error::{Error, Result};

/// An encoder shares this with its downloads.
#[derive(Default)]
pub(crate) struct Ticket {
    stage: Mutex<Stage>,
}

#[derive(Clone, Default)]
enum Stage {
    #[default]
    Recording,
    /// The commands are now part of another encoder's.
    Moved(Arc<Ticket>),
    Sent(Goal),
    Failed(Error),
}

/// Something that can be waited for.
#[derive(Clone)]
pub(crate) enum Goal {
    Fence(Arc<Fence>),
    /// The end of a command buffer that the program submits itself, if it has done so.
    HandedOver(Arc<Receipt>),
    /// The end of all submitted work, where marking it at once might have blocked.
    #[cfg(not(target_family = "wasm"))]
    Everything,
}

impl Goal {
    /// What is set when the goal has been reached, if that can be seen without waiting for it.
    pub(crate) fn signal(&self) -> Option<&Signal<()>> {
        match self {
            Self::Fence(fence) => Some(&fence.reached),
            Self::HandedOver(receipt) => Some(&receipt.settled),
            #[cfg(not(target_family = "wasm"))]
            Self::Everything => None,
        }
    }

    pub(crate) fn is_reached(&self) -> bool {
        self.signal().is_some_and(Signal::is_set)
    }
}

impl Ticket {
    pub(crate) fn sent(goal: Goal) -> Arc<Self> {
        Arc::new(Self { stage: Mutex::new(Stage::Sent(goal)) })
    }

    /// What to wait for, which is `None` until the commands are sent; or why they failed.
    pub(crate) fn goal(&self) -> Result<Option<Goal>> {
        let stage = self.stage.lock().clone();
        match stage {
            Stage::Recording => Ok(None),
            Stage::Moved(successor) => successor.goal(),
            Stage::Sent(Goal::HandedOver(receipt)) if let Some(error) = receipt.failure() => {
                Err(error)
            }
            Stage::Sent(goal) => Ok(Some(goal)),
            Stage::Failed(error) => Err(error),
        }
    }

    pub(super) fn send(&self, goal: Goal) {
        self.end_recording(Stage::Sent(goal));
    }

    pub(crate) fn move_to(&self, successor: &Arc<Self>) {
        self.end_recording(Stage::Moved(successor.clone()));
    }

    /// Says that the commands will never be sent, unless they have been.
    pub(crate) fn abandon(&self) {
        self.end_recording(Stage::Failed(Error::Abandoned));
    }

    /// The first failure is kept. A browser reports one after the commands were sent.
    pub(crate) fn fail(&self, error: Error) {
        let mut stage = self.stage.lock();
        if !matches!(*stage, Stage::Failed(_)) {
            *stage = Stage::Failed(error);
        }
    }

    fn end_recording(&self, next: Stage) {
        let mut stage = self.stage.lock();
        if matches!(*stage, Stage::Recording) {
            *stage = next;
        }
    }
}
