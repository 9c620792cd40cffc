//! What a walk of the entry point finds.

use std::collections::BTreeSet;

use naga::{GlobalVariable, Handle, Span};

use super::solve::atoms::{Atoms, Scope};
use super::solve::fact::{Needs, Path};
use super::solve::poly::{Atom, Poly};

#[derive(Default)]
pub(super) struct Trace {
    pub(super) ids: Ids,
    /// One for each time that the walk came to an index.
    pub(super) checks: Vec<Check>,
    /// Whether some index may have been computed from a number that wrapped.
    pub(super) may_wrap: bool,
    /// The outputs that are written whole, with what that takes.
    pub(super) filled: Vec<(Handle<GlobalVariable>, Needs)>,
    /// One for each time that it came to a loop.
    pub(super) loops: Vec<Ending>,
    /// Those to variables that something writes.
    pub(super) accesses: Vec<Access>,
    /// The accesses that two invocations of one workgroup can make with no barrier between them.
    pub(super) meetings: Vec<Meeting>,
    /// The variables whose atomics are loaded, give an update a result that is used, or are exchanged twice.
    pub(super) loaded_atomics: BTreeSet<Handle<GlobalVariable>>,
    /// Those whose atomics give an exchange a result that is used.
    pub(super) exchanged_atomics: BTreeSet<Handle<GlobalVariable>>,
    /// Those whose atomics are added to or subtracted from.
    pub(super) summed_atomics: BTreeSet<Handle<GlobalVariable>>,
    /// Where a float's bits are added to an atomic.
    pub(super) float_bits_adds: Vec<(Handle<GlobalVariable>, Span)>,
    /// In a proof, the barriers that a workgroup may not reach together. In a run, all of them.
    pub(super) barriers: Vec<Barrier>,
    /// Whether a run was in a loop that atomics may end, after which it may hold a lock.
    pub(super) has_waited: bool,
    /// Where the walk stopped, if it did, and why. The rest then proves nothing.
    pub(super) obstacle: Option<(Span, Obstacle)>,
}

impl Trace {
    pub(super) fn reads_atomics(&self) -> bool {
        !self.loaded_atomics.is_empty() || !self.exchanged_atomics.is_empty()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Steps,
    /// What the walk does not follow, as a message names it.
    Unfollowed(&'static str),
}

pub(super) struct Barrier {
    pub(super) span: Span,
    pub(super) path: Path,
}

/// Where the invocation is. Each is one atom or a number, but for the sizes.
#[derive(Clone)]
pub(super) struct Ids {
    pub(super) local: [Poly; 3],
    pub(super) size: [Poly; 3],
    pub(super) workgroup: [Poly; 3],
    pub(super) count: [Poly; 3],
    pub(super) subgroup: Option<Poly>,
    pub(super) subgroup_lane: Option<Poly>,
    pub(super) subgroup_count: Option<Poly>,
    /// Whether nothing in the shader tells one workgroup from the next. Each invocation then counts
    /// as a workgroup of its own, so `workgroup` has the global id and `local` is 0.
    pub(super) are_global: bool,
    /// The axes along which an ordinary call was known, before the walk, to have one workgroup.
    pub(super) is_flat: [bool; 3],
    pub(super) axis_uses: [AxisUse; 3],
}

/// Whether the shader looks at the workgroup's place along an axis.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AxisUse {
    Ignored,
    /// It is in a vector that the walk lost sight of, as z is in `vec3f(id).xy`.
    Perhaps,
    Used,
}

impl Default for Ids {
    fn default() -> Self {
        let zeros = || [0; 3].map(Poly::from);
        Self {
            local: zeros(),
            size: zeros(),
            workgroup: zeros(),
            count: zeros(),
            subgroup: None,
            subgroup_lane: None,
            subgroup_count: None,
            are_global: false,
            is_flat: [false; 3],
            axis_uses: [AxisUse::Ignored; 3],
        }
    }
}

impl Ids {
    /// The `global_invocation_id` along an axis.
    pub(super) fn global(&self, axis: usize) -> Poly {
        match self.are_global {
            true => self.workgroup[axis].clone(),
            false => &self.workgroup[axis] * &self.size[axis] + &self.local[axis],
        }
    }

    /// Along which axes these depend on the workgroup's place.
    pub(super) fn axes_of(&self, atoms: &Atoms, polys: &[Poly]) -> [bool; 3] {
        let sources = Vec::from_iter(polys.iter().flat_map(|poly| atoms.sources(poly)));
        self.workgroup.each_ref().map(|id| id.atoms().any(|id| sources.contains(&id)))
    }
}

pub(super) struct Check {
    pub(super) span: Span,
    /// What is indexed, as a message names it.
    pub(super) name: String,
    /// Whether its length is the same in every dispatch.
    pub(super) has_fixed_len: bool,
    /// Whether the index is its polynomial, with no wrapping, even where it is out of bounds.
    pub(super) is_exact: bool,
    pub(super) outcome: Result<Needs, Miss>,
}

/// Why an index is not proved.
#[derive(Clone, Copy)]
pub(super) enum Miss {
    MayPassTheEnd,
    MayBeNegative,
    /// It was out of bounds when the shader was run.
    Seen {
        index: i128,
        len: i128,
    },
}

pub(super) struct Ending {
    pub(super) span: Span,
    /// What it takes for the loop to end, if that was shown.
    pub(super) needs: Option<Needs>,
}

/// The memory that one kind of barrier orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Space {
    Workgroup,
    Storage,
    Texture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Read,
    Write,
    AtomicLoad,
    /// An atomic load that reads a result, and is no mere look before an update.
    Total,
    /// An atomic operation that builds on what it finds, as `atomicAdd` does.
    AtomicUpdate,
    /// An `atomicStore`, or an `atomicExchange` whose result is not used.
    AtomicStore,
    AtomicExchange,
}

impl Kind {
    pub(super) fn is_atomic(self) -> bool {
        !matches!(self, Self::Read | Self::Write)
    }

    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicUpdate | Self::AtomicStore | Self::AtomicExchange)
    }
}

#[derive(Clone)]
pub(super) struct Access {
    pub(super) global: Handle<GlobalVariable>,
    pub(super) space: Space,
    pub(super) kind: Kind,
    /// Whether a subgroup makes it together, each invocation at places of its own.
    pub(super) is_collective: bool,
    pub(super) span: Span,
    /// The indices and members that lead to the place.
    pub(super) steps: Vec<Poly>,
    /// Which component of a vector it is. The place is the vector, since a write may touch it all.
    pub(super) component: Option<Poly>,
    /// The positions of the checks of those indices.
    pub(super) checks: Vec<usize>,
    /// Two writes with equal ones store the same. An update has the number that it adds.
    pub(super) value: Option<Poly>,
    /// What an update found there.
    pub(super) result: Option<Poly>,
    pub(super) path: Path,
    pub(super) scope: Scope,
    /// How many barriers the walk had passed, for each kind of memory.
    pub(super) barriers: [usize; 3],
    /// Whether a run had let a sample decide a test.
    pub(super) is_sampled: bool,
}

impl Access {
    /// Whether the two are not plainly to different variables, members or elements.
    pub(super) fn may_meet(&self, other: &Self) -> bool {
        let differ = |(one, other): (&Poly, &Poly)| {
            one.number().zip(other.number()).is_some_and(|(a, b)| a != b)
        };
        self.global == other.global && !self.steps.iter().zip(&other.steps).any(differ)
    }

    /// Whether its place has this atom, or one that a fact explains by it.
    pub(super) fn involves(&self, atom: Atom) -> bool {
        let is_in_place = |atom: &Atom| self.steps.iter().any(|step| step.has(*atom));
        let mut explanations =
            self.path.0.iter().filter(|known| known.defines.iter().any(is_in_place));
        is_in_place(&atom) || explanations.any(|known| known.atoms.contains(&atom))
    }

    /// The number of its barrier interval.
    pub(super) fn interval(&self) -> usize {
        self.barriers[self.space as usize]
    }
}

/// Two accesses by their positions. They are made in the same iteration of each loop that both are in,
/// but for the one that `iterations` names and those within it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Meeting {
    pub(super) first: usize,
    pub(super) second: usize,
    pub(super) iterations: Option<Iterations>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Iterations {
    pub(super) scope: Scope,
    /// The atom that counts the iterations, if the second access is in the very next one.
    pub(super) next_of: Option<Atom>,
}
