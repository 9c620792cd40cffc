//! Finds every `i32` and `u32` that can flow into an index: through `+`, `-`, `*`, `/`, `<<`,
//! conversions, `select`, variables, arguments and results. Anything else ends the trail, which is
//! what makes `%`, `&` and `>>` of a hash no fault. Vectors and memory end it too.

use std::collections::{BTreeMap, BTreeSet};

use naga::{
    BinaryOperator as Op, Expression, Function, GlobalVariable, Handle, LocalVariable, Scalar,
    Statement, TypeInner,
};

use super::options::Options;
use super::program::{Owner, Program};
use crate::report::Rule;
use crate::walk::visit_statements;

/// Something that holds an integer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holder {
    Expression(Owner, Handle<Expression>),
    Local(Owner, Handle<LocalVariable>),
    Argument(Handle<Function>, u32),
    Result(Handle<Function>),
}

/// What can flow into an index.
#[derive(Default)]
pub(super) struct Tracked {
    pub(super) holders: BTreeSet<Holder>,
    /// The private variable in which each local, argument or result keeps its exact value. WGSL has
    /// no recursion, so one is enough.
    pub(super) homes: BTreeMap<Holder, Handle<GlobalVariable>>,
}

impl Tracked {
    pub(super) fn new(program: &Program<'_>, options: &Options<'_>) -> Self {
        if options.allows(Rule::IndexOverflow) {
            return Self::default();
        }
        let mut flows = Flows::default();
        for (owner, function, info) in program.functions() {
            let is_integer = |value: Handle<Expression>| {
                matches!(
                    info[value].ty.inner_with(&program.module.types),
                    TypeInner::Scalar(Scalar::I32 | Scalar::U32)
                )
            };
            flows.add_expressions(owner, function, &is_integer);
            flows.add_statements(owner, function);
        }
        let mut holders = BTreeSet::new();
        while let Some(holder) = flows.indices.pop() {
            if !flows.escaped.contains(&holder) && holders.insert(holder) {
                flows.indices.extend(flows.sources.get(&holder).into_iter().flatten());
            }
        }
        Self { holders, homes: BTreeMap::new() }
    }
}

#[derive(Default)]
struct Flows {
    indices: Vec<Holder>,
    /// What flows straight into each holder.
    sources: BTreeMap<Holder, Vec<Holder>>,
    /// The variables that a callee can change through a pointer.
    escaped: BTreeSet<Holder>,
}

impl Flows {
    fn add(&mut self, source: Holder, to: Holder) {
        self.sources.entry(to).or_default().push(source);
    }

    fn add_expressions(
        &mut self,
        owner: Owner,
        function: &Function,
        is_integer: &dyn Fn(Handle<Expression>) -> bool,
    ) {
        let own = |value| Holder::Expression(owner, value);
        for (value, expression) in function.expressions.iter() {
            match *expression {
                Expression::Access { index, .. } if is_integer(index) => {
                    self.indices.push(own(index))
                }
                _ => {}
            }
            if !is_integer(value) {
                continue;
            }
            let sources = match (expression, owner) {
                (
                    &Expression::Binary {
                        op: Op::Add | Op::Subtract | Op::Multiply | Op::Divide,
                        left,
                        right,
                    },
                    _,
                ) => {
                    vec![own(left), own(right)]
                }
                (&Expression::Binary { op: Op::ShiftLeft, left, .. }, _) => vec![own(left)],
                (&Expression::Select { accept, reject, .. }, _) => vec![own(accept), own(reject)],
                (&Expression::As { expr, .. }, _) if is_integer(expr) => vec![own(expr)],
                (&Expression::Load { pointer }, _) => {
                    Vec::from_iter(local(owner, function, pointer))
                }
                (&Expression::FunctionArgument(index), Some(owner)) => {
                    vec![Holder::Argument(owner, index)]
                }
                (&Expression::CallResult(callee), _) => vec![Holder::Result(callee)],
                _ => Vec::new(),
            };
            self.sources.insert(own(value), sources);
        }
    }

    fn add_statements(&mut self, owner: Owner, function: &Function) {
        let own = |value| Holder::Expression(owner, value);
        visit_statements(&function.body, &mut |statement, _| match (statement, owner) {
            (&Statement::Store { pointer, value }, _) => {
                if let Some(local) = local(owner, function, pointer) {
                    self.add(own(value), local);
                }
            }
            (Statement::Call { function: callee, arguments, .. }, _) => {
                for (index, &argument) in (0..).zip(arguments) {
                    self.add(own(argument), Holder::Argument(*callee, index));
                    self.escaped.extend(local(owner, function, argument));
                }
            }
            (&Statement::Return { value: Some(value) }, Some(owner)) => {
                self.add(own(value), Holder::Result(owner))
            }
            _ => {}
        });
    }
}

/// The variable that `pointer` is, if it is a whole local one.
pub(super) fn local(
    owner: Owner,
    function: &Function,
    pointer: Handle<Expression>,
) -> Option<Holder> {
    match function.expressions[pointer] {
        Expression::LocalVariable(local) => Some(Holder::Local(owner, local)),
        _ => None,
    }
}
