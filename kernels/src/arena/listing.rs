//! Tells an arena from any other list of tokens.
//!
//! `save` and `load` take an `IntoIterator` of tokens, and a token has no name. Rust cannot give
//! `&Arena` an impl of its own beside that. So an arena's `into_iter` leaves its layout in a
//! thread-local, and [`Listing::of`] looks there straight after it has called `into_iter`.

use std::cell::Cell;
use std::sync::{Arc, Weak};

use super::Layout;

thread_local! {
    static LAST_LISTED: Cell<Weak<Layout>> = const { Cell::new(Weak::new()) };
}

/// Called by an arena as it lists its tokens.
pub(super) fn announce(layout: &Arc<Layout>) {
    // This fails only while the thread ends, and the arena then counts as a plain list.
    _ = LAST_LISTED.try_with(|last| last.set(Arc::downgrade(layout)));
}

/// The tokens of a list, and what is known of their names.
#[cfg(feature = "checkpoint")]
pub(crate) struct Listing<Token> {
    pub(crate) tokens: Vec<Token>,
    /// The layout, if the list was one whole arena.
    pub(crate) arena: Option<Arc<Layout>>,
}

#[cfg(feature = "checkpoint")]
impl<Token> Listing<Token> {
    pub(crate) fn of(list: impl IntoIterator<Item = Token>) -> Self {
        let take_announced = || LAST_LISTED.try_with(Cell::take).ok()?.upgrade();
        take_announced();
        let iterator = list.into_iter();
        let announced = take_announced();
        let tokens = Vec::from_iter(iterator);
        // A type of the program's own may list an arena and other tokens too.
        let arena = announced.filter(|layout| layout.tensors.len() == tokens.len());
        Self { tokens, arena }
    }
}
