//! Words the refusal of a dispatch that fails a condition of its proof.

use wgpu_barrier_shader::model::condition::{
    Comparison, Condition, Conditions, Input, Range, Step,
};

use super::Pipeline;
use crate::error::Error;

/// `input` gives the range of the parameter at a position.
#[cold]
pub(super) fn refusal(
    pipeline: &Pipeline,
    condition: &Condition,
    input: impl Fn(usize) -> Range,
) -> Error {
    let conditions = &pipeline.kernel.proof.conditions;
    let Condition { variable, line, quote, .. } = condition;
    let (comparison, lack) = shortfall(conditions, condition, &input).unwrap_or_else(|| {
        (&condition.any_of[0], format!("line {line} may not be safe for {variable} in this call"))
    });
    let values = conditions.evaluate(&input);
    let unknown = conditions.steps.iter().zip(&values).filter_map(|(step, range)| match *step {
        Step::Parameter(position) if range.least != range.most => {
            Some(&conditions.parameters[position].text)
        }
        _ => None,
    });
    let narrow = |value: i128| value.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    Error::ConditionFailed {
        kernel: pipeline.kernel.name,
        cause: format!("{lack}\n  {quote}"),
        condition: comparison.text.to_string(),
        left: narrow(values[comparison.left].most),
        right: narrow(values[comparison.right].least),
        unknown: unknown
            .filter(|name| comparison.text.contains(&***name))
            .map(ToString::to_string)
            .collect(),
    }
}

/// If a longer buffer or a larger texture would do, says what the least is, and which comparison
/// that meets.
fn shortfall<'a>(
    conditions: &Conditions,
    condition: &'a Condition,
    input: &impl Fn(usize) -> Range,
) -> Option<(&'a Comparison, String)> {
    conditions.parameters.iter().enumerate().find_map(|(position, parameter)| {
        let (binding, unit) = match &parameter.input {
            Input::Length { binding } => (binding, "elements"),
            Input::TextureSize { binding, axis } => (binding, ["columns", "rows", "layers"][*axis]),
            Input::Workgroups { .. }
            | Input::Scalar { .. }
            | Input::Converted { .. }
            | Input::Override { .. }
            | Input::SubgroupSize => return None,
        };
        let met_at = |len: i128| {
            let values = conditions.evaluate(|other| {
                if other == position { Range::exactly(len) } else { input(other) }
            });
            condition.any_of.iter().find(|comparison| comparison.holds(&values))
        };
        let has = input(position).least;
        let (mut too_few, mut enough) = (has, i128::from(u64::MAX));
        met_at(enough)?;
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            if met_at(middle).is_some() { enough = middle } else { too_few = middle }
        }
        let lack =
            format!("`{binding}` has {has} {unit}, and line {} needs {enough}", condition.line);
        Some((met_at(enough)?, lack))
    })
}
