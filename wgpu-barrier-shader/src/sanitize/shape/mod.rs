//! Finds the checks whose outcome no data from a buffer can change.
//!
//! If no such data reaches the indices of some accesses, or the branches around them, then those
//! accesses depend only on the grid, the lengths, the overrides and some uniforms. Together these are
//! the *shape* of a dispatch. One clean run then stands for every run of that shape. Leung and others
//! call this test amplification ("Verifying GPU Kernels by Test Amplification", PLDI 2012).
//!
//! A sort reads two places, and swaps them only if the data says so. An access like that is *covered*:
//! its invocation has read the very place, whatever the data, and has passed no barrier since. It is
//! in bounds if that read is. And it cannot race unless two invocations touch one place in no order,
//! which the run shows even if both only read. A run in which two do so clears nothing.
//!
//! This is a taint analysis on a program dependence graph. It does not tell the calls of a function
//! apart, or the stores to a variable. Whatever it does not know of counts as data.

mod flow;
mod places;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use naga::{Function, Handle, LocalVariable};

use super::options::Options;
use super::program::{Global, Owner, Program, Value};
use crate::model::Subject;

/// Something that can depend on something else.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    /// All that may differ between two dispatches of one shape.
    Data,
    /// These bytes of a uniform.
    Uniform(String, usize, usize),
    Value(Owner, Value),
    Local(Owner, Handle<LocalVariable>),
    Private(Global),
    /// An argument, and what it points to.
    Argument(Handle<Function>, u32),
    Result(Handle<Function>),
    /// Whether a function is called.
    Called(Owner),
    /// Whether some point of a function is reached, once that is called.
    Reached(usize),
    /// Whether a `select` lets a value through.
    Chosen(Owner, Value),
    /// Which barriers are passed.
    Barriers,
    /// The outcome of a check, if each covered access is taken to be made.
    Outcome(Subject),
    /// Which of its covered accesses are made.
    Covered(Subject),
}

/// What each node depends on directly.
#[derive(Default)]
struct Graph(BTreeMap<Node, Vec<Node>>);

impl Graph {
    fn add(&mut self, node: Node, sources: impl IntoIterator<Item = Node>) {
        self.0.entry(node).or_default().extend(sources);
    }

    fn reachable(&self, mut pending: Vec<Node>) -> BTreeSet<Node> {
        let mut seen = BTreeSet::new();
        while let Some(node) = pending.pop() {
            if seen.insert(node.clone()) {
                pending.extend(self.0.get(&node).into_iter().flatten().cloned());
            }
        }
        seen
    }
}

pub(super) struct Dependences {
    graph: Graph,
    tainted: BTreeSet<Node>,
}

impl Dependences {
    pub(super) fn new(program: &Program<'_>, options: &Options<'_>) -> Self {
        let graph = flow::graph(program, options);
        let mut reversed = Graph::default();
        for (node, sources) in &graph.0 {
            sources.iter().for_each(|source| reversed.add(source.clone(), [node.clone()]));
        }
        Self { tainted: reversed.reachable(vec![Node::Data]), graph }
    }

    /// Whether the shape decides the outcome, apart from the covered accesses.
    pub(super) fn goes_by_shape(&self, subject: &Subject) -> bool {
        *subject != Subject::Driver && !self.tainted.contains(&Node::Outcome(subject.clone()))
    }

    /// Whether data decides on some covered access, so that two reads of one place clear nothing.
    pub(super) fn needs_sole_readers(&self, subject: &Subject) -> bool {
        self.tainted.contains(&Node::Covered(subject.clone()))
    }

    /// The uniforms that these subjects depend on.
    pub(super) fn uniforms(&self, subjects: &[&Subject]) -> Vec<(String, Range<usize>)> {
        let nodes = subjects
            .iter()
            .flat_map(|&subject| [Node::Outcome(subject.clone()), Node::Covered(subject.clone())]);
        let sources =
            self.graph.reachable(nodes.filter(|node| !self.tainted.contains(node)).collect());
        let uniform = |node| match node {
            Node::Uniform(name, start, end) => Some((name, start..end)),
            _ => None,
        };
        sources.into_iter().filter_map(uniform).collect()
    }
}
