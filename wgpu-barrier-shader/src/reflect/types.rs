//! The types of a shader's bindings, and their places in memory.

use std::collections::BTreeMap;
use std::ops::Index;

use naga::proc::Layouter;
use naga::{ArraySize, Handle, Module, ScalarKind, TypeInner};

use super::limits::MAX_TYPE_DEPTH;

/// A table of types. Each is in it once however often it is used, and after those inside it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Types(Vec<Type>);

/// A position in [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub usize);

/// A type that a buffer can hold, laid out as naga does it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// Its size in bytes; of a runtime-sized type, the offset of its array.
    pub size: u32,
    /// Its alignment in bytes.
    pub align: u32,
    /// What is inside.
    pub kind: TypeKind,
}

/// The shape of a type. An atomic is described as its scalar.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum TypeKind {
    Scalar(Scalar),
    Vector { scalar: Scalar, len: u8 },
    Matrix { scalar: Scalar, columns: u8, rows: u8 },
    Array { element: TypeId, len: Option<u32> },
    Struct { name: String, members: Vec<Member> },
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its name in WGSL.
    pub name: String,
    /// Its type.
    pub ty: TypeId,
    /// Its offset from the start of the struct.
    pub offset: u32,
}

/// A scalar type of WGSL or of wgpu's extensions to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar(naga::Scalar);

impl Scalar {
    pub(super) fn new(scalar: naga::Scalar) -> Self {
        Self(scalar)
    }

    /// Its name in WGSL, which is also that in Rust.
    pub fn name(self) -> String {
        let letter = match self.0.kind {
            ScalarKind::Bool => return "bool".into(),
            ScalarKind::Uint => 'u',
            ScalarKind::Sint | ScalarKind::AbstractInt => 'i',
            ScalarKind::Float | ScalarKind::AbstractFloat => 'f',
        };
        format!("{letter}{}", self.0.width * 8)
    }
}

impl Types {
    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &Type> {
        self.0.iter()
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.0[id.0]
    }
}

/// Fills a table with the types that it is asked for.
pub(super) struct TypesBuilder<'a> {
    module: &'a Module,
    layouter: &'a Layouter,
    /// How many structs and arrays each of the module's types has inside one another.
    depths: Vec<usize>,
    ids: BTreeMap<Handle<naga::Type>, TypeId>,
    types: Types,
}

impl<'a> TypesBuilder<'a> {
    pub(super) fn new(module: &'a Module, layouter: &'a Layouter) -> Self {
        let mut depths: Vec<usize> = Vec::new();
        for (_, ty) in module.types.iter() {
            let inner_depth = match &ty.inner {
                TypeInner::Array { base, .. } => Some(depths[base.index()]),
                TypeInner::Struct { members, .. } => {
                    members.iter().map(|member| depths[member.ty.index()]).max()
                }
                _ => None,
            };
            depths.push(inner_depth.map_or(0, |depth| depth + 1));
        }
        Self { module, layouter, depths, ids: BTreeMap::new(), types: Types::default() }
    }

    pub(super) fn finish(self) -> Types {
        self.types
    }

    /// Adds a binding's type, or says why no kernel can have it.
    pub(super) fn add(&mut self, handle: Handle<naga::Type>) -> Result<TypeId, String> {
        if let Some(&id) = self.ids.get(&handle) {
            return Ok(id);
        }
        let depth = self.depths[handle.index()];
        if depth > MAX_TYPE_DEPTH {
            return Err(format!("its type nests {depth} deep, and the limit is {MAX_TYPE_DEPTH}"));
        }
        let ty = self.describe(handle)?;
        let id = TypeId(self.types.0.len());
        self.types.0.push(ty);
        self.ids.insert(handle, id);
        Ok(id)
    }

    fn describe(&mut self, handle: Handle<naga::Type>) -> Result<Type, String> {
        let types = &self.module.types;
        let mut size = self.layouter[handle].size;
        let kind = match types[handle].inner {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => {
                TypeKind::Scalar(Scalar(scalar))
            }
            TypeInner::Vector { size, scalar } => {
                TypeKind::Vector { scalar: Scalar(scalar), len: size as u8 }
            }
            TypeInner::Matrix { columns, rows, scalar } => TypeKind::Matrix {
                scalar: Scalar(scalar),
                columns: columns as u8,
                rows: rows as u8,
            },
            TypeInner::Array { base, size: ArraySize::Constant(len), .. } => {
                TypeKind::Array { element: self.add(base)?, len: Some(len.get()) }
            }
            TypeInner::Array { base, .. } => {
                size = 0;
                TypeKind::Array { element: self.add(base)?, len: None }
            }
            TypeInner::Struct { ref members, .. } => {
                let mut described = Vec::new();
                for member in members {
                    let name = member.name.clone().unwrap_or_default();
                    described.push(Member {
                        name,
                        ty: self.add(member.ty)?,
                        offset: member.offset,
                    });
                }
                if let Some(last) = members.last()
                    && types[last.ty].inner.is_dynamically_sized(types)
                {
                    size = last.offset;
                }
                let name = types[handle].name.clone().unwrap_or_default();
                TypeKind::Struct { name, members: described }
            }
            // Nothing else can be in a buffer that naga accepts.
            _ => return Err("arrays of bindings are not supported".into()),
        };
        Ok(Type { size, align: self.layouter[handle].alignment.round_up(1), kind })
    }
}
