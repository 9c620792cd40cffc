//! Writes blocks, control flow, and the statements that follow no plan.

use std::ops::Range;

use super::{Family, Scope, Writer};

const PORTABLE_IDIOMS: &str = include_str!("idioms/portable.txt");
const MODEL_IDIOMS: &str = include_str!("idioms/model_only.txt");
const SUBGROUP_IDIOMS: &str = include_str!("idioms/subgroups.txt");

const ACCESS: &str = "‹o[X] = 1u; ¦ o[X] += 1u; ¦ s[X] = t; ¦ s[X] += s[X]; ¦ sum += ‹a¦o¦s›[X];
    ¦ { let i = X; ‹if i < arrayLength(&o) { o[i] += 1u; } ¦ if i < 16u { s[i] = 1u; }› }›";
const BARRIER: &str =
    "‹workgroupBarrier(); ¦ workgroupBarrier(); ¦ storageBarrier(); ¦ if t == 0u { k = w.x; }›";
/// The schedule decides what these do, or a compiler may drop them.
const MODEL_ACCESS: &str = "‹kept = s[X]; ¦ _ = ‹a¦o›[X];
    ¦ ‹¦kept =› atomic‹Add¦Sub¦And¦Or¦Xor¦Min¦Max¦Exchange›(&‹total¦next¦counters[X]¦bins[X]›, E);
    ¦ ‹¦kept = atomicLoad(&next);› atomicStore(&‹total¦next¦counters[X]¦bins[X]›, E);›";
const ASSIGNMENT: &str = "‹# = E; ¦ # += C; ¦ # += U; ¦ # /= 2u; ¦ # *= 2u; ¦ advance(&#, C);›";

/// The start, the test and the step of a loop whose counter is `#`.
const SCALING: &str =
    "‹C; # > 0u; # >>= 1u ¦ 1u; # < C; # *= 2u ¦ U; # > 0u; # /= 2u ¦ E; # < U; # *= 2u›";
const COUNTING: &str = "‹0u; # < C; #++ ¦ 0u; # < U; #++ ¦ I; # < U; # += C ¦ E; # <= E; # += U
    ¦ g.x; # < U; # += n.x * 4u ¦ U; # > 0u; #-- ¦ U - 1u; # < U; #--›";
/// A loop that counts in such long steps wraps around within a few turns.
const WRAPPING: &str = "‹E; # < U; # += ¦ E; # <= U; # += ¦ U; # >= E; # -= ¦ 0u; # != U; # +=
    ¦ E; i32(#) < p.w; # +=› ‹0x10000000u¦0x30000000u¦0x40000000u›";

/// Each is a line of comment that names it, and a template.
pub(super) fn idioms(is_for_device: bool, has_subgroups: bool) -> Vec<&'static str> {
    let files = match (is_for_device, has_subgroups) {
        (true, _) => &[PORTABLE_IDIOMS][..],
        (false, false) => &[PORTABLE_IDIOMS, MODEL_IDIOMS],
        (false, true) => &[SUBGROUP_IDIOMS],
    };
    // The first paragraph says what the file is for.
    files.iter().flat_map(|file| file.split("\n\n").skip(1)).collect()
}

impl Writer {
    pub(super) fn statements(&mut self, count: Range<u32>) -> String {
        (0..self.rng.u32(count)).map(|_| self.statement() + "\n").collect()
    }

    /// The statements of an inner block.
    pub(super) fn block(&mut self) -> String {
        self.scoped(|writer| {
            writer.scope.depth = writer.scope.depth.saturating_sub(1);
            writer.statements(1..writer.scope.depth + 2)
        })
    }

    pub(super) fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.scope.clone();
        let text = write(self);
        self.scope = outer;
        text
    }

    /// Declares a function whose body is a template, and gives a call to it.
    pub(super) fn helper(&mut self, body: &str) -> String {
        let body = self.scoped(|writer| {
            let Scope { depth, may_diverge, .. } = writer.scope;
            writer.scope = Scope { depth, may_diverge, ..Scope::default() };
            writer.fill(body)
        });
        self.declare_function(&body)
    }

    fn statement(&mut self) -> String {
        let family = *self.pick(self.families);
        let nests = if family == Family::Planned { 2 } else { 4 };
        if self.scope.depth > 0 && self.rng.u32(..10) < nests {
            return self.scoped(Self::control_flow);
        }
        match family {
            Family::Planned => self.planned_statement(),
            Family::Arithmetic => self.arithmetic(),
            Family::Careless => match self.rng.u32(..8) {
                0 if self.allows_barrier() => self.fill(BARRIER),
                1 | 2 if !self.is_for_device => self.fill(MODEL_ACCESS),
                _ => self.fill(ACCESS),
            },
            Family::Idiom => {
                let idiom = self.pick(idioms(self.is_for_device, self.has_subgroups));
                let (name, template) = idiom.split_once('\n').unwrap();
                format!("{{ {name}\n{}\n}}", self.fill(template))
            }
        }
    }

    /// The prover must notice a barrier that not all reach, but a device might hang on one.
    fn allows_barrier(&self) -> bool {
        !self.is_for_device || !self.scope.may_diverge
    }

    fn arithmetic(&mut self) -> String {
        let variables = self.scope.names.iter().filter(|name| name.starts_with('v'));
        let variable = self.rng.choice(Vec::from_iter(variables.cloned()));
        let variable = variable.filter(|_| !self.has_short_loops);
        let is_careless = self.has(Family::Careless);
        match self.rng.u32(..if is_careless { 5 } else { 10 }) {
            0 | 1 if let Some(variable) = &variable => self.fill(ASSIGNMENT).replace('#', variable),
            0..3 => {
                let can_load = is_careless && self.allows_barrier() && self.rng.u32(..6) == 0;
                let value = if can_load { "workgroupUniformLoad(&k)" } else { "E" };
                let value = self.fill_to(value, 3);
                let (keyword, initial) = self.pick([("var", 'v'), ("let", 'c')]);
                format!("{keyword} {} = {value};", self.declare(initial))
            }
            3 if self.scope.is_in_loop => self.fill("if B { ‹break¦continue¦return›; }"),
            3 => self.fill("if B { return; }"),
            _ => self.fill_to("show(E);", 3),
        }
    }

    fn declare(&mut self, initial: char) -> String {
        self.variables += 1;
        self.scope.names.push_mut(format!("{initial}{}", self.variables)).clone()
    }

    fn control_flow(&mut self) -> String {
        self.scope.may_diverge = true;
        let is_planned = self.families == [Family::Planned];
        let selector = if is_planned { "N % 4u" } else { "E" };
        match self.rng.u32(..8) {
            0..3 => self.fill("if B {\nS} ‹¦¦else {\nS}›"),
            3 => self.fill(&format!(
                "switch {selector} {{\ncase 0u, 2u: {{\nS}}\ndefault: {{\n‹¦S›}}\n}}"
            )),
            4 => self.helper("if B { return; }\nS"),
            _ if is_planned => self.fill(
                "‹for (var turn = 0u; turn < N % 3u; turn++) {\nS}
                ¦ { var turn = 0u; loop {\nif B { continue; }\n\
                continuing { turn++;\nS break if turn == 2u; } } }›",
            ),
            _ => self.repetition(),
        }
    }

    fn repetition(&mut self) -> String {
        let header = match self.rng.u32(..3) {
            0 => SCALING,
            _ if self.has_short_loops => WRAPPING,
            _ => COUNTING,
        };
        let header = self.fill_to(header, 1);
        let counter = self.declare('v');
        let header = header.replace('#', &counter);
        self.scope.is_in_loop = true;
        if self.rng.u32(..4) > 0 {
            return format!("for (var {counter} = {header}) {{\n{}}}", self.block());
        }
        // A value from the start of a turn is used after the counter that it may come from has moved.
        let [start, test, step] = header.split(';').collect::<Vec<_>>()[..] else { unreachable!() };
        let value = self.fill("‹E ¦ (# + E) ¦ pick(#, E)›").replace('#', &counter);
        let early = self.declare('c');
        let body = self.block();
        let is_stored = self.has(Family::Careless) && self.rng.u32(..3) == 0;
        let late = if is_stored { "if # < 16u { s[#] = 1u; }" } else { "show(#‹¦+ E›);" };
        let late = self.fill_to(late, 1).replace('#', &early);
        format!(
            "var {counter} = {start};\nloop {{\nlet {early} = {value};\n{body}\
             continuing {{ {step}; {late} break if !({test}); }}\n}}"
        )
    }
}
