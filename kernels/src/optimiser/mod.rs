//! What an optimiser has whatever its arithmetic: groups, clipping, loss scaling, the decision to
//! skip a step, an average of the weights, and state that a checkpoint can hold by name.
//!
//! An optimiser brings its settings, the names of its state, and two shaders. One joins `gate.wgsl`
//! and works out what each tensor's update needs. The other is that update.

mod average;
mod flat;
mod gate;
mod groups;
mod master;
mod options;
mod scaling;

use std::collections::HashSet;
use std::sync::Arc;

use wgpu_barrier::{Context, Encoder};

pub use flat::Flat;
pub use gate::StepReport;
pub(crate) use gate::{Gate, History, Outcome, Policy, Progress, Scope};
pub(crate) use groups::{INACTIVE, Members};
pub(crate) use master::Master;
pub(crate) use options::Options;
pub use scaling::LossScaling;

use crate::arena::{Arena, Layout, TileIndex, UntypedArena};
use crate::error::{Error, Result, check_length};
use crate::float::{Floats, FloatsMut};
use crate::norm::Norm;

#[derive(Debug)]
#[cfg_attr(not(feature = "checkpoint"), expect(dead_code))]
pub(crate) struct Common {
    pub(crate) gpu: Context,
    pub(crate) layout: Arc<Layout>,
    pub(crate) index: TileIndex,
    /// Each tensor's group, or `INACTIVE` if it is frozen. A binding cannot be empty, so with no
    /// tensors this has one entry all the same.
    pub(crate) group_of: Vec<u32>,
    pub(crate) scales_loss: bool,
    pub(crate) gate: Gate,
    pub(crate) state: Vec<State>,
    /// The true weights, if the program's are a 16-bit copy.
    pub(crate) master: Option<Master>,
    pub(crate) average: Option<Arena>,
    /// The tensors that came from the last checkpoint with an infinity or a NaN in them.
    pub(crate) loaded_not_finite: HashSet<String>,
}

/// A number that the optimiser keeps for each weight.
#[derive(Debug)]
#[cfg_attr(not(feature = "checkpoint"), expect(dead_code))]
pub(crate) struct State {
    pub(crate) field: Field,
    pub(crate) arena: UntypedArena,
}

/// What a checkpoint must know of a [`State`].
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "checkpoint"), expect(dead_code))]
pub(crate) struct Field {
    /// As PyTorch's `state_dict` has it.
    pub(crate) name: &'static str,
    /// Whether it is never negative. The first such field is what a [`History`] bounds.
    pub(crate) holds_squares: bool,
}

/// The program's weights and gradient that belong to one buffer of the state.
pub(crate) struct Operands<'p> {
    pub(crate) weights: FloatsMut<'p>,
    pub(crate) gradients: Option<Floats<'p>>,
}

impl Common {
    /// Checks that a list of weights or gradients, as `kind` calls them, has an entry for each
    /// tensor. Each that is not `None` must be its tensor's length.
    pub(crate) fn check_lengths(
        &self,
        kind: &str,
        lengths: impl ExactSizeIterator<Item = Option<usize>>,
    ) -> Result<()> {
        let tensors = &self.layout.tensors;
        check_length(|| format!("the list of {kind}s"), tensors.len(), lengths.len())?;
        tensors.iter().zip(lengths).try_for_each(|(tensor, len)| {
            let what = || format!("the {kind} of {tensor}");
            check_length(what, tensor.len(), len.unwrap_or(tensor.len()))
        })
    }

    pub(crate) fn check_two_norm(&self) -> Result<()> {
        if self.gate.clipping.norm() != Norm::Two {
            let what = "a sum of squares across devices".into();
            return Err(Error::NotBuiltFor { what, needs: "the 2-norm" });
        }
        Ok(())
    }

    pub(crate) fn check_master(&self) -> Result<()> {
        self.master.as_ref().map_or(Ok(()), Master::check_range)
    }

    /// What follows the update of the weights.
    pub(crate) fn after_update(
        &mut self,
        encoder: &mut Encoder,
        operands: &[Operands<'_>],
    ) -> Result<()> {
        let Some(average) = &mut self.average else { return Ok(()) };
        let weights = match &self.master {
            Some(master) => Vec::from_iter(master.arena.untyped.buffers()),
            None => Vec::from_iter(operands.iter().map(|operands| operands.weights.read())),
        };
        average::update(encoder, self.gate.outcome.read(), weights, average)
    }
}
