//! The options that any optimiser is built with, checked once.

use std::collections::HashSet;
use std::sync::Arc;

use wgpu_barrier::Context;

use super::{Common, Field, Gate, LossScaling, Members, State};
use crate::arena::{Arena, Layout, Packing, TileIndex, UntypedArena};
use crate::error::{Error, Result, Rule};
use crate::float::Precision;
use crate::norm::{Clipping, Norm};

const DECAY: Rule = Rule { allows: |decay| (0.0..=1.0).contains(&decay), in_words: "from 0 to 1" };

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub(crate) members: Members,
    pub(crate) norm: Norm,
    pub(crate) max_norm: f64,
    pub(crate) loss_scaling: Option<LossScaling>,
    pub(crate) average_decay: Option<f64>,
    pub(crate) state_precision: Precision,
    pub(crate) seed: u64,
}

impl Options {
    pub(crate) fn new() -> Self {
        Self {
            members: Members::default(),
            norm: Norm::Two,
            max_norm: f64::INFINITY,
            loss_scaling: None,
            average_decay: None,
            state_precision: Precision::F32,
            seed: 0,
        }
    }

    /// Allocates all that is common, with a state of zeros for each field.
    pub(crate) fn build(
        self,
        gpu: &Context,
        layout: &Arc<Layout>,
        fields: &[Field],
    ) -> Result<Common> {
        let clipping = Clipping::new(self.norm, self.max_norm)?;
        let scaling = self.loss_scaling.unwrap_or(LossScaling::OFF);
        scaling.check()?;
        let decay = self.average_decay.unwrap_or(1.0);
        DECAY.check("the decay of the average", decay)?;
        if layout.packing == Packing::Separate {
            self.check_needs_no_arena()?;
        }
        let group_of = self.members.group_of(layout)?;

        let state = |&field: &Field| {
            let arena = UntypedArena::zeros(gpu, layout, self.state_precision, field.name)?;
            Ok(State { field, arena })
        };
        let average = self.average_decay.map(|_| Arena::allocate(gpu, layout, "average"));
        Ok(Common {
            gpu: gpu.clone(),
            layout: layout.clone(),
            index: TileIndex::new(gpu, layout)?,
            scales_loss: self.loss_scaling.is_some(),
            gate: Gate::new(gpu, group_of.len(), clipping, scaling, decay, self.seed)?,
            state: fields.iter().map(state).collect::<Result<_>>()?,
            master: None,
            average: average.transpose()?,
            loaded_not_finite: HashSet::new(),
            group_of,
        })
    }

    fn check_needs_no_arena(&self) -> Result<()> {
        let refuse = |what: &str| Err(Error::NotBuiltFor { what: what.into(), needs: "an arena" });
        if self.state_precision != Precision::F32 {
            return refuse("16-bit state");
        }
        if self.average_decay.is_some() {
            return refuse("an average of the weights");
        }
        Ok(())
    }
}
