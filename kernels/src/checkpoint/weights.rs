//! Checks the weights that are given to a save or a load.

use crate::arena::{Layout, Listing, Packing};
use crate::error::{Error, Result};
use crate::optimiser::Common;

impl Common {
    /// The tokens, if they can be this optimiser's weights in its order. Only lengths can be
    /// checked in a list that the program made. An arena has names and shapes too.
    pub(super) fn checked_weights<Token>(
        &self,
        weights: impl IntoIterator<Item = Token>,
        len: impl Fn(&Token) -> usize,
    ) -> Result<Vec<Token>> {
        let Listing { tokens, arena } = Listing::of(weights);
        self.check_lengths("weight", tokens.iter().map(|token| Some(len(token))))?;
        if let Some(arena) = arena {
            check_names(&self.layout, &arena)?;
        }
        Ok(tokens)
    }
}

fn check_names(optimiser: &Layout, arena: &Layout) -> Result<()> {
    for (expected, found) in optimiser.tensors.iter().zip(&arena.tensors) {
        let has_same_name = found.name() == expected.name();
        let fits = match optimiser.packing {
            Packing::Flat => has_same_name && found.shape() == expected.shape(),
            // Such an optimiser steps any memory, so only another of its own names is a mistake.
            Packing::Separate => has_same_name || optimiser.index_of(found.name()).is_err(),
        };
        if !fits {
            return Err(Error::DifferentTensors {
                what: "the weights",
                expected: expected.to_string(),
                found: found.to_string(),
            });
        }
    }
    Ok(())
}
