//! What was proved of a kernel's shader, and what each part of that asks of a dispatch.

use std::borrow::Cow;

use crate::model::condition::Conditions;

/// The positions of some conditions. There are none at all if the property is not proved.
pub type Needs = Option<Cow<'static, [usize]>>;

/// Memory safety rests on this. It reaches a device only through an `unsafe impl` of the library's
/// `Kernel`.
#[derive(Clone, Debug)]
pub struct Proved {
    pub conditions: Conditions,
    /// The name of each override that the host sets.
    pub overrides: Cow<'static, [Cow<'static, str>]>,
    /// If the kernel is declared `proved`, the conditions without which a dispatch is refused.
    pub demanded: Needs,
    /// An index, a variable or a barrier that is not here is safe in every dispatch that is not
    /// refused. An output that is not here is not proved.
    pub doubts: Cow<'static, [Doubt]>,
    /// Whether an index may come of arithmetic that wraps, even in a dispatch that is in bounds.
    pub indices_may_wrap: bool,
    /// That every loop ends, but for `other_loops`.
    pub loops: Needs,
    /// Where each loop starts in the source that can run and is not proved to end.
    pub other_loops: Cow<'static, [usize]>,
}

/// Something that is checked as it runs, unless the dispatch meets some conditions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub subject: Subject,
    pub unless: Needs,
}

/// What one check is about. A number is the offset in the source of the last byte of that thing,
/// and a text is a name in WGSL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// Every index, variable and barrier.
    Everything,
    /// That an index, or each coordinate of a texel, is in bounds.
    Index(usize),
    /// That no two invocations race on a variable.
    Variable(Cow<'static, str>),
    /// That a whole workgroup reaches a barrier together.
    Barrier(usize),
    /// That the dispatch writes all of an `Out`.
    Output(Cow<'static, str>),
    /// That each call of `assert` gets `true`.
    Assertions,
    /// That llvmpipe runs a loop or a branch as it is written.
    Driver,
}

impl Subject {
    /// Whether a dispatch might race or stray without this check.
    pub fn is_hazard(&self) -> bool {
        !matches!(self, Self::Output(_) | Self::Assertions | Self::Driver)
    }
}

impl Proved {
    /// Claims nothing.
    pub const NONE: Self = Self {
        conditions: Conditions::NONE,
        overrides: Cow::Borrowed(&[]),
        demanded: None,
        doubts: Cow::Borrowed(&[Doubt { subject: Subject::Everything, unless: None }]),
        indices_may_wrap: true,
        loops: None,
        other_loops: Cow::Borrowed(&[]),
    };
}
