//! A limit that a library of kernels puts on a variable.

use crate::error::{Error, Result};
use crate::resource::Variable;

/// What [`Encoder::require_below`](crate::Encoder::require_below) records.
pub(crate) struct UpperBound {
    pub(crate) operation: &'static str,
    pub(crate) variable: Variable<u32>,
    pub(crate) end: u32,
    pub(crate) explain: Box<dyn Fn(u32) -> String + Send + Sync>,
}

impl UpperBound {
    pub(crate) fn check(&self) -> Result<()> {
        let value = self.variable.get();
        if value < self.end {
            return Ok(());
        }
        Err(Error::ConditionFailed {
            kernel: self.operation,
            cause: (self.explain)(value),
            condition: String::new(),
            left: value.into(),
            right: i64::from(self.end) - 1,
            unknown: Vec::new(),
        })
    }
}
