//! Puts new expressions in the midst of a function.
//!
//! naga wants each expression after its operands, and evaluated by an `Emit`. An edit need think of
//! neither: it adds what it needs and names that anywhere. Afterwards the function is numbered
//! again, and each new expression is evaluated just before its first use.

use naga::front::Typifier;
use naga::proc::{ExpressionKindTracker, ResolveContext};
use naga::{
    Arena, BinaryOperator, Block, Expression, Function, Handle, Literal, LocalVariable, Module,
    Range, Scalar, Span, Statement, Type, TypeInner, UniqueArena,
};

use super::handles;
use crate::walk::{change_blocks, functions};

/// A function under edit. What is asked of an expression is known only of those that it had before.
pub(super) struct Editor<'a> {
    pub(super) function: &'a mut Function,
    pub(super) kinds: ExpressionKindTracker,
    typifier: Typifier,
    types: &'a mut UniqueArena<Type>,
    has_changed: bool,
}

/// Edits each function of a valid module, and says whether anything has changed.
pub(super) fn edit_functions(module: &mut Module, edit: impl Fn(&mut Editor<'_>)) -> bool {
    let typify = |(_, function)| typify(module, function);
    let typifiers = Vec::from_iter(functions(module).map(typify));
    let callable = module.functions.iter_mut().map(|(_, function)| function);
    let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    let mut has_changed = false;
    for (function, typifier) in callable.chain(entries).zip(typifiers) {
        has_changed |= Editor::new(function, typifier, &mut module.types).run(&edit).is_some();
    }
    has_changed
}

/// As [`edit_functions`], for the expressions that are in no function.
pub(super) fn edit_globals(module: &mut Module, edit: impl Fn(&mut Editor<'_>)) -> bool {
    let mut outside =
        Function { expressions: module.global_expressions.clone(), ..Function::default() };
    let typifier = typify(module, &outside);
    let Some(moved) = Editor::new(&mut outside, typifier, &mut module.types).run(edit) else {
        return false;
    };
    module.global_expressions = outside.expressions;
    let constants = module.constants.iter_mut().map(|(_, constant)| &mut constant.init);
    let overrides = module.overrides.iter_mut().flat_map(|(_, given)| &mut given.init);
    let variables = module.global_variables.iter_mut().flat_map(|(_, global)| &mut global.init);
    let sizes = module.entry_points.iter_mut().flat_map(|entry| {
        let mesh = entry.mesh_info.iter_mut();
        let most = mesh
            .flat_map(|mesh| [&mut mesh.max_vertices_override, &mut mesh.max_primitives_override]);
        entry.workgroup_size_overrides.iter_mut().flatten().chain(most).flatten()
    });
    constants.chain(overrides).chain(variables).chain(sizes).for_each(|slot| moved.update(slot));
    true
}

fn typify(module: &Module, function: &Function) -> Typifier {
    let context =
        ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
    let mut typifier = Typifier::new();
    if let Some((last, _)) = function.expressions.iter().next_back() {
        typifier.grow(last, &function.expressions, &context).expect("the module is valid");
    }
    typifier
}

impl<'a> Editor<'a> {
    fn new(
        function: &'a mut Function,
        typifier: Typifier,
        types: &'a mut UniqueArena<Type>,
    ) -> Self {
        let kinds = ExpressionKindTracker::from_arena(&function.expressions);
        Self { function, kinds, typifier, types, has_changed: false }
    }

    fn run(mut self, edit: impl Fn(&mut Self)) -> Option<Moved> {
        let old_len = self.function.expressions.len();
        edit(&mut self);
        self.has_changed.then(|| {
            emit_new(self.function, old_len);
            renumber(self.function)
        })
    }

    /// The function's expressions as they are now.
    pub(super) fn expressions(&self) -> Vec<(Handle<Expression>, Expression)> {
        self.function.expressions.iter().map(|(handle, old)| (handle, old.clone())).collect()
    }

    pub(super) fn type_of(&self, expression: Handle<Expression>) -> &TypeInner {
        self.typifier.get(expression, self.types)
    }

    /// The type of what a pointer points to.
    pub(super) fn pointee_of(&self, pointer: Handle<Expression>) -> Option<TypeInner> {
        Some(self.type_of(pointer).pointer_base_type()?.inner_with(self.types).clone())
    }

    pub(super) fn add(&mut self, expression: Expression) -> Handle<Expression> {
        self.has_changed = true;
        self.function.expressions.append(expression, Span::UNDEFINED)
    }

    pub(super) fn replace(&mut self, handle: Handle<Expression>, expression: Expression) {
        self.has_changed |= self.function.expressions[handle] != expression;
        self.function.expressions[handle] = expression;
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Handle<Expression> {
        self.add(Expression::Binary { op, left, right })
    }

    /// The literal, or a vector of it if `like` is one.
    pub(super) fn literal(
        &mut self,
        literal: Literal,
        like: Handle<Expression>,
    ) -> Handle<Expression> {
        let value = self.add(Expression::Literal(literal));
        match *self.type_of(like) {
            TypeInner::Vector { size, .. } => self.add(Expression::Splat { size, value }),
            _ => value,
        }
    }

    /// A value of the type that `like` has.
    pub(super) fn compose_like(
        &mut self,
        like: Handle<Expression>,
        components: Vec<Handle<Expression>>,
    ) -> Handle<Expression> {
        let ty = self.typifier.register_type(like, self.types);
        self.add(Expression::Compose { ty, components })
    }

    /// A pointer to a new variable that can hold `value`.
    pub(super) fn variable_for(&mut self, value: Handle<Expression>) -> Handle<Expression> {
        let ty = self.typifier.register_type(value, self.types);
        self.variable(ty)
    }

    /// A pointer to a new variable of this type.
    pub(super) fn scalar_variable(&mut self, scalar: Scalar) -> Handle<Expression> {
        let ty = Type { name: None, inner: TypeInner::Scalar(scalar) };
        let ty = self.types.insert(ty, Span::UNDEFINED);
        self.variable(ty)
    }

    fn variable(&mut self, ty: Handle<Type>) -> Handle<Expression> {
        let variable = LocalVariable { name: None, ty, init: None };
        let variable = self.function.local_variables.append(variable, Span::UNDEFINED);
        self.add(Expression::LocalVariable(variable))
    }
}

/// Has each expression from `old_len` on evaluated just before its first use, and every other by an
/// `Emit` of its own.
fn emit_new(function: &mut Function, old_len: usize) {
    let expressions = &mut function.expressions;
    let is_pending = expressions
        .iter()
        .map(|(handle, expression)| handle.index() >= old_len && !expression.needs_pre_emit());
    let mut emitter = Emitter { is_pending: is_pending.collect(), expressions };
    let mut visit = |block: &mut Block| {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            if let Statement::Emit(range) = statement {
                range.for_each(|expression| emitter.emit(expression, block, span));
                continue;
            }
            for &mut operand in handles::of_statement(&mut statement) {
                emitter.emit_if_pending(operand, block, span);
            }
            if let Statement::Loop { continuing, break_if: Some(condition), .. } = &mut statement {
                emitter.emit_if_pending(*condition, continuing, span);
            }
            block.push(statement, span);
        }
    };
    change_blocks(&mut function.body, &mut visit);
}

struct Emitter<'a> {
    expressions: &'a mut Arena<Expression>,
    is_pending: Vec<bool>,
}

impl Emitter<'_> {
    fn emit(&mut self, expression: Handle<Expression>, block: &mut Block, span: Span) {
        for &mut operand in handles::of_expression(&mut self.expressions[expression].clone()) {
            self.emit_if_pending(operand, block, span);
        }
        block.push(Statement::Emit(Range::new_from_bounds(expression, expression)), span);
    }

    fn emit_if_pending(&mut self, expression: Handle<Expression>, block: &mut Block, span: Span) {
        if std::mem::take(&mut self.is_pending[expression.index()]) {
            self.emit(expression, block, span);
        }
    }
}

/// The new handle of each expression, by its old one.
struct Moved(Vec<Option<Handle<Expression>>>);

impl Moved {
    fn update(&self, slot: &mut Handle<Expression>) {
        *slot = self.0[slot.index()].expect("every expression has been moved");
    }

    /// Moves an expression, after its operands.
    fn move_one(
        &mut self,
        old: Handle<Expression>,
        from: &Arena<Expression>,
        to: &mut Arena<Expression>,
    ) {
        if self.0[old.index()].is_none() {
            let mut expression = from[old].clone();
            for operand in handles::of_expression(&mut expression) {
                self.move_one(*operand, from, to);
                self.update(operand);
            }
            self.0[old.index()] = Some(to.append(expression, from.get_span(old)));
        }
    }
}

/// Puts each expression after its operands. Each `Emit` must be of one expression.
fn renumber(function: &mut Function) -> Moved {
    let old = function.expressions.take();
    let mut moved = Moved(vec![None; old.len()]);
    for (handle, _) in old.iter() {
        moved.move_one(handle, &old, &mut function.expressions);
    }
    change_blocks(&mut function.body, &mut |block| {
        for statement in block.iter_mut() {
            handles::of_statement(statement).into_iter().for_each(|slot| moved.update(slot));
            handles::result(statement).into_iter().for_each(|slot| moved.update(slot));
            match statement {
                Statement::Emit(range) => {
                    let mut only = range.next().expect("it has one expression");
                    moved.update(&mut only);
                    *range = Range::new_from_bounds(only, only);
                }
                Statement::Loop { break_if: Some(condition), .. } => moved.update(condition),
                _ => {}
            }
        }
    });
    let initial = function.local_variables.iter_mut().flat_map(|(_, local)| &mut local.init);
    initial.for_each(|slot| moved.update(slot));
    for (mut handle, name) in std::mem::take(&mut function.named_expressions) {
        moved.update(&mut handle);
        function.named_expressions.insert(handle, name);
    }
    moved
}
