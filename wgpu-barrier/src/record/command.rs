//! What an encoder records.

use std::sync::Arc;

use super::Values;
use crate::bind::{Bound, GridLimit, Selection};
use crate::device::Label;

#[derive(Clone)]
pub(crate) enum Command {
    /// The start of a typed pass, which lasts until the next command that is not a dispatch.
    Pass {
        label: Label,
        dispatches: usize,
        may_merge: bool,
    },
    Dispatch {
        bound: Arc<Bound>,
        /// Where its values start in the segment's bytes.
        values: u32,
        workgroups: Workgroups,
        selected: Selected,
    },
    Upload {
        /// Where the data starts in the segment's bytes.
        from: usize,
        to: Place,
        size: u64,
    },
    Copy {
        from: Place,
        to: Place,
        size: u64,
    },
    Clear {
        at: Place,
        size: u64,
    },
    ToTexture(Box<TextureCopy>),
    FromTexture(Box<TextureCopy>),
    /// Writes the results of a set's first queries to a buffer.
    Resolve {
        set: wgpu::QuerySet,
        count: u32,
        to: Place,
    },
}

/// A byte of a buffer.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) buffer: wgpu::Buffer,
    pub(crate) offset: u64,
}

#[derive(Clone)]
pub(crate) enum Workgroups {
    Direct([u32; 3]),
    /// An index into the grids of the segment's values.
    Variable(usize),
    Indirect(Box<IndirectGrid>),
}

#[derive(Clone)]
pub(crate) struct IndirectGrid {
    /// The workgroups that run. If they are derived, a [`DerivedGrid`](super::DerivedGrid) is there.
    pub(crate) grid: Place,
    pub(crate) limit: GridLimit,
    pub(crate) is_derived: bool,
}

/// Which form of its pipeline a dispatch runs.
#[derive(Clone)]
pub(crate) enum Selected {
    Fixed(Selection),
    /// An index into those of the segment's values.
    Variable(u32),
}

impl Selected {
    #[inline]
    pub(crate) fn get<'a>(&'a self, values: &'a Values) -> &'a Selection {
        match self {
            Self::Fixed(selection) => selection,
            Self::Variable(index) => &values.selections[*index as usize],
        }
    }
}

/// A copy between one mip level and the start of a staging buffer.
#[derive(Clone)]
pub(crate) struct TextureCopy {
    pub(crate) texture: wgpu::Texture,
    pub(crate) level: u32,
    pub(crate) size: wgpu::Extent3d,
    pub(crate) staging: wgpu::Buffer,
    pub(crate) bytes_per_row: u32,
}

impl TextureCopy {
    pub(crate) fn texture_side(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        wgpu::TexelCopyTextureInfo { mip_level: self.level, ..self.texture.as_image_copy() }
    }

    pub(crate) fn buffer_side(&self) -> wgpu::TexelCopyBufferInfo<'_> {
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(self.bytes_per_row),
            rows_per_image: Some(self.size.height),
        };
        wgpu::TexelCopyBufferInfo { buffer: &self.staging, layout }
    }
}
