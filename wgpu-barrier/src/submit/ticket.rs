//! What has become of one encoder's commands.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::fence::Fence;
use super::receipt::Receipt;
use crate::device::Signal;
use crate::error::{Error, Result};
use crate::sanitizer::Report;

/// An encoder shares this with its downloads.
#[derive(Default)]
pub(crate) struct Ticket {
    status: Mutex<Status>,
    /// What the sanitizer found when the commands ran.
    report: OnceLock<Report>,
}

#[derive(Clone, Default)]
enum Status {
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
    /// A fence that waits in the outbox under this serial, since listing it at once might have
    /// blocked.
    Mark {
        fence: Arc<Fence>,
        #[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a browser never blocks"))]
        serial: u64,
    },
}

impl Goal {
    /// What is set when the goal has been reached.
    pub(crate) fn signal(&self) -> &Signal<()> {
        match self {
            Self::Fence(fence) | Self::Mark { fence, .. } => &fence.reached,
            Self::HandedOver(receipt) => &receipt.settled,
        }
    }

    pub(crate) fn is_reached(&self) -> bool {
        self.signal().is_set()
    }
}

impl Ticket {
    pub(crate) fn sent(goal: Goal) -> Arc<Self> {
        Arc::new(Self { status: Mutex::new(Status::Sent(goal)), report: OnceLock::new() })
    }

    /// What to wait for, which is `None` until the commands are sent; or why they failed.
    pub(crate) fn goal(&self) -> Result<Option<Goal>> {
        let status = self.status.lock().clone();
        match status {
            Status::Recording => Ok(None),
            Status::Moved(successor) => successor.goal(),
            Status::Sent(Goal::HandedOver(receipt)) if let Some(error) = receipt.failure() => {
                Err(error)
            }
            Status::Sent(goal) => Ok(Some(goal)),
            Status::Failed(error) => Err(error),
        }
    }

    /// What the sanitizer found in these commands, if anything.
    pub(crate) fn report(&self) -> Option<Report> {
        let status = self.status.lock().clone();
        match status {
            Status::Moved(successor) => successor.report(),
            _ => self.report.get().cloned(),
        }
    }

    #[cfg(any(not(target_family = "wasm"), feature = "sanitize"))]
    pub(crate) fn set_report(&self, report: Report) {
        self.report.get_or_init(|| report);
    }

    pub(super) fn send(&self, goal: Goal) {
        self.end_recording(Status::Sent(goal));
    }

    pub(crate) fn move_to(&self, successor: &Arc<Self>) {
        self.end_recording(Status::Moved(successor.clone()));
    }

    /// Says that the commands will never be sent, unless they have been.
    pub(crate) fn abandon(&self) {
        self.end_recording(Status::Failed(Error::Abandoned));
    }

    /// The first failure is kept. A browser reports one after the commands were sent.
    pub(crate) fn fail(&self, error: Error) {
        let mut status = self.status.lock();
        if !matches!(*status, Status::Failed(_)) {
            *status = Status::Failed(error);
        }
    }

    fn end_recording(&self, next: Status) {
        let mut status = self.status.lock();
        if matches!(*status, Status::Recording) {
            *status = next;
        }
    }
}
