//! Runs chosen invocations in each world, within a budget.

use std::collections::BTreeSet;

use super::atomics;
use super::conflicts::Judge;
use super::finding::Findings;
use super::hints::Hints;
use super::machine::{Machine, Study};
use super::trace::{Invocation, Trace};
use super::world::{Role, World};
use crate::reflect::{EntryPoint, used_overrides};

/// How many lanes the first run may ask for: enough for each level of a reduction of 256.
const NEIGHBOURS: usize = 6;
/// A run may take this many steps and this many more for each expression of the module, and no
/// new world starts after the second pair. So the time is linear in the shader's length.
const RUN_STEPS: (usize, usize) = (3000, 2);
const STUDY_STEPS: (usize, usize) = (20_000, 4);

pub fn find(shader: &EntryPoint, one_workgroup: bool) -> Findings {
    let [sizing, _] = used_overrides(shader);
    let mut study = Study {
        shader,
        workgroup_size: shader.ir().workgroup_size,
        one_workgroup,
        sizing,
        effects: Default::default(),
        hints: Hints::default(),
        steps: 0,
    };
    for (axis, side) in shader.ir().workgroup_size_overrides.into_iter().flatten().enumerate() {
        if let Some(side) = side {
            let side =
                Machine::new(&mut study, World::default(), Invocation::default()).constant(side);
            study.workgroup_size[axis] = (side.summary().sample as u32).max(1);
        }
    }

    let functions = shader.module.functions.iter().map(|(_, it)| it).chain([&shader.ir().function]);
    let length: usize = functions.map(|function| function.expressions.len()).sum();
    let budget = |(base, each): (usize, usize)| base + each * length;
    let mut judge = Judge::new(shader);
    let mut world = Some(World::default());
    while let Some(current) = world.filter(|_| study.steps < budget(STUDY_STEPS)) {
        let mut traces = study.run_world(current, budget(RUN_STEPS));
        if current.pin.is_some_and(|pin| pin.role == Role::Length) {
            traces
                .iter_mut()
                .for_each(|it| it.accesses.retain(|access| access.conditions.print == 0));
        }
        atomics::judge(&traces, &mut judge.report);
        judge.accesses(&traces, study.hints.used_axes);
        judge.barriers(&traces);
        world = study.hints.next_world();
    }
    // The workgroup in which a constant bound falls, where its invocations may part ways.
    if let Some(bound) = study.hints.bound.filter(|_| !one_workgroup) {
        let (width, steps) = (study.workgroup_size[0], budget(RUN_STEPS));
        let workgroup = [bound / width, 0, 0];
        judge.barriers(
            &[0, width - 1]
                .map(|lane| study.run(World::default(), Invocation { workgroup, lane }, steps)),
        );
    }
    let races = judge.report.findings.iter().map(|finding| finding.explain(shader)).collect();
    Findings { races, flat_axes: judge.report.flat_axes }
}

impl Study<'_> {
    pub(super) fn lanes(&self) -> u32 {
        self.workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }

    fn run(&mut self, world: World, invocation: Invocation, steps: usize) -> Trace {
        Machine::new(self, world, invocation).run(steps)
    }

    /// Neighbours along each axis, both ends of a workgroup, and the next workgroup each way.
    fn run_world(&mut self, world: World, steps: usize) -> Vec<Trace> {
        let (count, [width, height, _]) = (self.lanes(), self.workgroup_size);
        let mut traces = vec![self.run(world, Invocation::default(), steps)];
        let wished = self
            .hints
            .neighbours
            .iter()
            .map(|index| index % count)
            .filter(|&lane| lane > 2)
            .take(NEIGHBOURS);
        let mut lanes: BTreeSet<_> = [1, 2, width, width.saturating_mul(height), count - 1]
            .into_iter()
            .chain(wished)
            .collect();
        lanes.retain(|lane| (1..count).contains(lane));
        let mut others: Vec<_> = lanes.into_iter().map(|lane| ([0; 3], lane)).collect();
        if !self.one_workgroup {
            others.extend([([1, 0, 0], 0), ([0, 1, 0], 0), ([0, 0, 1], 0)]);
            others.extend((count > 1).then_some(([1, 0, 0], count - 1)));
        }
        traces.extend(
            others
                .into_iter()
                .map(|(workgroup, lane)| self.run(world, Invocation { workgroup, lane }, steps)),
        );
        traces
    }
}
