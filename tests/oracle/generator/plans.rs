//! Writes the statements of [`Family::Planned`](super::Family::Planned).
//!
//! They follow a [`Plan`] for each array, guard each index, and change plans only at barriers. All
//! that they load from writable memory goes into `sum`, which decides no index and no branch. So
//! every schedule makes the same accesses, whatever races or strays.

use super::Writer;
use super::arrays::{ARRAYS, Part, Plan, Space};

/// An access that cannot race: to an invocation's own memory, a value, a uniform or an atomic.
const UNSHARED_ACCESS: &str = "‹notes[?4] = sum;\nsum += notes[1]; ¦ sum += notes[?4];
    ¦ { var own = array(sum, me, 3u);\nown[?3] += 2u;\nsum += own[2]; }
    ¦ { var own = array(sum, me);\nbump(&own, u32(?2));\nsum += own[0]; }
    ¦ { var own = vec3(sum);\nown[?3] = me;\nsum += own.y; }
    ¦ sum += array(me, sum, lane)[?3]; ¦ sum += vec2(me, sum)[?2];
    ¦ sum += select(1u, a[me - 1u] * 3u, me - 1u < arrayLength(&a) «¦ || a[0] == 1u»);
    ¦ sum += PRIMES[?4]; ¦ sum += params.weights[?3][?4];
    ¦ atomic‹Add¦Sub›(&counters[?4], sum);
    ¦ atomic‹Max(&table.most¦Min(&table.least¦And(&table.mask¦Xor(&table.parity›, sum);›";

/// One invocation tells the others a value.
const BROADCAST: &str = "«if lane == params.shift % LANES { chosen.y = sum; }
    ¦ chosen.y = 1u; ¦ if lane < 2u { chosen[lane] = sum; }»
sum += «workgroupUniformLoad(&chosen)¦chosen».y;";

const HISTOGRAM: &str = "atomicAdd(&bins[?4], sum);\nworkgroupBarrier();
sum += atomicLoad(&bins[?4]);\nworkgroupBarrier();";

/// Near misses of the index `#`, in an array that `@` invocations share.
const WRONG_INDEX: &str = "‹(#) / 2u ¦ (# + 1u) % @ ¦ (# + LANES) % @ ¦ (#) % LANES
    ¦ select(#, 0u, me == params.shift % threads)›";

impl Writer {
    pub(super) fn planned_statement(&mut self) -> String {
        match self.rng.u32(..if self.scope.may_diverge { 10 } else { 16 }) {
            0..7 => self.access(),
            7..10 => self.fill(UNSHARED_ACCESS),

            10..12 if self.scope.depth > 0 => self.uniform_block(),
            12 => {
                self.draw_plans(Space::Workgroup);
                let template = self.pick([BROADCAST, HISTOGRAM]);
                self.fill(template)
            }
            _ => {
                let space = ARRAYS[self.pick(self.arrays.clone())].space;
                self.draw_plans(space);
                self.fill(barrier(space))
            }
        }
    }

    fn draw_plans(&mut self, space: Space) {
        for (array, plan) in ARRAYS.iter().zip(&mut self.plans) {
            if array.space == space && plan.is_by_workgroup {
                *plan = Plan::random(&mut self.rng, true);
            }
        }
    }

    /// A block that ends with the plans that it began with, so that it can run any number of times.
    fn uniform_block(&mut self) -> String {
        let plans = self.plans.clone();
        let mut body = match self.rng.u32(..3) {
            0 => self.helper("S S") + "\n",
            _ => self.fill("S S"),
        };
        for space in [Space::Storage, Space::Workgroup] {
            let has_changed =
                |&array: &usize| ARRAYS[array].space == space && plans[array] != self.plans[array];
            if self.arrays.iter().any(has_changed) {
                body += &self.fill(barrier(space));
            }
        }
        self.plans = plans;
        let start = self.fill(
            "‹for (var turn = 0u; turn < params.turns; turn++)
            ¦ for (var half = 4u; half > 0u; half /= 2u) ¦ if w.x % 2u == 0u ¦ ›",
        );
        format!("{start} {{\n{body}}}")
    }

    /// Reads or writes a part of an element of a shared array.
    fn access(&mut self) -> String {
        let position = self.pick(self.arrays.clone());
        let array = &ARRAYS[position];
        let plan = self.plans[position].clone();
        let mut part = *self.pick(array.parts);
        while plan.is_split && plan.owned.is_some() && part.place.is_none() {
            part = *self.pick(array.parts);
        }
        let mut index = self.fill(&plan.index(array.space, part));
        let mut writes = plan.owned.is_some() && self.rng.u32(..3) > 0;
        if self.slips() {
            let size = if array.space == Space::Storage { "threads" } else { "LANES" };
            match self.rng.u32(..6) {
                0 => part = *self.pick(array.parts),
                _ => index = self.fill(WRONG_INDEX).replace('@', size).replace('#', &index),
            }
            writes |= self.rng.u32(..4) > 0;
        }

        let element = array.element.replace('#', "i");
        let place = element.clone() + &self.fill(part.suffix);
        let mut guard = format!("i < {}", array.len);
        if self.slips() {
            index += &self.fill(" + ‹1u ¦ LANES / 2u ¦ (me & 1u) * 0x40000000u›");
            guard = self.pick([guard.replace('<', "<="), "true".into(), "true".into()]);
        }
        guard += &self.fill("‹¦¦¦¦¦¦ && a[0] % 2u == 0u ¦ && a[me % 8u] > 2u›");
        let word = part.to_word.replace('#', &place);
        let statement =
            if writes { self.write(part, &place) } else { format!("sum = sum * 3u + {word};") };
        match self.rng.u32(..5) {
            0 => self
                .helper(&format!("let i = {index};\nif !({guard}) {{ return; }}\n{statement}\n")),
            // WGSL has no pointer to a vector's component, so this points to the element.
            1 => {
                let statement = statement.replace(&element, "(*element)");
                let lets = format!("let i = {index};\nlet element = &{element};");
                format!("{{ {lets}\nif {guard} {{\n{statement} }} }}")
            }
            2 if !writes => format!("{{ let i = {index};\nsum += u32({guard} && {word} > 9u); }}"),
            _ => format!("{{ let i = {index}; if {guard} {{\n{statement} }} }}"),
        }
    }

    fn write(&mut self, part: Part, place: &str) -> String {
        let word = self.pick(["sum + me", "sum ^ 5u", "7u"]);
        let can_add = part.from_word == "#";
        let operator = if can_add && self.rng.bool() { "+=" } else { "=" };
        format!("{place} {operator} {};", part.from_word.replace('#', word))
    }
}

fn barrier(space: Space) -> &'static str {
    match space {
        Space::Storage => "«storageBarrier(); ¦ workgroupBarrier(); ¦ workgroupBarrier(); ¦ »",
        Space::Workgroup => "«workgroupBarrier(); ¦ storageBarrier(); ¦ storageBarrier(); ¦ »",
    }
}
