//! Drops the races that come only from a poor guess at an override.
//!
//! Overrides that size a workgroup must agree with each other and with the shader, in ways that
//! only the host knows. With `@workgroup_size(W, H)`, `s[t + N] = s[t]` is right if `N` is
//! `W * H`, but races under the first guess, which makes all three 8.
//!
//! So when a search that guessed finds races, it is made again with other guesses, until one
//! *fits*: no size is 0, and no run leaves an array in workgroup memory. The races that this guess
//! shows too are kept. If none fits, those are kept that the first workgroup shows at every length.
//! Nothing is ever added, and the flat axes stay those of the first search.

use super::search::{SearchResult, search};
use super::sizes::{FIRST_GUESS, Guess, Sizes, SizingOverrides};
use super::subject::Subject;

/// First longer arrays, then smaller workgroups for arrays of a fixed length, and then a larger
/// one for a side such as `TILE / 16`.
const GUESSES: [Guess; 6] = [
    Guess { side: FIRST_GUESS, elements_per_invocation: 1 },
    Guess { side: FIRST_GUESS, elements_per_invocation: 2 },
    Guess { side: FIRST_GUESS, elements_per_invocation: 4 },
    Guess { side: 4, elements_per_invocation: 1 },
    Guess { side: 2, elements_per_invocation: 1 },
    Guess { side: 256, elements_per_invocation: 1 },
];

/// `result` is that of the search with the `first` sizes.
pub(super) fn drop_races_of_a_poor_guess(
    subject: Subject<'_>,
    overrides: &SizingOverrides<'_>,
    first: &Sizes,
    result: &mut SearchResult,
) {
    if result.races.is_empty() || first.are_the_shaders_own() {
        return;
    }
    let mut shown_at_every_length = result.races.clone();
    let mut tried = Vec::new();
    for guess in GUESSES {
        let sizes = overrides.later_guess(guess, first);
        if sizes.has_zero || tried.contains(&sizes) {
            continue;
        }
        if sizes == *first {
            if result.left_bounds {
                continue;
            }
            return;
        }

        let again = search(subject, &sizes);
        result.work.steps += again.work.steps;
        result.work.bulk += again.work.bulk;
        result.gave_up = result.gave_up.or(again.gave_up);
        if !again.left_bounds {
            // The witnesses are those of the guess that fits.
            result.races = again.races.also_in(&result.races);
            return;
        }
        if guess.side == FIRST_GUESS {
            shown_at_every_length = shown_at_every_length.also_in(&again.races);
        }
        tried.push(sizes);
    }
    result.races = shown_at_every_length;
}
