//! The arrays that invocations share, and the plans by which they keep out of each other's way.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Storage,
    Workgroup,
}

#[derive(Debug)]
pub(super) struct Array {
    pub(super) space: Space,
    /// An element, with `#` for its index.
    pub(super) element: &'static str,
    pub(super) len: &'static str,
    /// The ways to access an element.
    pub(super) parts: &'static [Part],
}

/// An element, or something inside it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    /// What follows the element. `?3` stands for any index below 3.
    pub(super) suffix: &'static str,
    /// Makes a `u32` of the part's value, `#`.
    pub(super) to_word: &'static str,
    /// Makes a value for the part of a `u32`, `#`.
    pub(super) from_word: &'static str,
    /// Parts with different numbers share no place. A part that has none covers the others.
    pub(super) place: Option<u32>,
}

/// Who may touch an array's elements. It holds until the next barrier for the array's space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Plan {
    /// Whether each workgroup keeps to `LANES` elements. If not, no barrier can change the plan.
    pub(super) is_by_workgroup: bool,
    /// The element that an invocation owns, among its workgroup's or among all. If there is none,
    /// anybody may read any of those elements and nobody may write.
    pub(super) owned: Option<&'static str>,
    /// Whether each place of an element has a different owner.
    pub(super) is_split: bool,
}

const fn word(suffix: &'static str, place: u32) -> Part {
    Part { suffix, to_word: "#", from_word: "#", place: Some(place) }
}

const fn triple(suffix: &'static str, place: u32) -> Part {
    Part { to_word: "(#.zx + 1u).x", from_word: "vec3(#, 1u, me)", ..word(suffix, place) }
}

/// The floats are small whole numbers, so every result is exact.
const fn float(suffix: &'static str, place: u32) -> Part {
    Part { to_word: "u32(#)", from_word: "f32((#) % 64u)", ..word(suffix, place) }
}

const WORD: &[Part] = &[word("", 0)];
const VECTOR: &[Part] = &[triple("", 0), word(".x", 0), word(".z", 0), word("[?3]", 0)];
const MATRIX: &[Part] = &[
    Part {
        suffix: "",
        to_word: "u32((#)[1].x)",
        from_word: "mat2x2f(1, 2, f32((#) % 64u), 4)",
        place: None,
    },
    Part { suffix: "[?2]", to_word: "u32(#.y)", from_word: "vec2(f32((#) % 64u))", place: None },
    float("[0].x", 0),
    float("[0][?2]", 0),
    float("[1].y", 1),
];
const ITEM: &[Part] = &[
    Part {
        suffix: "",
        to_word: "array(#)[0].pair.y",
        from_word: "Item(me, vec2(#), vec3(lane), array(1u, 2u, 3u))",
        place: None,
    },
    Part { place: None, ..word(".tail[?3]", 0) },
    word(".key", 0),
    word(".pair.x", 1),
    word(".pair[?2]", 1),
    triple(".triple", 2),
    word(".triple.y", 2),
    word(".tail[0]", 3),
    word(".tail[2]", 4),
];

pub(super) const ARRAYS: [Array; 8] = {
    use Space::{Storage, Workgroup};
    [
        Array { space: Storage, element: "o[#]", len: "arrayLength(&o)", parts: WORD },
        Array { space: Storage, element: "matrices[#]", len: "params.count", parts: MATRIX },
        Array { space: Storage, element: "items[#]", len: "arrayLength(&items)", parts: ITEM },
        Array {
            space: Storage,
            element: "table.rows[#]",
            len: "arrayLength(&table.rows)",
            parts: VECTOR,
        },
        Array { space: Workgroup, element: "tile[#]", len: "LANES", parts: WORD },
        Array { space: Workgroup, element: "tile_vectors[#]", len: "LANES", parts: VECTOR },
        Array { space: Workgroup, element: "tile_items[#]", len: "LANES", parts: ITEM },
        Array {
            space: Workgroup,
            element: "square[# / WIDTH][# % WIDTH]",
            len: "LANES",
            parts: WORD,
        },
    ]
};

impl Plan {
    pub(super) fn first(rng: &mut Rng, space: Space) -> Self {
        let is_by_workgroup = space == Space::Workgroup || rng.u32(..3) > 0;
        Self::random(rng, is_by_workgroup)
    }

    pub(super) fn random(rng: &mut Rng, is_by_workgroup: bool) -> Self {
        let permutations = if is_by_workgroup {
            ["lane", "LANES - 1u - lane", "(lane + params.shift) % LANES", "q.order[lane]"]
        } else {
            [
                "me",
                "lane * (threads / LANES) + first / LANES",
                "(me + params.shift) % threads",
                "q.order[lane] * (threads / LANES) + first / LANES",
            ]
        };
        let owned = rng.choice(permutations).filter(|_| rng.u32(..5) > 0);
        Self { is_by_workgroup, owned, is_split: rng.u32(..3) == 0 }
    }

    /// The template of an index at which the plan lets an invocation access this part.
    pub(super) fn index(&self, space: Space, part: Part) -> String {
        let size = if self.is_by_workgroup { "LANES" } else { "threads" };
        let start = if self.is_by_workgroup && space == Space::Storage { "first + " } else { "" };
        match (self.owned, part.place) {
            (Some(owned), Some(place)) if self.is_split => {
                format!("{start}({owned} + {place}u) % {size}")
            }
            (Some(owned), _) => format!("{start}{owned}"),
            (None, _) => format!("{start}‹N¦N¦N¦params.shift› % {size}"),
        }
    }
}
