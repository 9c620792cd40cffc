//! Walks a function to build its graph, and keeps what its callers need to know.

use std::collections::BTreeMap;

use naga::{Block, Expression, Function, GatherMode, Handle, Module, Span, Statement, SwitchCase};

use super::graph::{CONSTANT, Exits, Graph, Input, Node, State};
use super::{Scope, scope_of};
use crate::walk::{operands, pointer_root, visit_statements};

/// Each branch copies the node of each variable. A function with more statements times variables
/// than this is left to the browser.
const MAX_WORK: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Summary {
    /// The inputs that must be uniform, each with a statement that needs it to be.
    pub(super) required: BTreeMap<Input, Span>,
    /// What the returned value depends on.
    result: Vec<Input>,
    /// What the pointee of each pointer argument depends on after the call.
    pointees: BTreeMap<usize, Vec<Input>>,
}

pub(super) struct Analysis<'a> {
    pub(super) module: &'a Module,
    pub(super) scope: Scope,
    pub(super) summaries: BTreeMap<Handle<Function>, Summary>,
}

impl Analysis<'_> {
    pub(super) fn summarise(&self, function: &Function) -> Summary {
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
