//! Decides, before any of the kernel is rewritten, which variables get a shadow and of what kind, and
//! how the bits of a shadow word are shared out.

use std::collections::BTreeMap;

use naga::{AddressSpace, Barrier, Span, Statement};

use super::cells::Grain;
use super::constants::Constant;
use super::options::Options;
use super::program::{Global, Program};
use super::uses::{Change, Kind, Use, find_uses, stores_at_most_once};
use crate::model::piece::is_line_break;
use crate::model::sanitizer::layout::{SPACE_STORAGE, SPACE_TEXTURE, SPACE_WORKGROUP};
use crate::model::sanitizer::{Check, Extent, Line, Plan, Shadow, Variable};
use crate::model::{Rule, Subject};
use crate::walk::{ends, visit_statements};

/// Every bit for a line is one fewer for an invocation.
const MOST_LINE_BITS: u32 = 6;
/// The last number that there are bits for stands for every line that has none.
const LAST_LINE: usize = (1 << MOST_LINE_BITS) - 1;

pub(super) struct Survey {
    pub(super) plan: Plan,
    pub(super) shadowed: BTreeMap<Global, Shadowed>,
    pub(super) outputs: BTreeMap<Global, Output>,
    /// All the cells of workgroup memory that have a shadow.
    pub(super) workgroup_cells: u32,
    pub(super) atomic_loads: u32,
    /// The kinds of barrier that the kernel has.
    pub(super) barriers: Barrier,
    /// Those that a part of a workgroup may skip.
    pub(super) doubted_barriers: Vec<Span>,
    pub(super) workgroup_width: u32,
}

/// How the accesses to one variable are checked for races.
pub(super) struct Shadowed {
    /// Its position among the plan's variables.
    pub(super) index: usize,
    pub(super) space: usize,
    /// Whether the loads of its cells that are no atomics are checked, and whether the stores are.
    pub(super) checks_loads: bool,
    pub(super) checks_stores: bool,
    /// Whether two of those stores may meet.
    pub(super) allows_shared_writes: bool,
    pub(super) atomics: Option<Atomics>,
    /// The number of the line of each access, by its span.
    line_numbers: BTreeMap<(usize, usize), usize>,
}

/// How the atomics of a variable are checked.
pub(super) struct Atomics {
    /// The numbers of the operations that load from it.
    pub(super) loads: std::ops::Range<u32>,
    /// How many of those have been rewritten.
    pub(super) loads_seen: u32,
    pub(super) stores_only_constants: bool,
}

/// An `Out` whose writes are counted.
#[derive(Clone, Copy)]
pub(super) struct Output {
    /// Its position among the plan's variables.
    pub(super) index: usize,
    pub(super) grain: Grain,
}

impl Survey {
    pub(super) fn new(text: &str, program: &Program<'_>, options: &Options<'_>) -> Self {
        let workgroup_size = program.module.entry_points[0].workgroup_size;
        let lane_bits = bits_for(workgroup_size.iter().product());
        let (uses, barriers) = find_uses(program);
        let mut survey = Self {
            plan: Plan { lane_bits, line_bits: 1, ..Plan::default() },
            shadowed: BTreeMap::new(),
            outputs: BTreeMap::new(),
            workgroup_cells: 0,
            atomic_loads: 0,
            barriers,
            doubted_barriers: doubted_barriers(program, options),
            workgroup_width: workgroup_size[0],
        };
        for (global, _) in program.module.global_variables.iter() {
            let uses = uses.get(&global).map_or(&[][..], Vec::as_slice);
            survey.add_shadow(text, program, global, uses, options);
            survey.add_output(program, global, uses, options);
        }
        if barriers.contains(Barrier::SUB_GROUP) && !survey.shadowed.is_empty() {
            survey.gap("races within a subgroup, because the shader has a `subgroupBarrier`");
        }
        survey.share_workgroup_memory(options);
        survey
    }

    pub(super) fn has_shadow(&self, global: Global) -> bool {
        self.shadowed.contains_key(&global) || self.outputs.contains_key(&global)
    }

    /// Whether any access counts as the store of a constant.
    pub(super) fn has_constants(&self) -> bool {
        self.shadowed.values().any(|shadowed| {
            let lines = &self.plan.variables[shadowed.index].lines;
            shadowed.allows_shared_writes
                || shadowed.atomics.is_some()
                || lines.iter().any(|line| line.stores_a_constant)
        })
    }

    fn share_workgroup_memory(&mut self, options: &Options<'_>) {
        let mut spare =
            options.spare_workgroup_bytes.saturating_sub(16 * u32::from(options.is_folded));
        let mut take = |words: u32| {
            let rest = spare.checked_sub(words.saturating_mul(4).next_multiple_of(16));
            rest.map(|rest| spare = rest).is_some()
        };
        if !take(self.doubted_barriers.len() as u32) {
            self.doubted_barriers.clear();
            self.gap("barriers that a part of a workgroup skips, because workgroup memory is full");
        }
        if !take(self.workgroup_cells) {
            self.plan.workgroup_cells = self.workgroup_cells;
        }
    }

    /// Says that something is not checked.
    pub(super) fn gap(&mut self, what: impl Into<String>) {
        let what = what.into();
        if !self.plan.gaps.contains(&what) {
            self.plan.gaps.push(what);
        }
    }

    /// Says that something is checked.
    pub(super) fn check(&mut self, subject: Subject, name: &str, offset: Option<usize>) {
        if self.plan.checks.iter().all(|check| check.subject != subject) {
            self.plan.checks.push(Check { subject, offset, name: name.into(), is_once: false });
        }
    }

    fn add_shadow(
        &mut self,
        text: &str,
        program: &Program<'_>,
        global: Global,
        uses: &[Use],
        options: &Options<'_>,
    ) {
        let module = program.module;
        let variable = &module.global_variables[global];
        let (space, barrier, [read_rule, write_rule]) = match variable.space {
            AddressSpace::WorkGroup => {
                (SPACE_WORKGROUP, Barrier::empty(), [Rule::MissingBarrier; 2])
            }
            AddressSpace::Storage { .. } => {
                (SPACE_STORAGE, Barrier::STORAGE, [Rule::InPlaceRace, Rule::SharedWrite])
            }
            AddressSpace::Handle => {
                (SPACE_TEXTURE, Barrier::TEXTURE, [Rule::InPlaceRace, Rule::SharedWrite])
            }
            _ => return,
        };
        let name = program.name(global);
        let subject = Subject::Variable(name.clone().into());
        let is_doubted = options.doubts(&subject);
        let has = |kind| uses.iter().any(|used| used.kind == kind);
        let stores = Vec::from_iter(uses.iter().filter(|used| used.is_plain_store()));
        if is_doubted && has(Kind::Opaque) && program.is_written(global) {
            self.gap(format!("races on `{name}` {OPAQUE}"));
        }
        if is_doubted
            && space == SPACE_TEXTURE
            && has(Kind::Atomic(Change::TEXEL))
            && uses.len() > 1
        {
            self.gap(format!("races between the atomic and the plain accesses of `{name}`"));
        }

        let stores_one_constant = stores
            .iter()
            .all(|store| store.constant.is_some() && store.constant == stores[0].constant);
        let allows_shared_writes = options.allows(write_rule);
        let checks_loads = has(Kind::Load) && !options.allows(read_rule);
        let checks_stores = is_doubted
            && !stores.is_empty()
            && (checks_loads || !(allows_shared_writes || stores_one_constant));
        let atomics = self.atomics(uses, is_doubted, options).filter(|_| space != SPACE_TEXTURE);
        if !checks_stores && atomics.is_none() {
            return;
        }

        let ty = &module.types[variable.ty].inner;
        let extent = match space {
            SPACE_WORKGROUP => {
                let first = self.workgroup_cells;
                self.workgroup_cells += Grain::Vector.cells(module, ty) as u32;
                Extent::Workgroup { first }
            }
            _ => Grain::Vector.extent(module, ty),
        };
        let is_ordered = self.barriers.intersects(barrier);
        let is_a_scatter = space != SPACE_WORKGROUP
            && !(checks_loads || atomics.is_some() || is_ordered || options.is_thorough)
            && !self.barriers.contains(Barrier::SUB_GROUP)
            && stores.iter().all(|store| store.constant.is_none())
            && stores_at_most_once(program, global);
        let shadow =
            if is_a_scatter { Shadow::Writes } else { Shadow::Words(1 + u32::from(is_ordered)) };
        let (lines, line_numbers) = number_lines(text, uses, options);
        self.plan.line_bits = self.plan.line_bits.max(bits_for(lines.len() as u32 + 1));

        let first_write =
            uses.iter().find(|used| !matches!(used.kind, Kind::Load | Kind::Atomic(Change::None)));
        self.check(subject, &name, first_write.and_then(|used| options.start(used.span)));
        let shadowed = Shadowed {
            index: self.plan.variables.len(),
            space,
            checks_loads: checks_loads && checks_stores,
            checks_stores,
            allows_shared_writes,
            atomics,
            line_numbers,
        };
        self.shadowed.insert(global, shadowed);
        self.plan.variables.push(Variable { name, extent, shadow, lines, stores_one_constant });
    }

    /// There is none unless one of the operations can undo another.
    fn atomics(
        &mut self,
        uses: &[Use],
        is_doubted: bool,
        options: &Options<'_>,
    ) -> Option<Atomics> {
        let changes = Vec::from_iter(uses.iter().filter_map(|used| match used.kind {
            Kind::Atomic(change) => Some(change),
            _ => None,
        }));
        let loads = changes.iter().filter(|change| change.loads()).count() as u32;
        let overwrites = changes.contains(&Change::STORE);
        let updates = changes.iter().any(|change| ![Change::None, Change::STORE].contains(change));
        let stores_its_own = |used: &Use| {
            matches!(used.kind, Kind::Atomic(Change::Replace { .. })) && used.constant.is_none()
        };
        let stores_only_constants = !uses.iter().any(stores_its_own);
        let is_split = loads > 0 && !stores_only_constants;
        let can_lose = (is_doubted && (is_split || (overwrites && updates)))
            || (options.is_thorough && overwrites);
        if !can_lose || options.allows(Rule::SplitAtomic) {
            return None;
        }
        self.atomic_loads += loads;
        let loads = self.atomic_loads - loads..self.atomic_loads;
        Some(Atomics { loads, loads_seen: 0, stores_only_constants })
    }

    fn add_output(
        &mut self,
        program: &Program<'_>,
        global: Global,
        uses: &[Use],
        options: &Options<'_>,
    ) {
        let module = program.module;
        let name = program.name(global);
        let subject = Subject::Output(name.clone().into());
        if !options.doubts(&subject) {
            return;
        }
        if uses.iter().any(|used| used.kind == Kind::Opaque) {
            return self.gap(format!("whether all of `{name}` is written {OPAQUE}"));
        }
        let has_components = uses.iter().any(|used| used.kind == Kind::ComponentStore);
        let grain = if has_components { Grain::Scalar } else { Grain::Vector };
        let first_store =
            uses.iter().find(|used| !matches!(used.kind, Kind::Load | Kind::Atomic(Change::None)));
        self.check(subject, &name, first_store.and_then(|used| options.start(used.span)));
        self.outputs.insert(global, Output { index: self.plan.variables.len(), grain });
        let extent = grain.extent(module, &module.types[module.global_variables[global].ty].inner);
        let shadow = Shadow::Coverage;
        self.plan.variables.push(Variable {
            name,
            extent,
            shadow,
            lines: Vec::new(),
            stores_one_constant: false,
        });
    }
}

fn doubted_barriers(program: &Program<'_>, options: &Options<'_>) -> Vec<Span> {
    let mut spans = Vec::new();
    for (_, function, _) in program.functions() {
        visit_statements(&function.body, &mut |statement, span| match *statement {
            Statement::ControlBarrier(Barrier::SUB_GROUP) => {}
            Statement::ControlBarrier(_) | Statement::WorkGroupUniformLoad { .. } => {
                spans.push(span)
            }
            _ => {}
        });
    }
    let is_doubted = |span: &Span| options.doubts(&Subject::Barrier(options.end(*span)));
    spans.retain(|span| is_doubted(span) && !options.allows(Rule::DivergentBarrier));
    spans
}

const OPAQUE: &str =
    "by a cooperative matrix, or by a function that takes several textures in turn";

impl Use {
    fn is_plain_store(&self) -> bool {
        matches!(self.kind, Kind::Store | Kind::ComponentStore)
    }
}

impl Shadowed {
    pub(super) fn line_number(&self, span: Span) -> usize {
        let unknown = || self.line_numbers.values().max().map_or(0, |last| last + 1);
        self.line_numbers.get(&ends(span)).copied().unwrap_or_else(unknown).min(LAST_LINE)
    }
}

/// Gives a number to each constant that is stored, and then to each line that has another access.
fn number_lines(
    text: &str,
    uses: &[Use],
    options: &Options<'_>,
) -> (Vec<Line>, BTreeMap<(usize, usize), usize>) {
    #[derive(PartialEq)]
    enum Key<'a> {
        Constant(&'a Constant),
        LineAt(usize),
    }
    let line_of = |used: &Use| text[..ends(used.span).0].rfind(is_line_break).unwrap_or(0);
    let (constant, other): (Vec<_>, Vec<_>) = uses.iter().partition(|used| used.constant.is_some());
    let mut firsts = Vec::<(Key<'_>, usize)>::new();
    let mut lines = Vec::new();
    let mut numbers = BTreeMap::new();
    for used in constant.into_iter().chain(other) {
        let key = used.constant.as_ref().map_or(Key::LineAt(line_of(used)), Key::Constant);
        let number = firsts.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            let stores_a_constant = used.constant.is_some();
            lines.push(Line { offset: options.start(used.span), stores_a_constant });
            firsts.push((key, line_of(used)));
            firsts.len() - 1
        });
        if firsts[number].1 != line_of(used) {
            lines[number].offset = None;
        }
        numbers.insert(ends(used.span), number);
    }
    lines.truncate(LAST_LINE);
    (lines, numbers)
}

/// The bits that it takes to number so many things.
fn bits_for(count: u32) -> u32 {
    count.next_power_of_two().ilog2()
}
