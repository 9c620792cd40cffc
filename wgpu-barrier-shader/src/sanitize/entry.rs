//! The new entry point: it tells the library which invocation this is, calls the old one, and then
//! reports. So there is one place for that, however many `return`s the kernel has.

use naga::{
    Barrier, Binding, BuiltIn, Expression, Function, FunctionArgument, Handle, Scalar, Span,
    Statement, Type, TypeInner, VectorSize,
};

use super::barriers;
use super::code::{Code, Kernel, Value};
use crate::model::Rule;

const NUMBER: TypeInner = TypeInner::Scalar(Scalar::U32);
const SIDES: TypeInner = TypeInner::Vector { size: VectorSize::Tri, scalar: Scalar::U32 };

pub(super) fn wrap(kernel: &mut Kernel<'_>, mut main: Function) -> Function {
    let wrapper = Function {
        name: main.name.clone(),
        arguments: main.arguments.clone(),
        ..Function::default()
    };
    let passed = main.arguments.clone();
    main.name = Some("unsanitized".into());
    main.arguments.iter_mut().for_each(|argument| argument.binding = None);
    let main = kernel.module.functions.append(main, Span::UNDEFINED);
    let mut code = Code::new(kernel, wrapper);

    let lane = built_in(&mut code, BuiltIn::LocalInvocationIndex, &NUMBER);
    let mut grid = [BuiltIn::WorkGroupId, BuiltIn::NumWorkGroups]
        .map(|side| built_in(&mut code, side, &SIDES));
    let row = (code.kernel.options.is_folded)
        .then(|| code.call_for_result("unfold", &[lane, grid[0], grid[1]]));
    if let Some(row) = row {
        grid = ["unfolded_id", "unfolded_count"].map(|name| code.call_for_result(name, &[row]));
    }
    let subgroup_size = match code.kernel.survey.barriers.contains(Barrier::SUB_GROUP) {
        true => built_in(&mut code, BuiltIn::SubgroupSize, &NUMBER),
        false => code.uint(1),
    };
    code.call("begin", &[lane, grid[0], grid[1], subgroup_size]);

    let mut arguments = Vec::new();
    for (index, FunctionArgument { ty, binding, .. }) in (0..).zip(&passed) {
        let given = code.add(Expression::FunctionArgument(index));
        arguments.push(row.map_or(given, |row| unfolded(&mut code, row, given, *ty, binding)));
    }
    let is_wanted = row.map(|row| code.call_for_result("is_in_row", &[row]));
    code.only_if(is_wanted, |code| {
        code.push(Statement::Call { function: main, arguments, result: None })
    });
    report(&mut code);
    Function { body: code.block, ..code.function }
}

fn report(code: &mut Code<'_, '_>) {
    if code.kernel.driver.has_loops() && !code.allows(Rule::LoopCutShort) {
        code.call("test_loops", &[]);
    }
    barriers::compare_arrivals(code);
    for output in Vec::from_iter(code.kernel.survey.outputs.values().copied()) {
        let variable = code.uint(output.index);
        code.call("report_writes", &[variable]);
    }
    if !code.kernel.survey.shadowed.is_empty() {
        code.call("report_contention", &[]);
    }
    code.call("record_first_stray", &[]);
    for (class, has_sites) in code.kernel.classes.into_iter().enumerate() {
        if has_sites {
            let class = code.uint(class);
            code.call("report", &[class]);
        }
    }
}

/// What an input of the entry point would be if the grid were the one `row`.
fn unfolded(
    code: &mut Code<'_, '_>,
    row: Value,
    given: Value,
    ty: Handle<Type>,
    binding: &Option<Binding>,
) -> Value {
    match (binding, code.kernel.module.types[ty].inner.clone()) {
        (Some(Binding::BuiltIn(BuiltIn::WorkGroupId)), _) => {
            code.call_for_result("unfolded_id", &[row])
        }
        (Some(Binding::BuiltIn(BuiltIn::NumWorkGroups)), _) => {
            code.call_for_result("unfolded_count", &[row])
        }
        (Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId)), _) => {
            let local_id = built_in(code, BuiltIn::LocalInvocationId, &SIDES);
            code.call_for_result("unfolded_global_id", &[row, local_id])
        }
        (_, TypeInner::Struct { members, .. }) => {
            let mut components = Vec::new();
            for (index, member) in (0..).zip(&members) {
                let given = code.component(given, index);
                components.push(unfolded(code, row, given, member.ty, &member.binding));
            }
            code.add(Expression::Compose { ty, components })
        }
        _ => given,
    }
}

/// An entry point may take each built-in only once, so this adds one only if the kernel has not.
fn built_in(code: &mut Code<'_, '_>, wanted: BuiltIn, ty: &TypeInner) -> Value {
    let binding = Some(Binding::BuiltIn(wanted));
    for (index, argument) in (0..).zip(code.function.arguments.clone()) {
        if argument.binding == binding {
            return code.add(Expression::FunctionArgument(index));
        }
        if let TypeInner::Struct { members, .. } = &code.kernel.module.types[argument.ty].inner
            && let Some(member) = members.iter().position(|member| member.binding == binding)
        {
            let whole = code.add(Expression::FunctionArgument(index));
            return code.component(whole, member as u32);
        }
    }
    let index = code.function.arguments.len() as u32;
    let ty = code.kernel.add_type(ty.clone());
    code.function.arguments.push(FunctionArgument { name: None, ty, binding });
    code.add(Expression::FunctionArgument(index))
}
