//! Evaluates expressions.

use std::rc::Rc;

use naga::{
    AddressSpace, ArraySize, BinaryOperator as Op, Binding, BuiltIn, Expression, Handle, Literal,
    MathFunction, Override, RelationalFunction, ScalarKind, Type, TypeInner,
};

use super::arithmetic::{binary, bitcast, choose, convert, math, unary};
use super::machine::{Frame, Machine};
use super::trace::SUBGROUP;
use super::value::{LANE, Mark, Number, Origin, Pointer, Root, Value, mix};
use crate::reflect::operands;

/// An array longer than this is not followed element by element.
const SHORT_ARRAY: u32 = 16;
/// The value of an override that sizes the workgroup and has no default.
const ASSUMED_SIDE: f64 = 8.0;

impl<'a> Machine<'a, '_> {
    /// The value of an expression that has been emitted, or that needs no emitting.
    pub(super) fn value(&mut self, frame: &mut Frame<'a>, handle: Handle<Expression>) -> Value {
        if let Some(value) = &frame.values[handle.index()] {
            return value.clone();
        }
        let value = self.evaluate(frame, handle);
        frame.values[handle.index()] = Some(value.clone());
        value
    }

    pub(super) fn evaluate(&mut self, frame: &mut Frame<'a>, handle: Handle<Expression>) -> Value {
        self.study.steps += 1;
        let module = &self.study.shader.module;
        let (function, info) = (frame.function, frame.info);
        let (expression, ty) =
            (&function.expressions[handle], info[handle].ty.inner_with(&module.types));
        let pointer = |root| Value::Pointer(Rc::new(Pointer { root, path: Vec::new() }));
        let made_up = |origin| Number::unknown(origin, mix(handle.index() as u64, origin as u64));
        match *expression {
            Expression::FunctionArgument(index) => frame.arguments[index as usize].clone(),
            Expression::LocalVariable(local) => {
                pointer(Root::Slot(frame.first_slot + local.index()))
            }
            Expression::GlobalVariable(global) => match module.global_variables[global].space {
                AddressSpace::Private => pointer(Root::Slot(global.index())),
                _ => pointer(Root::Global(global)),
            },
            Expression::Load { pointer } => self.load(frame, pointer, handle),
            Expression::ImageLoad { image, coordinate, array_index, .. } => {
                let texel = self.texel(frame, image, coordinate, array_index);
                self.load_shared(&texel, false, ty, function.expressions.get_span(handle))
            }
            Expression::ImageSample { coordinate, .. } => {
                let coordinate = self.value(frame, coordinate).summary();
                self.spread(made_up(Origin::Data).mixed(coordinate), ty)
            }
            Expression::ArrayLength(of) | Expression::ImageQuery { image: of, .. } => {
                let print = match self.value(frame, of) {
                    Value::Pointer(it) if let Root::Global(global) = it.root => {
                        mix(global.index() as u64, u64::MAX)
                    }
                    _ => 0,
                };
                self.spread(Number::unknown(Origin::Uniform, print), ty)
            }
            Expression::Binary { op, left, right } => {
                let (left, right) = (self.value(frame, left), self.value(frame, right));
                if let (Value::Number(a), Value::Number(b)) = (&left, &right) {
                    self.study.hints.note_operation(op, *a, *b);
                    return Value::Number(binary(op, *a, *b));
                }
                self.zip(&[left, right], ty, &|[a, b, _]| Some(binary(op, a, b)))
            }
            _ => {
                if let Some(value) = self.named(expression) {
                    return value;
                }
                operands(expression)
                    .into_iter()
                    .for_each(|operand| drop(self.value(frame, operand)));
                self.pure(expression, ty, &frame.values)
                    .unwrap_or_else(|| self.spread(made_up(Origin::Arbitrated), ty))
            }
        }
    }

    /// The value of one of the module's own expressions.
    pub(super) fn constant(&mut self, handle: Handle<Expression>) -> Value {
        if let Some(value) = &self.constants[handle.index()] {
            return value.clone();
        }
        let shader = self.study.shader;
        let expression = &shader.module.global_expressions[handle];
        let ty = shader.info[handle].inner_with(&shader.module.types);
        let value = self.named(expression).unwrap_or_else(|| {
            operands(expression).into_iter().for_each(|operand| drop(self.constant(operand)));
            self.pure(expression, ty, &self.constants)
                .unwrap_or(Value::Number(Number::unknown(Origin::Lost, 0)))
        });
        self.constants[handle.index()].insert(value).clone()
    }

    fn named(&mut self, expression: &Expression) -> Option<Value> {
        match *expression {
            Expression::Literal(literal) => Some(Value::Number(number(literal))),
            Expression::Constant(it) => {
                Some(self.constant(self.study.shader.module.constants[it].init))
            }
            Expression::Override(it) => Some(Value::Number(self.setting(it))),
            Expression::ZeroValue(ty) => Some(self.zero(ty)),
            _ => None,
        }
    }

    /// An override is unknown, like a uniform, unless the workgroup is built on it.
    fn setting(&mut self, handle: Handle<Override>) -> Number {
        let module = &self.study.shader.module;
        let constant = &module.overrides[handle];
        let kind = module.types[constant.ty].inner.scalar_kind().unwrap_or(ScalarKind::Uint);
        let derived = constant
            .init
            .is_some_and(|it| !matches!(module.global_expressions[it], Expression::Literal(_)));
        let default = constant.init.map(|init| self.constant(init).summary());
        match default {
            Some(default) if derived || self.study.sizing.contains(&handle) => default,
            None if self.study.sizing.contains(&handle) => Number::exact(kind, ASSUMED_SIDE),
            _ => {
                let unknown = Number {
                    kind,
                    ..Number::unknown(Origin::Uniform, mix(u64::MAX, handle.index() as u64))
                };
                // A default of 0 is more often a placeholder than a size.
                let sample =
                    default.map(|it| it.sample).filter(|&it| it != 0.0 || kind == ScalarKind::Bool);
                self.world.sample(unknown, sample)
            }
        }
    }

    /// An expression that only computes, whose operands are among `values`.
    fn pure(
        &self,
        expression: &Expression,
        ty: &TypeInner,
        values: &[Option<Value>],
    ) -> Option<Value> {
        let operand = |it: Handle<Expression>| {
            values[it.index()]
                .clone()
                .unwrap_or_else(|| Value::Number(Number::unknown(Origin::Lost, 0)))
        };
        Some(match *expression {
            Expression::Access { base, index } => {
                self.part(&operand(base), operand(index).summary(), ty)
            }
            Expression::AccessIndex { base, index } => {
                self.part(&operand(base), Number::index(index), ty)
            }
            Expression::Compose { ref components, .. } => {
                let mut parts = Vec::new();
                for &component in components {
                    match (operand(component), ty) {
                        (Value::Parts(inner), TypeInner::Vector { .. }) => {
                            parts.extend_from_slice(&inner)
                        }
                        (part, _) => parts.push(part),
                    }
                }
                let whole = Value::Parts(parts.into());
                if matches!(ty, TypeInner::Matrix { .. }) {
                    Value::Opaque(whole.summary())
                } else {
                    whole
                }
            }
            Expression::Splat { size, value } => {
                Value::Parts(vec![operand(value); size as usize].into())
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = operand(vector);
                Value::Parts(
                    pattern[..size as usize]
                        .iter()
                        .map(|&it| Value::Number(vector.component(it as usize)))
                        .collect(),
                )
            }
            Expression::Unary { op, expr } => {
                self.zip(&[operand(expr)], ty, &|[a, ..]| Some(unary(op, a)))
            }
            Expression::Binary { op, left, right } => {
                self.zip(&[operand(left), operand(right)], ty, &|[a, b, _]| Some(binary(op, a, b)))
            }
            Expression::Select { condition, accept, reject } => self.zip(
                &[operand(condition), operand(accept), operand(reject)],
                ty,
                &|[c, a, r]| Some(choose(c, a, r)),
            ),
            Expression::As { expr, target } => self.zip(&[operand(expr)], ty, &|[a, ..]| {
                (target.width <= 4).then(|| convert(a, target.kind))
            }),
            Expression::Bitcast { expr, .. } => {
                self.zip(&[operand(expr)], ty, &|[a, ..]| Some(bitcast(a, ty.scalar_kind()?)))
            }
            Expression::Relational { fun, argument } => match (fun, operand(argument)) {
                (RelationalFunction::All, Value::Parts(parts)) => {
                    fold(Op::And, parts.iter().map(Value::summary))?
                }
                (RelationalFunction::Any, Value::Parts(parts)) => {
                    fold(Op::InclusiveOr, parts.iter().map(Value::summary))?
                }
                (_, other) => {
                    self.zip(&[other], ty, &|[a, ..]| (a.kind == ScalarKind::Bool).then_some(a))
                }
            },
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let operands: Vec<_> =
                    [Some(arg), arg1, arg2, arg3].into_iter().flatten().map(operand).collect();
                match (fun, &operands[..]) {
                    (MathFunction::Dot, [Value::Parts(a), b]) => fold(
                        Op::Add,
                        (0..a.len())
                            .map(|it| binary(Op::Multiply, a[it].summary(), b.component(it))),
                    )?,
                    _ => self.zip(&operands, ty, &|operands| math(fun, operands)),
                }
            }
            _ => return None,
        })
    }

    /// Applies `each` to the operands' components. Where it gives up, the result is as unknown as data.
    fn zip(
        &self,
        operands: &[Value],
        ty: &TypeInner,
        each: &dyn Fn([Number; 3]) -> Option<Number>,
    ) -> Value {
        let at = |index| {
            each(std::array::from_fn(|it| operands[it.min(operands.len() - 1)].component(index)))
        };
        let known = match *ty {
            _ if operands.iter().any(|it| matches!(it, Value::Opaque(_))) => None,
            TypeInner::Scalar(_) => at(0).map(Value::Number),
            TypeInner::Vector { size, .. } => (0..size as usize)
                .map(|index| at(index).map(Value::Number))
                .collect::<Option<_>>()
                .map(Value::Parts),
            _ => None,
        };
        known.unwrap_or_else(|| {
            self.spread(
                operands
                    .iter()
                    .fold(Number::unknown(Origin::Data, 1), |all, it| all.mixed(it.summary())),
                ty,
            )
        })
    }

    /// The member, element or component of `base` at `index`, which has type `ty`.
    pub(super) fn part(&self, base: &Value, index: Number, ty: &TypeInner) -> Value {
        match base {
            Value::Pointer(pointer) => {
                let path = [&pointer.path[..], &[index]].concat();
                Value::Pointer(Rc::new(Pointer { root: pointer.root, path }))
            }
            Value::Parts(parts) => match parts.get(index.sample as usize) {
                Some(part) if index.origin == Origin::Exact && index.varies == 0 => part.clone(),
                Some(part) if index.origin == Origin::Exact => {
                    part.map(&mut |number| number.with(index))
                }
                _ => self
                    .spread(base.summary().mixed(index).with(Number::unknown(Origin::Data, 0)), ty),
            },
            Value::Number(whole) | Value::Opaque(whole) => self.spread(whole.step(index), ty),
        }
    }

    /// A value of type `ty`, every part of which is as unknown as `seed`.
    pub(super) fn spread(&self, seed: Number, ty: &TypeInner) -> Value {
        let seed = if seed.origin == Origin::Exact {
            Number { origin: Origin::Data, ..seed }
        } else {
            seed
        };
        let scalar = |seed, kind| Value::Number(self.world.sample(Number { kind, ..seed }, None));
        match *ty {
            TypeInner::Scalar(it) | TypeInner::Atomic(it) => scalar(seed, it.kind),
            TypeInner::Vector { size, scalar: it } => Value::Parts(
                (0..size as u32)
                    .map(|index| scalar(seed.step(Number::index(index)), it.kind))
                    .collect(),
            ),
            _ => Value::Opaque(seed),
        }
    }

    pub(super) fn zero(&self, ty: Handle<Type>) -> Value {
        let types = &self.study.shader.module.types;
        let repeat = |value, count| Value::Parts(vec![value; count].into());
        let is_leaf = |ty: Handle<Type>| {
            matches!(types[ty].inner, TypeInner::Scalar(_) | TypeInner::Vector { .. })
        };
        match types[ty].inner {
            TypeInner::Scalar(it) => Value::Number(Number::exact(it.kind, 0.0)),
            TypeInner::Vector { size, scalar } => {
                repeat(Value::Number(Number::exact(scalar.kind, 0.0)), size as usize)
            }
            TypeInner::Struct { ref members, span: ..=1024 } => {
                Value::Parts(members.iter().map(|it| self.zero(it.ty)).collect())
            }
            TypeInner::Array { base, size: ArraySize::Constant(len), .. }
                if len.get() <= SHORT_ARRAY && is_leaf(base) =>
            {
                repeat(self.zero(base), len.get() as usize)
            }
            _ => Value::Opaque(Number::unknown(Origin::Data, 0)),
        }
    }

    /// The value of an entry point's argument.
    pub(super) fn input(&self, binding: Option<&Binding>, ty: Handle<Type>) -> Value {
        let (size, invocation, alone) =
            (self.study.workgroup_size, self.trace.invocation, self.study.one_workgroup);
        let (lane, workgroup) = (invocation.lane, invocation.workgroup);
        let local = [lane % size[0], lane / size[0] % size[1], lane / size[0] / size[1]];
        let varying = |value, varies| Number { varies, ..Number::index(value) };
        let vector = |each: &dyn Fn(usize) -> Number| {
            Value::Parts((0..3).map(each).map(Value::Number).collect())
        };
        let ty = &self.study.shader.module.types[ty].inner;
        let Some(Binding::BuiltIn(built_in)) = binding else {
            let TypeInner::Struct { members, .. } = ty else {
                return self.spread(Number::unknown(Origin::Lost, 0), ty);
            };
            return Value::Parts(
                members.iter().map(|it| self.input(it.binding.as_ref(), it.ty)).collect(),
            );
        };
        match built_in {
            BuiltIn::LocalInvocationIndex => Value::Number(varying(lane, LANE)),
            BuiltIn::LocalInvocationId => vector(&|axis| varying(local[axis], LANE)),
            BuiltIn::WorkGroupId => vector(&|axis| varying(workgroup[axis], 1 << axis)),
            BuiltIn::GlobalInvocationId => vector(&|axis| {
                varying(
                    workgroup[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]),
                    LANE | 1 << axis,
                )
            }),
            BuiltIn::NumWorkGroups if alone => vector(&|_| Number::index(1)),
            BuiltIn::NumWorkGroups => vector(&|axis| Number {
                sample: 2.0,
                ..Number::unknown(Origin::Uniform, mix(axis as u64, 3))
            }),
            BuiltIn::SubgroupSize => Value::Number(Number::index(SUBGROUP)),
            BuiltIn::NumSubgroups => {
                Value::Number(Number::index(self.study.lanes().div_ceil(SUBGROUP)))
            }
            BuiltIn::SubgroupId => Value::Number(varying(lane / SUBGROUP, LANE)),
            BuiltIn::SubgroupInvocationId => Value::Number(varying(lane % SUBGROUP, LANE)),
            _ => self.spread(Number::unknown(Origin::Lost, 0), ty),
        }
    }
}

impl Number {
    /// What is known of a part of this. Picked by the invocation, a part of a uniform is data.
    pub(super) fn step(self, index: Self) -> Self {
        let origin = if index.varies == 0 { self.origin } else { self.origin.max(Origin::Data) };
        Self { origin, mark: Mark::None, ..self }.mixed(index)
    }
}

fn fold(op: Op, numbers: impl Iterator<Item = Number>) -> Option<Value> {
    numbers.reduce(|a, b| binary(op, a, b)).map(Value::Number)
}

fn number(literal: Literal) -> Number {
    match literal {
        Literal::U32(value) => Number::index(value),
        Literal::I32(value) => Number::exact(ScalarKind::Sint, value.into()),
        Literal::AbstractInt(value) => Number::exact(ScalarKind::Sint, value as f64),
        Literal::Bool(value) => Number::exact(ScalarKind::Bool, value.into()),
        Literal::F16(value) => Number::exact(ScalarKind::Float, value.into()),
        Literal::F32(value) => Number::exact(ScalarKind::Float, value.into()),
        Literal::F64(value) | Literal::AbstractFloat(value) => {
            Number::exact(ScalarKind::Float, value)
        }
        // Arithmetic here wraps at 32 bits.
        _ => Number::unknown(Origin::Lost, 0),
    }
}
