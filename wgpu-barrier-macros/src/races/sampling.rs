//! Chooses which invocations to run, and with what in their uniforms and buffers.

use std::collections::BTreeSet;

use naga::{BinaryOperator as Op, GlobalVariable, Handle, ScalarKind};

use super::atomics;
use super::conflicts::Judge;
use super::finding::Report;
use super::machine::{Machine, Study};
use super::trace::{Invocation, Trace};
use super::value::{LANE, Mark, Number, Origin, Pointer};
use crate::shader::{Shader, used_overrides};

/// What an unknown size is taken to be: more than any sampled invocation's index.
const LARGE: f64 = 4096.0;
/// How many worlds the first runs may ask for.
const WISHES: usize = 4;
/// How many lanes they may ask for: enough for each level of a reduction of 256.
const NEIGHBOURS: usize = 6;
/// A run may take this many steps and this many more for each expression of the module, and no
/// new world starts after the second pair. So the time is linear in the shader's length.
const RUN_STEPS: (usize, usize) = (3000, 2);
const STUDY_STEPS: (usize, usize) = (20_000, 4);

/// One choice of what the shader cannot know.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct World {
    /// Whether integers in buffers are near 0 rather than large.
    pub(super) small_data: bool,
    pin: Option<Pin>,
}

/// A value for one uniform or override.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Pin {
    print: u64,
    sample: f64,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    /// Decides branches, and stays unknown in indices.
    Mode,
    /// The distance of a scan's step, which indices rest on.
    Distance,
    /// The length of an array that is indexed from its end. Any other setting may be what keeps
    /// the two ends apart, so accesses that one guards do not count.
    Length,
}

impl World {
    /// Gives an unknown number its sample. Equal fingerprints get equal samples.
    pub(super) fn sample(self, number: Number, default: Option<f64>) -> Number {
        let noise = super::value::mix(number.print, self.small_data.into()) >> 40;
        let (setting, pin) =
            (number.origin == Origin::Uniform, self.pin.filter(|pin| pin.print == number.print));
        let sample = match (pin, number.kind) {
            (Some(pin), kind) if pin.role != Role::Mode => return Number::exact(kind, pin.sample),
            (Some(pin), _) => pin.sample,
            _ if let Some(default) = default => default,
            (_, ScalarKind::Float) if setting => 0.5,
            (_, ScalarKind::Float) => (noise % 2048) as f64 / 512.0 - 1.5,
            (_, ScalarKind::Bool) => (noise % 2) as f64,
            _ if setting => LARGE,
            _ if self.small_data => (noise % 3) as f64,
            _ => LARGE + (noise % 64) as f64,
        };
        Number { sample, mark: if setting { Mark::Setting } else { Mark::None }, ..number }
    }
}

/// What the runs so far suggest for the next.
#[derive(Default)]
pub(super) struct Hints {
    /// The bits of [`Number::varies`] that an index, a stored value or a branch depended on.
    pub(super) used_axes: u8,
    /// Variables that pass on what an atomic decided.
    pub(super) arbitrated: BTreeSet<Handle<GlobalVariable>>,
    worlds: Vec<World>,
    visited: usize,
    /// Elements of workgroup arrays that were read, whose owners are worth running.
    neighbours: Vec<u32>,
    /// A constant that a global index was compared with.
    bound: Option<u32>,
    /// The setting that an index was compared with since the last branch.
    pub(super) threshold: Option<Number>,
    /// The first few such settings.
    lengths: Vec<Number>,
    /// Settings that multiply an index. Others must agree with those, so none can be pinned alone.
    strides: BTreeSet<u64>,
}

impl Hints {
    fn wish(&mut self, world: World) {
        if self.worlds.len() < WISHES && !self.worlds.contains(&world) {
            self.worlds.push(world);
        }
    }

    fn next_world(&mut self) -> Option<World> {
        let is_sound = |pin: Pin| pin.role == Role::Mode || !self.strides.contains(&pin.print);
        let skipped =
            self.worlds[self.visited..].iter().position(|it| it.pin.is_none_or(is_sound))?;
        self.visited += skipped + 1;
        Some(self.worlds[self.visited - 1])
    }

    pub(super) fn note_branch(&mut self, condition: Number) {
        if condition.origin >= Origin::Data {
            self.wish(World { small_data: true, pin: None });
        }
        self.note_mode(condition, (!condition.is_true()).into());
    }

    /// A setting that is compared with a constant selects a mode.
    pub(super) fn note_mode(&mut self, setting: Number, sample: f64) {
        if setting.mark == Mark::Setting {
            self.pin(setting, sample, Role::Mode);
        }
    }

    /// Work that only the invocations past a threshold do is seen once the threshold is low.
    pub(super) fn note_skipped_work(&mut self, threshold: Option<Number>) {
        threshold.into_iter().for_each(|setting| self.note_mode(setting, 1.0));
    }

    fn pin(&mut self, setting: Number, sample: f64, role: Role) {
        self.wish(World {
            small_data: false,
            pin: Some(Pin { print: setting.print, sample, role }),
        });
    }

    pub(super) fn note_operation(&mut self, op: Op, a: Number, b: Number) {
        let is_index = |it: Number| it.origin == Origin::Exact && it.varies != 0;
        let orders = matches!(op, Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual);
        match op {
            Op::Equal | Op::NotEqual if b.origin == Origin::Exact && b.varies == 0 => {
                self.note_mode(a, b.sample)
            }
            Op::Subtract if is_index(a) && b.mark == Mark::Setting => {
                self.pin(b, 1.0, Role::Distance)
            }
            Op::Subtract if is_index(b) => {
                let is_end = |length: &&Number| length.print.wrapping_sub(a.print) <= 1;
                if let Some(&length) = self.lengths.iter().find(is_end) {
                    self.pin(length, 3.0, Role::Length);
                }
            }
            Op::Multiply => {
                self.strides
                    .extend([a, b].iter().filter(|it| it.mark == Mark::Setting).map(|it| it.print));
            }
            _ if orders && is_index(a) && b.mark == Mark::Setting => {
                self.threshold = Some(b);
                self.lengths.extend((self.lengths.len() < WISHES).then_some(b));
            }
            // A size that must be below some constant for the shader to do anything.
            _ if orders
                && b.origin == Origin::Exact
                && b.varies == 0
                && a.mark == Mark::Setting =>
            {
                if (3.0..a.sample).contains(&b.sample) {
                    self.note_mode(a, b.sample - 1.0);
                }
            }
            _ if orders
                && a.varies == LANE | 1
                && a.with(b).origin == Origin::Exact
                && b.varies == 0 =>
            {
                self.bound.get_or_insert(b.sample as u32);
            }
            _ => {}
        }
    }

    /// An array of rows is taken to be as wide as the workgroup.
    pub(super) fn note_shared_index(&mut self, pointer: &Pointer, width: u32) {
        let lane = match pointer.path[..] {
            [index] => index.sample,
            [row, column] => row.sample * f64::from(width) + column.sample,
            _ => return,
        } as u32;
        if pointer.path.iter().all(|index| index.origin == Origin::Exact)
            && self.neighbours.len() < 4 * WISHES
            && !self.neighbours.contains(&lane)
        {
            self.neighbours.push(lane);
        }
    }
}

pub(crate) fn find(shader: &Shader, one_workgroup: bool) -> Report {
    let [sizing, _] = used_overrides(shader);
    let mut study = Study {
        shader,
        workgroup_size: shader.entry().workgroup_size,
        one_workgroup,
        sizing,
        effects: Default::default(),
        hints: Hints::default(),
        steps: 0,
    };
    for (axis, side) in shader.entry().workgroup_size_overrides.into_iter().flatten().enumerate() {
        if let Some(side) = side {
            let side =
                Machine::new(&mut study, World::default(), Invocation::default()).constant(side);
            study.workgroup_size[axis] = (side.summary().sample as u32).max(1);
        }
    }

    let functions =
        shader.module.functions.iter().map(|(_, it)| it).chain([&shader.entry().function]);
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
    judge.report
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
