//! Keeps track of which accesses no barrier separates.
//!
//! The state has the accesses that are *open*: those since the last barrier for their memory. Each
//! new access meets those, and itself. This holds only if a whole workgroup passes each barrier
//! together, which is checked as it is passed.
//!
//! Where a workgroup has parted, what some do on one way is open on every other way too.

use naga::valid::GlobalUse;
use naga::{AddressSpace, Barrier, GlobalVariable, Handle, Span};

use super::state::{Open, State};
use super::walker::{Mode, Walk};
use crate::analyse::solve::atoms::{Level, Scope};
use crate::analyse::solve::fact::{Fact, Path};
use crate::analyse::solve::poly::{Atom, Poly};
use crate::analyse::trace::{self, Access, Iterations, Kind, Meeting, Space};

pub(super) const SPACES: [Space; 3] = [Space::Workgroup, Space::Storage, Space::Texture];
/// Barriers are counted in steps of this, which leaves the numbers between for subgroup barriers.
const SUBGROUP_BARRIERS: usize = 1 << 12;

impl Walk<'_> {
    /// Whether a variable can change during the dispatch. Workgroup memory is never taken not to.
    pub(super) fn is_written(&self, global: Handle<GlobalVariable>) -> bool {
        self.entry.module.global_variables[global].space == AddressSpace::WorkGroup
            || self.entry.function_info()[global].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)
    }

    /// An access that is made here.
    pub(super) fn access(
        &self,
        global: Handle<GlobalVariable>,
        steps: Vec<Poly>,
        checks: Vec<usize>,
        kind: Kind,
        span: Span,
    ) -> Access {
        let space = match self.entry.module.global_variables[global].space {
            AddressSpace::WorkGroup => Space::Workgroup,
            AddressSpace::Handle => Space::Texture,
            _ => Space::Storage,
        };
        Access {
            global,
            space,
            kind,
            is_collective: false,
            span,
            steps,
            component: None,
            checks,
            value: None,
            result: None,
            path: self.state.path.clone(),
            scope: self.scope(),
            barriers: self.barriers,
            is_sampled: self.sampled_tests > 0,
        }
    }

    pub(super) fn record(&mut self, access: Access) {
        if matches!(self.mode, Mode::Trying) {
            return;
        }
        let space = access.space;
        if self.is_running() {
            return self.trace.accesses.push(access);
        }
        self.spend(1 + (self.state.open.len() + access.path.0.len()) as u64 / 8);
        self.open_other_ways();
        if self.absorb(&access) {
            return;
        }
        let position = self.trace.accesses.len();
        if access.path.control_since(0) == Level::Invocation {
            self.apart.push(position);
        }
        self.trace.accesses.push(access);
        self.state.open.push(Open::Access(position));
        for open in self.state.open.clone() {
            match open {
                Open::Access(first) => self.add_meeting(first, position, None),
                Open::Iteration(scope, of) if of == space => {
                    self.first_accesses.push((scope, position))
                }
                Open::Iteration(..) => {}
            }
        }
    }

    /// Opens what the invocations that went other ways may have done. This must be called wherever ways
    /// meet, since only there can a barrier become possible again.
    pub(super) fn open_other_ways(&mut self) {
        if !self.apart.is_empty() && !matches!(self.mode, Mode::Trying) {
            self.spend(self.apart.len() as u64 / 8);
            self.state.open.extend(self.apart.iter().copied().map(Open::Access));
            self.state.open.sort_unstable();
            self.state.open.dedup();
        }
    }

    /// Takes the state away, for invocations that jump ahead and wait there to be
    /// [resumed](Self::resume).
    pub(super) fn park(&mut self) -> State {
        self.open_other_ways();
        let mut state = self.take_state();
        if state.path.control_since(0) == Level::Invocation {
            state.parted_at = Some(self.trace.accesses.len());
        }
        state
    }

    /// Opens what the rest of the workgroup may have done since a state was parked. A barrier that was
    /// walked meanwhile was on another way, and orders none of it.
    pub(super) fn resume(&self, state: &mut State) {
        if let Some(first) = state.parted_at.take() {
            let is_apart = |&position: &usize| {
                self.trace.accesses[position].path.control_since(0) == Level::Invocation
            };
            state
                .open
                .extend((first..self.trace.accesses.len()).filter(is_apart).map(Open::Access));
            state.open.sort_unstable();
            state.open.dedup();
        }
    }

    /// Lets an open access stand for this one too, if the same invocations make both to one place.
    fn absorb(&mut self, access: &Access) -> bool {
        for open in self.state.open.iter().rev() {
            let &Open::Access(position) = open else { continue };
            let earlier = &mut self.trace.accesses[position];
            if earlier.global == access.global
                && (earlier.scope, earlier.interval()) == (access.scope, access.interval())
                && [earlier.kind, access.kind].iter().all(|kind| !kind.is_atomic())
                && earlier.steps == access.steps
                && earlier.path.has_guards_of(&access.path)
            {
                earlier.checks.extend(&access.checks);
                if (earlier.kind, access.kind) == (Kind::Read, Kind::Write) {
                    earlier.kind = Kind::Write;
                    earlier.span = access.span;
                }
                return true;
            }
        }
        false
    }

    fn add_meeting(&mut self, first: usize, second: usize, iterations: Option<Iterations>) {
        let accesses = &self.trace.accesses;
        if accesses[first].global == accesses[second].global {
            self.trace.meetings.push(Meeting { first, second, iterations });
        }
    }

    pub(super) fn barrier(&mut self, barrier: Barrier, span: Span) {
        let kinds = [Barrier::WORK_GROUP, Barrier::STORAGE, Barrier::TEXTURE];
        let orders = |space: Space| barrier.contains(kinds[space as usize]);
        if !SPACES.into_iter().any(orders) {
            // Whom a subgroup barrier orders depends on the device, so a run takes it to order all.
            if self.is_running() {
                self.barriers = self.barriers.map(|count| count + 1);
            }
            return;
        }
        if matches!(self.mode, Mode::Trying) {
            return;
        }
        if self.is_running() || self.state.path.control_since(0) == Level::Invocation {
            self.trace.barriers.push(trace::Barrier { span, path: self.state.path.clone() });
        }
        for space in SPACES.into_iter().filter(|&space| orders(space)) {
            let count = &mut self.barriers[space as usize];
            *count = (*count + 1).next_multiple_of(SUBGROUP_BARRIERS);
        }
        let accesses = &self.trace.accesses;
        self.apart.retain(|&position| !orders(accesses[position].space));
        self.state.open.retain(|open| match *open {
            Open::Access(position) => !orders(accesses[position].space),
            Open::Iteration(_, space) => !orders(space),
        });
    }

    /// Notes that a run may have come to any barriers here, which it has not walked.
    pub(super) fn skip_barriers(&mut self) {
        let mut path = Path::default();
        path.guard(Fact::True, Level::Invocation);
        self.trace.barriers.push(trace::Barrier { span: self.span, path });
        self.barriers = self.barriers.map(|count| (count + 1).next_multiple_of(SUBGROUP_BARRIERS));
    }

    /// A run that was stopped must not seem to skip the barriers after that.
    pub(super) fn finish_barriers(&mut self) {
        if self.is_running() && self.trace.obstacle.is_some() {
            self.skip_barriers();
        }
    }

    /// Has what is open at the end of an iteration meet what comes first in a later one. `iteration`
    /// counts the iterations, and the accesses in them start at `first_inside`.
    pub(super) fn meet_across_iterations(
        &mut self,
        at_end: &[Open],
        scope: Scope,
        iteration: Atom,
        first_inside: usize,
    ) {
        let firsts = self.first_accesses.iter().filter(|&&(of, _)| of == scope);
        let firsts: Vec<_> = firsts.map(|&(_, position)| position).collect();
        for &open in at_end {
            let Open::Access(last) = open else { continue };
            if last >= first_inside {
                // If a whole iteration can pass with no barrier, then so can any number.
                let may_skip =
                    at_end.contains(&Open::Iteration(scope, self.trace.accesses[last].space));
                let iterations = Iterations { scope, next_of: (!may_skip).then_some(iteration) };
                self.spend(firsts.len() as u64 / 8);
                firsts.iter().for_each(|&first| self.add_meeting(last, first, Some(iterations)));
            }
        }
    }

    /// What is open after a loop, given what is where it is left and at the end of an iteration.
    pub(super) fn open_after_loop(
        &self,
        at_exit: &[Open],
        at_end: &[Open],
        scope: Scope,
    ) -> Vec<Open> {
        let comes_around = |open: &&Open| match **open {
            Open::Access(position) => {
                at_exit.contains(&Open::Iteration(scope, self.trace.accesses[position].space))
            }
            Open::Iteration(..) => false,
        };
        let all = at_exit.iter().chain(at_end.iter().filter(comes_around));
        all.copied()
            .filter(|open| !matches!(open, Open::Iteration(of, _) if *of == scope))
            .collect()
    }
}
