//! Compiles a workgroup's size and memory, which overrides can change, to a Rust closure.

use naga::proc::Layouter;
use naga::{
    AddressSpace, ArraySize, BinaryOperator as Op, Expression, Handle, Literal, MathFunction,
    Override, ScalarKind, TypeInner, UnaryOperator,
};
use proc_macro2::TokenStream;
use quote::quote;

use wgpu_barrier_shader::reflect::EntryPoint;

/// Every value is an `f64`, which holds any 32-bit integer.
struct Compiler<'a> {
    shader: &'a EntryPoint<'a>,
    /// The overrides that have fields, in the order of the closure's argument.
    given: &'a [Handle<Override>],
}

pub(super) fn closure(
    private: &TokenStream,
    shader: &EntryPoint,
    layouter: &Layouter,
    given: &[Handle<Override>],
) -> Result<TokenStream, String> {
    let (compiler, entry, module) = (Compiler { shader, given }, shader.ir(), shader.module);
    let side = |axis: usize| match entry.workgroup_size_overrides.and_then(|sides| sides[axis]) {
        Some(side) => compiler.expression(side),
        None => Ok(number(entry.workgroup_size[axis].into())),
    };
    let (x, y, z) = (side(0)?, side(1)?, side(2)?);
    let mut variables = vec![number(0.0)];
    for (handle, global) in module.global_variables.iter() {
        if global.space != AddressSpace::WorkGroup || shader.function_info()[handle].is_empty() {
            continue;
        }
        variables.push(match module.types[global.ty].inner {
            TypeInner::Array { size: ArraySize::Pending(len), stride, .. } => {
                let (len, stride) = (compiler.constant(len)?, number(stride.into()));
                quote!(#len * #stride)
            }
            _ => number(layouter[global.ty].size.next_multiple_of(16).into()),
        });
    }
    Ok(quote!(|_overrides| #private::Workgroup { size: [#x, #y, #z], memory: #(#variables)+* }))
}

fn number(value: f64) -> TokenStream {
    quote!(#value)
}

impl Compiler<'_> {
    fn constant(&self, handle: Handle<Override>) -> Result<TokenStream, String> {
        match (
            self.given.iter().position(|&given| given == handle),
            self.shader.module.overrides[handle].init,
        ) {
            (Some(index), _) => Ok(quote!(_overrides[#index])),
            (None, Some(init)) => self.expression(init),
            (None, None) => Err("an override that sizes the workgroup has no field".into()),
        }
    }

    fn expression(&self, handle: Handle<Expression>) -> Result<TokenStream, String> {
        let module = &self.shader.module;
        let unsupported = || {
            let line = self.shader.source.quote(module.global_expressions.get_span(handle));
            Err(format!(
                "the workgroup's size cannot be worked out; give this override a field:\n  {line}"
            ))
        };
        let float = quote!(::core::primitive::f64);
        let value = match module.global_expressions[handle] {
            Expression::Override(handle) => return self.constant(handle),
            Expression::Constant(handle) => return self.expression(module.constants[handle].init),
            Expression::ZeroValue(_) => return Ok(number(0.0)),
            Expression::Literal(literal) => {
                return Ok(number(match literal {
                    Literal::U32(value) => value.into(),
                    Literal::I32(value) => value.into(),
                    Literal::F32(value) => value.into(),
                    Literal::Bool(value) => value.into(),
                    Literal::AbstractInt(value) => value as f64,
                    Literal::AbstractFloat(value) => value,
                    _ => return unsupported(),
                }));
            }
            Expression::As { expr, .. } => self.expression(expr)?,
            Expression::Unary { op: UnaryOperator::Negate, expr } => {
                let value = self.expression(expr)?;
                quote!(-#value)
            }
            Expression::Select { condition, accept, reject } => {
                let (condition, accept, reject) = (
                    self.expression(condition)?,
                    self.expression(accept)?,
                    self.expression(reject)?,
                );
                quote!(if #condition == 0.0 { #reject } else { #accept })
            }
            Expression::Binary { op, left, right } => {
                let (a, b) = (self.expression(left)?, self.expression(right)?);
                match op {
                    Op::Add => quote!(#a + #b),
                    Op::Subtract => quote!(#a - #b),
                    Op::Multiply => quote!(#a * #b),
                    Op::Divide => quote!(#a / #b),
                    Op::Modulo => quote!(#a % #b),
                    Op::ShiftLeft => quote!(#a * #float::exp2(#b)),
                    Op::ShiftRight => quote!(#a / #float::exp2(#b)),
                    Op::Less => quote!(#float::from(#a < #b)),
                    Op::LessEqual => quote!(#float::from(#a <= #b)),
                    Op::Greater => quote!(#float::from(#a > #b)),
                    Op::GreaterEqual => quote!(#float::from(#a >= #b)),
                    Op::Equal => quote!(#float::from(#a == #b)),
                    Op::NotEqual => quote!(#float::from(#a != #b)),
                    Op::And | Op::LogicalAnd => quote!(#float::from(#a as u32 & #b as u32)),
                    Op::InclusiveOr | Op::LogicalOr => quote!(#float::from(#a as u32 | #b as u32)),
                    Op::ExclusiveOr => quote!(#float::from(#a as u32 ^ #b as u32)),
                }
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let operands =
                    [Some(arg), arg1, arg2].into_iter().flatten().map(|it| self.expression(it));
                match (fun, &operands.collect::<Result<Vec<_>, _>>()?[..]) {
                    (MathFunction::Min, [a, b]) => quote!(#float::min(#a, #b)),
                    (MathFunction::Max, [a, b]) => quote!(#float::max(#a, #b)),
                    (MathFunction::Clamp, [a, low, high]) => {
                        quote!(#float::min(#float::max(#a, #low), #high))
                    }
                    (MathFunction::Ceil, [a]) => quote!(#float::ceil(#a)),
                    (MathFunction::Floor, [a]) => quote!(#float::floor(#a)),
                    (MathFunction::Sqrt, [a]) => quote!(#float::sqrt(#a)),
                    _ => return unsupported(),
                }
            }
            _ => return unsupported(),
        };
        // The call also stands in for parentheses, which would be linted where they are spare.
        Ok(match self.shader.info[handle].inner_with(&module.types).scalar_kind() {
            Some(ScalarKind::Float) => quote!(::core::convert::identity(#value)),
            _ => quote!(#float::trunc(#value)),
        })
    }
}
