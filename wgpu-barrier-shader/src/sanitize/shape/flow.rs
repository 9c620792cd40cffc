//! Builds the dependence graph, a function at a time.

use std::collections::BTreeSet;

use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, AtomicFunction, Binding, Block, BuiltIn, Expression, Function, Handle,
    ImageQuery, Span, Statement, Type, TypeInner,
};

use super::places::Places;
use super::{Graph, Node};
use crate::edit::handles::named_by;
use crate::model::{Rule, Subject};
use crate::sanitize::conditional::conditional_values;
use crate::sanitize::options::Options;
use crate::sanitize::program::{Owner, Program, Value};
use crate::walk::{is_assert, pointer_root};

/// Only so many of the latest reads can cover an access.
const MOST_READS: usize = 64;

pub(super) fn graph(program: &Program<'_>, options: &Options<'_>) -> Graph {
    let mut graph = Graph::default();
    let mut points = 0;
    let mut with_barriers = BTreeSet::new();
    for (owner, function, info) in program.functions() {
        let mut flow = Flow {
            program,
            options,
            graph: &mut graph,
            points: &mut points,
            with_barriers: &with_barriers,
            owner,
            function,
            info,
            conditional: conditional_values(function, info),
            places: Places::new(program.module, function),
            reads: Vec::new(),
            interval: 0,
            has_barrier: false,
        };
        flow.values();
        let start = flow.point([]);
        flow.block(&function.body, start);
        if flow.has_barrier {
            with_barriers.insert(owner);
        }
    }
    graph
}

struct Flow<'a> {
    program: &'a Program<'a>,
    options: &'a Options<'a>,
    graph: &'a mut Graph,
    points: &'a mut usize,
    with_barriers: &'a BTreeSet<Owner>,
    owner: Owner,
    function: &'a Function,
    info: &'a FunctionInfo,
    conditional: BTreeSet<Value>,
    places: Places<'a>,
    /// Those that every invocation which gets here has made.
    reads: Vec<Read>,
    /// This changes wherever a barrier may have been passed.
    interval: usize,
    has_barrier: bool,
}

struct Read {
    pointer: Value,
    reached: Node,
    interval: usize,
}

/// The points from which invocations jump out of a block.
#[derive(Default)]
struct Jumps {
    returns: Vec<Node>,
    breaks: Vec<Node>,
    continues: Vec<Node>,
}

impl Jumps {
    fn all(&self) -> Vec<Node> {
        [&self.returns[..], &self.breaks, &self.continues].concat()
    }

    fn and(mut self, other: Self) -> Self {
        self.returns.extend(other.returns);
        self.breaks.extend(other.breaks);
        self.continues.extend(other.continues);
        self
    }
}

impl Flow<'_> {
    fn value(&self, value: Value) -> Node {
        Node::Value(self.owner, value)
    }

    fn point(&mut self, sources: impl IntoIterator<Item = Node>) -> Node {
        *self.points += 1;
        self.graph.add(Node::Reached(*self.points), sources);
        Node::Reached(*self.points)
    }

    /// Adds what each expression is worked out from.
    fn values(&mut self) {
        for (value, expression) in self.function.expressions.iter() {
            let source = match *expression {
                Expression::Load { pointer } => Some(self.pointee(pointer)),
                Expression::FunctionArgument(position) => match self.owner {
                    Some(owner) => Some(Node::Argument(owner, position)),
                    None => {
                        let argument = &self.function.arguments[position as usize];
                        self.varies(argument.ty, argument.binding.as_ref()).then_some(Node::Data)
                    }
                },
                Expression::CallResult(callee) => Some(Node::Result(callee)),
                Expression::ImageQuery { query: ImageQuery::NumSamples, .. } => Some(Node::Data),
                Expression::Literal(_)
                | Expression::Constant(_)
                | Expression::Override(_)
                | Expression::ZeroValue(_)
                | Expression::GlobalVariable(_)
                | Expression::LocalVariable(_)
                | Expression::Compose { .. }
                | Expression::Access { .. }
                | Expression::AccessIndex { .. }
                | Expression::Splat { .. }
                | Expression::Swizzle { .. }
                | Expression::Unary { .. }
                | Expression::Binary { .. }
                | Expression::Select { .. }
                | Expression::Relational { .. }
                | Expression::Math { .. }
                | Expression::As { .. }
                | Expression::Bitcast { .. }
                | Expression::ArrayLength(_)
                | Expression::ImageQuery { .. } => None,
                _ => Some(Node::Data),
            };
            let operands =
                named_by(expression).into_iter().map(|operand| Node::Value(self.owner, operand));
            self.graph.add(Node::Value(self.owner, value), operands.chain(source));
        }
    }

    /// Whether an input of the entry point may differ between two dispatches with one grid. WGSL does
    /// not say how invocations make up subgroups.
    fn varies(&self, ty: Handle<Type>, binding: Option<&Binding>) -> bool {
        use BuiltIn::*;

        match (&self.program.module.types[ty].inner, binding) {
            (TypeInner::Struct { members, .. }, _) => {
                members.iter().any(|member| self.varies(member.ty, member.binding.as_ref()))
            }
            (_, Some(Binding::BuiltIn(SubgroupSize))) => !self.options.has_one_subgroup_size,
            (_, Some(Binding::BuiltIn(built_in))) => !matches!(
                built_in,
                GlobalInvocationId
                    | LocalInvocationId
                    | LocalInvocationIndex
                    | WorkGroupId
                    | NumWorkGroups
            ),
            _ => true,
        }
    }

    /// What a pointer points into.
    fn pointee(&self, pointer: Value) -> Node {
        let module = self.program.module;
        let expressions = &self.function.expressions;
        let global = match (&expressions[pointer_root(self.function, pointer)], self.owner) {
            (&Expression::LocalVariable(local), _) => return Node::Local(self.owner, local),
            (&Expression::FunctionArgument(position), Some(owner)) => {
                return Node::Argument(owner, position);
            }
            (&Expression::GlobalVariable(global), _) => global,
            _ => return Node::Data,
        };
        let variable = &module.global_variables[global];
        match variable.space {
            AddressSpace::Private => return Node::Private(global),
            AddressSpace::Uniform | AddressSpace::Immediate => {}
            _ => return Node::Data,
        }
        let size = |ty: Handle<Type>| module.types[ty].inner.size(module.to_ctx()) as usize;
        let (start, len) = match (&module.types[variable.ty].inner, self.links(pointer).last()) {
            (TypeInner::Struct { members, .. }, Some(&link))
                if let Expression::AccessIndex { index, .. } = expressions[link] =>
            {
                let member = &members[index as usize];
                (member.offset as usize, size(member.ty))
            }
            _ => (0, size(variable.ty)),
        };
        Node::Uniform(self.program.name(global), start, start + len)
    }

    /// The indices and members of a pointer, innermost first.
    fn links(&self, mut pointer: Value) -> Vec<Value> {
        let mut links = Vec::new();
        while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
            self.function.expressions[pointer]
        {
            links.push(pointer);
            pointer = base;
        }
        links
    }

    fn block(&mut self, block: &Block, mut reached: Node) -> Jumps {
        let reads = self.reads.len();
        let mut all = Jumps::default();
        for (statement, &span) in block.span_iter() {
            let jumps = self.statement(statement, span, &reached);
            if !jumps.all().is_empty() {
                reached = self.point(jumps.all().into_iter().chain([reached]));
            }
            all = all.and(jumps);
        }
        self.reads.truncate(reads);
        all
    }

    fn statement(&mut self, statement: &Statement, span: Span, reached: &Node) -> Jumps {
        let here = || vec![reached.clone()];
        match *statement {
            Statement::Emit(ref range) => range.clone().for_each(|value| self.emit(value, reached)),
            Statement::Block(ref inner) => return self.block(inner, reached.clone()),
            Statement::If { condition, ref accept, ref reject } => {
                let inside = self.point([self.value(condition), reached.clone()]);
                return self.block(accept, inside.clone()).and(self.block(reject, inside));
            }
            Statement::Switch { selector, ref cases } => {
                let inside = self.point([self.value(selector), reached.clone()]);
                let each = cases.iter().map(|case| self.block(&case.body, inside.clone()));
                return Jumps { breaks: Vec::new(), ..each.fold(Jumps::default(), Jumps::and) };
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                let inside = self.point(
                    break_if.map(|condition| self.value(condition)).into_iter().chain(here()),
                );
                self.places.start_loop();
                self.interval += 1;
                let Jumps { returns, breaks, .. } = self.block(body, inside.clone());
                self.block(continuing, inside.clone());
                self.graph.add(inside, returns.iter().cloned().chain(breaks));
                return Jumps { returns, ..Jumps::default() };
            }
            Statement::Break => return Jumps { breaks: here(), ..Jumps::default() },
            Statement::Continue => return Jumps { continues: here(), ..Jumps::default() },
            Statement::Return { value } => {
                if let (Some(owner), Some(value)) = (self.owner, value) {
                    self.graph.add(Node::Result(owner), [self.value(value), reached.clone()]);
                }
                return Jumps { returns: here(), ..Jumps::default() };
            }
            Statement::Store { pointer, value } => {
                self.access(pointer, reached, None);
                self.assign(pointer, self.value(value), reached);
            }
            Statement::Atomic { pointer, fun, .. } => {
                self.access(pointer, reached, None);
                // Whether an exchange takes a lock decides what a later store counts as.
                if let AtomicFunction::Exchange { .. } = fun {
                    for global in self.program.textures.globals(self.owner, self.function, pointer)
                    {
                        self.decide(
                            Subject::Variable(self.program.name(global).into()),
                            [Node::Data],
                        );
                    }
                }
            }
            Statement::ImageStore { image, coordinate, array_index, .. }
            | Statement::ImageAtomic { image, coordinate, array_index, .. } => {
                let position = [image, coordinate].into_iter().chain(array_index);
                let sources = position.map(|value| self.value(value)).collect();
                self.texel(image, span, sources, reached);
            }
            Statement::ControlBarrier(_) => self.barrier(span, reached),
            Statement::WorkGroupUniformLoad { pointer, .. } => {
                self.access(pointer, reached, None);
                self.barrier(span, reached);
            }
            Statement::Call { function, ref arguments, .. } => {
                self.call(function, arguments, reached)
            }
            // These give only results, which are data, or touch what no check looks at.
            Statement::Kill
            | Statement::MemoryBarrier(_)
            | Statement::RayQuery { .. }
            | Statement::RayPipelineFunction(_)
            | Statement::HitObject { .. }
            | Statement::SubgroupBallot { .. }
            | Statement::SubgroupGather { .. }
            | Statement::SubgroupCollectiveOperation { .. }
            | Statement::SubgroupBallotFindBit { .. }
            | Statement::CooperativeStore { .. }
            | Statement::DebugPrintf { .. } => {}
        }
        Jumps::default()
    }

    fn emit(&mut self, value: Value, reached: &Node) {
        let expression = &self.function.expressions[value];
        let span = self.function.expressions.get_span(value);
        let chosen = Node::Chosen(self.owner, value);
        for operand in named_by(expression) {
            if self.conditional.contains(&operand) {
                let mut sources = vec![chosen.clone(), reached.clone()];
                if let Expression::Select { condition, .. } = *expression {
                    sources.push(self.value(condition));
                }
                self.graph.add(Node::Chosen(self.owner, operand), sources);
            }
        }
        match *expression {
            Expression::Load { pointer } => {
                self.places.load(value, pointer);
                self.access(pointer, reached, Some(chosen));
                let types = &self.program.module.types;
                let is_atomic = self.info[pointer].ty.inner_with(types).is_atomic_pointer(types);
                if !is_atomic && !self.conditional.contains(&value) {
                    self.reads.push(Read {
                        pointer,
                        reached: reached.clone(),
                        interval: self.interval,
                    });
                }
            }
            Expression::ImageLoad { image, .. } => {
                let position = named_by(expression).into_iter().map(|value| self.value(value));
                self.texel(image, span, position.chain([chosen]).collect(), reached);
            }
            Expression::Access { base, index }
                if self.info[base]
                    .ty
                    .inner_with(&self.program.module.types)
                    .pointer_space()
                    .is_none() =>
            {
                let subject = Subject::Index(self.options.end(span));
                self.decide(subject, [self.value(index), chosen, reached.clone()]);
            }
            _ => {}
        }
    }

    /// Says what a check in this function depends on.
    fn decide(&mut self, subject: Subject, sources: impl IntoIterator<Item = Node>) {
        self.graph
            .add(Node::Outcome(subject), sources.into_iter().chain([Node::Called(self.owner)]));
    }

    /// `chosen` is there for a load.
    fn access(&mut self, pointer: Value, reached: &Node, chosen: Option<Node>) {
        let covers = |read: &&Read| {
            read.interval == self.interval && self.places.are_same(read.pointer, pointer)
        };
        let cover = self.reads.iter().rev().take(MOST_READS).rfind(covers);
        let assured = cover.map_or(reached, |read| &read.reached).clone();
        for link in self.links(pointer) {
            let subject =
                Subject::Index(self.options.end(self.function.expressions.get_span(link)));
            let index = match self.function.expressions[link] {
                Expression::Access { index, .. } => Some(self.value(index)),
                _ => None,
            };
            self.decide(subject, index.into_iter().chain(chosen.clone()).chain([assured.clone()]));
        }
        for global in self.program.textures.globals(self.owner, self.function, pointer) {
            let name = self.program.name(global);
            let variable = Subject::Variable(name.clone().into());
            let reads_go_unmarked = self.options.allows(Rule::InPlaceRace);
            let assured = if reads_go_unmarked { reached } else { &assured };
            self.decide(variable.clone(), [self.value(pointer), assured.clone(), Node::Barriers]);
            self.graph.add(Node::Covered(variable), [reached.clone()]);
            if chosen.is_none() {
                self.decide(Subject::Output(name.into()), [self.value(pointer), reached.clone()]);
            }
        }
    }

    fn texel(&mut self, image: Value, span: Span, mut sources: Vec<Node>, reached: &Node) {
        sources.push(reached.clone());
        self.decide(Subject::Index(self.options.end(span)), sources.clone());
        for global in self.program.textures.globals(self.owner, self.function, image) {
            let name = self.program.name(global);
            self.decide(Subject::Output(name.clone().into()), sources.clone());
            self.decide(Subject::Variable(name.into()), [&sources[..], &[Node::Barriers]].concat());
        }
    }

    fn assign(&mut self, pointer: Value, value: Node, reached: &Node) {
        self.places.store(pointer);
        let target = self.pointee(pointer);
        let mut sources = vec![value, self.value(pointer), reached.clone()];
        // A local is new in each call, so it does not matter to it which calls are made.
        if !matches!(target, Node::Local(..)) {
            sources.push(Node::Called(self.owner));
        }
        if target != Node::Data {
            self.graph.add(target, sources);
        }
    }

    fn barrier(&mut self, span: Span, reached: &Node) {
        self.has_barrier = true;
        self.interval += 1;
        self.decide(Subject::Barrier(self.options.end(span)), [reached.clone()]);
        self.graph.add(Node::Barriers, [reached.clone(), Node::Called(self.owner)]);
    }

    fn call(&mut self, callee: Handle<Function>, arguments: &[Value], reached: &Node) {
        let module = self.program.module;
        if is_assert(module, &module.functions[callee]) {
            return self.decide(Subject::Assertions, [self.value(arguments[0]), reached.clone()]);
        }
        self.graph.add(Node::Called(Some(callee)), [reached.clone(), Node::Called(self.owner)]);
        for (position, &argument) in (0..).zip(arguments) {
            let parameter = Node::Argument(callee, position);
            self.graph.add(parameter.clone(), [self.value(argument)]);
            if self.info[argument].ty.inner_with(&module.types).pointer_space().is_some() {
                self.graph.add(parameter.clone(), [self.pointee(argument)]);
                self.access(argument, reached, None);
                self.assign(argument, parameter, reached);
            }
        }
        if self.with_barriers.contains(&Some(callee)) {
            self.has_barrier = true;
            self.interval += 1;
        }
    }
}
