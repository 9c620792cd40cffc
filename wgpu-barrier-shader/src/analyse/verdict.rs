//! What the analysis is told, and what it answers.

use naga::Span;

use crate::model::Doubt;
use crate::model::condition::Conditions;
use crate::report::Diagnostic;

/// What the host promises about every dispatch of an entry point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The names of the overrides that the host may set. Any other that has a default is taken to
    /// keep it, so the proof is void for a pipeline that sets one that is not named here.
    pub set_overrides: &'a [&'a str],
    /// Whether every grid has one workgroup. A proof that needs this still has it as a condition.
    pub one_workgroup: bool,
    /// Whether the host knows the sizes that it puts in a read-only storage buffer, as it knows a
    /// uniform, so that a condition may name them.
    pub knows_stored_sizes: bool,
    /// The names of the bindings that each dispatch must write whole.
    pub outputs: &'a [&'a str],
}

/// What could be shown of an entry point.
///
/// # What a proof assumes
///
/// - The limits in [`condition`](crate::model::condition) hold: of the grid, a binding and a texture.
/// - Integer division and remainder do what WGSL says for a divisor of 0 and for `i32::MIN / -1`.
///   So wgpu's division checks must stay on.
/// - An index that is not proved is clamped to its own array, or its access is skipped.
/// - Nothing writes a uniform or a `read` binding during the dispatch, and no two bindings overlap
///   if one is written.
/// - Two loads of one place that nothing writes give one value, even out of bounds.
/// - Every workgroup of a dispatch has the same number of subgroups.
///
/// It assumes nothing of what workgroup memory or a binding that the shader writes holds: each load
/// from those may give any value. So bounds and loops do not rest on the absence of races, on the
/// zeroing of workgroup memory, or on another loop's ending.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// No two invocations touch one place with no barrier between them, unless both read, or both
    /// are atomic and neither can undo the other. This includes the bounds of the variables that
    /// could race.
    pub races: Verdict,
    /// Every index and texel coordinate is in bounds.
    pub bounds: Verdict,
    /// Every loop ends. This is never refuted.
    pub loops: Verdict,
    /// The same place by place: each that is not proved for every dispatch, and each output that is
    /// proved for some. This takes it that a write whose index is in doubt is dropped if it strays.
    pub doubts: Vec<Doubt>,
    /// The axes along which the grid must have one workgroup, because a second would write the
    /// places that the first does.
    pub flat_axes: [bool; 3],
    /// Whether an index may come of arithmetic that wraps, even in a dispatch that is in bounds.
    pub indices_may_wrap: bool,
    /// Each loop that can run, by the span of its `Statement::Loop`, in the order of the text.
    pub loop_sites: Vec<Site>,
    /// All that the verdicts and sites rest on.
    pub conditions: Conditions,
    /// The steps that the analysis took, which are the same on every machine.
    pub steps: u64,
}

/// Whether a property holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It holds in each dispatch that meets the conditions at these positions of
    /// [`Conditions::list`].
    Proved(Vec<usize>),
    /// It fails in every ordinary call that reaches the lines in question.
    Refuted {
        /// Errors, each with the invocations that show it, under rules that can be allowed.
        witnesses: Vec<Diagnostic>,
        /// Why the other variables and indices are not proved either, if some are not.
        reasons: Vec<Diagnostic>,
    },
    /// Neither was shown. There is a reason for each place that is not proved, with a suggestion
    /// as its help.
    Unknown(Vec<Diagnostic>),
}

impl Verdict {
    /// Whether it is proved, with or without conditions.
    pub fn is_proved(&self) -> bool {
        matches!(self, Self::Proved(_))
    }

    /// The positions of the conditions, if it is proved.
    pub fn conditions(&self) -> Option<&[usize]> {
        match self {
            Self::Proved(conditions) => Some(conditions),
            Self::Refuted { .. } | Self::Unknown(_) => None,
        }
    }

    /// The faults that were seen.
    pub fn witnesses(&self) -> &[Diagnostic] {
        match self {
            Self::Refuted { witnesses, .. } => witnesses,
            Self::Proved(_) | Self::Unknown(_) => &[],
        }
    }

    /// The places that are neither proved nor refuted.
    pub fn reasons(&self) -> &[Diagnostic] {
        match self {
            Self::Refuted { reasons, .. } | Self::Unknown(reasons) => reasons,
            Self::Proved(_) => &[],
        }
    }
}

/// A loop. One that is not listed must keep its run-time check.
///
/// Spans are distinct. A site in a function counts as proved only if it is for every call.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// Where it is in the text that naga parsed.
    pub span: Span,
    /// If it is proved, the positions in [`Conditions::list`] of all that this rests on.
    pub proved_under: Option<Vec<usize>>,
}
