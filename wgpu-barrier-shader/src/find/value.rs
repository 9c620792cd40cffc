//! What the race finder knows of a value.

use std::rc::Rc;

use naga::{GlobalVariable, Handle, ScalarKind};

/// Where a value comes from, from the best known to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// Constants and built-ins only: the sample is the value.
    Exact,
    /// Also something that the host sets for the whole dispatch.
    Uniform,
    /// Also a buffer's contents.
    Data,
    /// Changed by loop turns that were not run.
    Lost,
    /// Decided among invocations, by an atomic or a subgroup operation.
    Arbitrated,
}

/// In [`Number::varies`], the bit for the position within a workgroup. Bits 0 to 2 are the axes
/// of the workgroup's own position.
pub(super) const LANE: u8 = 8;
pub(super) const AXES: u8 = 7;

/// A scalar.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub(super) sample: f64,
    /// An exact integer's is itself, and sums and products carry over, so that equal polynomials
    /// in the uniforms have equal fingerprints.
    pub(super) print: u64,
    pub(super) kind: ScalarKind,
    pub(super) origin: Origin,
    pub(super) varies: u8,
    /// The place in shared memory that this was computed from, or 0.
    pub(super) loaded_from: u64,
    pub(super) mark: Mark,
}

/// What a number is, until it is computed with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    None,
    /// A uniform or override as it was read, which a world can pin.
    Setting,
    /// The result of `<` or one of its kin.
    Ordering,
    FloatBits,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Number(Number),
    /// A vector, or a struct or small array.
    Parts(Rc<[Value]>),
    /// A composite whose parts are made up from this when they are taken.
    Opaque(Number),
    Pointer(Rc<Pointer>),
}

#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub(super) root: Root,
    pub(super) path: Vec<Number>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Root {
    /// A variable of the invocation's own.
    Slot(usize),
    Global(Handle<GlobalVariable>),
}

/// Combines two fingerprints into one that looks unrelated to either.
pub(super) const fn mix(a: u64, b: u64) -> u64 {
    let x = (a ^ 0x9e37_79b9_7f4a_7c15).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let x = (x ^ (x >> 32)).wrapping_add(b).wrapping_mul(0xd6e8_feb8_6659_fd93);
    x ^ (x >> 29)
}

impl Number {
    pub(super) fn exact(kind: ScalarKind, sample: f64) -> Self {
        let print = match kind {
            ScalarKind::Float => mix(sample.to_bits(), 0),
            _ => sample as i64 as i32 as u64,
        };
        Self {
            sample,
            print,
            kind,
            origin: Origin::Exact,
            varies: 0,
            loaded_from: 0,
            mark: Mark::None,
        }
    }

    pub(super) fn index(value: u32) -> Self {
        Self::exact(ScalarKind::Uint, value.into())
    }

    pub(super) fn unknown(origin: Origin, print: u64) -> Self {
        Self { origin, print, ..Self::index(0) }
    }

    pub(super) fn is_true(self) -> bool {
        self.sample != 0.0
    }

    /// The same value, known also to depend on `other`.
    pub(super) fn with(mut self, other: Self) -> Self {
        if other.origin > self.origin {
            self.origin = other.origin;
        }
        if self.loaded_from == 0 {
            self.loaded_from = other.loaded_from;
        }
        self.varies |= other.varies;
        self
    }

    /// Some other value, of which only what it depends on is known.
    pub(super) fn mixed(self, other: Self) -> Self {
        Self { print: mix(self.print, other.print), mark: Mark::None, ..self.with(other) }
    }
}

impl Value {
    /// One number that depends on all of this value.
    pub(super) fn summary(&self) -> Number {
        match self {
            Self::Number(number) | Self::Opaque(number) => *number,
            Self::Parts(parts) => {
                parts.iter().fold(Number::index(0), |all, part| all.mixed(part.summary()))
            }
            Self::Pointer(_) => Number::unknown(Origin::Lost, 0),
        }
    }

    pub(super) fn map(&self, change: &mut dyn FnMut(Number) -> Number) -> Self {
        match self {
            Self::Number(number) => Self::Number(change(*number)),
            Self::Opaque(number) => Self::Opaque(change(*number)),
            Self::Parts(parts) => Self::Parts(parts.iter().map(|part| part.map(change)).collect()),
            Self::Pointer(_) => self.clone(),
        }
    }

    /// A vector's component, or a scalar in place of each.
    pub(super) fn component(&self, index: usize) -> Number {
        match self {
            Self::Parts(parts) if index < parts.len() => parts[index].summary(),
            _ => self.summary(),
        }
    }

    /// Replaces the part at `path`. Where that cannot be followed, all below becomes unknown.
    pub(super) fn replace(&mut self, path: &[Number], value: Self) {
        match (path, &mut *self) {
            ([], _) => *self = value,
            ([index, rest @ ..], Self::Parts(parts))
                if index.origin == Origin::Exact
                    && (0.0..parts.len() as f64).contains(&index.sample) =>
            {
                Rc::make_mut(parts)[index.sample as usize].replace(rest, value);
            }
            _ => {
                let cause = path.iter().fold(value.summary(), |all, index| all.mixed(*index));
                *self =
                    self.map(&mut |old| old.mixed(cause).with(Number::unknown(Origin::Data, 0)));
            }
        }
    }
}
