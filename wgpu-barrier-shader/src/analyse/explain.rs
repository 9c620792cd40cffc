//! Words what could not be proved, and what was refuted.

use naga::{GlobalVariable, Handle, Span};

use super::trace::{Access, Check, Kind, Miss, Obstacle, Space};
use super::witness::finding::{Fault, Finding};
use crate::reflect::EntryPoint;
use crate::report::{Diagnostic, Rule};

fn unproved(message: String, span: Span) -> Diagnostic {
    Diagnostic::warning(Rule::Unproved, message).with_label(span, "")
}

pub(super) fn name(entry: &EntryPoint<'_>, global: Handle<GlobalVariable>) -> String {
    format!("`{}`", entry.module.global_variables[global].name.as_deref().unwrap_or_default())
}

pub(super) fn obstacle(entry: &EntryPoint<'_>, span: Span, obstacle: Obstacle) -> Diagnostic {
    let diagnostic = match obstacle {
        Obstacle::Steps => {
            let message = format!("the analysis of `{}` ran out of steps", entry.name());
            Diagnostic::warning(Rule::Incomplete, message).with_label(span, "")
        }
        Obstacle::Unfollowed(what) => unproved(format!("the prover does not follow {what}"), span),
    };
    diagnostic.with_help("split the kernel, or drop `proved` to have it checked as it runs")
}

pub(super) fn at_odds(entry: &EntryPoint<'_>) -> Diagnostic {
    let message = format!(
        "no ordinary dispatch of `{}` was found to meet all that a proof would need",
        entry.name()
    );
    Diagnostic::warning(Rule::Unproved, message)
        .with_help("guard each index against the length of its array")
}

/// A guard alone would make a wrong index pass in silence.
const IF_A_BUG: &str =
    "if to fail that test is a bug, `assert` it too, or drop `proved` to have the index checked";

pub(super) fn index(check: &Check) -> Diagnostic {
    let name = &check.name;
    match check.outcome {
        Err(Miss::MayBeNegative) => unproved(
            format!("this index into {name} could not be shown not to go below zero"),
            check.span,
        )
        .with_help(format!(
            "test it first, as in `if i >= offset {{ ... i - offset ... }}`; {IF_A_BUG}"
        )),
        _ => unproved(
            format!("this index could not be shown to stay below the length of {name}"),
            check.span,
        )
        .with_help(format!("guard it, as in `if i < arrayLength(&array)`; {IF_A_BUG}")),
    }
}

pub(super) fn endless(span: Span) -> Diagnostic {
    unproved("this loop could not be shown to end".into(), span)
        .with_help("give it a counter, as in `for (var i = 0u; i < most; i++)`")
}

pub(super) fn divergent_barrier(span: Span) -> Diagnostic {
    unproved(
        "this barrier could not be shown to be reached by a whole workgroup together".into(),
        span,
    )
    .with_help("guard the accesses and not the barrier, or decide with `workgroupUniformLoad`")
}

fn verb(kind: Kind) -> &'static str {
    match kind {
        Kind::Read | Kind::AtomicLoad | Kind::Total => "reads",
        Kind::Write | Kind::AtomicStore | Kind::AtomicExchange => "writes",
        Kind::AtomicUpdate => "updates",
    }
}

const ONE_OPERATION: &str =
    "use one operation such as `atomicAdd`, or a loop on `atomicCompareExchangeWeak`";

fn remedy(space: Space, kinds: [Kind; 2]) -> &'static str {
    let has = |kind| kinds.contains(&kind);
    let is_overwritten = has(Kind::AtomicStore) || has(Kind::AtomicExchange);
    match space {
        _ if is_overwritten && !has(Kind::AtomicUpdate) && !has(Kind::Total) => ONE_OPERATION,
        Space::Workgroup => {
            "put a `workgroupBarrier()` between the two, which in a loop may be at the end of its body"
        }
        _ if is_overwritten => "set it in an earlier dispatch, or clear it from the host",
        _ if kinds == [Kind::Write; 2] => {
            "give each invocation its own place, or combine their values with `atomicAdd` or the like \
             (for a float, a compare-exchange loop on its bits)"
        }
        _ => {
            "read from one buffer and write to another; a barrier orders only its own workgroup, \
             so between workgroups it takes a second dispatch"
        }
    }
}

pub(super) fn doubt(entry: &EntryPoint<'_>, [first, second]: [&Access; 2]) -> Diagnostic {
    let name = name(entry, first.global);
    let [one, other] = [first, second].map(|access| verb(access.kind));
    let message = format!(
        "the place in {name} that one invocation {one} could not be shown to differ from the one that another {other}"
    );
    let diagnostic =
        unproved(message, first.span).with_help(remedy(first.space, [first.kind, second.kind]));
    if first.span == second.span { diagnostic } else { diagnostic.with_label(second.span, "") }
}

pub(super) fn finding(entry: &EntryPoint<'_>, finding: &Finding) -> Diagnostic {
    let variable = finding.variable.map(|global| name(entry, global)).unwrap_or_default();
    let [first, second] = [finding.first.invocation, finding.second.invocation];
    let error = |message| Diagnostic::error(finding.fault.rule(), message);
    match finding.fault {
        Fault::Race { space, kinds, has_wrong_barrier } => {
            let [one, other] = kinds.map(verb);
            let message = format!(
                "{first} {one} a place in {variable} that {second} {other}, with nothing to order them"
            );
            let mut race = error(message);
            if has_wrong_barrier {
                race = race.with_note("a barrier orders only its own kind of memory, and for a buffer that is `storageBarrier()`");
            }
            race.with_label(finding.first.span, format!("{first} {one} here"))
                .with_label(finding.second.span, format!("{second} {other} here"))
                .with_help(remedy(space, kinds))
        }
        Fault::SplitAtomic => error(format!(
            "{first} and {second} can both load a place in {variable} before either stores, \
             which loses an update"
        ))
        .with_label(finding.first.span, format!("{first} stores here"))
        .with_label(finding.second.span, format!("{second} stores here"))
        .with_help(ONE_OPERATION),
        Fault::DivergentBarrier => {
            error(format!("{first} can wait at a barrier that {second} never reaches"))
                .with_label(finding.first.span, format!("{first} waits here"))
                .with_help(
                    "let every invocation reach the barrier: \
                     guard the loads and stores rather than returning early",
                )
        }
        Fault::Stray { ref array, index, len } => {
            error(format!("{first} has the index {index} into {array}, whose length is {len}"))
                .with_label(finding.first.span, "")
                .with_help("guard the index, or make the array longer")
        }
    }
}

pub(super) fn float_bits_add(
    entry: &EntryPoint<'_>,
    global: Handle<GlobalVariable>,
    span: Span,
) -> Diagnostic {
    let message = format!(
        "every invocation adds a float's bits to {} as an integer, which does not add the floats",
        name(entry, global)
    );
    Diagnostic::error(Rule::FloatBitsAdd, message)
        .with_label(span, "this is an integer addition")
        .with_help("add floats with a loop on `atomicCompareExchangeWeak` of their bits")
}
