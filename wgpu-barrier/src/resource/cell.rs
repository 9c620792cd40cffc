//! The untyped part of a variable.

use std::sync::Arc;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

/// A value's WGSL bytes, whose length never changes.
pub struct Cell {
    state: Mutex<State>,
    leader: Option<Leader>,
}

#[derive(Clone)]
struct State {
    bytes: Box<[u8]>,
    /// This grows with every change.
    version: u64,
    /// The leader's version that the bytes were last worked out from.
    followed: u64,
}

/// The cell that another is worked out from.
struct Leader {
    cell: Arc<Cell>,
    convert: Box<Convert>,
}

type Convert = dyn Fn(&[u8]) -> Box<[u8]> + Send + Sync;

impl Cell {
    pub(super) fn new(bytes: Box<[u8]>) -> Self {
        Self { state: Mutex::new(State { bytes, version: 0, followed: 0 }), leader: None }
    }

    pub(super) fn following(
        leader: &Arc<Self>,
        convert: impl Fn(&[u8]) -> Box<[u8]> + Send + Sync + 'static,
    ) -> Self {
        let first = leader.refreshed().clone();
        let state = State { bytes: convert(&first.bytes), version: 0, followed: first.version };
        let leader = Leader { cell: leader.clone(), convert: Box::new(convert) };
        Self { state: Mutex::new(state), leader: Some(leader) }
    }

    /// The bytes, to read.
    #[inline]
    pub(crate) fn current(&self) -> MappedMutexGuard<'_, [u8]> {
        MutexGuard::map(self.refreshed(), |state| &mut *state.bytes)
    }

    /// The bytes, to write.
    pub(super) fn change(&self) -> MappedMutexGuard<'_, [u8]> {
        let mut state = self.refreshed();
        state.version += 1;
        MutexGuard::map(state, |state| &mut *state.bytes)
    }

    /// The conversion is the user's code and may use any variable, so it runs with no lock held.
    #[inline]
    fn refreshed(&self) -> MutexGuard<'_, State> {
        let Some(Leader { cell, convert }) = &self.leader else { return self.state.lock() };
        let followed = self.state.lock().followed;
        let news = Some(cell.refreshed())
            .filter(|leader| leader.version > followed)
            .map(|leader| leader.clone());
        let Some(news) = news else { return self.state.lock() };
        let bytes = convert(&news.bytes);
        let mut state = self.state.lock();
        // Another thread may have followed a later change in the meantime.
        if news.version > state.followed {
            *state = State { bytes, version: state.version + 1, followed: news.version };
        }
        state
    }
}

impl std::fmt::Debug for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cell").finish_non_exhaustive()
    }
}
