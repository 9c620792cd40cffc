//! Writes the statements that access memory, with their indices and guards.

use super::{SCATTERED, Writer};
use crate::random::arrays::{ARRAYS, Part, Plan, Space};

impl Writer {
    /// An access that cannot race: to an invocation's own memory, a value, a uniform or an atomic.
    pub(super) fn unshared_access(&mut self) -> String {
        let statement = self.pick([
            "notes[?4] = sum;\nsum += notes[1];",
            "sum += notes[?4];",
            "{ var own = array(sum, me, 3u);\nown[?3] += 2u;\nsum += own[2]; }",
            "{ var own = array(sum, me);\nbump(&own, u32(?2));\nsum += own[0]; }",
            "{ var own = vec3(sum);\nown[?3] = me;\nsum += own.y; }",
            "sum += array(me, sum, lane)[?3];",
            "sum += vec2(me, sum)[?2];",
            "sum += PRIMES[?4];",
            "sum += params.weights[?3][?4];",
            "atomicAdd(&counters[?4], sum);",
            "atomicMax(&table.total, sum);",
        ]);
        self.fill_indices(statement) + "\n"
    }

    /// Puts an index in place of each `?N`, which stands for any below that digit.
    fn fill_indices(&mut self, code: &str) -> String {
        let Some((before, rest)) = code.split_once('?') else { return code.into() };
        let (len, after) = rest.split_at(1);
        let index = self.index_below(len.parse().unwrap());
        format!("{before}{index}{}", self.fill_indices(after))
    }

    pub(super) fn index_below(&mut self, len: u32) -> String {
        let number = self.pick(SCATTERED);
        let right = self.pick(["# % N", "min(#, N - 1u)", "i32(# % N)"]);
        let wrong = self.pick([
            "# % (N + 1u)",
            "min(#, N)",
            "i32(# % N) - 1",
            "select(0u, 1u << 30u, # == 1u)",
        ]);
        let index = if self.slips() { wrong } else { right };
        index.replace('N', &format!("{len}u")).replace('#', number)
    }

    /// Reads or writes a part of an element of a shared array.
    pub(super) fn access(&mut self) -> String {
        let position = self.pick(self.arrays.clone());
        let array = &ARRAYS[position];
        let plan = self.plans[position].clone();
        let mut part = *self.pick(array.parts);
        while plan.is_split && plan.owned.is_some() && part.place.is_none() {
            part = *self.pick(array.parts);
        }
        let mut index = self.index(array.space, &plan, part);
        let mut writes = plan.owned.is_some() && self.rng.u32(..3) > 0;
        if self.slips() {
            let size = if array.space == Space::Storage { "threads" } else { "LANES" };
            match self.rng.u32(..6) {
                0 => index = format!("({index}) / 2u"),
                1 => index = format!("({index} + 1u) % {size}"),
                2 => index = format!("({index} + LANES) % {size}"),
                3 => index = format!("({index}) % LANES"),
                4 => index = format!("select({index}, 0u, me == params.shift % threads)"),
                _ => part = *self.pick(array.parts),
            }
            writes |= self.rng.bool();
        }

        let place = array.element.replace('#', "i") + &self.fill_indices(part.suffix);
        let mut guard = format!("i < {}", array.len);
        if self.rng.bool() && self.slips() {
            index += self.pick([" + 1u", " + LANES / 2u", " + (me & 1u) * 0x40000000u"]);
            guard = self.pick([guard.replace('<', "<="), "true".into(), "true".into()]);
        }
        let statement = if writes { self.write(part, &place) } else { read(part, &place) };
        match self.rng.u32(..5) {
            0 => {
                let body = format!("if !({guard}) {{ return; }}\n{statement}\n");
                format!("{}({index});\n", self.function("(i: u32)", &body))
            }
            // WGSL has no pointer to a vector's component, so this points to the element.
            1 => {
                let element = array.element.replace('#', "i");
                let statement = statement.replace(&element, "(*element)");
                let lets = format!("let i = {index};\nlet element = &{element};");
                format!("{{ {lets}\nif {guard} {{\n{statement} }} }}\n")
            }
            2 if !writes => {
                let word = part.to_word.replace('#', &place);
                format!("{{ let i = {index};\nsum += u32({guard} && {word} > 9u); }}\n")
            }
            _ => format!("{{ let i = {index}; if {guard} {{\n{statement} }} }}\n"),
        }
    }

    /// An index at which the plan lets the invocation access this part.
    fn index(&mut self, space: Space, plan: &Plan, part: Part) -> String {
        let size = if plan.is_by_workgroup { "LANES" } else { "threads" };
        let start = if plan.is_by_workgroup && space == Space::Storage { "first + " } else { "" };
        match (plan.owned, part.place) {
            (Some(owned), Some(place)) if plan.is_split => {
                format!("{start}({owned} + {place}u) % {size}")
            }
            (Some(owned), _) => format!("{start}{owned}"),
            (None, _) => {
                let number =
                    self.pick(SCATTERED.into_iter().chain(["params.shift"]).collect::<Vec<_>>());
                format!("{start}{number} % {size}")
            }
        }
    }

    fn write(&mut self, part: Part, place: &str) -> String {
        let word = self.pick(["sum + me", "sum ^ 5u", "7u"]);
        let can_add = part.from_word == "#";
        let operator = if can_add && self.rng.bool() { "+=" } else { "=" };
        format!("{place} {operator} {};", part.from_word.replace('#', word))
    }
}

fn read(part: Part, place: &str) -> String {
    format!("sum = sum * 3u + {};", part.to_word.replace('#', place))
}
