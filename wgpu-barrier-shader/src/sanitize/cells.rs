//! Cuts a variable's memory into cells, and numbers them.

use naga::proc::IndexableLength;
use naga::{ArraySize, Module, TypeInner};

use crate::model::sanitizer::{Extent, Tail};

/// What counts as one cell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grain {
    /// A write to one component of a vector may touch all of it, so races go by this.
    Vector,
    Scalar,
}

impl Grain {
    /// A runtime-sized array has none.
    pub(super) fn cells(self, module: &Module, ty: &TypeInner) -> u64 {
        let of_type = |ty| self.cells(module, &module.types[ty].inner);
        let of_vector = |size| if self == Self::Scalar { size as u64 } else { 1 };
        match *ty {
            TypeInner::Vector { size, .. } => of_vector(size),
            TypeInner::Matrix { columns, rows, .. } => columns as u64 * of_vector(rows),
            TypeInner::Array { base, size, .. } => {
                of_type(base).saturating_mul(array_len(module, size).unwrap_or(0).into())
            }
            TypeInner::Struct { ref members, .. } => {
                members.iter().map(|member| of_type(member.ty)).fold(0, u64::saturating_add)
            }
            _ => 1,
        }
    }

    /// That of a binding of this type.
    pub(super) fn extent(self, module: &Module, ty: &TypeInner) -> Extent {
        match ty {
            TypeInner::Image { .. } => Extent::Texture,
            _ => Extent::Buffer { cells: self.cells(module, ty), tail: self.tail(module, ty, 0) },
        }
    }

    fn tail(self, module: &Module, ty: &TypeInner, offset: u32) -> Option<Tail> {
        match *ty {
            TypeInner::Array { base, size: ArraySize::Dynamic, stride } => {
                let cells_per_element = self.cells(module, &module.types[base].inner);
                Some(Tail { offset, stride, cells_per_element })
            }
            TypeInner::Struct { ref members, .. } => {
                let last = members.last()?;
                self.tail(module, &module.types[last.ty].inner, last.offset)
            }
            _ => None,
        }
    }
}

/// The length of an array, unless it is runtime-sized.
pub(super) fn array_len(module: &Module, size: ArraySize) -> Option<u32> {
    match size.resolve(module.to_ctx()) {
        Ok(IndexableLength::Known(len)) => Some(len),
        Ok(IndexableLength::Dynamic) | Err(_) => None,
    }
}
