//! Adds expressions and statements to the function that is being rewritten.

use std::collections::BTreeMap;

use naga::valid::FunctionInfo;
use naga::{
    BinaryOperator, Block, Expression, Function, Handle, Literal, MathFunction, Module, Range,
    Scalar, Span, Statement, Type, TypeInner, UnaryOperator, VectorSize,
};

use super::driver::Driver;
use super::index_flow::Tracked;
use super::library::Library;
use super::options::Options;
pub(super) use super::program::Value;
use super::program::{Global, Owner, Passed};
use super::shape::Dependences;
use super::survey::Survey;
use crate::model::sanitizer::{Site, SiteKind, layout};
use crate::model::{Rule, Subject};

/// What the rewrites of all of a kernel's functions share.
pub(super) struct Kernel<'a> {
    pub(super) module: Module,
    pub(super) library: Library,
    pub(super) survey: Survey,
    pub(super) tracked: Tracked,
    pub(super) textures: Passed,
    pub(super) dependences: Dependences,
    pub(super) driver: Driver,
    pub(super) options: &'a Options<'a>,
    /// The indices at which a stray write is dropped and not reported.
    pub(super) guarded: Vec<Subject>,
    /// Which classes of fault have a site.
    pub(super) classes: [bool; layout::CLASSES],
}

impl Kernel<'_> {
    pub(super) fn add_type(&mut self, inner: TypeInner) -> Handle<Type> {
        self.module.types.insert(Type { name: None, inner }, Span::UNDEFINED)
    }
}

/// A function, and the end of the block to which statements are being added.
pub(super) struct Code<'k, 'a> {
    pub(super) kernel: &'k mut Kernel<'a>,
    pub(super) function: Function,
    /// The function's handle before the rewrite. The entry point has none.
    pub(super) handle: Owner,
    /// This knows only the expressions that the function had before the rewrite.
    pub(super) info: Option<&'k FunctionInfo>,
    pub(super) block: Block,
    /// Where the kernel does what is being checked.
    pub(super) span: Span,
    /// For each integer that may become an index, its exact value.
    pub(super) exact: BTreeMap<Value, Value>,
}

impl<'k, 'a> Code<'k, 'a> {
    pub(super) fn new(kernel: &'k mut Kernel<'a>, function: Function) -> Self {
        Self {
            kernel,
            function,
            handle: None,
            info: None,
            block: Block::new(),
            span: Span::UNDEFINED,
            exact: BTreeMap::new(),
        }
    }

    // ---- Asking about the kernel

    pub(super) fn expression(&self, value: Value) -> Expression {
        self.function.expressions[value].clone()
    }

    pub(super) fn info(&self) -> &'k FunctionInfo {
        self.info.expect("only a function of the kernel's own is asked about")
    }

    /// The type of one of the kernel's own expressions.
    pub(super) fn type_of(&self, value: Value) -> TypeInner {
        self.info()[value].ty.inner_with(&self.kernel.module.types).clone()
    }

    /// What one of the kernel's own expressions points to, or else its own type.
    pub(super) fn pointee_of(&self, value: Value) -> TypeInner {
        match self.type_of(value) {
            TypeInner::Pointer { base, .. } => self.kernel.module.types[base].inner.clone(),
            TypeInner::ValuePointer { size: Some(size), scalar, .. } => {
                TypeInner::Vector { size, scalar }
            }
            TypeInner::ValuePointer { size: None, scalar, .. } => TypeInner::Scalar(scalar),
            other => other,
        }
    }

    pub(super) fn is_constant(&self, value: Value) -> bool {
        matches!(
            self.function.expressions[value],
            Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_)
        )
    }

    /// What the author calls a variable, an argument or a value.
    pub(super) fn name_of(&self, value: Value) -> String {
        let module = &self.kernel.module;
        let name = match self.function.expressions[value] {
            Expression::GlobalVariable(global) => module.global_variables[global].name.as_ref(),
            Expression::LocalVariable(local) => self.function.local_variables[local].name.as_ref(),
            Expression::FunctionArgument(index) => {
                self.function.arguments[index as usize].name.as_ref()
            }
            Expression::Constant(constant) => module.constants[constant].name.as_ref(),
            _ => self.function.named_expressions.get(&value),
        };
        name.map_or("a value", String::as_str).into()
    }

    pub(super) fn allows(&self, rule: Rule) -> bool {
        self.kernel.options.allows(rule)
    }

    /// The one global that a pointer or a texture leads into, if there is one.
    pub(super) fn global_of(&self, value: Value) -> Option<Global> {
        match self.kernel.textures.globals(self.handle, &self.function, value)[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    // ---- Telling the host

    /// The number of a new site, whose faults are of `class`.
    pub(super) fn site(&mut self, class: usize, kind: SiteKind) -> Value {
        self.kernel.classes[class] = true;
        self.unclassified_site(kind)
    }

    pub(super) fn unclassified_site(&mut self, kind: SiteKind) -> Value {
        let sites = &mut self.kernel.survey.plan.sites;
        sites.push(Site { offset: self.kernel.options.start(self.span), kind });
        let number = sites.len() - 1;
        self.uint(number)
    }

    /// Says that something is checked here.
    pub(super) fn check(&mut self, subject: Subject, name: &str) {
        self.kernel.survey.check(subject, name, self.kernel.options.start(self.span));
    }

    /// Says that something is not checked.
    pub(super) fn gap(&mut self, what: &str) {
        self.kernel.survey.gap(what);
    }

    // ---- Statements

    pub(super) fn push(&mut self, statement: Statement) {
        self.block.push(statement, self.span);
    }

    /// The statements that `build` adds, as a block of their own.
    pub(super) fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.block);
        build(self);
        std::mem::replace(&mut self.block, outer)
    }

    /// Has what `build` adds run only if `condition` holds, or always if there is none.
    pub(super) fn only_if(&mut self, condition: Option<Value>, build: impl FnOnce(&mut Self)) {
        let Some(condition) = condition else { return build(self) };
        let accept = self.nested(build);
        if !accept.is_empty() {
            self.push(Statement::If { condition, accept, reject: Block::new() });
        }
    }

    /// Calls a function of the library that returns nothing.
    pub(super) fn call(&mut self, name: &str, arguments: &[Value]) {
        let function = self.kernel.library.function(name);
        self.push(Statement::Call { function, arguments: arguments.into(), result: None });
    }

    pub(super) fn call_for_result(&mut self, name: &str, arguments: &[Value]) -> Value {
        let function = self.kernel.library.function(name);
        let result = self.function.expressions.append(Expression::CallResult(function), self.span);
        self.push(Statement::Call { function, arguments: arguments.into(), result: Some(result) });
        result
    }

    // ---- Expressions

    pub(super) fn emit(&mut self, value: Value) {
        self.push(Statement::Emit(Range::new_from_bounds(value, value)));
    }

    pub(super) fn add(&mut self, expression: Expression) -> Value {
        let is_emitted = !expression.needs_pre_emit();
        let value = self.function.expressions.append(expression, self.span);
        if is_emitted {
            self.emit(value);
        }
        value
    }

    pub(super) fn uint(&mut self, number: impl TryInto<u32>) -> Value {
        self.add(Expression::Literal(Literal::U32(number.try_into().unwrap_or(u32::MAX))))
    }

    pub(super) fn flag(&mut self, flag: bool) -> Value {
        self.add(Expression::Literal(Literal::Bool(flag)))
    }

    pub(super) fn zero(&mut self, ty: TypeInner) -> Value {
        let ty = self.kernel.add_type(ty);
        self.add(Expression::ZeroValue(ty))
    }

    pub(super) fn binary(&mut self, op: BinaryOperator, left: Value, right: Value) -> Value {
        self.add(Expression::Binary { op, left, right })
    }

    pub(super) fn not(&mut self, expr: Value) -> Value {
        self.add(Expression::Unary { op: UnaryOperator::LogicalNot, expr })
    }

    pub(super) fn bits(&mut self, expr: Value) -> Value {
        let ty = self.kernel.add_type(TypeInner::Scalar(Scalar::U32));
        self.add(Expression::Bitcast { expr, ty })
    }

    pub(super) fn math(&mut self, fun: MathFunction, arg: Value, arg1: Option<Value>) -> Value {
        self.add(Expression::Math { fun, arg, arg1, arg2: None, arg3: None })
    }

    /// Both conditions. One that is `None` holds.
    pub(super) fn both(&mut self, first: Option<Value>, second: Option<Value>) -> Option<Value> {
        match (first, second) {
            (Some(first), Some(second)) => Some(self.binary(BinaryOperator::And, first, second)),
            _ => first.or(second),
        }
    }

    pub(super) fn convert(&mut self, expr: Value, target: Scalar) -> Value {
        self.add(Expression::As { expr, target })
    }

    pub(super) fn component(&mut self, base: Value, index: u32) -> Value {
        self.add(Expression::AccessIndex { base, index })
    }

    /// A vector of these scalars, filled up with zeros.
    pub(super) fn vector(&mut self, size: VectorSize, scalar: Scalar, first: &[Value]) -> Value {
        let zero = self.zero(TypeInner::Scalar(scalar));
        let components = first.iter().copied().chain(std::iter::repeat(zero)).take(size as usize);
        let ty = self.kernel.add_type(TypeInner::Vector { size, scalar });
        self.add(Expression::Compose { ty, components: components.collect() })
    }
}
