//! What the host must know to run a kernel that checks itself, and to read what it reports.
//!
//! An *offset* here is a position in the kernel's source, as it was before any edit.

pub mod layout;

use std::ops::Range;

use super::{Scalar, Subject};
use layout::{ACROSS_WORKGROUPS, BIT_BLOCK_WORDS, HEADER_SHADOWS};

/// All that was put into one kernel.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// What is checked, in the order of the text.
    pub checks: Vec<Check>,
    /// The places that can report, by their numbers.
    pub sites: Vec<Site>,
    /// The variables that have a shadow, in the order of the header. Workgroup memory comes last
    /// there, as one shadow of [`Self::workgroup_cells`] for each workgroup.
    pub variables: Vec<Variable>,
    /// The cells of workgroup memory that need a shadow in the hidden buffer. There are none if the
    /// shadow fits in workgroup memory itself.
    pub workgroup_cells: u32,
    /// The low bits of a shadow word, which number a line.
    pub line_bits: u32,
    /// The bits above those, which are a local index.
    pub lane_bits: u32,
    /// What a clean run says of later ones, if anything.
    pub shape: Option<Shape>,
    /// What in this kernel is not checked, each as a phrase.
    pub gaps: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub subject: Subject,
    /// The first place that it is about.
    pub offset: Option<usize>,
    /// What the author calls the array or variable, if there is one.
    pub name: String,
    /// Whether no data from a buffer can change its outcome, so that once for each shape is enough.
    pub is_once: bool,
}

/// What two dispatches must have in common, besides their grid and lengths, to make the same accesses.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The name of each uniform that matters, and the bytes of it that do.
    pub uniforms: Vec<(String, Range<usize>)>,
    /// What is left to check in a dispatch whose shape has had a clean run.
    pub remaining: Vec<Subject>,
}

#[derive(Clone, Debug)]
pub struct Site {
    pub offset: Option<usize>,
    pub kind: SiteKind,
}

/// What a site looks for, and so what the details in its slot are.
#[derive(Clone, Debug)]
pub enum SiteKind {
    /// There were more barriers than a shadow word can count.
    TooManyBarriers,
    /// The details are the index and the length. For a texture, `axis` says which they are.
    Index {
        variable: String,
        axis: Option<&'static str>,
        is_write: bool,
        is_signed: bool,
    },
    /// The details are `rank` indices. The last is the position of the state in the other access's
    /// shadow word, which is the extra word. That word names the other invocation if `knows_other`.
    Race {
        variable: usize,
        rank: usize,
        is_write: bool,
        is_atomic: bool,
        knows_other: bool,
    },
    /// The extra word is the result, and the details are the operands. `operation` has a `{}` for
    /// each.
    Float {
        operation: String,
    },
    /// The first detail is the index that came of it.
    Overflow {
        operator: &'static str,
        is_signed: bool,
    },
    DivisionByZero,
    /// If it is of a comparison, the details are the operands.
    Assertion {
        comparison: Option<(&'static str, Scalar)>,
    },
    DivergentBarrier,
    LoopCutShort,
    NestedTooDeeply,
    /// A 64-bit integer takes two words, the low one first. Any float is one word of an `f32`.
    Print {
        format: String,
        arguments: Vec<Scalar>,
    },
}

/// A variable that has a shadow.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name in WGSL.
    pub name: String,
    pub extent: Extent,
    pub shadow: Shadow,
    /// By their numbers in shadow words. A constant that is stored on several lines has no offset.
    pub lines: Vec<Line>,
    /// Whether all its stores are of one constant.
    pub stores_one_constant: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub offset: Option<usize>,
    pub stores_a_constant: bool,
}

/// What is kept for each cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shadow {
    /// Who has touched it. It takes two words if a barrier can order the accesses.
    Words(u32),
    /// One bit, for whether it is written. No invocation writes twice, so a second write is a race.
    Writes,
    /// The same bit, of an output.
    Coverage,
}

/// How many cells a variable has. A *cell* is a scalar, a vector or a texel.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// So many before any runtime-sized array, and then those of its elements.
    Buffer {
        cells: u64,
        tail: Option<Tail>,
    },
    Texture,
    /// It starts at this cell of the workgroup's memory.
    Workgroup {
        first: u32,
    },
}

/// The runtime-sized array that ends a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Tail {
    pub offset: u32,
    pub stride: u32,
    pub cells_per_element: u64,
}

impl Plan {
    /// Whether the kernel can have anything to say.
    pub fn reports(&self) -> bool {
        !self.sites.is_empty() || !self.variables.is_empty()
    }

    pub fn header_words(&self) -> usize {
        HEADER_SHADOWS + 2 * (self.variables.len() + 1)
    }

    /// How many workgroups the shadow of a buffer or texture can tell apart.
    pub fn distinct_workgroups(&self) -> u64 {
        1 << (ACROSS_WORKGROUPS as u32 - self.lane_bits - self.line_bits)
    }

    /// How many barriers of one kind a shadow word can count.
    pub fn epochs(&self) -> u64 {
        self.distinct_workgroups() - 1
    }

    /// Whether the kernel calls `debugPrintf`.
    pub fn prints(&self) -> bool {
        self.sites.iter().any(|site| matches!(site.kind, SiteKind::Print { .. }))
    }
}

impl std::fmt::Display for Check {
    /// Says what is checked.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = &self.name;
        match self.subject {
            Subject::Everything => write!(f, "everything"),
            Subject::Index(_) => write!(f, "an index into `{name}`"),
            Subject::Variable(_) => write!(f, "races on `{name}`"),
            Subject::Barrier(_) => write!(f, "that a whole workgroup reaches a barrier"),
            Subject::Output(_) => write!(f, "that all of `{name}` is written"),
            Subject::Assertions => write!(f, "`assert`"),
            Subject::Driver => write!(f, "that the driver follows the loops and branches"),
        }
    }
}

impl Shadow {
    /// The words that it takes for so many cells.
    pub fn words(self, cells: u64) -> u64 {
        match self {
            Self::Words(each) => cells * u64::from(each),
            Self::Writes | Self::Coverage => cells.next_multiple_of(BITS_IN_A_BLOCK) / 32,
        }
    }

    /// The cells that so many words have room for.
    pub fn cells(self, words: u64) -> u64 {
        match self {
            Self::Words(each) => words / u64::from(each),
            Self::Writes | Self::Coverage => words / BIT_BLOCK_WORDS as u64 * BITS_IN_A_BLOCK,
        }
    }
}

const BITS_IN_A_BLOCK: u64 = 32 * BIT_BLOCK_WORDS as u64;
