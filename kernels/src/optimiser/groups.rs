//! Which group each tensor is in.

use std::sync::Arc;

use crate::arena::{Layout, Tensor};
use crate::error::{Error, Result};

/// In place of a tensor's group, if it is frozen or has no gradient. As in `inactive.wgsl`.
pub(crate) const INACTIVE: u32 = u32::MAX;
const DEFAULT_GROUP: u32 = 0;

/// The tensors that are not in the default group.
#[derive(Clone, Debug, Default)]
pub(crate) struct Members {
    named: Vec<Named>,
    chosen: Vec<Chosen>,
}

#[derive(Clone, Debug)]
struct Named {
    tensor: String,
    group: u32,
}

type Predicate = dyn Fn(&Tensor) -> bool + Send + Sync;

#[derive(Clone)]
struct Chosen {
    predicate: Arc<Predicate>,
    group: u32,
    /// What an error calls it.
    name: String,
}

impl std::fmt::Debug for Chosen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Chosen").field("group", &self.group).finish_non_exhaustive()
    }
}

impl Members {
    pub(crate) fn add_named(
        &mut self,
        group: u32,
        tensors: impl IntoIterator<Item = impl Into<String>>,
    ) {
        self.named.extend(tensors.into_iter().map(|tensor| Named { tensor: tensor.into(), group }));
    }

    pub(crate) fn add_chosen(&mut self, group: u32, name: String, predicate: Arc<Predicate>) {
        self.chosen.push(Chosen { predicate, group, name });
    }

    /// A name comes before any predicate, and an earlier predicate before a later.
    pub(super) fn group_of(self, layout: &Layout) -> Result<Vec<u32>> {
        let mut group_of = vec![DEFAULT_GROUP; layout.tensors.len().max(1)];
        for Named { tensor, group } in self.named {
            let index = layout.index_of(&tensor)?;
            if group_of[index] != DEFAULT_GROUP {
                return Err(Error::DuplicateName { kind: "tensor", name: tensor });
            }
            group_of[index] = group;
        }
        for (tensor, group) in layout.tensors.iter().zip(&mut group_of) {
            if *group == DEFAULT_GROUP
                && let Some(chosen) = self.chosen.iter().find(|chosen| (chosen.predicate)(tensor))
            {
                *group = chosen.group;
            }
        }
        self.chosen.iter().try_for_each(|chosen| chosen.check(&layout.tensors, &group_of))?;
        Ok(group_of)
    }
}

impl Chosen {
    /// A predicate that is mistyped, or that freezes nothing, would train in a way that was not meant.
    fn check(&self, tensors: &[Tensor], group_of: &[u32]) -> Result<()> {
        let refuse = |reason| Err(Error::NoTensors { what: self.name.clone(), reason });
        let pairs = tensors.iter().zip(group_of);
        let chosen = Vec::from_iter(pairs.filter(|(tensor, _)| (self.predicate)(tensor)));
        let Some((first, _)) = chosen.first() else {
            let example = tensors.first().map(|tensor| format!(", such as {tensor}"));
            return refuse(format!("it is false of each{}", example.unwrap_or_default()));
        };
        if self.group == INACTIVE && chosen.iter().all(|&(_, &group)| group != INACTIVE) {
            return refuse(format!("each that it chooses, such as {first}, is in a group already"));
        }
        Ok(())
    }
}
