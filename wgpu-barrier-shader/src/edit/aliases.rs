//! Makes one type of an alias and what it stands for.
//!
//! naga keeps `alias Quad = vec4f` as a type of its own, and so `array<Quad, 4>` beside
//! `array<vec4f, 4>`. In HLSL the two get one name, and in SPIR-V and Metal neither fits the other.

use naga::{Expression, Handle, Module, SpecialTypes, Type, TypeInner, UniqueArena};

use crate::walk::functions_mut;

type Slot<'a> = &'a mut Handle<Type>;

/// Says whether any array was there twice, which is all that SPIR-V minds.
pub(super) fn merge_aliases(module: &mut Module) -> bool {
    let mut types = UniqueArena::new();
    let mut merged: Vec<Handle<Type>> = Vec::new();
    let mut has_twins = false;
    for (old, ty) in module.types.iter() {
        let mut inner = ty.inner.clone();
        of_type(&mut inner).into_iter().for_each(|slot| *slot = merged[slot.index()]);
        let name = ty.name.clone().filter(|_| matches!(inner, TypeInner::Struct { .. }));
        let ty = Type { name, inner };
        has_twins |= matches!(ty.inner, TypeInner::Array { .. }) && types.get(&ty).is_some();
        merged.push(types.insert(ty, module.types.get_span(old)));
    }
    module.types = types;
    for_each_use(module, |slot| *slot = merged[slot.index()]);
    has_twins
}

fn for_each_use(module: &mut Module, update: impl Fn(Slot<'_>) + Copy) {
    let SpecialTypes {
        ray_desc,
        ray_intersection,
        ray_vertex_return,
        external_texture_params,
        external_texture_transfer_function,
        predeclared_types,
    } = &mut module.special_types;
    let rays = [ray_desc, ray_intersection, ray_vertex_return];
    let textures = [external_texture_params, external_texture_transfer_function];
    rays.into_iter().chain(textures).flatten().for_each(update);
    predeclared_types.values_mut().for_each(update);

    module.constants.iter_mut().for_each(|(_, constant)| update(&mut constant.ty));
    module.overrides.iter_mut().for_each(|(_, given)| update(&mut given.ty));
    module.global_variables.iter_mut().for_each(|(_, global)| update(&mut global.ty));
    module.global_expressions.iter_mut().filter_map(of_expression).for_each(update);
    for mesh in module.entry_points.iter_mut().flat_map(|entry| &mut entry.mesh_info) {
        update(&mut mesh.vertex_output_type);
        update(&mut mesh.primitive_output_type);
    }
    for function in functions_mut(module) {
        function.arguments.iter_mut().for_each(|argument| update(&mut argument.ty));
        function.result.iter_mut().for_each(|result| update(&mut result.ty));
        function.local_variables.iter_mut().for_each(|(_, local)| update(&mut local.ty));
        function.expressions.iter_mut().filter_map(of_expression).for_each(update);
    }
}

fn of_type(inner: &mut TypeInner) -> Vec<Slot<'_>> {
    match inner {
        TypeInner::Pointer { base, .. }
        | TypeInner::Array { base, .. }
        | TypeInner::BindingArray { base, .. } => vec![base],
        TypeInner::Struct { members, .. } => {
            members.iter_mut().map(|member| &mut member.ty).collect()
        }
        _ => Vec::new(),
    }
}

fn of_expression((_, expression): (Handle<Expression>, &mut Expression)) -> Option<Slot<'_>> {
    match expression {
        Expression::ZeroValue(ty)
        | Expression::Compose { ty, .. }
        | Expression::Bitcast { ty, .. }
        | Expression::AtomicResult { ty, .. }
        | Expression::WorkGroupUniformLoadResult { ty }
        | Expression::SubgroupOperationResult { ty } => Some(ty),
        _ => None,
    }
}
