//! What depends on what within one function.

use std::collections::BTreeMap;

use naga::{GlobalVariable, Handle};

/// Something from outside a function that it can depend on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Input {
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

pub(super) type Node = usize;

/// The node of whatever depends on nothing.
pub(super) const CONSTANT: Node = 0;

pub(super) struct Graph {
    pub(super) edges: Vec<Vec<Node>>,
    inputs: BTreeMap<Node, Input>,
}

impl Graph {
    pub(super) fn new() -> Self {
        Self { edges: vec![Vec::new()], inputs: BTreeMap::new() }
    }

    /// A new node, to which more edges can be added.
    pub(super) fn add(&mut self, edges: Vec<Node>) -> Node {
        self.edges.push(edges);
        self.edges.len() - 1
    }

    pub(super) fn add_input(&mut self, input: Input) -> Node {
        let node = self.add(Vec::new());
        self.inputs.insert(node, input);
        node
    }

    /// A node that depends on both.
    pub(super) fn join(&mut self, first: Node, second: Node) -> Node {
        if first == second { first } else { self.add(vec![first, second]) }
    }

    /// The inputs that `start` depends on by way of nodes that have not been seen.
    pub(super) fn unseen_inputs(&self, start: Node, seen: &mut [bool]) -> Vec<Input> {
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

    pub(super) fn inputs_of(&self, start: Node) -> Vec<Input> {
        self.unseen_inputs(start, &mut vec![false; self.edges.len()])
    }

    /// The state where two paths meet. `None` is a path that does not exist.
    pub(super) fn meet(&mut self, first: Option<State>, second: Option<State>) -> Option<State> {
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

    pub(super) fn meet_exits(&mut self, first: Exits, second: Exits) -> Exits {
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
pub(super) struct State {
    pub(super) control: Node,
    /// What each argument points to, and then each local variable.
    pub(super) variables: Vec<Node>,
}

/// The ways out of a statement, which the specification calls its behaviours, and the state at
/// each.
#[derive(Default)]
pub(super) struct Exits {
    pub(super) next: Option<State>,
    pub(super) breaks: Option<State>,
    pub(super) continues: Option<State>,
    pub(super) returns: bool,
}

impl Exits {
    pub(super) fn next(state: State) -> Self {
        Self { next: Some(state), ..Self::default() }
    }

    /// Invocations that enter a statement together leave it together, if it has only one way out.
    pub(super) fn reconverge(mut self, control_before: Node) -> Self {
        let has_other_exit = self.returns || self.breaks.is_some() || self.continues.is_some();
        if let Some(next) = &mut self.next
            && !has_other_exit
        {
            next.control = control_before;
        }
        self
    }
}
