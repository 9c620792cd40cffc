//! The kinds of diagnostic, and their names.

use std::fmt;

/// What a diagnostic is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// Two invocations write one location in storage.
    SharedWrite,
    /// One invocation writes a location in storage that another reads.
    InPlaceRace,
    /// Two invocations meet in workgroup memory with no barrier between them.
    MissingBarrier,
    /// Some invocations of a workgroup skip a barrier.
    DivergentBarrier,
    /// An atomic load and an atomic store stand in for one operation.
    SplitAtomic,
    /// The bits of a float are added as an integer.
    FloatBitsAdd,
    /// An index is outside its array, or a coordinate outside its texture.
    OutOfBounds,
    /// An operation makes a NaN or an infinity.
    NotFinite,
    /// An integer overflows on its way to being an index.
    IndexOverflow,
    /// An integer is divided by zero.
    DivisionByZero,
    /// An indirect grid is past the device's limit, so nothing runs.
    SkippedGrid,
    /// The count of a grid is past its capacity, so only a part runs.
    ClampedCount,
    /// The driver ends a loop early.
    LoopCutShort,
    /// The prover could not show that an access or a loop is safe.
    Unproved,
    /// A browser cannot show that invocations reach a barrier or a subgroup operation together.
    NonUniform,
    /// A call gives a function two ways to one variable, and it writes through one.
    AliasedPointers,
    /// Operators that WGSL gives no order stand together with no brackets.
    MixedOperators,
    /// A float is compared with itself, which a driver may fold.
    NanTest,
    /// A file cannot be read as text.
    Unreadable,
    /// The text does not parse as WGSL.
    Parse,
    /// The text parses, but is not a valid shader.
    Validation,
    /// The shader is larger, or nests more deeply, than is analysed.
    Limit,
    /// The entry point is missing or ambiguous.
    EntryPoint,
    /// A kernel's struct does not fit the shader.
    Mismatch,
    /// The analysis stopped before its end, so its silence means less than usual.
    Incomplete,
}

impl Rule {
    /// The rules that a user can allow. The others leave no shader to go on with, or say nothing
    /// against it.
    pub const ALLOWABLE: [Self; 17] = [
        Self::SharedWrite,
        Self::InPlaceRace,
        Self::MissingBarrier,
        Self::DivergentBarrier,
        Self::SplitAtomic,
        Self::FloatBitsAdd,
        Self::OutOfBounds,
        Self::NotFinite,
        Self::IndexOverflow,
        Self::DivisionByZero,
        Self::SkippedGrid,
        Self::ClampedCount,
        Self::LoopCutShort,
        Self::NonUniform,
        Self::AliasedPointers,
        Self::MixedOperators,
        Self::NanTest,
    ];

    /// The name that users see and type.
    pub fn name(self) -> &'static str {
        match self {
            Self::SharedWrite => "shared_write",
            Self::InPlaceRace => "in_place_race",
            Self::MissingBarrier => "missing_barrier",
            Self::DivergentBarrier => "divergent_barrier",
            Self::SplitAtomic => "split_atomic",
            Self::FloatBitsAdd => "float_bits_add",
            Self::OutOfBounds => "out_of_bounds",
            Self::NotFinite => "not_finite",
            Self::IndexOverflow => "index_overflow",
            Self::DivisionByZero => "division_by_zero",
            Self::SkippedGrid => "skipped_grid",
            Self::ClampedCount => "clamped_count",
            Self::LoopCutShort => "loop_cut_short",
            Self::Unproved => "unproved",
            Self::NonUniform => "non_uniform",
            Self::AliasedPointers => "aliased_pointers",
            Self::MixedOperators => "mixed_operators",
            Self::NanTest => "nan_test",
            Self::Unreadable => "unreadable",
            Self::Parse => "parse",
            Self::Validation => "validation",
            Self::Limit => "limit",
            Self::EntryPoint => "entry_point",
            Self::Mismatch => "mismatch",
            Self::Incomplete => "incomplete",
        }
    }

    /// Whether this is one of [`Self::ALLOWABLE`].
    pub fn is_allowable(self) -> bool {
        Self::ALLOWABLE.contains(&self)
    }

    /// Whether this is about two invocations that touch one place.
    pub fn is_race(self) -> bool {
        matches!(
            self,
            Self::SharedWrite | Self::InPlaceRace | Self::MissingBarrier | Self::SplitAtomic
        )
    }

    /// Whether the help should offer the promise that the grid is one workgroup.
    pub fn suggests_one_workgroup(self) -> bool {
        self == Self::SharedWrite
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
