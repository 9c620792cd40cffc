//! What one run suggests for the next: which worlds and which lanes are worth a look.

use std::collections::BTreeSet;

use naga::{BinaryOperator as Op, GlobalVariable, Handle};

use super::value::{LANE, Mark, Number, Origin, Pointer};
use super::world::{Pin, Role, World};

/// How many worlds the first runs may ask for.
const WISHES: usize = 4;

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
    pub(super) neighbours: Vec<u32>,
    /// A constant that a global index was compared with.
    pub(super) bound: Option<u32>,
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

    pub(super) fn next_world(&mut self) -> Option<World> {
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
                && a.mark == Mark::Setting
                && (3.0..a.sample).contains(&b.sample) =>
            {
                self.note_mode(a, b.sample - 1.0);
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
