//! Finds hazards between the dispatches of a pass where the borrow checker cannot: on shared,
//! imported and lendable resources. Other resources cost one flag here.
//!
//! Each use of such a resource leaves a *claim* on its range. A new use is refused if it overlaps a
//! claim with which it does not commute. Claims that overlap therefore all commute, and are merged
//! into one. So a resource's claims are disjoint, and a use costs a logarithm on average.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Call;
use super::effect::Effect;
use crate::device::Raw;
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::resource::Region;

/// The claims of the open pass: for each resource, by their start.
#[derive(Default)]
pub(super) struct Claims {
    by_resource: HashMap<Raw, BTreeMap<u64, Claim>>,
}

struct Claim {
    end: u64,
    effect: Effect,
    kernel: &'static str,
    field: &'static str,
}

/// A field or grid that needs a claim.
struct Use<'a> {
    field: &'static str,
    effect: Effect,
    region: Region<'a>,
}

impl Claims {
    #[inline]
    pub(super) fn check(&self, call: Call<'_>, grid: &Grid<'_>) -> Result<()> {
        if self.by_resource.is_empty() {
            return Ok(());
        }
        uses(call, grid).try_for_each(|new| self.check_use(call.kernel.name, &new))
    }

    fn check_use(&self, kernel: &str, new: &Use<'_>) -> Result<()> {
        let Some(claims) = self.by_resource.get(new.region.memory.raw()) else { return Ok(()) };
        let conflict = overlapping(claims, new.region)
            .find(|(_, claim)| !new.effect.commutes_with(claim.effect));
        match conflict {
            None => Ok(()),
            Some((_, claim)) => Err(Error::Hazard {
                label: new.region.memory.name(),
                first: format!("`{}::{}`", claim.kernel, claim.field),
                second: format!("`{kernel}::{}`", new.field),
                remedy: "end the pass between them",
            }),
        }
    }

    /// Adds the claims of a dispatch that has passed [`Self::check`].
    #[inline]
    pub(super) fn insert(&mut self, call: Call<'_>, grid: &Grid<'_>) {
        for new in uses(call, grid) {
            self.insert_use(call.kernel.name, new);
        }
    }

    fn insert_use(&mut self, kernel: &'static str, new: Use<'_>) {
        let Use { field, effect, region } = new;
        let claims = self.by_resource.entry(region.memory.raw().clone()).or_default();
        let merged: Vec<_> = overlapping(claims, region).map(|(&start, _)| start).collect();
        let start = merged.iter().copied().fold(region.start, u64::min);
        let ends = merged.iter().filter_map(|start| claims.remove(start)).map(|claim| claim.end);
        let end = ends.fold(region.end, u64::max);
        claims.insert(start, Claim { end, effect, kernel, field });
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        // Clearing would take time for all the room that the widest pass ever needed.
        if !self.by_resource.is_empty() {
            self.by_resource = HashMap::default();
        }
    }
}

#[inline]
fn uses<'a>(call: Call<'a>, grid: &Grid<'a>) -> impl Iterator<Item = Use<'a>> {
    let fields = call.tokens().filter(|token| token.region.memory.is_aliased()).map(|token| Use {
        field: token.binding.field,
        effect: Effect::of(token),
        region: token.region,
    });
    let grid = grid.region().filter(|region| region.memory.is_aliased());
    fields.chain(grid.map(|region| Use { field: "grid", effect: Effect::Read, region }))
}

fn overlapping<'a>(
    claims: &'a BTreeMap<u64, Claim>,
    Region { start, end, .. }: Region<'_>,
) -> impl Iterator<Item = (&'a u64, &'a Claim)> + use<'a> {
    claims.range(..end).rev().take_while(move |(_, claim)| claim.end > start)
}
