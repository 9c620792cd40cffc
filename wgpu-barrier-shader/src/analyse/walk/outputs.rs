//! Shows that a dispatch writes all of an output, where each invocation writes the place of its id.
//!
//! Each output has a variable that the shader does not know of, which is 1 once the invocation has
//! written its own place. At the end, that must be 1 for an invocation of each place that there is.

use naga::{GlobalVariable, Handle, ImageDimension, TypeInner};

use super::value::{Value, int};
use super::walker::{Mode, Walk};
use crate::analyse::solve::atoms::{Level, Sign};
use crate::analyse::solve::fact::{Fact, Needs};
use crate::analyse::solve::poly::Poly;

pub(super) struct Output {
    global: Handle<GlobalVariable>,
    /// The position of its variable in the state.
    slot: usize,
    /// How places go by ids, once a write has shown that.
    numbering: Option<Numbering>,
}

/// Each polynomial here is one that must not be negative.
struct Numbering {
    /// The way to an invocation's own place.
    steps: Vec<Poly>,
    /// What holds of the invocation that is chosen for a place.
    of_the_owner: Vec<Poly>,
    /// What it takes for the grid to have all those invocations.
    of_the_grid: Vec<Poly>,
}

impl Walk<'_> {
    pub(super) fn declare_outputs(&mut self) {
        for (global, variable) in self.entry.used_globals() {
            let is_wanted = |name| self.options.outputs.contains(&name);
            if !self.is_running() && variable.name.as_deref().is_some_and(is_wanted) {
                let slot = self.state.variables.len();
                self.outputs.push(Output { global, slot, numbering: None });
                self.state.variables.push(int(0, Sign::Unsigned));
            }
        }
    }

    /// Notes a write of all that the steps lead to.
    pub(super) fn fill(&mut self, global: Handle<GlobalVariable>, steps: &[Poly]) {
        let position = self.outputs.iter().position(|output| output.global == global);
        // A loop knows only of the shader's own variables.
        let (Some(position), Mode::Proving, []) = (position, self.mode, &self.scopes[..]) else {
            return;
        };
        if self.outputs[position].numbering.is_none() {
            self.outputs[position].numbering = self.numbering(global, steps);
        }
        let Output { slot, numbering, .. } = &self.outputs[position];
        if numbering.as_ref().is_some_and(|numbering| numbering.steps == steps) {
            self.state.variables[*slot] = int(1, Sign::Unsigned);
        }
    }

    fn numbering(&mut self, global: Handle<GlobalVariable>, steps: &[Poly]) -> Option<Numbering> {
        let module = self.entry.module;
        let ids = &self.trace.ids;
        let [x, y, z] = [0, 1, 2].map(|axis| ids.global(axis));
        let [columns, rows] = [0, 1].map(|axis| &ids.count[axis] * &ids.size[axis]);
        let a_step_down = ids.local[1].atom().or(ids.workgroup[1].atom())?;
        let (of_the_owner, of_the_grid) =
            match (&module.types[module.global_variables[global].ty].inner, steps) {
                (_, []) => (vec![-&x, -&y], Vec::new()),
                (
                    TypeInner::Image { dim: ImageDimension::D2, arrayed: false, .. },
                    [column, row],
                ) if [column, row] == [&x, &y] => {
                    let [width, height] = [0, 1].map(|axis| self.texture_side(global, axis));
                    (vec![&width - 1 - x, &height - 1 - y], vec![columns - width, rows - height])
                }
                (&TypeInner::Array { size, .. }, [index]) => {
                    let len = self.len_of_array(size, Some(global));
                    let width = index.coefficient_of(a_step_down);
                    let is_row_major = *index == &x + &width * &y
                        && self.solver.atoms.level(&width) == Level::Host;
                    let is_inside = &len - 1 - index;
                    match (is_row_major, width.number()) {
                        (false, _) => return None,
                        (true, Some(0)) => (vec![is_inside, -&y], vec![columns - len]),
                        (true, _) => (
                            vec![is_inside, &width - 1 - x],
                            vec![columns - &width, rows * width - len],
                        ),
                    }
                }
                _ => return None,
            };
        let of_the_owner = [of_the_owner, vec![-&z]].concat();
        let is_lost = of_the_owner.iter().chain(&of_the_grid).any(Poly::is_lost);
        (!is_lost).then(|| Numbering { steps: steps.to_vec(), of_the_owner, of_the_grid })
    }

    /// Call this where the entry point has ended.
    pub(super) fn finish_outputs(&mut self) {
        for Output { global, slot, numbering } in std::mem::take(&mut self.outputs) {
            let (Some(numbering), Some(Value::Int(has_written))) =
                (numbering, self.state.variables.get(slot).filter(|_| !self.state.is_dead))
            else {
                continue;
            };
            // These must not all hold. The solver asks for no condition that leaves a path untaken, so
            // where the last is not plainly false, it is to show that the place is past the end.
            let mut facts = numbering.of_the_owner;
            facts.push(-&has_written.poly);
            let mut refute = |position: usize| {
                let mut path = self.state.path.clone();
                for (_, poly) in facts.iter().enumerate().filter(|&(other, _)| other != position) {
                    let fact = Fact::at_least_zero(&self.solver.atoms, poly.clone(), &Needs::NONE);
                    path.guard(fact, Level::Invocation);
                }
                self.solver.shows(&path, &(-&facts[position] - 1))
            };
            if let Some(needs) = refute(facts.len() - 1).or_else(|| refute(0)) {
                let and = |needs: Needs, poly| needs.and(&self.solver.require(vec![poly]));
                let needs = numbering.of_the_grid.into_iter().fold(needs, and);
                self.trace.filled.push((global, needs));
            }
        }
    }
}
