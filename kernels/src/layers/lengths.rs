//! How far each sequence has come.

use std::borrow::Borrow;
use std::ops::Range;

use wgpu_barrier::{Encoder, Read, Variable};

use super::shape::{Layer, Window};
use crate::error::Result;

/// How many positions each sequence has had so far. It is made `from` one of these:
///
/// | | |
/// |---|---|
/// | `u32` | one length for all |
/// | `&Variable<u32>` | the same, which each replay of a plan reads anew |
/// | `Read<[u32]>` | a length for each sequence, on the GPU |
#[derive(Clone, Copy, Debug)]
pub struct Lengths<'p>(Form<'p>);

#[derive(Clone, Copy, Debug)]
enum Form<'p> {
    Fixed(u32),
    Variable(&'p Variable<u32>),
    Each(Read<'p, [u32]>),
}

impl From<u32> for Lengths<'_> {
    fn from(length: u32) -> Self {
        Self(Form::Fixed(length))
    }
}

impl<'p, V: Borrow<Variable<u32>>> From<&'p V> for Lengths<'p> {
    fn from(length: &'p V) -> Self {
        Self(Form::Variable(length.borrow()))
    }
}

impl<'p> From<Read<'p, [u32]>> for Lengths<'p> {
    fn from(lengths: Read<'p, [u32]>) -> Self {
        Self(Form::Each(lengths))
    }
}

/// The bindings of `lengths.wgsl`.
pub(super) struct LengthBindings<'p> {
    pub(super) length_or_start: Variable<u32>,
    pub(super) lengths: Option<Read<'p, [u32]>>,
}

impl<'p> Lengths<'p> {
    /// The length of every sequence, if the host has it.
    pub(super) fn common(&self) -> Option<Variable<u32>> {
        match self.0 {
            Form::Fixed(length) => Some(Variable::new(length)),
            Form::Variable(length) => Some(length.clone()),
            Form::Each(_) => None,
        }
    }

    pub(super) fn check(&self, layer: Layer, sequences: usize) -> Result<()> {
        match self.0 {
            Form::Fixed(_) | Form::Variable(_) => Ok(()),
            Form::Each(lengths) => layer.check("lengths", lengths.len(), &[sequences]),
        }
    }

    /// Refuses a length after which `more` positions would pass `capacity`. One that lies on the
    /// GPU is for the shader to assert.
    pub(super) fn require_room(
        &self,
        encoder: &mut Encoder,
        layer: Layer,
        [more, capacity]: [usize; 2],
        explain: impl Fn(u32) -> String + Send + Sync + 'static,
    ) -> Result<()> {
        let Some(length) = self.common() else { return Ok(()) };
        let end = u32::try_from((capacity + 1).saturating_sub(more)).unwrap_or(u32::MAX);
        Ok(encoder.require_below(layer.0, &length, end, explain)?)
    }

    pub(super) fn of(&self, sequences: &Range<usize>) -> Result<LengthBindings<'p>> {
        let (length_or_start, lengths) = match self.0 {
            Form::Fixed(length) => (Variable::new(length), None),
            Form::Variable(length) => (length.clone(), None),
            Form::Each(lengths) => {
                let window = Window::of_items(sequences, 1);
                (Variable::new(window.start), Some(window.of(lengths)?))
            }
        };
        Ok(LengthBindings { length_or_start, lengths })
    }
}
