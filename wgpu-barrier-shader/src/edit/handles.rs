//! Every place in naga's IR that names an expression.

use naga::{
    AtomicFunction, CooperativeData, Expression, GatherMode, Handle, HitObjectFunction, ImageQuery,
    RayPipelineFunction, RayQueryFunction, SampleLevel, Statement,
};

type Slot<'a> = &'a mut Handle<Expression>;

/// All that an expression names, what it loads from included.
pub(crate) fn named_by(expression: &Expression) -> Vec<Handle<Expression>> {
    of_expression(&mut expression.clone()).into_iter().map(|slot| *slot).collect()
}

/// The operands of an expression.
pub(super) fn of_expression(expression: &mut Expression) -> Vec<Slot<'_>> {
    match expression {
        Expression::Literal(_)
        | Expression::Constant(_)
        | Expression::Override(_)
        | Expression::ZeroValue(_)
        | Expression::FunctionArgument(_)
        | Expression::GlobalVariable(_)
        | Expression::LocalVariable(_)
        | Expression::CallResult(_)
        | Expression::AtomicResult { .. }
        | Expression::WorkGroupUniformLoadResult { .. }
        | Expression::RayQueryProceedResult
        | Expression::SubgroupBallotResult
        | Expression::SubgroupOperationResult { .. } => Vec::new(),
        Expression::AccessIndex { base: one, .. }
        | Expression::Splat { value: one, .. }
        | Expression::Swizzle { vector: one, .. }
        | Expression::Load { pointer: one }
        | Expression::Unary { expr: one, .. }
        | Expression::Derivative { expr: one, .. }
        | Expression::Relational { argument: one, .. }
        | Expression::As { expr: one, .. }
        | Expression::Bitcast { expr: one, .. }
        | Expression::ArrayLength(one)
        | Expression::RayQueryVertexPositions { query: one, .. }
        | Expression::RayQueryGetIntersection { query: one, .. }
        | Expression::HitObjectQuery { hit_object: one, .. } => vec![one],
        Expression::Access { base, index } => vec![base, index],
        Expression::Binary { left, right, .. } => vec![left, right],
        Expression::Select { condition, accept, reject } => vec![condition, accept, reject],
        Expression::Compose { components, .. } => components.iter_mut().collect(),
        Expression::Math { arg, arg1, arg2, arg3, .. } => with([arg], [arg1, arg2, arg3]),
        Expression::ImageSample {
            image,
            sampler,
            coordinate,
            array_index,
            offset,
            level,
            depth_ref,
            ..
        } => {
            let mut slots = with([image, sampler, coordinate], [array_index, offset, depth_ref]);
            match level {
                SampleLevel::Auto | SampleLevel::Zero => {}
                SampleLevel::Exact(level) | SampleLevel::Bias(level) => slots.push(level),
                SampleLevel::Gradient { x, y } => slots.extend([x, y]),
            }
            slots
        }
        Expression::ImageLoad { image, coordinate, array_index, sample, level } => {
            with([image, coordinate], [array_index, sample, level])
        }
        Expression::ImageQuery { image, query } => match query {
            ImageQuery::Size { level } => with([image], [level]),
            ImageQuery::NumLevels | ImageQuery::NumLayers | ImageQuery::NumSamples => vec![image],
        },
        Expression::CooperativeLoad { data: CooperativeData { pointer, stride, .. }, .. } => {
            vec![pointer, stride]
        }
        Expression::CooperativeMultiplyAdd { a, b, c } => vec![a, b, c],
    }
}

/// What a statement takes before it runs. That leaves out a loop's `break_if`.
pub(super) fn of_statement(statement: &mut Statement) -> Vec<Slot<'_>> {
    match statement {
        Statement::Emit(_)
        | Statement::Block(_)
        | Statement::Loop { .. }
        | Statement::Break
        | Statement::Continue
        | Statement::Kill
        | Statement::ControlBarrier(_)
        | Statement::MemoryBarrier(_) => Vec::new(),
        Statement::If { condition: one, .. }
        | Statement::Switch { selector: one, .. }
        | Statement::WorkGroupUniformLoad { pointer: one, .. }
        | Statement::SubgroupCollectiveOperation { argument: one, .. }
        | Statement::SubgroupBallotFindBit { argument: one, .. } => vec![one],
        Statement::Return { value: one } | Statement::SubgroupBallot { predicate: one, .. } => {
            with([], [one])
        }
        Statement::Call { arguments, .. } | Statement::DebugPrintf { arguments, .. } => {
            arguments.iter_mut().collect()
        }
        Statement::Store { pointer, value } => vec![pointer, value],
        Statement::ImageStore { image, coordinate, array_index, value }
        | Statement::ImageAtomic { image, coordinate, array_index, value, .. } => {
            with([image, coordinate, value], [array_index])
        }
        Statement::Atomic { pointer, value, fun: AtomicFunction::Exchange { compare }, .. } => {
            with([pointer, value], [compare])
        }
        Statement::Atomic { pointer, value, .. } => vec![pointer, value],
        Statement::SubgroupGather { mode, argument, .. } => match mode {
            GatherMode::BroadcastFirst | GatherMode::QuadSwap(_) => vec![argument],
            GatherMode::Broadcast(lane)
            | GatherMode::Shuffle(lane)
            | GatherMode::ShuffleDown(lane)
            | GatherMode::ShuffleUp(lane)
            | GatherMode::ShuffleXor(lane)
            | GatherMode::QuadBroadcast(lane) => vec![argument, lane],
        },
        Statement::CooperativeStore { target, data: CooperativeData { pointer, stride, .. } } => {
            vec![target, pointer, stride]
        }
        Statement::RayQuery { query, fun } => match fun {
            RayQueryFunction::Initialize { acceleration_structure, descriptor } => {
                vec![query, acceleration_structure, descriptor]
            }
            RayQueryFunction::GenerateIntersection { hit_t } => vec![query, hit_t],
            RayQueryFunction::Proceed { .. }
            | RayQueryFunction::ConfirmIntersection
            | RayQueryFunction::Terminate
            | RayQueryFunction::Begin => vec![query],
        },
        Statement::RayPipelineFunction(function) => match function {
            RayPipelineFunction::TraceRay { acceleration_structure, descriptor, payload } => {
                vec![acceleration_structure, descriptor, payload]
            }
            RayPipelineFunction::ReorderThread { hint, bits } => vec![hint, bits],
        },
        Statement::HitObject { hit_object, fun } => match fun {
            HitObjectFunction::TraceRay { acceleration_structure, descriptor, payload } => {
                vec![hit_object, acceleration_structure, descriptor, payload]
            }
            HitObjectFunction::RecordMiss { descriptor: one }
            | HitObjectFunction::RecordFromQuery { query: one }
            | HitObjectFunction::ExecuteShader { payload: one } => vec![hit_object, one],
            HitObjectFunction::Reorder { hint: Some(hint) } => {
                vec![hit_object, &mut hint.hint, &mut hint.bits]
            }
            HitObjectFunction::Reorder { hint: None } | HitObjectFunction::RecordEmpty => {
                vec![hit_object]
            }
        },
    }
}

/// The expression that a statement gives its value to, if it is not an `Emit`.
pub(super) fn result(statement: &mut Statement) -> Option<Slot<'_>> {
    match statement {
        Statement::Call { result, .. } | Statement::Atomic { result, .. } => result.as_mut(),
        Statement::WorkGroupUniformLoad { result, .. }
        | Statement::RayQuery { fun: RayQueryFunction::Proceed { result }, .. }
        | Statement::SubgroupBallot { result, .. }
        | Statement::SubgroupGather { result, .. }
        | Statement::SubgroupCollectiveOperation { result, .. }
        | Statement::SubgroupBallotFindBit { result, .. } => Some(result),
        _ => None,
    }
}

/// The expressions that a statement evaluates.
pub(super) fn values_of(statement: &mut Statement) -> Vec<Handle<Expression>> {
    match statement {
        Statement::Emit(range) => range.clone().collect(),
        other => result(other).map(|result| *result).into_iter().collect(),
    }
}

fn with<'a, const GIVEN: usize, const OPTIONAL: usize>(
    given: [Slot<'a>; GIVEN],
    optional: [&'a mut Option<Handle<Expression>>; OPTIONAL],
) -> Vec<Slot<'a>> {
    given.into_iter().chain(optional.into_iter().flatten()).collect()
}
