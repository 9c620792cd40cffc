//! The values of a shader's `const`s.
//!
//! naga keeps no `const` whose type is left open, such as `const TILE = 64`. So the shader is parsed
//! again with a variable that is given the `const`, which settles the type as `let` would.

use std::fmt;

use naga::{ArraySize, Expression, Handle, Literal, Module, Type, TypeInner};

use super::Problem;
use crate::source::{Source, tokens};

/// A `const` at a shader's module scope.
#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    /// Its name in WGSL.
    pub name: String,
    /// Its value.
    pub value: Value,
}

/// The value of a [`Constant`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number or a `bool`.
    Scalar(Literal),
    /// The components of a vector, or the elements of an array. There is at least one.
    List(Vec<Value>),
}

impl Constant {
    /// Call this on a stack that is deep enough for the shader, which must be valid.
    pub(super) fn find(name: &str, source: &Source) -> Result<Self, Problem> {
        let refuse = |text| Problem::mismatch(None, text);
        let declared = module_constants(source.text());
        if !declared.contains(&name) {
            let others = match &declared[..] {
                [] => "it has none".into(),
                names => format!("it has `{}`", names.join("`, `")),
            };
            return Err(refuse(format!("the shader has no `const {name}`; {others}")));
        }
        let parse_with = |value: &str| {
            let text = format!("{}var<private> wgpu_barrier_constant = {value};", source.text());
            naga::front::wgsl::parse_str(&text).map_err(|error| error.message().to_owned())
        };
        let needs_type = |reason| refuse(format!("`const {name}` needs a type: {reason}"));
        let module = parse_with(name).map_err(needs_type)?;
        let initial = module.global_variables.iter().next_back().and_then(|(_, probe)| probe.init);
        let value = initial.and_then(|initial| Value::of(initial, &module)).ok_or_else(|| {
            refuse(format!("`const {name}` is no scalar, vector or array of those"))
        })?;
        // naga rounds an integer that 32 bits cannot hold to a float. Only an integer has a `~`.
        if matches!(value, Value::Scalar(Literal::F32(_)))
            && parse_with(&format!("~{name}")).is_ok()
        {
            return Err(needs_type("it does not fit in 32 bits".into()));
        }
        Ok(Self { name: name.into(), value })
    }
}

/// The names of the `const`s that are in no function.
fn module_constants(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut depth = 0;
    let mut all = tokens(text, 0).map(|token| token.text);
    while let Some(token) = all.next() {
        match token {
            "{" => depth += 1,
            "}" => depth -= 1,
            "const" if depth == 0 => names.extend(all.next()),
            _ => {}
        }
    }
    names
}

impl Value {
    fn of(expression: Handle<Expression>, module: &Module) -> Option<Self> {
        match module.global_expressions[expression] {
            Expression::Literal(literal) => Some(Self::Scalar(literal)),
            Expression::Constant(constant) => Self::of(module.constants[constant].init, module),
            Expression::ZeroValue(ty) => Self::zero(ty, module),
            Expression::Splat { size, value } => {
                Some(Self::List(vec![Self::of(value, module)?; size as usize]))
            }
            Expression::Compose { ty, ref components } => {
                let parts = components.iter().map(|&component| Self::of(component, module));
                let parts = parts.collect::<Option<Vec<_>>>()?;
                match module.types[ty].inner {
                    TypeInner::Array { .. } => Some(Self::List(parts)),
                    // A vector may be made of shorter ones.
                    TypeInner::Vector { .. } => {
                        Some(Self::List(parts.into_iter().flat_map(Self::into_parts).collect()))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn zero(ty: Handle<Type>, module: &Module) -> Option<Self> {
        match module.types[ty].inner {
            TypeInner::Scalar(scalar) => Literal::zero(scalar).map(Self::Scalar),
            TypeInner::Vector { size, scalar } => {
                Some(Self::List(vec![Self::Scalar(Literal::zero(scalar)?); size as usize]))
            }
            TypeInner::Array { base, size: ArraySize::Constant(len), .. } => {
                Some(Self::List(vec![Self::zero(base, module)?; len.get() as usize]))
            }
            _ => None,
        }
    }

    fn into_parts(self) -> Vec<Self> {
        match self {
            Self::Scalar(_) => vec![self],
            Self::List(parts) => parts,
        }
    }
}

/// The numbers alone, with no types.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number: &dyn fmt::Display = match self {
            Self::List(parts) => {
                return write!(
                    f,
                    "[{}]",
                    Vec::from_iter(parts.iter().map(Self::to_string)).join(", ")
                );
            }
            Self::Scalar(Literal::Bool(value)) => value,
            Self::Scalar(Literal::F16(value)) => value,
            Self::Scalar(Literal::F32(value)) => value,
            Self::Scalar(Literal::F64(value) | Literal::AbstractFloat(value)) => value,
            Self::Scalar(Literal::I16(value)) => value,
            Self::Scalar(Literal::I32(value)) => value,
            Self::Scalar(Literal::I64(value) | Literal::AbstractInt(value)) => value,
            Self::Scalar(Literal::U16(value)) => value,
            Self::Scalar(Literal::U32(value)) => value,
            Self::Scalar(Literal::U64(value)) => value,
        };
        number.fmt(f)
    }
}
