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
    Direct {
        unit: Unit,
        sides: Sides,
    },
    /// One of the sides that were given, for the dispatch to refuse.
    Negative(i32),
    Indirect(Region<'p>),
    Count {
        count: Region<'p>,
        capacity: usize,
    },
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

/// One, two or three sides: a number, an array of numbers, or a reference to a [`Variable`] of
/// `u32`, `[u32; 2]` or `[u32; 3]`.
///
/// The numbers are `usize`, `u32`, or the `i32` that Rust makes of a bare literal. A negative side
/// is an error of the call that takes it.
#[derive(Clone, Debug)]
pub struct Extent {
    /// The error is a side that is negative.
    sides: Result<Sides, i32>,
}

impl<'p> Grid<'p> {
    /// At least this many invocations: each side is divided by the workgroup's and rounded up, so
    /// the shader must check its bounds.
    #[inline]
    pub fn threads(extent: impl Into<Extent>) -> Self {
        Self::direct(Unit::Threads, extent.into())
    }

    /// This many workgroups.
    #[inline]
    pub fn workgroups(extent: impl Into<Extent>) -> Self {
        Self::direct(Unit::Workgroups, extent.into())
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

    #[inline]
    fn direct(unit: Unit, extent: Extent) -> Self {
        Self {
            form: extent.sides.map_or_else(Form::Negative, |sides| Form::Direct { unit, sides }),
        }
    }

    /// Whether it has no invocations, now and in every replay.
    #[inline]
    pub(crate) fn is_always_empty(&self) -> bool {
        match &self.form {
            Form::Direct { sides: Sides::Fixed(sides), .. } => sides.contains(&0),
            Form::Direct { sides: Sides::Variable(_), .. }
            | Form::Negative(_)
            | Form::Indirect(_) => false,
            Form::Count { capacity, .. } => *capacity == 0,
        }
    }

    /// The memory that the grid reads.
    #[inline]
    pub(crate) fn region(&self) -> Option<Region<'p>> {
        match self.form {
            Form::Direct { .. } | Form::Negative(_) => None,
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
    /// The sides as they are now, or one that is negative.
    pub(crate) fn sides(self) -> Result<[usize; 3], i32> {
        self.sides.map(|sides| sides.now())
    }
}

impl From<[usize; 3]> for Extent {
    #[inline]
    fn from(sides: [usize; 3]) -> Self {
        Self { sides: Ok(Sides::Fixed(sides)) }
    }
}

impl From<[u32; 3]> for Extent {
    #[inline]
    fn from(sides: [u32; 3]) -> Self {
        sides.map(|side| side as usize).into()
    }
}

impl From<[i32; 3]> for Extent {
    #[inline]
    fn from(sides: [i32; 3]) -> Self {
        match sides.into_iter().find(|&side| side < 0) {
            Some(negative) => Self { sides: Err(negative) },
            None => sides.map(i32::cast_unsigned).into(),
        }
    }
}

macro_rules! extents {
    ($($from:ty: $pattern:pat => $extent:expr;)*) => {$(
        impl From<$from> for Extent {
            #[inline]
            fn from($pattern: $from) -> Self {
                $extent
            }
        }
    )*};
}

macro_rules! with_fewer_sides {
    ($($side:ty),*) => {$(
        extents! {
            $side: x => [x, 1, 1].into();
            [$side; 1]: [x] => [x, 1, 1].into();
            [$side; 2]: [x, y] => [x, y, 1].into();
        }
    )*};
}

with_fewer_sides!(usize, u32, i32);

extents! {
    &Variable<u32>: sides => Self { sides: Ok(Sides::Variable(sides.cell.clone())) };
    &Variable<[u32; 2]>: sides => Self { sides: Ok(Sides::Variable(sides.cell.clone())) };
    &Variable<[u32; 3]>: sides => Self { sides: Ok(Sides::Variable(sides.cell.clone())) };
}
