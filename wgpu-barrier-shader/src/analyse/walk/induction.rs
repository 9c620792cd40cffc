//! What holds of a loop's variables in every iteration, and why the loop ends.

use std::rc::Rc;

use naga::Span;

use super::value::{Int, Value, int};
use super::walker::{Loop, Walk};
use crate::analyse::solve::atoms::{Definition, Level, Scope};
use crate::analyse::solve::fact::{Fact, Needs};
use crate::analyse::solve::poly::{Atom, Poly};
use crate::analyse::solve::solver::Requirement;
use crate::model::condition::Range;

/// A loop with more integers than this that may go either way is holding data for its next iteration.
const MOST_UNDIRECTED: usize = 16;

/// How one scalar goes from one iteration to the next.
#[derive(Clone)]
pub(super) struct Carried {
    /// How widely it is shared at the start of an iteration.
    level: Level,
    change: Change,
    /// The directions in which it is guessed to keep going without wrapping: 1 is up, -1 is down.
    directions: Vec<i128>,
    /// Whether it is tested after its step, so that an iteration must start with room for that.
    is_tested_late: bool,
    /// The most iterations that can be completed, if this counts them toward a limit.
    pub(super) most_iterations: Option<i128>,
}

#[derive(Clone)]
enum Change {
    /// It is no integer, or each iteration declares it anew.
    Unfollowed,
    /// Each iteration adds this, modulo 2³².
    Step(Poly),
    Irregular,
}

impl Carried {
    pub(super) fn is_irregular(&self) -> bool {
        matches!(self.change, Change::Irregular)
    }
}

/// Guesses about data all fail, and so many would use up the solver's steps.
fn spare_hopeless_guesses(carried: &mut [Carried]) {
    let undirected = Vec::from_iter(carried.iter_mut().filter(|how| how.directions.len() > 1));
    if undirected.len() > MOST_UNDIRECTED {
        undirected.into_iter().for_each(|how| how.directions.clear());
    }
}

/// The start of the iteration that stands for all.
pub(super) struct Head {
    scope: Scope,
    iteration: Atom,
    /// The atom of each integer that has no step, with its position among the scalars.
    unknowns: Vec<(Atom, usize)>,
    guesses: Vec<Guess>,
}

/// A claim that is taken to hold at the start of an iteration.
struct Guess {
    scalar: usize,
    direction: i128,
    poly: Poly,
    requirement: usize,
    /// What it takes for it to hold of the first iteration.
    first: Needs,
}

impl<'a> Walk<'a> {
    /// The scalars of these variables, in order.
    pub(super) fn leaves(&self, slots: &[usize]) -> Vec<Value> {
        let mut leaves = Vec::new();
        slots.iter().for_each(|&slot| self.state.variables[slot].gather_leaves(&mut leaves));
        leaves
    }

    fn set_leaves(&mut self, slots: &[usize], leaves: Vec<Value>) {
        let mut leaves = leaves.into_iter();
        for &slot in slots {
            let variable = &mut self.state.variables[slot];
            *variable = variable.map_leaves(&mut |_| leaves.next().expect("there is one for each"));
        }
    }

    /// How each scalar changes, and the level at which invocations agree on taking another iteration.
    pub(super) fn study(&mut self, looped: &Loop<'a>, changed: &[usize]) -> (Vec<Carried>, Level) {
        let first = self.leaves(changed);
        let mut levels = Vec::from_iter(first.iter().map(|leaf| match leaf {
            Value::Other(_) => Level::Invocation,
            _ => leaf.level(&self.solver.atoms).max(Level::Dispatch),
        }));
        // Each is taken to stay as widely shared as it starts, until a trial shows that it does not.
        loop {
            let (mut carried, control) =
                self.trial(|walk| walk.try_iteration(looped, changed, &first, &levels));
            if carried.iter().map(|carried| &carried.level).eq(&levels) {
                spare_hopeless_guesses(&mut carried);
                return (carried, control);
            }
            levels = carried.iter().map(|carried| carried.level).collect();
        }
    }

    fn try_iteration(
        &mut self,
        looped: &Loop<'a>,
        changed: &[usize],
        first: &[Value],
        levels: &[Level],
    ) -> (Vec<Carried>, Level) {
        let is_new = self.declared_within(looped, changed);
        let scope = self.enter_scope();
        let start = self.state.path.0.len();
        let heads: Vec<_> =
            first.iter().zip(levels).map(|(leaf, &level)| self.unknown_like(leaf, level)).collect();
        self.set_leaves(changed, heads.clone());
        self.iteration(looped);
        self.scopes.pop();
        let (ends, control) = match self.state.is_dead {
            true => (heads.clone(), Level::Host),
            false => (self.leaves(changed), self.state.path.control_since(start)),
        };
        let carried = (0..first.len()).map(|scalar| {
            let head = &heads[scalar];
            let end = &ends[scalar];
            let level = levels[scalar];
            let (change, directions) = match (head, end) {
                (Value::Int(head), Value::Int(end)) if !is_new[scalar] => {
                    self.classify(head, end, scope, start)
                }
                _ => (Change::Unfollowed, Vec::new()),
            };
            let most_iterations = match (&first[scalar], head, &change) {
                (Value::Int(first), Value::Int(head), Change::Step(step))
                    if !self.state.is_dead =>
                {
                    step.number().and_then(|step| self.most_iterations(first, head, step, start))
                }
                _ => None,
            };
            let is_tested_late = !self.state.is_dead
                && matches!(end, Value::Int(end) if self.is_compared(end, start));
            let level = level.max(end.level(&self.solver.atoms));
            Carried { level, change, directions, is_tested_late, most_iterations }
        });
        (carried.collect(), control)
    }

    /// For each scalar, whether the loop's own body declares it. Nothing need be guessed of those.
    fn declared_within(&self, looped: &Loop<'a>, changed: &[usize]) -> Vec<bool> {
        let locals = &self.frame.function.local_variables;
        let start_of = |span: Span| span.to_range().map(|range| range.start);
        let body = looped.body.span_iter().filter_map(|(_, &span)| start_of(span)).min();
        let is_within = |slot: usize| {
            let local =
                slot.checked_sub(self.frame.result + 1).and_then(|index| locals.iter().nth(index));
            local.is_some_and(|(local, _)| {
                body.is_some() && start_of(locals.get_span(local)) >= body
            })
        };
        changed.iter().flat_map(|&slot| vec![is_within(slot); self.leaves(&[slot]).len()]).collect()
    }

    /// Whether a guard since `start` has compared this value, which might have wrapped.
    fn is_compared(&self, int: &Int, start: usize) -> bool {
        let wrapped = Definition::Wrapped(int.poly.clone(), int.sign);
        let guards = self.state.path.0[start..].iter().filter(|known| known.defines.is_empty());
        guards
            .flat_map(|guard| &guard.atoms)
            .any(|&atom| self.solver.atoms[atom].definition == wrapped)
    }

    /// How many iterations a counter allows, going by ranges alone. Each iteration that is
    /// completed has passed a limit, from which one more step does not wrap.
    fn most_iterations(&self, first: &Int, head: &Int, step: i128, start: usize) -> Option<i128> {
        let atoms = &self.solver.atoms;
        let direction = step.signum();
        let forward = |range: Range| range.times(Range::exactly(direction));
        let whole = first.sign.range();
        let first =
            Some(atoms.range(&first.poly)).filter(|&range| whole.contains(range)).unwrap_or(whole);
        let claims = self.state.path.claims_since(start).filter(|claim| claim.needs.0.is_empty());
        let limit =
            claims.map(|claim| atoms.range(&(&claim.poly + &head.poly * direction)).most).min()?;
        let is_safe = step != 0 && limit + step.abs() <= forward(whole).most;
        is_safe.then(|| ((limit - forward(first).least).div_euclid(step.abs()) + 1).max(0))
    }

    /// How an integer went from `head` to `end`, in an iteration whose path begins at `start`.
    fn classify(&self, head: &Int, end: &Int, scope: Scope, start: usize) -> (Change, Vec<i128>) {
        let atoms = &self.solver.atoms;
        let Some(atom) = head.poly.atoms().next() else { return (Change::Unfollowed, Vec::new()) };
        let step = (&end.poly - &head.poly).reduced();
        let trial = |source: Atom| if source == atom { 1000 } else { atoms[source].typical.max(2) };
        let direction = atoms.value(&step, &trial).signum();
        if !step.is_lost() && atoms.scope(&step) < scope {
            // One that no test looks at is bounded by the number of iterations, if at all.
            let is_tested = !self.state.is_dead
                && self.state.path.0[start..].iter().filter(|known| known.defines.is_empty()).any(
                    |known| {
                        known.atoms.iter().any(|&used| atoms.sources(&used.into()).contains(&atom))
                    },
                );
            return (
                Change::Step(step),
                Vec::from_iter((is_tested && direction != 0).then_some(direction)),
            );
        }
        let sources = atoms.sources(&end.poly);
        let is_data = |source: &Atom| *source != atom && atoms[*source].scope >= scope;
        let is_choice = |source: &Atom| atoms[*source].definition == Definition::Choice;
        let is_signed_quotient =
            |source: &Atom| matches!(atoms[*source].definition, Definition::Function("/", _));
        if sources.iter().any(is_signed_quotient) {
            (Change::Irregular, vec![-1])
        } else if sources.iter().any(is_choice) {
            (Change::Irregular, vec![1, -1])
        } else if sources.iter().any(is_data) {
            (Change::Irregular, Vec::new())
        } else {
            (Change::Irregular, Vec::from_iter((direction != 0).then_some(direction)))
        }
    }

    /// Gives the variables the values that they have at the start of iteration number `iteration`.
    pub(super) fn begin_iteration(
        &mut self,
        changed: &[usize],
        carried: &[Carried],
        iteration: Atom,
    ) -> Head {
        let mut head =
            Head { scope: self.scope(), iteration, unknowns: Vec::new(), guesses: Vec::new() };
        let mut leaves = self.leaves(changed);
        for (scalar, (leaf, how)) in leaves.iter_mut().zip(carried).enumerate() {
            let Value::Int(first) = leaf.clone() else {
                *leaf = self.unknown_like(leaf, how.level);
                continue;
            };
            let exact = (!how.directions.is_empty()).then(|| self.exact(&first));
            let start = exact.as_ref().map_or(&first.poly, |exact| &exact.poly);
            let stepped = match &how.change {
                Change::Step(step) => Some(start + step * iteration).filter(|poly| !poly.is_lost()),
                _ => None,
            };
            let range = first.sign.range();
            let poly = stepped.clone().unwrap_or_else(|| {
                let atom =
                    self.solver.atoms.fresh(Definition::Unknown, range, how.level, head.scope);
                head.unknowns.push((atom, scalar));
                atom.into()
            });
            *leaf = int(poly.clone(), first.sign);

            for &direction in &how.directions {
                // A counter must not pass the end of its type. Any other must not go back past its
                // start.
                let tested = if how.is_tested_late {
                    poly.substituted(iteration, &(Poly::from(iteration) + 1))
                } else {
                    poly.clone()
                };
                let claim = match (&stepped, direction) {
                    (Some(_), 1) => -&tested + range.most,
                    (Some(_), _) => tested - range.least,
                    (None, _) => (&poly - start) * direction,
                };
                let has_room = match stepped.is_some() && how.is_tested_late {
                    true => self.shows(&claim.substituted(iteration, &0.into())),
                    false => Some(Needs::NONE),
                };
                let Some(has_room) = has_room else { continue };
                let requirement = self.solver.requirements.len();
                self.solver.requirements.push(Requirement::Invariant(None));
                let needs = Needs(vec![requirement]);
                let fact = Fact::at_least_zero(&self.solver.atoms, claim.clone(), &needs);
                self.state.path.guard(fact, Level::Host);
                if let Change::Step(step) = &how.change
                    && stepped.is_some()
                    && self.solver.atoms.range(&(step * direction)).least >= 0
                {
                    self.state
                        .exact
                        .push(Rc::new((Int { poly: poly.clone(), ..first }, Some(needs))));
                }
                let first = exact.as_ref().map_or(Needs::NONE, |exact| exact.needs.and(&has_room));
                head.guesses.push(Guess { scalar, direction, poly: claim, requirement, first });
            }
        }
        self.set_leaves(changed, leaves);
        head
    }

    /// At the end of an iteration, what a polynomial will be at the start of the next, and what
    /// that rests on.
    fn next(&mut self, head: &Head, changed: &[usize], poly: &Poly) -> Option<(Poly, Needs)> {
        let ends = self.leaves(changed);
        let mut needs = Needs::NONE;
        let mut next = Poly::from(0);
        for term in poly.terms() {
            let mut product = Poly::from(term.coefficient);
            for atom in term.monomial {
                let unknown = head.unknowns.iter().find(|(unknown, _)| *unknown == atom);
                product = match unknown.map(|&(_, scalar)| &ends[scalar]) {
                    Some(Value::Int(end)) => {
                        let exact = self.exact(end);
                        needs = needs.and(&exact.needs);
                        product * exact.poly
                    }
                    _ if atom == head.iteration => product * (Poly::from(atom) + 1),
                    _ if self.solver.atoms[atom].scope < head.scope => product * atom,
                    _ => return None,
                };
            }
            next = next + product;
        }
        (!poly.is_lost()).then_some((next, needs))
    }

    /// At the end of an iteration, shows each guess of the next. If one fails, it is not made again.
    pub(super) fn confirm(
        &mut self,
        head: &Head,
        changed: &[usize],
        carried: &mut [Carried],
    ) -> bool {
        let mut all_hold = true;
        for guess in &head.guesses {
            let carries_over = match self.state.is_dead {
                true => Some(Needs::NONE),
                false => self
                    .next(head, changed, &guess.poly)
                    .and_then(|(next, needs)| Some(self.shows(&next)?.and(&needs))),
            };
            match carries_over {
                Some(needs) => {
                    self.solver.requirements[guess.requirement] =
                        Requirement::Invariant(Some(needs.and(&guess.first)));
                }
                None => {
                    carried[guess.scalar]
                        .directions
                        .retain(|&direction| direction != guess.direction);
                    all_hold = false;
                }
            }
        }
        all_hold
    }

    /// At the end of an iteration, what it takes for the loop to end: something that is not
    /// negative in any iteration that is completed must be less in the next.
    pub(super) fn ending(&mut self, head: &Head, changed: &[usize], start: usize) -> Option<Needs> {
        let is_carried = |atom| {
            atom == head.iteration || head.unknowns.iter().any(|(unknown, _)| *unknown == atom)
        };
        let claims =
            self.state.path.claims_since(start).filter(|claim| claim.poly.atoms().any(is_carried));
        let mut measures: Vec<_> =
            claims.map(|claim| (claim.poly.clone(), claim.needs.clone())).collect();
        // An integer that never wraps cannot keep going one way either.
        for &(atom, _) in &head.unknowns {
            let range = self.solver.atoms[atom].range;
            let sides = [Poly::from(atom) - range.least, Poly::from(range.most) - atom];
            measures.extend(sides.map(|side| (side, Needs::NONE)));
        }
        measures.into_iter().find_map(|(measure, is_natural)| {
            let (next, needs) = self.next(head, changed, &measure)?;
            Some(self.shows(&(measure - next - 1))?.and(&needs).and(&is_natural))
        })
    }
}
