//! The faults that the sanitizer finds, as data.

use super::Unwatched;

/// What the sanitizer found in one submission, or in several.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The earliest comes first, and is the likeliest cause of the others.
    pub findings: Vec<Finding>,
    /// What ran unwatched, and so may hide more.
    pub unwatched: Vec<Unwatched>,
}

/// One kind of fault on one line. The fields but `count` describe one time that it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What went wrong.
    pub fault: Fault,
    /// The name of the kernel's struct.
    pub kernel: &'static str,
    /// The label of the pass.
    pub pass: String,
    /// Where it happened. A fault of the grid has no line.
    pub line: Option<Line>,
    /// To whom it happened. A fault of the grid or of an `Out` names no one.
    pub invocation: Option<Invocation>,
    /// How often it happened. An invocation counts only at the first place where it had a fault of
    /// this kind, since what follows may be a mere consequence.
    pub count: u64,
    /// The rule to `allow` if it is harmless, unless there is none.
    pub rule: Option<&'static str>,
}

/// What went wrong. A `variable` is a name in WGSL.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Two invocations touched one place with nothing to order them, and at least one wrote.
    Race(Collision),
    /// A store to an atomic may have undone another invocation's change of it, as when an
    /// `atomicLoad` and an `atomicStore` stand in for one operation.
    LostUpdate(Collision),
    /// An index was past the end. A write was dropped, and a read gave an arbitrary value.
    #[non_exhaustive]
    OutOfBounds {
        /// What was indexed.
        variable: String,
        /// For a texture, which coordinate this is, such as `x` or `mip level`.
        axis: Option<&'static str>,
        /// The index.
        index: i64,
        /// How many elements there are.
        len: u32,
        /// What was to be done there.
        access: Access,
    },
    /// An operation made an infinity of finite numbers, or a NaN of numbers that are not.
    #[non_exhaustive]
    NotFinite {
        /// The operation with its operands, such as `log(0.0)`.
        operation: String,
        /// Those operands. Of a vector, this is the component at fault.
        operands: Vec<FloatBits>,
        /// What it gave.
        result: FloatBits,
    },
    /// Integer arithmetic wrapped around, and the result went into an index.
    #[non_exhaustive]
    IndexOverflow {
        /// The operator that wrapped.
        operator: &'static str,
        /// The index that came of it.
        index: i64,
    },
    /// An integer was divided by zero, with `/` or `%`.
    DivisionByZero,
    /// An indirect grid was past the device's limit, so nothing ran.
    #[non_exhaustive]
    SkippedGrid {
        /// The grid.
        workgroups: [u32; 3],
        /// The most workgroups along one axis.
        limit: u32,
    },
    /// An indirect grid had a second workgroup along an axis that the shader ignores, so nothing ran.
    #[non_exhaustive]
    FlatAxis {
        /// The grid.
        workgroups: [u32; 3],
        /// `x`, `y` or `z`.
        axis: &'static str,
    },
    /// The count of a [`Grid::count`](crate::Grid::count) was past its capacity, so only a part ran.
    #[non_exhaustive]
    ClampedCount {
        /// The count.
        count: u32,
        /// The capacity.
        capacity: u32,
    },
    /// A part of an [`Out`](crate::Out) was left as it had been.
    #[non_exhaustive]
    Unwritten {
        /// The output.
        variable: String,
        /// How many of its values were written. A vector is one, unless the shader stores components.
        written: u64,
        /// How many it has.
        len: u64,
    },
    /// The shader called `assert` with `false`.
    #[non_exhaustive]
    Assertion {
        /// If it asserted a comparison of two numbers, that with their values, such as `9 < 8`.
        comparison: Option<String>,
        /// The quoted comment that ends its line, with those values for each `{}`.
        message: Option<String>,
    },
    /// Only a part of a workgroup reached a barrier.
    DivergentBarrier,
    /// The driver ended a loop before the shader did.
    LoopCutShort,
    /// An invocation came to a branch that is nested more deeply than the driver can follow.
    NestedTooDeeply,
}

/// Two accesses to one place. The finding's own line and invocation are those of the first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collision {
    /// The variable.
    pub variable: String,
    /// The indices that lead to the place, or a texel's coordinates.
    pub index: Vec<u32>,
    /// What the finding's invocation did.
    pub access: Access,
    /// What the other did.
    pub other_access: Access,
    /// The other invocation. If many read the place, it may not be known which.
    pub other: Option<Invocation>,
    /// Where the other did it, if that is known.
    pub other_line: Option<Line>,
}

/// What an invocation does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// It loads.
    Read,
    /// It stores.
    Write,
}

/// A line of a shader, as its author wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// The file's name.
    pub file: String,
    /// The first line is 1.
    pub number: usize,
    /// The line, without the blanks around it.
    pub text: String,
}

/// One run of an entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invocation {
    /// Its `global_invocation_id`.
    pub global: [u32; 3],
    /// Its `workgroup_id`.
    pub workgroup: [u32; 3],
    /// Its `local_invocation_id`.
    pub local: [u32; 3],
}

/// An `f32` that is compared by its bits, so that a report of a NaN equals itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FloatBits(pub(crate) u32);

impl FloatBits {
    /// The number. An `f16` is widened.
    pub fn get(self) -> f32 {
        f32::from_bits(self.0)
    }
}
