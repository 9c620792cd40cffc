//! Which of an invocation's ids a value depends on.

/// A set of the four ids that tell invocations apart: the workgroup's position along each axis of
/// the grid, and the invocation's position within its workgroup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ids(u8);

impl Ids {
    const WORKGROUP_BITS: u8 = 0b0111;

    pub(crate) const NONE: Self = Self(0);
    /// The position within the workgroup, along any axis.
    pub(crate) const LOCAL: Self = Self(0b1000);

    /// What `workgroup_id[axis]` depends on.
    pub(crate) fn workgroup(axis: usize) -> Self {
        Self(1 << axis)
    }

    /// What `global_invocation_id[axis]` depends on.
    pub(crate) fn global(axis: usize) -> Self {
        Self::workgroup(axis).union(Self::LOCAL)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn has_grid_axis(self, axis: usize) -> bool {
        self.0 & Self::workgroup(axis).0 != 0
    }

    pub(crate) fn count_grid_axes(self) -> u32 {
        (self.0 & Self::WORKGROUP_BITS).count_ones()
    }
}
