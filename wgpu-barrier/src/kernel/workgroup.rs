//! A workgroup's size and memory, which overrides can change.
//!
//! The shader crate has types of the same names, from which the derive makes these. They are
//! repeated here because a browser build does not have that crate.

#![allow(missing_docs, reason = "public only for generated code")]

/// A workgroup's invocations and bytes. They are floats because overrides are.
#[derive(Clone, Copy, Debug)]
pub struct Workgroup {
    pub size: [f64; 3],
    pub memory: f64,
}

/// The shader's expressions for a [`Workgroup`], as steps that each compute one number.
#[derive(Debug)]
pub struct Formula {
    pub steps: &'static [Step],
    /// The steps that give the invocations along each axis.
    pub size: [usize; 3],
    /// The step that gives the bytes of workgroup memory.
    pub memory: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Number(f64),
    /// The value of the kernel's override at this position.
    Input(usize),
    /// An operator, and the earlier steps that are its operands.
    Apply(Operator, &'static [usize]),
}

/// What WGSL's operator or function of the same name does. A comparison gives 0 or 1. Where the
/// result is an integer, a step of `Trunc` follows.
#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Negate,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    ShiftLeft,
    ShiftRight,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Xor,
    /// Takes the condition, the value if it holds, and the value if not.
    Select,
    Min,
    Max,
    Clamp,
    Ceil,
    Floor,
    Trunc,
    Sqrt,
}

impl Formula {
    pub fn evaluate(&self, overrides: &[f64]) -> Workgroup {
        let mut values: Vec<f64> = Vec::with_capacity(self.steps.len());
        for &step in self.steps {
            values.push(match step {
                Step::Number(number) => number,
                Step::Input(position) => overrides[position],
                Step::Apply(operator, operands) => {
                    let operand =
                        |position| operands.get(position).map_or(0.0, |&step| values[step]);
                    operator.apply(std::array::from_fn(operand))
                }
            });
        }
        Workgroup { size: self.size.map(|step| values[step]), memory: values[self.memory] }
    }
}

impl Operator {
    fn apply(self, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Self::Negate => -a,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Modulo => a % b,
            Self::ShiftLeft => a * b.exp2(),
            Self::ShiftRight => a / b.exp2(),
            Self::Less => f64::from(a < b),
            Self::LessEqual => f64::from(a <= b),
            Self::Greater => f64::from(a > b),
            Self::GreaterEqual => f64::from(a >= b),
            Self::Equal => f64::from(a == b),
            Self::NotEqual => f64::from(a != b),
            // An `i64` holds a signed or an unsigned operand, and keeps its sign.
            Self::And => (a as i64 & b as i64) as f64,
            Self::Or => (a as i64 | b as i64) as f64,
            Self::Xor => (a as i64 ^ b as i64) as f64,
            Self::Select if a == 0.0 => c,
            Self::Select => b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Clamp => a.max(b).min(c),
            Self::Ceil => a.ceil(),
            Self::Floor => a.floor(),
            Self::Trunc => a.trunc(),
            Self::Sqrt => a.sqrt(),
        }
    }
}
