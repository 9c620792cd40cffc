//! One use of an encoder's scratch memory, and what keeps other encoders from losing data in it.
//!
//! A scratch buffer is set to zero at its place in its encoder's list. So what another encoder
//! writes to it sooner is lost, and if the list has become a plan, there is always a next time.

use std::sync::{Arc, OnceLock};

use super::{Memory, unique_id};
use crate::error::{Error, Result};

/// What makes a [`Memory`] one use of an encoder's scratch memory, and not the resource's owner.
#[derive(Debug)]
pub(super) struct Loan {
    pub(super) whole: Arc<Memory>,
    pub(super) lender: Arc<Lender>,
    /// What the lender's commands do with it first.
    pub(super) first_use: OnceLock<Use>,
}

/// A list of commands that has scratch buffers.
#[derive(Debug)]
pub(crate) struct Lender {
    pub(crate) id: u64,
    /// This is unset while commands can still be added.
    pub(crate) end: OnceLock<End>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum End {
    SubmittedOrDropped,
    Planned,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Use {
    Read,
    /// A kernel may write it, perhaps to go on with what is there.
    Write,
    /// An upload or a copy replaces what is there.
    Fill,
}

impl Lender {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { id: unique_id(), end: OnceLock::new() })
    }
}

/// The scratch buffers that a list of commands writes, and whose own encoders were still open then.
#[derive(Default)]
pub(crate) struct EarlyWrites(Vec<Arc<Memory>>);

impl EarlyWrites {
    /// Notes what the commands of `lender` are about to do with `memory`, unless that would be lost.
    #[inline]
    pub(crate) fn admit(&mut self, lender: u64, memory: &Arc<Memory>, used: Use) -> Result<()> {
        let Some(loan) = &memory.loan else { return Ok(()) };
        if loan.lender.id == lender {
            loan.first_use.get_or_init(|| used);
            return Ok(());
        }
        let is_an_input = loan.first_use.get() == Some(&Use::Read);
        match (used, loan.lender.end.get()) {
            (Use::Read, _) | (_, Some(End::SubmittedOrDropped)) => {}
            (Use::Write, Some(End::Planned)) if !is_an_input => {}
            (_, Some(End::Planned)) => return Err(Error::ScratchZeroed { label: memory.name() }),
            (_, None) => self.0.push(memory.clone()),
        }
        Ok(())
    }

    pub(crate) fn append(&mut self, other: &mut Self) {
        self.0.append(&mut other.0);
    }

    /// Checks, as the commands are about to run, that nothing is still to zero what they write.
    pub(crate) fn check(&self) -> Result<()> {
        let is_lost = |loan: &Loan| loan.lender.end.get() != Some(&End::SubmittedOrDropped);
        match self.0.iter().find(|memory| memory.loan.as_ref().is_some_and(is_lost)) {
            Some(memory) => Err(Error::ScratchZeroed { label: memory.name() }),
            None => Ok(()),
        }
    }
}
