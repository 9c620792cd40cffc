//! What an encoder records.

use std::sync::Arc;

use super::Bound;
use crate::bind::Pipeline;
use crate::device::{Label, Memory};
use crate::error::Result;
use crate::grid::{Sides, Unit};
use crate::resource::Cell;

/// A buffer and an offset in it.
pub(crate) type Place = (wgpu::Buffer, u64);

pub(crate) enum Command {
    /// The start of a typed pass, which lasts until the next command that is not a dispatch.
    Pass {
        label: Label,
        width: usize,
        may_merge: bool,
    },
    /// `uniforms` is where the dispatch's values start in the segment's bytes.
    Dispatch {
        bound: Arc<Bound>,
        uniforms: u32,
        launch: Launch,
    },
    /// From the segment's bytes.
    Upload {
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
    /// Maps a download's staging buffer once the submission has run.
    Map {
        staging: Arc<Memory>,
        size: u64,
    },
}

pub(crate) enum Launch {
    Direct([u32; 3]),
    /// An index into the segment's grids.
    Variable(usize),
    Indirect(Box<Place>),
}

pub(crate) struct TextureCopy {
    pub(crate) texture: wgpu::Texture,
    pub(crate) level: u32,
    pub(crate) size: wgpu::Extent3d,
    pub(crate) staging: wgpu::Buffer,
    pub(crate) bytes_per_row: u32,
}

pub(crate) struct VariableGrid {
    pub(crate) pipeline: Arc<Pipeline>,
    pub(crate) unit: Unit,
    pub(crate) sides: Sides,
}

/// What may differ between the replays of a segment.
#[derive(Clone, Default)]
pub(crate) struct Values {
    /// Uniforms and small uploads.
    pub(crate) bytes: Vec<u8>,
    pub(crate) grids: Vec<[u32; 3]>,
}

/// A run of commands whose uniforms fit in the ring together.
#[derive(Default)]
pub(crate) struct Segment {
    pub(crate) commands: Vec<Command>,
    pub(crate) values: Values,
    /// Where in the bytes each variable goes.
    pub(crate) variables: Vec<(usize, Arc<Cell>)>,
    pub(crate) variable_grids: Vec<VariableGrid>,
    /// Everything that the commands name.
    pub(crate) held: Vec<Arc<Memory>>,
    pub(crate) passes: usize,
    pub(crate) has_uniforms: bool,
}

impl Segment {
    /// Adds `other`'s commands, with its bytes at the next multiple of `alignment`.
    pub(super) fn extend(&mut self, mut other: Self, alignment: usize) {
        let bytes = self.values.bytes.len().next_multiple_of(alignment);
        for command in &mut other.commands {
            match command {
                Command::Upload { from, .. } => *from += bytes,
                Command::Dispatch { uniforms, launch, .. } => {
                    *uniforms += bytes as u32;
                    if let Launch::Variable(index) = launch {
                        *index += self.values.grids.len();
                    }
                }
                _ => {}
            }
        }
        self.commands.extend(other.commands);
        self.values.bytes.resize(bytes, 0);
        self.values.bytes.extend(other.values.bytes);
        self.values.grids.extend(other.values.grids);
        self.variables.extend(other.variables.into_iter().map(|(at, cell)| (at + bytes, cell)));
        self.variable_grids.extend(other.variable_grids);
        self.held.extend(other.held);
        self.passes += other.passes;
        self.has_uniforms |= other.has_uniforms;
    }
}

/// One run of a segment.
#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) segment: Arc<Segment>,
    replayed: Option<Values>,
}

impl Part {
    pub(crate) fn recorded(segment: Segment) -> Self {
        Self { segment: Arc::new(segment), replayed: None }
    }

    /// No commands, but memory that must outlive those before it.
    pub(crate) fn holding(memory: &Arc<Memory>) -> Self {
        Self::recorded(Segment { held: vec![memory.clone()], ..Segment::default() })
    }

    /// Another run of the segment, with the values that its variables have now.
    pub(crate) fn replayed(segment: &Arc<Segment>, limits: &wgpu::Limits) -> Result<Self> {
        let mut part = Self { segment: segment.clone(), replayed: None };
        if !segment.variables.is_empty() || !segment.variable_grids.is_empty() {
            let values = part.replayed.insert(segment.values.clone());
            for (offset, cell) in &segment.variables {
                let value = cell.0.lock();
                values.bytes[*offset..][..value.len()].copy_from_slice(&value);
            }
            for (counts, grid) in values.grids.iter_mut().zip(&segment.variable_grids) {
                *counts = grid.pipeline.workgroups(grid.unit, grid.sides.now(), limits)?;
            }
        }
        Ok(part)
    }

    pub(crate) fn values(&self) -> &Values {
        self.replayed.as_ref().unwrap_or(&self.segment.values)
    }
}
