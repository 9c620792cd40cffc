//! Follows a fault from the memory that its dispatch could write to all that is made of that.
//!
//! Nothing here runs while there is no fault. A range stays tainted even if it is overwritten, since
//! the program has yet to learn of the fault either way.

use std::ops::Range;
use std::sync::{Arc, Weak};

use crate::device::{Memory, Raw};
use crate::record::{Command, Place, Segment, TextureCopy, Workgroups};
use crate::resource::Access;

/// Bytes of a buffer, or mip levels of a texture.
type Part = (Raw, Range<u64>);

/// What one fault has reached.
#[derive(Default)]
pub(super) struct Taint(Vec<Entry>);

struct Entry {
    part: Part,
    /// A pooled buffer is clean again for its next owner. There is none for a resource that the program
    /// can import again.
    owner: Option<Weak<Memory>>,
}

impl Taint {
    pub(super) fn forget_dropped(&mut self) {
        self.0.retain(|entry| entry.owner.as_ref().is_none_or(|owner| owner.strong_count() > 0));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The parts of a resource that are tainted.
    pub(super) fn within(&self, resource: &Raw) -> impl Iterator<Item = Range<u64>> {
        let parts = self.0.iter().map(|entry| &entry.part);
        parts.filter(move |(other, _)| other == resource).map(|(_, range)| range.clone())
    }

    /// Whether a command reads what is tainted.
    pub(super) fn reaches(&self, command: &Command) -> bool {
        inputs(command).iter().any(|(resource, read)| {
            self.within(resource).any(|range| range.start < read.end && read.start < range.end)
        })
    }

    /// Taints what a command of `segment` writes.
    pub(super) fn add(&mut self, command: &Command, segment: &Segment) {
        for (resource, written) in outputs(command) {
            let is_known = self
                .within(&resource)
                .any(|range| range.start <= written.start && written.end <= range.end);
            if let Some(memory) = segment.held.iter().find(|memory| *memory.raw() == resource)
                && !is_known
            {
                let owner = (!memory.is_exposed()).then(|| Arc::downgrade(memory.owner()));
                self.0.push(Entry { part: (resource, written), owner });
            }
        }
    }
}

fn inputs(command: &Command) -> Vec<Part> {
    match command {
        Command::Dispatch { bound, workgroups, .. } => {
            let grid = match workgroups {
                Workgroups::Indirect(indirect) => {
                    Some(bytes(&indirect.grid, size_of::<[u32; 3]>() as u64))
                }
                Workgroups::Direct(_) | Workgroups::Variable(_) => None,
            };
            bound
                .tokens
                .iter()
                .map(|token| (token.resource.clone(), token.range.clone()))
                .chain(grid)
                .collect()
        }
        Command::Copy { from, size, .. } => vec![bytes(from, *size)],
        Command::FromTexture(copy) => vec![level(copy)],
        // These take only what the host gives.
        Command::Pass { .. }
        | Command::Upload { .. }
        | Command::Clear { .. }
        | Command::ToTexture(_)
        | Command::Resolve { .. } => Vec::new(),
    }
}

/// Those of a command that has inputs.
fn outputs(command: &Command) -> Vec<Part> {
    match command {
        Command::Dispatch { bound, .. } => {
            let written = bound.tokens.iter().filter(|token| token.access != Access::Read);
            written.map(|token| (token.resource.clone(), token.range.clone())).collect()
        }
        Command::Copy { to, size, .. } => vec![bytes(to, *size)],
        Command::FromTexture(copy) => {
            vec![(Raw::Buffer(copy.staging.clone()), 0..copy.staging.size())]
        }
        _ => Vec::new(),
    }
}

fn bytes(place: &Place, size: u64) -> Part {
    (Raw::Buffer(place.buffer.clone()), place.offset..place.offset + size)
}

fn level(copy: &TextureCopy) -> Part {
    let level = u64::from(copy.level);
    (Raw::Texture(copy.texture.clone()), level..level + 1)
}
