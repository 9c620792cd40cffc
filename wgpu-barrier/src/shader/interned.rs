//! The names and layouts of loaded shaders, with the lifetime that the derive's have.
//!
//! Each distinct one is kept for good. Those are few, however many shaders a program makes: they
//! are the names of its bindings and the types in its buffers.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use wgpu_barrier_shader::kernel::snake_case;
use wgpu_barrier_shader::reflect::{self, Type, TypeId, TypeKind, Types};

use crate::layout::{Layout, Member, Scalar};

pub(super) fn name(text: &str) -> &'static str {
    static NAMES: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut names = NAMES.lock();
    let name = names.get(text).copied().unwrap_or_else(|| text.to_owned().leak());
    names.insert(name);
    name
}

/// The layout of each of a shader's types, by its id.
pub(super) fn layouts(types: &Types) -> Vec<&'static Layout> {
    /// In a key, the id of an inner type is the address of its layout.
    static LAYOUTS: LazyLock<Mutex<HashMap<Type, &'static Layout>>> = LazyLock::new(Mutex::default);
    let mut layouts: Vec<&'static Layout> = Vec::new();
    for ty in types.iter() {
        let address = |id: TypeId| TypeId(std::ptr::from_ref(layouts[id.0]).addr());
        let mut key = ty.clone();
        match &mut key.kind {
            TypeKind::Array { element, .. } => *element = address(*element),
            TypeKind::Struct { members, .. } => {
                members.iter_mut().for_each(|member| member.ty = address(member.ty));
            }
            TypeKind::Scalar(_) | TypeKind::Vector { .. } | TypeKind::Matrix { .. } => {}
        }
        let leak = || &*Box::leak(Box::new(layout(ty, &layouts)));
        let layout = *LAYOUTS.lock().entry(key).or_insert_with(leak);
        layouts.push(layout);
    }
    layouts
}

/// `earlier` has the layouts of the types inside this one.
fn layout(ty: &Type, earlier: &[&'static Layout]) -> Layout {
    match ty.kind {
        TypeKind::Scalar(of) => Layout::scalar(scalar(of)),
        TypeKind::Vector { scalar: of, len } => Layout::vector(scalar(of), len.into()),
        TypeKind::Matrix { scalar: of, columns, rows } => {
            Layout::matrix(scalar(of), columns.into(), rows.into())
        }
        TypeKind::Array { element, len } => {
            Layout::array(earlier[element.0], len.map(|len| len as usize))
        }
        TypeKind::Struct { name: ref struct_name, ref members } => {
            let members = members.iter().map(|member| {
                let alias = name(&snake_case(&member.name));
                Member::at(member.offset as usize, name(&member.name), alias, earlier[member.ty.0])
            });
            let members = Vec::from_iter(members).leak();
            Layout::sized_structure(name(struct_name), members, ty.size as usize, ty.align as usize)
        }
    }
}

fn scalar(scalar: reflect::Scalar) -> Scalar {
    use Scalar::{F16, F32, F64, I16, I32, I64, U16, U32, U64};

    let name = scalar.name();
    let mut all = [F16, F32, F64, I16, I32, I64, U16, U32, U64].into_iter();
    all.find(|ours| ours.name() == name).expect("naga lets a buffer hold no other scalar")
}
