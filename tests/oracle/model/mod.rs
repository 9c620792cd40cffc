//! What one dispatch does, by the WGSL specification and by brute force.
//!
//! The model interprets naga's IR. Workgroups run one after another. Within one, each invocation
//! runs to its next barrier, and then all go on. Every access is logged, and at the end each pair
//! of accesses to a place is compared (`races.rs` has the rules).
//!
//! That is one schedule of many. Its verdict holds for all of them if no address and no branch
//! depends on a value from a race, from a stray load or from the order of atomics.
//!
//! It shares no code with the library's analyses, and works out overrides without naga. It knows
//! only the parts of WGSL that the tests use, and panics on any other.

mod arithmetic;
mod invocation;
mod memory;
mod races;
mod subgroups;
#[cfg(test)]
mod tests;
mod value;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use wgpu_barrier_shader::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wgpu_barrier_shader::naga::{
    self, AddressSpace, ArraySize, Expression, GlobalVariable, Module, Span, TypeInner,
};

use invocation::{Invocation, State};
use memory::Variable;
pub use subgroups::{Mapping, Subgroups};
use value::Value;

/// Well below the 65,535 turns after which lavapipe cuts a shader's loops short.
const MOST_TURNS: u32 = 5000;

/// The words of each binding, by its name in WGSL.
pub type Buffers = BTreeMap<String, Vec<u32>>;

/// An entry point.
#[derive(Clone, Debug)]
pub struct Program {
    pub text: String,
    pub entry: &'static str,
    pub overrides: Vec<(&'static str, f64)>,
}

/// What one dispatch is given.
#[derive(Clone, Debug)]
pub struct Call {
    pub workgroups: [u32; 3],
    pub buffers: Buffers,
    pub subgroups: Subgroups,
    /// The turns of all its loops after which an invocation is given up.
    pub most_turns: u32,
}

/// What a dispatch did. Lines count from 1.
#[derive(Debug, Default)]
pub struct Verdict {
    /// The lines of each two accesses that race, in both orders.
    pub races: BTreeSet<[u32; 2]>,
    /// Those of them that are not two stores of one constant.
    pub harmful_races: BTreeSet<[u32; 2]>,
    /// The lines of each two atomic accesses that lose an update, in both orders.
    pub lost_updates: BTreeSet<[u32; 2]>,
    /// The lines that access something out of bounds, or that make the pointer for such an access.
    pub strays: BTreeSet<u32>,
    /// Those of them that write, or whose value a statement has used.
    pub used_strays: BTreeSet<u32>,
    /// Those of them whose value a `select` has not chosen.
    pub dropped_strays: BTreeSet<u32>,
    /// The writable buffers in which something was never stored to.
    pub unfilled: BTreeSet<String>,
    /// The storage buffers that the shader can write, as it left them.
    pub outputs: Buffers,
}

/// Why a dispatch did not end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stuck {
    /// An invocation went round its loops more often than the call allows.
    InLoop,
    /// The invocations of a workgroup did not all come to the same barrier.
    AtBarrier,
}

/// An entry point that is ready to run.
pub struct Model {
    /// Has only that entry point and what it uses. Its sizes depend on no override.
    module: Module,
    overrides: Vec<(&'static str, f64)>,
    line_starts: Vec<usize>,
    /// The atomic operations whose results the shader uses.
    used_atomics: Vec<Span>,
}

/// What all invocations of a dispatch share.
struct Dispatch<'a> {
    model: &'a Model,
    workgroups: [u32; 3],
    subgroups: Subgroups,
    most_turns: u32,
    strays: RefCell<BTreeSet<u32>>,
    used_strays: RefCell<BTreeSet<u32>>,
    dropped_strays: RefCell<BTreeSet<u32>>,
}

impl Program {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), entry: "main", overrides: Vec::new() }
    }
}

impl Call {
    pub fn new(workgroups: [u32; 3], buffers: Buffers) -> Self {
        Self { workgroups, buffers, subgroups: Subgroups::default(), most_turns: MOST_TURNS }
    }
}

impl Verdict {
    /// Whether it neither races nor strays, even harmlessly. It may still lose an update.
    pub fn is_clean(&self) -> bool {
        self.races.is_empty() && self.strays.is_empty()
    }
}

impl Model {
    pub fn new(program: &Program) -> Self {
        let text = &program.text;
        let mut module = naga::front::wgsl::parse_str(text)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(text)));
        let info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(&module)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(text)));
        let used_atomics = used_atomics(&module, &info);
        module.entry_points.retain(|entry| entry.name == program.entry);
        naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
        let later_starts = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = std::iter::once(0).chain(later_starts).collect();
        let model =
            Self { module, overrides: program.overrides.clone(), line_starts, used_atomics };
        Self { module: model.with_fixed_sizes(), ..model }
    }

    /// The module, with a number for each size of an array or a workgroup that an override gives.
    fn with_fixed_sizes(&self) -> Module {
        let dispatch = Dispatch::new(self, &Call::new([1; 3], Buffers::new()));
        let host = Invocation::without_variables(&dispatch);
        let mut module = self.module.clone();
        let entry = &mut module.entry_points[0];
        let sides = entry.workgroup_size_overrides.take().unwrap_or_default();
        for (side, given) in entry.workgroup_size.iter_mut().zip(sides) {
            *side = given.map_or(*side, |given| host.constant(given).bits());
        }
        for (handle, ty) in self.module.types.iter() {
            let mut fixed = ty.clone();
            if let TypeInner::Array { size, .. } = &mut fixed.inner
                && let ArraySize::Pending(len) = *size
            {
                *size = ArraySize::Constant(host.overridden(len).bits().try_into().unwrap());
                // Types must stay distinct.
                fixed.name = Some(format!("{handle:?}"));
                module.types.replace(handle, fixed);
            }
        }
        module
    }

    pub fn workgroup_size(&self) -> [u32; 3] {
        self.module.entry_points[0].workgroup_size
    }

    /// Whether the line is in the entry point or in a function that it may call.
    pub fn has_code_on(&self, line: u32) -> bool {
        let helpers = self.module.functions.iter().map(|(_, function)| function);
        helpers.chain([&self.module.entry_points[0].function]).any(|function| {
            let whole = Span::total_span(function.body.span_iter().map(|(_, &span)| span));
            let end = whole.to_range().map_or(0, |range| range.end as u32);
            (self.line(whole)..=self.line(Span::new(end, end))).contains(&line)
        })
    }

    pub fn run(&self, call: &Call) -> Result<Verdict, Stuck> {
        let dispatch = Dispatch::new(self, call);
        let initial = |global: &GlobalVariable| {
            let words =
                if global.binding.is_some() { &call.buffers[name(global)][..] } else { &[] };
            Variable::new(global.space, Value::from_words(&self.module, global.ty, words))
        };
        let mut variables: Vec<_> = self.globals().map(initial).collect();
        let mut verdict = Verdict::default();
        for workgroup in points(call.workgroups) {
            dispatch.run_workgroup(workgroup, &variables)?;
            for (global, variable) in self.globals().zip(&mut variables) {
                if global.space == AddressSpace::WorkGroup {
                    variable.judge(&mut verdict);
                    *variable = initial(global);
                }
            }
        }

        for (global, variable) in self.globals().zip(&variables) {
            if variable.is_writable_storage() {
                variable.judge(&mut verdict);
                verdict.unfilled.extend((!variable.is_filled()).then(|| name(global).into()));
                let mut words = call.buffers[name(global)].clone();
                variable.value().write_words(&self.module, global.ty, &mut words);
                verdict.outputs.insert(name(global).into(), words);
            }
        }
        Ok(Verdict {
            strays: dispatch.strays.into_inner(),
            used_strays: dispatch.used_strays.into_inner(),
            dropped_strays: dispatch.dropped_strays.into_inner(),
            ..verdict
        })
    }

    fn globals(&self) -> impl Iterator<Item = &GlobalVariable> {
        self.module.global_variables.iter().map(|(_, global)| global)
    }

    /// The line on which `span` starts, or 0 if naga made the code up.
    fn line(&self, span: Span) -> u32 {
        let Some(range) = span.to_range() else { return 0 };
        self.line_starts.partition_point(|&start| start <= range.start) as u32
    }
}

impl<'a> Dispatch<'a> {
    fn new(model: &'a Model, call: &Call) -> Self {
        let Call { workgroups, subgroups, most_turns, .. } = *call;
        let [strays, used_strays, dropped_strays] = Default::default();
        Self { model, workgroups, subgroups, most_turns, strays, used_strays, dropped_strays }
    }

    /// Each invocation is a future that is pending at each barrier and subgroup operation, so one
    /// poll of each takes the workgroup from one of those to the next.
    fn run_workgroup(&self, workgroup: [u32; 3], variables: &[Rc<Variable>]) -> Result<(), Stuck> {
        let size = self.model.workgroup_size();
        let invocations: Vec<_> = points(size)
            .zip(self.subgroups.seats(size.iter().product()))
            .map(|(local_id, seat)| Invocation::new(self, workgroup, local_id, seat, variables))
            .collect();
        let mut runs: Vec<_> =
            invocations.iter().map(|invocation| Box::pin(invocation.run())).collect();
        let mut context = Context::from_waker(Waker::noop());
        loop {
            for (invocation, run) in invocations.iter().zip(&mut runs) {
                if invocation.state.get() == State::Running
                    && let Poll::Ready(ended) = run.as_mut().poll(&mut context)
                {
                    ended?;
                }
            }
            if share_operands(&invocations) {
                continue;
            }
            let state = invocations[0].state.get();
            if invocations.iter().any(|invocation| invocation.state.get() != state) {
                return Err(Stuck::AtBarrier);
            }
            if state == State::Ended {
                return Ok(());
            }
            invocations.iter().for_each(|invocation| invocation.state.set(State::Running));
        }
    }
}

/// Lets each invocation that is at a subgroup operation go on, and says whether there was one. Those
/// of its subgroup that are at the same one take part, which in uniform control flow is all.
fn share_operands(invocations: &[Invocation<'_>]) -> bool {
    let mut paused: Vec<_> = invocations
        .iter()
        .filter(|invocation| matches!(invocation.state.get(), State::AtSubgroupOperation(_)))
        .collect();
    paused.sort_by_key(|invocation| invocation.seat.lane);
    for invocation in &paused {
        let peers = paused.iter().filter(|peer| {
            peer.seat.subgroup == invocation.seat.subgroup && peer.state == invocation.state
        });
        invocation.operands.set(peers.filter_map(|peer| peer.operand.borrow().clone()).collect());
    }
    paused.iter().for_each(|invocation| invocation.state.set(State::Running));
    !paused.is_empty()
}

/// A result is used if an expression or a statement refers to it. A name alone is no use.
fn used_atomics(module: &Module, info: &ModuleInfo) -> Vec<Span> {
    let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entries = module.entry_points.iter().enumerate();
    let entries =
        entries.map(|(position, entry)| (&entry.function, info.get_entry_point(position)));
    let mut spans = Vec::new();
    for (function, info) in helpers.chain(entries) {
        for (handle, expression) in function.expressions.iter() {
            if matches!(expression, Expression::AtomicResult { .. }) && info[handle].ref_count > 0 {
                spans.push(function.expressions.get_span(handle));
            }
        }
    }
    spans
}

fn name(global: &GlobalVariable) -> &str {
    global.name.as_deref().unwrap()
}

/// Every point of a box, with x changing fastest.
fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..width * height * depth).map(move |n| [n % width, n / width % height, n / (width * height)])
}
