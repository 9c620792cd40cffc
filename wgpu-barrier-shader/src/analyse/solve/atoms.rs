//! What each atom stands for, and what is true of it wherever it appears.

use std::collections::HashMap;

use naga::{GlobalVariable, Handle};

use super::poly::{Atom, Poly, Term};
use crate::model::condition::{Input, Operator, Range};

/// How widely a value is shared, from the widest on.
///
/// In a loop, this compares invocations that are in the same iteration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// The host can compute it before the dispatch.
    #[default]
    Host,
    Dispatch,
    Workgroup,
    Invocation,
}

/// One walk of a loop's body. A loop within another has a greater number, and 0 is no loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Scope(pub(crate) usize);

/// The type of a 32-bit integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
}

pub(crate) const WORD: i128 = 1 << 32;
/// An atom that would take more than this to write out is not looked into.
const LARGEST_SIZE: usize = 64;

impl Sign {
    pub(crate) fn range(self) -> Range {
        match self {
            Self::Unsigned => Range::new(0, WORD - 1),
            Self::Signed => Range::new(-WORD / 2, WORD / 2 - 1),
        }
    }

    /// The number of this type that has the same low 32 bits.
    pub(crate) fn wrap(self, number: i128) -> i128 {
        let least = self.range().least;
        (number - least).rem_euclid(WORD) + least
    }
}

/// Two atoms with the same definition are one, unless [`Atoms::fresh`] made them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Definition {
    Input(Input),
    /// A polynomial, wrapped into a type.
    Wrapped(Poly, Sign),
    Apply(Operator, Poly, Poly),
    /// A function of these operands that the host does not compute.
    Function(&'static str, Vec<Poly>),
    /// What a variable that is never written holds at these indices.
    Constant(Handle<GlobalVariable>, Vec<Poly>),
    /// In a run, data that is known only by a hash of where it came from.
    Loaded(u64),
    /// The bits of a float.
    FloatBits,
    /// A place in the grid or the workgroup. A fact bounds it more closely than its range does.
    Id,
    /// How many iterations a loop has completed.
    Iteration,
    /// One of several values, depending on the way that was taken.
    Choice,
    Unknown,
}

impl Definition {
    /// What its value is a function of. There is nothing for one that is not computed.
    pub(crate) fn operands(&self) -> Vec<&Poly> {
        match self {
            Self::Wrapped(value, _) => vec![value],
            Self::Apply(_, left, right) => vec![left, right],
            Self::Function(_, operands) | Self::Constant(_, operands) => operands.iter().collect(),
            Self::Input(_)
            | Self::Loaded(_)
            | Self::FloatBits
            | Self::Id
            | Self::Iteration
            | Self::Choice
            | Self::Unknown => Vec::new(),
        }
    }
}

pub(crate) struct Meaning {
    pub(crate) definition: Definition,
    pub(crate) range: Range,
    pub(crate) level: Level,
    /// The innermost loop over whose iterations it may change.
    pub(crate) scope: Scope,
    /// How the shader would write an input.
    pub(crate) name: String,
    /// A value that an input might well have.
    pub(crate) typical: i128,
    /// How many atoms it would take to write it out.
    size: usize,
}

#[derive(Default)]
pub(crate) struct Atoms {
    meanings: Vec<Meaning>,
    by_definition: HashMap<Definition, Atom>,
    /// Whether more were asked for than there can be. Nothing that follows may be believed.
    pub(crate) have_run_out: bool,
}

impl std::ops::Index<Atom> for Atoms {
    type Output = Meaning;

    fn index(&self, atom: Atom) -> &Meaning {
        &self.meanings[atom.position()]
    }
}

impl Atoms {
    fn add(&mut self, meaning: Meaning) -> Atom {
        if self.meanings.len() == Atom::MOST {
            self.have_run_out = true;
        } else {
            self.meanings.push(meaning);
        }
        Atom::at(self.meanings.len() - 1)
    }

    /// An atom that is like no other.
    pub(crate) fn fresh(
        &mut self,
        definition: Definition,
        range: Range,
        level: Level,
        scope: Scope,
    ) -> Atom {
        let level = level.max(Level::Dispatch);
        self.add(Meaning {
            definition,
            range,
            level,
            scope,
            name: String::new(),
            typical: 0,
            size: 1,
        })
    }

    pub(crate) fn input(
        &mut self,
        input: Input,
        range: Range,
        name: String,
        typical: i128,
    ) -> Atom {
        let definition = Definition::Input(input);
        let scope = Scope::default();
        self.intern(Meaning {
            definition,
            range,
            level: Level::Host,
            scope,
            name,
            typical,
            size: 1,
        })
    }

    /// The atom with this definition. `range` must hold on every path, for all operands.
    pub(crate) fn defined(&mut self, definition: Definition, range: Range) -> Atom {
        let size_of = |poly: &Poly| poly.atoms().map(|atom| self[atom].size).sum::<usize>();
        let size = match &definition {
            Definition::Wrapped(value, _) => 1 + size_of(value),
            Definition::Apply(_, left, right) => 1 + size_of(left) + size_of(right),
            _ => 1,
        };
        let (definition, size) = match definition {
            Definition::Wrapped(value, sign) if size > LARGEST_SIZE => {
                (Definition::Function("wrapped", vec![value, (sign as i128).into()]), 1)
            }
            Definition::Apply(operator, left, right) if size > LARGEST_SIZE => {
                (Definition::Function("applied", vec![left, right, (operator as i128).into()]), 1)
            }
            _ => (definition, size),
        };
        let least_level = match definition {
            Definition::Wrapped(..) | Definition::Apply(..) => Level::Host,
            _ => Level::Dispatch,
        };
        let operands = definition.operands();
        assert!(!operands.iter().any(|operand| operand.is_lost()));
        let level = operands.iter().map(|operand| self.level(operand)).fold(least_level, Ord::max);
        let scope = operands.iter().map(|operand| self.scope(operand)).max().unwrap_or_default();
        self.intern(Meaning {
            definition,
            range,
            level,
            scope,
            name: String::new(),
            typical: 0,
            size,
        })
    }

    fn intern(&mut self, meaning: Meaning) -> Atom {
        if let Some(&atom) = self.by_definition.get(&meaning.definition) {
            return atom;
        }
        let definition = meaning.definition.clone();
        let atom = self.add(meaning);
        self.by_definition.insert(definition, atom);
        atom
    }

    /// What an operator makes of two polynomials, neither of which is lost.
    pub(crate) fn apply(&mut self, operator: Operator, left: &Poly, right: &Poly) -> Poly {
        let range = self.range(left).apply(operator, self.range(right));
        if range.least == range.most && range.most.abs() < WORD * WORD {
            return range.least.into();
        }
        self.defined(Definition::Apply(operator, left.clone(), right.clone()), range).into()
    }

    /// The value that a polynomial has once it is wrapped into a type, on any path.
    pub(crate) fn wrapped(&mut self, value: &Poly, sign: Sign) -> Poly {
        if let Some(number) = value.number() {
            return sign.wrap(number).into();
        }
        if sign.range().contains(self.range(value)) {
            return value.clone();
        }
        self.defined(Definition::Wrapped(value.clone(), sign), sign.range()).into()
    }

    pub(crate) fn is_host(&self, atom: Atom) -> bool {
        matches!(self[atom].level, Level::Host)
    }

    pub(crate) fn is_grid(&self, atom: Atom) -> bool {
        matches!(self[atom].definition, Definition::Input(Input::Workgroups { .. }))
    }

    pub(crate) fn is_length(&self, atom: Atom) -> bool {
        matches!(self[atom].definition, Definition::Input(Input::Length { .. }))
    }

    pub(crate) fn has_length(&self, poly: &Poly) -> bool {
        poly.atoms().any(|atom| self.is_length(atom))
    }

    /// Whether a length is multiplied by more than a number.
    pub(crate) fn scales_a_length(&self, poly: &Poly) -> bool {
        poly.atoms()
            .any(|atom| self.is_length(atom) && poly.coefficient_of(atom).number().is_none())
    }

    pub(crate) fn is_host_term(&self, term: &Term) -> bool {
        { term.monomial }.all(|atom| self.is_host(atom))
    }

    pub(crate) fn level(&self, poly: &Poly) -> Level {
        poly.atoms().map(|atom| self[atom].level).max().unwrap_or_default()
    }

    pub(crate) fn scope(&self, poly: &Poly) -> Scope {
        poly.atoms().map(|atom| self[atom].scope).max().unwrap_or_default()
    }

    /// A range that has all its values.
    pub(crate) fn range(&self, poly: &Poly) -> Range {
        evaluate(poly, &|atom| self[atom].range)
    }

    /// Whether it is never negative, going by ranges and by what it means to divide by a constant.
    pub(crate) fn is_natural(&self, poly: &Poly) -> bool {
        let with_a_quotient = |quotient: Atom| {
            let Definition::Apply(Operator::Divide, top, bottom) = &self[quotient].definition
            else {
                return false;
            };
            let (Some(whole), Some(divisor @ 1..)) = (top.atom(), bottom.number()) else {
                return false;
            };
            // Replacing `whole` by no more than itself makes no term larger, if all that have it
            // rise with it.
            let slope = poly.coefficient_of(whole);
            !slope.has(whole)
                && self.range(&slope).least >= 0
                && self.range(&poly.substituted(whole, &(Poly::from(quotient) * divisor))).least
                    >= 0
        };
        self.range(poly).least >= 0
            || poly.atoms().any(|atom| self.is_host(atom) && with_a_quotient(atom))
    }

    /// A simpler polynomial that is not negative only if this one is not: `b - 1` for `a * b - a`.
    pub(crate) fn without_common_factors(&self, poly: &Poly) -> Poly {
        poly.atoms().filter(|&atom| self[atom].range.least >= 0).fold(poly.clone(), |rest, atom| {
            let quotient = rest.coefficient_of(atom);
            if quotient.terms().len() == rest.terms().len() && quotient.number().is_none() {
                quotient
            } else {
                rest
            }
        })
    }

    /// Its value if each atom that is not computed from others has the value that `given` says.
    pub(crate) fn value(&self, poly: &Poly, given: &impl Fn(Atom) -> i128) -> i128 {
        let value_of = |atom| match &self[atom].definition {
            Definition::Wrapped(value, sign) => Range::exactly(sign.wrap(self.value(value, given))),
            Definition::Apply(operator, left, right) => {
                let [left, right] =
                    [left, right].map(|side| Range::exactly(self.value(side, given)));
                left.apply(*operator, right)
            }
            _ => Range::exactly(given(atom)),
        };
        evaluate(poly, &value_of).least
    }

    /// Whether nothing that went into a polynomial can have wrapped.
    pub(crate) fn is_plain(&self, poly: &Poly) -> bool {
        poly.atoms().all(|atom| match &self[atom].definition {
            Definition::Input(_)
            | Definition::Id
            | Definition::Iteration
            | Definition::Constant(..) => true,
            Definition::Apply(_, left, right) => self.is_plain(left) && self.is_plain(right),
            Definition::Wrapped(..)
            | Definition::Function(..)
            | Definition::Loaded(_)
            | Definition::FloatBits
            | Definition::Choice
            | Definition::Unknown => false,
        })
    }

    /// The atoms that the host could compute a polynomial from, if it knew them.
    pub(crate) fn sources(&self, poly: &Poly) -> Vec<Atom> {
        let mut sources = Vec::new();
        self.gather_sources(poly, &mut sources);
        sources
    }

    fn gather_sources(&self, poly: &Poly, sources: &mut Vec<Atom>) {
        for atom in poly.atoms() {
            match &self[atom].definition {
                Definition::Wrapped(value, _) => self.gather_sources(value, sources),
                Definition::Apply(_, left, right) => {
                    self.gather_sources(left, sources);
                    self.gather_sources(right, sources);
                }
                _ if sources.contains(&atom) => {}
                _ => sources.push(atom),
            }
        }
    }
}

fn evaluate(poly: &Poly, range_of: &dyn Fn(Atom) -> Range) -> Range {
    if poly.is_lost() {
        return Range::new(-Range::UNBOUNDED, Range::UNBOUNDED);
    }
    let mut sum = Range::exactly(0);
    for &Term { monomial, coefficient } in poly.terms() {
        let mut product = Range::exactly(coefficient);
        for atom in monomial {
            product = product.times(range_of(atom));
        }
        sum = sum.plus(product);
    }
    sum
}
