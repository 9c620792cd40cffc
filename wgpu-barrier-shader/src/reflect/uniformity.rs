//! What a browser needs to be uniform: the same for all the invocations of a workgroup.
//!
//! A browser refuses a shader unless it can prove that a whole workgroup reaches each barrier
//! together, and a whole subgroup each subgroup operation. In that proof, a load from a `read`
//! binding is as uniform as its address, and a load from a `read_write` one is never uniform. So a
//! binding cannot be widened there if a barrier depends on what is loaded from it.
//!
//! This follows <https://www.w3.org/TR/WGSL/#uniformity>. Each function becomes a graph. A *node*
//! stands for a value, or for the fact that control reaches some point, and has an edge to each
//! node that it depends on. A variable gets a new node with each store and wherever paths meet.
//! The leaves are the [`Input`]s. The inputs that a function's barriers and results reach are its
//! [`Summary`], which stands in for it at each call.
//!
//! A missing edge is the safe mistake, for it leaves the refusal to the browser, and never refuses
//! what a browser would run.

use std::collections::BTreeMap;

use naga::{
    Barrier, Block, Expression, Function, GatherMode, GlobalVariable, Handle, Module, Span,
    Statement, SwitchCase,
};

use super::EntryPoint;
use crate::walk::{functions, operands, pointer_root, visit_statements};

/// Each branch copies the node of each variable. A function with more statements times variables
/// than this is left to the browser.
const MAX_WORK: usize = 1 << 20;

/// The invocations that must reach a statement together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Those of a barrier.
    Workgroup,
    /// Those of a subgroup operation.
    Subgroup,
}

/// Something that a statement depends on, and that may differ between invocations.
#[derive(Clone, Copy)]
pub(crate) enum Cause<'a> {
    /// What is read from a module-scope variable.
    Global(Handle<GlobalVariable>),
    /// An argument of an entry point.
    Argument(&'a naga::FunctionArgument),
    /// The result of a subgroup operation, which is at best the same within a subgroup.
    SubgroupResult,
}

/// Each thing that must be uniform in `scope`, and a statement that needs it to be.
///
/// A browser checks the whole module, so this does not depend on which entry point is run.
pub(crate) fn uniformity_needs<'a>(entry: &EntryPoint<'a>, scope: Scope) -> Vec<(Cause<'a>, Span)> {
    let mut needs = Vec::new();
    // A diagnostic filter can turn this check off, and naga does not record the filter.
    let is_off = scope == Scope::Subgroup && entry.source.text().contains("subgroup_uniformity");
    if is_off || !functions(entry.module).any(|(_, function)| has_collective(function, scope)) {
        return needs;
    }
    let mut analysis = Analysis { module: entry.module, scope, summaries: BTreeMap::new() };
    for (handle, function) in functions(entry.module) {
        let mut summary = analysis.summarise(function);
        // What is the same for every caller is not passed on to them.
        summary.required.retain(|&input, &mut span| {
            let cause = match input {
                Input::Global(global) => Cause::Global(global),
                Input::SubgroupResult => Cause::SubgroupResult,
                Input::Argument(position) if handle.is_none() => {
                    Cause::Argument(&function.arguments[position])
                }
                Input::Call | Input::Argument(_) | Input::Pointee(_) => return true,
            };
            needs.push((cause, span));
            false
        });
        if let Some(handle) = handle {
            analysis.summaries.insert(handle, summary);
        }
    }
    needs
}

/// Each module-scope variable whose contents must be uniform, and a statement that needs them to be.
pub(crate) fn bindings_that_must_be_uniform(
    entry: &EntryPoint<'_>,
) -> BTreeMap<Handle<GlobalVariable>, Span> {
    let mut found = BTreeMap::new();
    for scope in [Scope::Workgroup, Scope::Subgroup] {
        for (cause, span) in uniformity_needs(entry, scope) {
            if let Cause::Global(global) = cause {
                found.entry(global).or_insert(span);
            }
        }
    }
    found
}

/// Most shaders have nothing that must be uniform, and need no graph.
fn has_collective(function: &Function, scope: Scope) -> bool {
    let mut found = false;
    visit_statements(&function.body, &mut |statement, _| {
        found |= scope_of(statement) == Some(scope);
    });
    found
}

/// Who must reach a statement together, if anybody must.
fn scope_of(statement: &Statement) -> Option<Scope> {
    match statement {
        Statement::ControlBarrier(Barrier::SUB_GROUP)
        | Statement::SubgroupBallot { .. }
        | Statement::SubgroupGather { .. }
        | Statement::SubgroupCollectiveOperation { .. } => Some(Scope::Subgroup),
        Statement::ControlBarrier(_) | Statement::WorkGroupUniformLoad { .. } => {
            Some(Scope::Workgroup)
        }
        _ => None,
    }
}

/// Something from outside a function that it can depend on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Input {
    /// The contents of a module-scope variable.
    Global(Handle<GlobalVariable>),
    /// The result of a subgroup operation.
    SubgroupResult,
    /// The fact that control reaches the call.
    Call,
    /// The value of the argument at this position.
    Argument(usize),
    /// What that argument points to when the function is called.
    Pointee(usize),
}

#[derive(Default)]
struct Summary {
    /// The inputs that must be uniform, each with a statement that needs it to be.
    required: BTreeMap<Input, Span>,
    /// What the returned value depends on.
    result: Vec<Input>,
    /// What the pointee of each pointer argument depends on after the call.
    pointees: BTreeMap<usize, Vec<Input>>,
}

type Node = usize;

/// The node of whatever depends on nothing.
const CONSTANT: Node = 0;

struct Graph {
    edges: Vec<Vec<Node>>,
    inputs: BTreeMap<Node, Input>,
}

impl Graph {
    fn new() -> Self {
        Self { edges: vec![Vec::new()], inputs: BTreeMap::new() }
    }

    /// A new node, to which more edges can be added.
    fn add(&mut self, edges: Vec<Node>) -> Node {
        self.edges.push(edges);
        self.edges.len() - 1
    }

    fn add_input(&mut self, input: Input) -> Node {
        let node = self.add(Vec::new());
        self.inputs.insert(node, input);
        node
    }

    /// A node that depends on both.
    fn join(&mut self, first: Node, second: Node) -> Node {
        if first == second { first } else { self.add(vec![first, second]) }
    }

    /// The inputs that `start` depends on by way of nodes that have not been seen.
    fn unseen_inputs(&self, start: Node, seen: &mut [bool]) -> Vec<Input> {
        let mut inputs = Vec::new();
        let mut pending = vec![start];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                inputs.extend(self.inputs.get(&node));
                pending.extend(&self.edges[node]);
            }
        }
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    fn inputs_of(&self, start: Node) -> Vec<Input> {
        self.unseen_inputs(start, &mut vec![false; self.edges.len()])
    }

    /// The state where two paths meet. `None` is a path that does not exist.
    fn meet(&mut self, first: Option<State>, second: Option<State>) -> Option<State> {
        let (mut first, second) = match (first, second) {
            (Some(first), Some(second)) => (first, second),
            (first, second) => return first.or(second),
        };
        first.control = self.join(first.control, second.control);
        for (ours, theirs) in first.variables.iter_mut().zip(second.variables) {
            *ours = self.join(*ours, theirs);
        }
        Some(first)
    }

    fn meet_exits(&mut self, first: Exits, second: Exits) -> Exits {
        Exits {
            next: self.meet(first.next, second.next),
            breaks: self.meet(first.breaks, second.breaks),
            continues: self.meet(first.continues, second.continues),
            returns: first.returns || second.returns,
        }
    }
}

/// The nodes that hold at one point of a function.
#[derive(Clone)]
struct State {
    control: Node,
    /// What each argument points to, and then each local variable.
    variables: Vec<Node>,
}

/// The ways out of a statement, which the specification calls its behaviours, and the state at
/// each.
#[derive(Default)]
struct Exits {
    next: Option<State>,
    breaks: Option<State>,
    continues: Option<State>,
    returns: bool,
}

impl Exits {
    fn next(state: State) -> Self {
        Self { next: Some(state), ..Self::default() }
    }

    /// Invocations that enter a statement together leave it together, if it has only one way out.
    fn reconverge(mut self, control_before: Node) -> Self {
        let has_other_exit = self.returns || self.breaks.is_some() || self.continues.is_some();
        if let Some(next) = &mut self.next
            && !has_other_exit
        {
            next.control = control_before;
        }
        self
    }
}

struct Analysis<'a> {
    module: &'a Module,
    scope: Scope,
    summaries: BTreeMap<Handle<Function>, Summary>,
}

impl Analysis<'_> {
    fn summarise(&self, function: &Function) -> Summary {
        let variable_count = function.arguments.len() + function.local_variables.len();
        let mut work = 0;
        visit_statements(&function.body, &mut |_, _| work += variable_count);
        if work > MAX_WORK {
            return Summary::default();
        }

        let mut graph = Graph::new();
        let mut values = vec![CONSTANT; function.expressions.len()];
        for (handle, expression) in function.expressions.iter() {
            if let Expression::FunctionArgument(position) = *expression {
                values[handle.index()] = graph.add_input(Input::Argument(position as usize));
            }
        }
        let mut start = State {
            control: graph.add_input(Input::Call),
            variables: vec![CONSTANT; variable_count],
        };
        let mut pointees = BTreeMap::new();
        for (position, argument) in function.arguments.iter().enumerate() {
            if self.module.types[argument.ty].inner.pointer_space().is_some() {
                start.variables[position] = graph.add_input(Input::Pointee(position));
                pointees.insert(position, graph.add(Vec::new()));
            }
        }
        let result = graph.add(Vec::new());
        let required = Vec::new();
        let mut walk = Walk { analysis: self, function, graph, values, required, result, pointees };
        if let Some(end) = walk.block(&function.body, start).next {
            walk.leave(&end, None);
        }
        walk.finish()
    }
}

/// Builds the graph of one function.
struct Walk<'a> {
    analysis: &'a Analysis<'a>,
    function: &'a Function,
    graph: Graph,
    /// The node of each expression. That of a pointer stands for its address.
    values: Vec<Node>,
    /// The nodes that must be uniform, each with the statement that needs it to be.
    required: Vec<(Node, Span)>,
    result: Node,
    /// For each pointer argument, the node of its pointee when the function returns.
    pointees: BTreeMap<usize, Node>,
}

impl Walk<'_> {
    fn finish(self) -> Summary {
        let mut summary =
            Summary { result: self.graph.inputs_of(self.result), ..Summary::default() };
        for (&position, &node) in &self.pointees {
            summary.pointees.insert(position, self.graph.inputs_of(node));
        }
        let mut seen = vec![false; self.graph.edges.len()];
        for &(node, span) in &self.required {
            for input in self.graph.unseen_inputs(node, &mut seen) {
                summary.required.entry(input).or_insert(span);
            }
        }
        summary
    }

    fn block(&mut self, block: &Block, state: State) -> Exits {
        let mut exits = Exits::next(state);
        for (statement, &span) in block.span_iter() {
            let Some(state) = exits.next.take() else { break };
            let statement_exits = self.statement(statement, span, state);
            exits = self.graph.meet_exits(exits, statement_exits);
        }
        exits
    }

    fn statement(&mut self, statement: &Statement, span: Span, mut state: State) -> Exits {
        let is_collective = scope_of(statement) == Some(self.analysis.scope);
        if is_collective {
            self.required.push((state.control, span));
        }
        match *statement {
            Statement::Block(ref block) => return self.block(block, state),
            Statement::If { condition, ref accept, ref reject } => {
                let control_before = state.control;
                state.control = self.used_here(condition, &state);
                let accepted = self.block(accept, state.clone());
                let rejected = self.block(reject, state);
                return self.graph.meet_exits(accepted, rejected).reconverge(control_before);
            }
            Statement::Switch { selector, ref cases } => {
                return self.switch(selector, cases, state);
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                return self.repeat(body, continuing, break_if, state);
            }
            Statement::Break => return Exits { breaks: Some(state), ..Exits::default() },
            Statement::Continue => return Exits { continues: Some(state), ..Exits::default() },
            Statement::Return { value } => {
                self.leave(&state, value);
                return Exits { returns: true, ..Exits::default() };
            }
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    self.values[handle.index()] = self.expression(handle, &state);
                }
            }
            Statement::Store { pointer, value } => {
                let value = self.used_here(value, &state);
                self.store(pointer, value, &mut state);
            }
            Statement::Call { function, ref arguments, result } => {
                self.call(function, arguments, result, &mut state);
            }
            Statement::Atomic { pointer, result: Some(result), .. } => {
                self.values[result.index()] = self.load(pointer, &state);
            }
            Statement::WorkGroupUniformLoad { pointer, .. } if is_collective => {
                self.required.push((self.values[pointer.index()], span));
            }
            Statement::SubgroupGather { mode, result, .. } => {
                self.values[result.index()] = self.graph.add_input(Input::SubgroupResult);
                if let GatherMode::ShuffleUp(distance)
                | GatherMode::ShuffleDown(distance)
                | GatherMode::ShuffleXor(distance) = mode
                    && is_collective
                {
                    self.required.push((self.values[distance.index()], span));
                }
            }
            Statement::SubgroupBallot { result, .. }
            | Statement::SubgroupCollectiveOperation { result, .. } => {
                self.values[result.index()] = self.graph.add_input(Input::SubgroupResult);
            }
            // The rest change no variable of the function, and their results get no edges.
            _ => {}
        }
        Exits::next(state)
    }

    fn switch(
        &mut self,
        selector: Handle<Expression>,
        cases: &[SwitchCase],
        mut state: State,
    ) -> Exits {
        let control_before = state.control;
        state.control = self.used_here(selector, &state);
        let mut exits = Exits::default();
        // Of `case 1, 2`, naga makes an empty case that falls through to one with the body.
        for case in cases.iter().filter(|case| !case.fall_through) {
            let case_exits = self.block(&case.body, state.clone());
            exits = self.graph.meet_exits(exits, case_exits);
        }
        exits.next = self.graph.meet(exits.next, exits.breaks.take());
        exits.reconverge(control_before)
    }

    fn repeat(
        &mut self,
        body: &Block,
        continuing: &Block,
        break_if: Option<Handle<Expression>>,
        before: State,
    ) -> Exits {
        // The top of the loop depends on what came before it, and on the end of the last turn.
        let top = State {
            control: self.graph.add(vec![before.control]),
            variables: before.variables.iter().map(|&node| self.graph.add(vec![node])).collect(),
        };
        let Exits { next, mut breaks, continues, returns } = self.block(body, top.clone());
        let end_of_body = self.graph.meet(next, continues);
        if let Some(mut end) = end_of_body.and_then(|state| self.block(continuing, state).next) {
            if let Some(condition) = break_if {
                end.control = self.used_here(condition, &end);
                breaks = self.graph.meet(breaks, Some(end.clone()));
            }
            self.graph.edges[top.control].push(end.control);
            for (&at_top, at_end) in top.variables.iter().zip(end.variables) {
                self.graph.edges[at_top].push(at_end);
            }
        }
        Exits { next: breaks, returns, ..Exits::default() }.reconverge(before.control)
    }

    fn leave(&mut self, state: &State, value: Option<Handle<Expression>>) {
        if let Some(value) = value {
            let value = self.used_here(value, state);
            self.graph.edges[self.result].push(value);
        }
        for (&position, &node) in &self.pointees {
            self.graph.edges[node].push(state.variables[position]);
        }
    }

    fn call(
        &mut self,
        callee: Handle<Function>,
        arguments: &[Handle<Expression>],
        result: Option<Handle<Expression>>,
        state: &mut State,
    ) {
        let summary = &self.analysis.summaries[&callee];
        for (&input, &span) in &summary.required {
            let node = self.passed(&[input], arguments, state);
            self.required.push((node, span));
        }
        if let Some(result) = result {
            self.values[result.index()] = self.passed(&summary.result, arguments, state);
        }
        let mut stores = Vec::new();
        for (&position, inputs) in &summary.pointees {
            stores.push((arguments[position], self.passed(inputs, arguments, state)));
        }
        for (pointer, value) in stores {
            self.store(pointer, value, state);
        }
    }

    /// A node that depends on what a call passes for these inputs of its callee.
    fn passed(
        &mut self,
        inputs: &[Input],
        arguments: &[Handle<Expression>],
        state: &State,
    ) -> Node {
        let nodes = inputs.iter().map(|&input| match input {
            Input::Global(_) | Input::SubgroupResult => self.graph.add_input(input),
            Input::Call => state.control,
            Input::Argument(position) => self.used_here(arguments[position], state),
            Input::Pointee(position) => self.load(arguments[position], state),
        });
        let edges = nodes.collect();
        self.graph.add(edges)
    }

    fn expression(&mut self, handle: Handle<Expression>, state: &State) -> Node {
        let operands = match self.function.expressions[handle] {
            Expression::Load { pointer } => return self.load(pointer, state),
            Expression::ImageLoad { image, coordinate, .. } => {
                let texels = self.load(image, state);
                return self.graph.join(texels, self.values[coordinate.index()]);
            }
            Expression::ImageSample { coordinate, .. } => vec![coordinate],
            ref other => operands(other),
        };
        self.graph.add(operands.iter().map(|operand| self.values[operand.index()]).collect())
    }

    /// A value is not uniform where control is not.
    fn used_here(&mut self, value: Handle<Expression>, state: &State) -> Node {
        self.graph.join(state.control, self.values[value.index()])
    }

    fn load(&mut self, pointer: Handle<Expression>, state: &State) -> Node {
        let root = pointer_root(self.function, pointer);
        let contents = match self.function.expressions[root] {
            Expression::GlobalVariable(global) => self.graph.add_input(Input::Global(global)),
            _ => self.variable(root).map_or(CONSTANT, |variable| state.variables[variable]),
        };
        self.graph.join(contents, self.values[pointer.index()])
    }

    fn store(&mut self, pointer: Handle<Expression>, value: Node, state: &mut State) {
        let root = pointer_root(self.function, pointer);
        let Some(variable) = self.variable(root) else { return };
        state.variables[variable] = if pointer == root {
            value
        } else {
            // A store to a part keeps the rest.
            self.graph.add(vec![value, self.values[pointer.index()], state.variables[variable]])
        };
    }

    /// The position in [`State::variables`] of what `root` names.
    fn variable(&self, root: Handle<Expression>) -> Option<usize> {
        match self.function.expressions[root] {
            Expression::FunctionArgument(position) => Some(position as usize),
            Expression::LocalVariable(local) => Some(self.function.arguments.len() + local.index()),
            _ => None,
        }
    }
}
