//! How many invocations a dispatch has.

use std::sync::Arc;

use crate::resource::{Cell, Read, Region, Variable};

/// The size of a dispatch. A grid with a side of 0 does nothing.
///
/// ```
/// # use wgpu_barrier::Grid;
/// let one_per_element = Grid::threads(1000);
/// let one_per_tile = Grid::workgroups([16, 9]);
/// ```
#[derive(Clone, Debug)]
pub struct Grid<'p> {
    pub(crate) form: Form<'p>,
}

#[derive(Clone, Debug)]
pub(crate) enum Form<'p> {
    Direct { unit: Unit, sides: Sides },
    Indirect(Region<'p>),
    Count { count: Region<'p>, capacity: usize },
}

/// What a grid counts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unit {
    Threads,
    Workgroups,
}

#[derive(Clone, Debug)]
pub(crate) enum Sides {
    Fixed([usize; 3]),
    Variable(Arc<Cell>),
}

/// One, two or three sides: a `usize`, an array or tuple of them, or a reference to a
/// [`Variable`] of `u32`, `[u32; 2]` or `[u32; 3]`.
#[derive(Clone, Debug)]
pub struct Extent {
    sides: Sides,
}

impl<'p> Grid<'p> {
    /// At least this many invocations: each side is divided by the workgroup's and rounded up, so
    /// the shader must check its bounds.
    #[inline]
    pub fn threads(extent: impl Into<Extent>) -> Self {
        Self { form: Form::Direct { unit: Unit::Threads, sides: extent.into().sides } }
    }

    /// This many workgroups.
    #[inline]
    pub fn workgroups(extent: impl Into<Extent>) -> Self {
        Self { form: Form::Direct { unit: Unit::Workgroups, sides: extent.into().sides } }
    }

    /// As many workgroups as the buffer says when the dispatch runs. For one grid of an array,
    /// take its [`element`](Read::element).
    ///
    /// A grid that the host would be refused is a [fault](crate::sanitizer), and nothing of it runs.
    /// That is one with a side past the device's limit, or with a second workgroup along a flat axis.
    pub fn indirect(workgroups: Read<'p, [u32; 3]>) -> Self {
        Self { form: Form::Indirect(workgroups.region) }
    }

    /// At least as many invocations along x as the buffer says when the dispatch runs. A count past
    /// `capacity` is a [fault](crate::sanitizer), and only that many run.
    ///
    /// The capacity may take more workgroups than the device allows along one axis. The shader still
    /// sees one row of them, but no proof covers that, so all of it is checked as it runs.
    pub fn count(threads: Read<'p, u32>, capacity: usize) -> Self {
        Self { form: Form::Count { count: threads.region, capacity } }
    }

    /// Whether it has no invocations, now and in every replay.
    #[inline]
    pub(crate) fn is_always_empty(&self) -> bool {
        match &self.form {
            Form::Direct { sides: Sides::Fixed(sides), .. } => sides.contains(&0),
            Form::Direct { sides: Sides::Variable(_), .. } | Form::Indirect(_) => false,
            Form::Count { capacity, .. } => *capacity == 0,
        }
    }

    /// The memory that the grid reads.
    #[inline]
    pub(crate) fn region(&self) -> Option<Region<'p>> {
        match self.form {
            Form::Direct { .. } => None,
            Form::Indirect(region) | Form::Count { count: region, .. } => Some(region),
        }
    }
}

impl Sides {
    #[inline]
    pub(crate) fn now(&self) -> [usize; 3] {
        match self {
            Self::Fixed(sides) => *sides,
            Self::Variable(cell) => {
                let bytes = cell.current();
                let mut words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
                std::array::from_fn(|_| words.next().unwrap_or(1) as usize)
            }
        }
    }
}

impl Extent {
    pub(crate) fn sides(self) -> [usize; 3] {
        self.sides.now()
    }
}

macro_rules! extents {
    ($($from:ty: $pattern:pat => $sides:expr;)*) => {$(
        impl From<$from> for Extent {
            #[inline]
            fn from($pattern: $from) -> Self {
                Self { sides: $sides }
            }
        }
    )*};
}

extents! {
    usize: x => Sides::Fixed([x, 1, 1]);
    [usize; 1]: [x] => Sides::Fixed([x, 1, 1]);
    [usize; 2]: [x, y] => Sides::Fixed([x, y, 1]);
    [usize; 3]: sides => Sides::Fixed(sides);
    (usize, usize): (x, y) => Sides::Fixed([x, y, 1]);
    (usize, usize, usize): (x, y, z) => Sides::Fixed([x, y, z]);
    &Variable<u32>: sides => Sides::Variable(sides.cell.clone());
    &Variable<[u32; 2]>: sides => Sides::Variable(sides.cell.clone());
    &Variable<[u32; 3]>: sides => Sides::Variable(sides.cell.clone());
}
