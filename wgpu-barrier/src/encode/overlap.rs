//! The run-time check on resources whose tokens the compiler cannot relate.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::device::Raw;
use crate::error::{Error, Result};
use crate::resource::{Access, Region};

/// A field's name, its token's access, and its range.
pub(super) type Use<'a> = (&'static str, Access, Region<'a>);

struct Claim {
    end: u64,
    access: Access,
    kernel: &'static str,
    field: &'static str,
}

/// What the open pass uses: for each resource, disjoint ranges by their start. Overlapping uses
/// that may share are merged, so each costs a logarithm on average.
#[derive(Default)]
pub(super) struct Overlaps(HashMap<Raw, BTreeMap<u64, Claim>>);

impl Overlaps {
    #[inline]
    pub(super) fn clear(&mut self) {
        if !self.0.is_empty() {
            self.0 = HashMap::default();
        }
    }

    pub(super) fn check(&self, kernel: &str, (field, access, region): Use<'_>) -> Result<()> {
        let claims = self.0.get(&region.memory.block.raw).into_iter();
        let mut overlapping = claims.flat_map(|claims| overlapping(claims, region));
        match overlapping.find(|(_, claim)| access == Access::Write || claim.access != access) {
            None => Ok(()),
            Some((_, claim)) => Err(Error::Hazard {
                label: region.memory.name(),
                first: format!("`{}::{}`", claim.kernel, claim.field),
                second: format!("`{kernel}::{field}`"),
                remedy: "end the pass between them",
            }),
        }
    }

    /// Adds a use that has passed [`Self::check`].
    pub(super) fn insert(&mut self, kernel: &'static str, (field, access, region): Use<'_>) {
        let claims = self.0.entry(region.memory.block.raw.clone()).or_default();
        let Region { mut start, mut end, .. } = region;
        loop {
            let Some((&other, claim)) = overlapping(claims, region).next() else { break };
            (start, end) = (start.min(other), end.max(claim.end));
            claims.remove(&other);
        }
        claims.insert(start, Claim { end, access, kernel, field });
    }
}

fn overlapping<'a>(
    claims: &'a BTreeMap<u64, Claim>,
    Region { start, end, .. }: Region<'_>,
) -> impl Iterator<Item = (&'a u64, &'a Claim)> + use<'a> {
    claims.range(..end).rev().take_while(move |(_, claim)| claim.end > start)
}
