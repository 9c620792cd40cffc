//! The second step of a dispatch: a list of commands that have passed their checks.
//!
//! A [`Recording`] cuts its commands into [`Segment`]s, each of which is small enough for one
//! submission and never changes once it is closed. A plan keeps segments, and a [`Run`] is one use
//! of a segment, with the values that its variables had then.

mod command;
mod grids;
mod open_segment;
mod readback_buffer;
mod recording;
mod scratch;
mod segment;
mod upper_bound;

pub(crate) use command::{Command, IndirectGrid, Place, Selected, TextureCopy, Workgroups};
pub(crate) use grids::DerivedGrid;
pub(crate) use readback_buffer::{ReadbackBuffer, ReadbackSlice, ReadbackView};
pub(crate) use recording::Recording;
pub(crate) use scratch::OldBytes;
use scratch::Scratch;
pub(crate) use segment::{Load, Run, Segment, Values};
pub(crate) use upper_bound::UpperBound;
