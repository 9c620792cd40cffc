//! Puts what a search found into words. To a user, a location is a "place".

use super::judge::{Mistake, Race, Verb};
use super::search::GaveUp;
use super::subject::Subject;
use crate::report::{Diagnostic, Rule};

pub(super) fn race(subject: Subject<'_>, race: &Race) -> Diagnostic {
    let name =
        race.variable.and_then(|handle| subject.module.global_variables[handle].name.as_deref());
    let variable = name.unwrap_or_default();
    let first = race.first.invocation;
    let second = race.second.invocation;
    let error =
        |message| Diagnostic::error(race.mistake.rule(), message).with_help(remedy(race.mistake));
    let collision = |verb| {
        let verb = match verb {
            Verb::Reads => "reads",
            Verb::Writes => "writes",
            Verb::Updates => "updates",
        };
        error(format!(
            "{first} writes a place in `{variable}` that {second} {verb}, with nothing to order them"
        ))
        .with_label(race.first.span, format!("{first} writes here"))
        .with_label(race.second.span, format!("{second} {verb} here"))
    };

    match race.mistake {
        Mistake::SharedWrite => collision(Verb::Writes),
        Mistake::InPlaceRace => collision(Verb::Reads),
        Mistake::MissingBarrier(verb) => collision(verb),
        Mistake::DivergentBarrier => {
            error(format!("{first} can wait at a barrier that {second} never reaches"))
                .with_label(race.first.span, format!("{first} waits here"))
        }
        Mistake::SplitAtomic => error(format!(
            "{first} and {second} can both load a place in `{variable}` before either stores, \
             which loses an update"
        ))
        .with_label(race.first.span, format!("{first} stores here"))
        .with_label(race.second.span, format!("{second} stores here")),
        Mistake::FloatBitsAdd => error(format!(
            "every invocation adds a float's bits to `{variable}` as an integer, \
             which does not add the floats"
        ))
        .with_label(race.first.span, "this is an integer addition"),
    }
}

fn remedy(mistake: Mistake) -> &'static str {
    match mistake {
        Mistake::SharedWrite => {
            "give each invocation its own place, or use an atomic \
             (for a float, a compare-exchange loop on its bits)"
        }
        Mistake::InPlaceRace => {
            "read from one buffer and write to another; a barrier orders only its own workgroup, \
             so between workgroups it takes a second dispatch"
        }
        Mistake::MissingBarrier(_) => {
            "put a `workgroupBarrier()` between the two, which in a loop may be at the end of the turn"
        }
        Mistake::DivergentBarrier => {
            "let every invocation reach the barrier: \
             guard the loads and stores rather than returning early"
        }
        Mistake::SplitAtomic => {
            "use one operation such as `atomicAdd`, or a loop on `atomicCompareExchangeWeak`"
        }
        Mistake::FloatBitsAdd => {
            "add floats with a loop on `atomicCompareExchangeWeak` of their bits"
        }
    }
}

pub(super) fn gave_up(subject: Subject<'_>, gave_up: GaveUp) -> Diagnostic {
    let entry = &subject.entry.name;
    let message = format!("the search for races in `{entry}` ran out of its budget");
    let warning = Diagnostic::warning(Rule::Incomplete, message);
    match gave_up {
        GaveUp::WithinARun(span) => warning
            .with_label(span, "an invocation was followed only as far as here")
            .with_note("a race in what it does afterwards would not be found"),
        GaveUp::BetweenScenarios => warning.with_note(
            "every invocation was followed to its end, \
             but branches that only other uniforms or data would take were not tried",
        ),
    }
}
