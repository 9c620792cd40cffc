//! The functions that a checked kernel calls, and how they get into its module.
//!
//! The library is parsed apart from the kernel, which may have given a built-in's name to something
//! of its own. No check loops unless an access covers many cells, because lavapipe allows an
//! invocation only so many iterations of all its loops together.

use std::collections::BTreeMap;
use std::fmt::Write;

use naga::front::wgsl::parse_str;
use naga::{
    Expression, Function, Handle, Module, ResourceBinding, Span, Statement, Type, TypeInner,
};

use super::options::Options;
use super::survey::Survey;
use crate::model::sanitizer::layout;
use crate::walk::change_blocks;

/// The library's functions and structs, by name, as they are in the kernel's module.
pub(super) struct Library {
    functions: BTreeMap<String, Handle<Function>>,
    structs: BTreeMap<String, Handle<Type>>,
}

impl Library {
    pub(super) fn import(
        module: &mut Module,
        survey: &Survey,
        options: &Options<'_>,
    ) -> Result<Self, String> {
        let mut source = parse_str(&text(survey, options)).map_err(|error| error.to_string())?;
        let mut library = Self { functions: BTreeMap::new(), structs: BTreeMap::new() };

        let mut types = Vec::<Handle<Type>>::new();
        for (_, ty) in source.types.iter() {
            let mut ty = ty.clone();
            match &mut ty.inner {
                TypeInner::Array { base, .. } | TypeInner::Pointer { base, .. } => {
                    *base = types[base.index()]
                }
                TypeInner::Struct { members, .. } => {
                    members.iter_mut().for_each(|member| member.ty = types[member.ty.index()]);
                }
                _ => {}
            }
            let name = ty.name.clone();
            let handle = module.types.insert(ty, Span::UNDEFINED);
            library.structs.extend(name.map(|name| (name, handle)));
            types.push(handle);
        }
        let import_type = |ty: &mut Handle<Type>| *ty = types[ty.index()];

        let mut globals = Vec::new();
        for (_, mut global, _) in source.global_variables.drain() {
            import_type(&mut global.ty);
            globals.push(module.global_variables.append(global, Span::UNDEFINED));
        }

        let mut moved = BTreeMap::new();
        for (handle, mut function, _) in source.functions.drain() {
            function.arguments.iter_mut().for_each(|argument| import_type(&mut argument.ty));
            function.result.iter_mut().for_each(|result| import_type(&mut result.ty));
            function.local_variables.iter_mut().for_each(|(_, local)| import_type(&mut local.ty));
            for (_, expression) in function.expressions.iter_mut() {
                match expression {
                    Expression::ZeroValue(ty)
                    | Expression::Compose { ty, .. }
                    | Expression::Bitcast { ty, .. }
                    | Expression::WorkGroupUniformLoadResult { ty }
                    | Expression::AtomicResult { ty, .. } => import_type(ty),
                    Expression::GlobalVariable(global) => *global = globals[global.index()],
                    // Each of the library's constants is one literal.
                    Expression::Constant(constant) => {
                        *expression =
                            source.global_expressions[source.constants[*constant].init].clone();
                    }
                    _ => {}
                }
            }
            redirect_calls(&mut function, &moved);
            let name = function.name.clone().unwrap_or_default();
            let imported = module.functions.append(function, Span::UNDEFINED);
            moved.insert(handle, imported);
            library.functions.insert(name, imported);
        }
        Ok(library)
    }

    pub(super) fn function(&self, name: &str) -> Handle<Function> {
        self.functions[name]
    }

    pub(super) fn structure(&self, name: &str) -> Handle<Type> {
        self.structs[name]
    }
}

/// The library, with what it needs to know of this kernel.
fn text(survey: &Survey, options: &Options<'_>) -> String {
    let plan = &survey.plan;
    let is_local = survey.workgroup_cells > 0 && plan.workgroup_cells == 0;
    let numbers = [
        ("LINE_BITS", plan.line_bits as usize),
        ("LANE_BITS", plan.lane_bits as usize),
        ("EPOCHS", plan.epochs() as usize),
        ("SHADOWS", plan.variables.len() + 1),
        ("HEADER_WORDS", plan.header_words()),
        ("WORKGROUP_WIDTH", survey.workgroup_width as usize),
        // These size arrays, which cannot be empty.
        ("ATOMIC_LOADS", survey.atomic_loads.max(1) as usize),
        ("WORKGROUP_CELLS", survey.workgroup_cells.max(1) as usize),
        ("BARRIERS", survey.doubted_barriers.len().max(1)),
    ];
    let flags = [
        ("SHADOW_IS_LOCAL", is_local),
        ("IS_THOROUGH", options.is_thorough),
        ("HAS_CONSTANTS", survey.has_constants()),
    ];
    let mut text = String::new();
    for (name, value) in layout::CONSTANTS.iter().chain(&numbers) {
        let _ = writeln!(text, "const {name} = {value}u;");
    }
    for (name, value) in flags {
        let _ = writeln!(text, "const {name} = {value};");
    }
    let ResourceBinding { group, binding } = options.binding;
    // A kernel that has no room for the local array must not so much as name it.
    let local = if is_local { "local_words" } else { "hidden.words" };
    let library = concat!(
        include_str!("findings.wgsl"),
        include_str!("integers.wgsl"),
        include_str!("floats.wgsl"),
        include_str!("shadows.wgsl"),
        include_str!("control.wgsl"),
        include_str!("prints.wgsl"),
    );
    format!(
        "{text}
        struct Hidden {{ header: array<u32, HEADER_WORDS>, words: array<atomic<u32>> }}
        @group({group}) @binding({binding}) var<storage, read_write> hidden: Hidden;
        var<workgroup> local_words: array<atomic<u32>, WORKGROUP_CELLS>;
        fn peek_local(at: u32) -> u32 {{ return atomicLoad(&{local}[at]); }}
        fn raise_local(at: u32, word: u32) -> u32 {{ return atomicMax(&{local}[at], word); }}
        {library}"
    )
}

/// Has `function` call each function by the new handle that `moved` gives it.
pub(super) fn redirect_calls(
    function: &mut Function,
    moved: &BTreeMap<Handle<Function>, Handle<Function>>,
) {
    for (_, expression) in function.expressions.iter_mut() {
        if let Expression::CallResult(callee) = expression {
            *callee = moved[callee];
        }
    }
    change_blocks(&mut function.body, &mut |block| {
        for statement in block.iter_mut() {
            if let Statement::Call { function: callee, .. } = statement {
                *callee = moved[callee];
            }
        }
    });
}
