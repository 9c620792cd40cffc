//! Whether `allow` leaves anything to check of a variable.

use naga::valid::GlobalUse;
use naga::{AddressSpace, Handle, Module, Type, TypeInner};

use crate::reflect::EntryPoint;
use crate::report::Rule;

/// This goes by all that the text does with the variable, as the sanitizer does.
pub(super) fn allows_every_race(entry: &EntryPoint<'_>, name: &str, allowed: &[Rule]) -> bool {
    let mut globals = entry.module.global_variables.iter();
    let Some((handle, global)) = globals.find(|(_, global)| global.name.as_deref() == Some(name))
    else {
        return false;
    };
    let uses = entry.function_info()[handle];
    let allows = |rule| allowed.contains(&rule);
    let allows_plain = match global.space {
        AddressSpace::WorkGroup => allows(Rule::MissingBarrier),
        _ if uses.intersects(GlobalUse::READ | GlobalUse::ATOMIC) => {
            allows(Rule::SharedWrite) && allows(Rule::InPlaceRace)
        }
        _ => allows(Rule::SharedWrite),
    };
    every_part(entry.module, global.ty, &|part| match part {
        TypeInner::Atomic(_) => allows(Rule::SplitAtomic),
        _ => allows_plain,
    })
}

fn every_part(module: &Module, ty: Handle<Type>, holds: &impl Fn(&TypeInner) -> bool) -> bool {
    match &module.types[ty].inner {
        TypeInner::Array { base, .. } => every_part(module, *base, holds),
        TypeInner::Struct { members, .. } => {
            members.iter().all(|member| every_part(module, member.ty, holds))
        }
        part => holds(part),
    }
}
