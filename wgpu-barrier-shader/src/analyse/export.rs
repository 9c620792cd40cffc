//! Turns the requirements of a proof into [`Conditions`] that a host can check and a person can read.

use std::collections::{BTreeSet, HashMap};

use naga::Span;

use super::solve::atoms::{Atoms, Definition, Sign, WORD};
use super::solve::choose::tightest;
use super::solve::fact::Needs;
use super::solve::poly::{Atom, Poly, Term};
use super::solve::solver::Solver;
use crate::model::condition::{Comparison, Condition, Conditions, Operator, Parameter, Step};
use crate::source::Source;

/// The most comparisons of one condition that a person is shown.
const MOST_SHOWN: usize = 3;

/// What one line needs of a dispatch.
#[derive(Clone)]
pub(super) struct Need {
    pub(super) needs: Needs,
    pub(super) span: Span,
    /// What the line indexes, as a message names it.
    pub(super) variable: String,
}

pub(super) struct Exporter<'a> {
    solver: &'a Solver,
    source: &'a Source,
    /// The requirement behind each condition so far, with the first line that had it.
    exported: Vec<(&'a [Poly], Need)>,
}

impl<'a> Exporter<'a> {
    pub(super) fn new(solver: &'a Solver, source: &'a Source) -> Self {
        Self { solver, source, exported: Vec::new() }
    }

    /// The positions of conditions that together meet all these needs.
    pub(super) fn positions(&mut self, needs: &[Need]) -> Vec<usize> {
        let mut kept = Vec::<(&[Poly], &Need)>::new();
        for need in needs {
            for any_of in self.solver.conditions_behind(&need.needs) {
                if !kept.iter().any(|(other, _)| self.implies(other, any_of)) {
                    kept.retain(|(other, _)| !self.implies(any_of, other));
                    kept.push((any_of, need));
                }
            }
        }
        let position = |(any_of, need): (_, &Need)| {
            self.exported.iter().position(|(other, _)| *other == any_of).unwrap_or_else(|| {
                self.exported.push((any_of, need.clone()));
                self.exported.len() - 1
            })
        };
        kept.into_iter().map(position).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Those of the exported conditions `among` that together meet a need, as all of them do.
    pub(super) fn enough_for(&self, need: &Need, among: &[usize]) -> Vec<usize> {
        let implying = |any_of| {
            let mut positions = among.iter().copied();
            positions.find(|&position| self.implies(self.exported[position].0, any_of))
        };
        let conditions = self.solver.conditions_behind(&need.needs).into_iter();
        conditions.map(implying).collect::<Option<_>>().unwrap_or_else(|| among.to_vec())
    }

    fn implies(&self, one: &[Poly], other: &[Poly]) -> bool {
        let is_no_more = |a: &Poly, b: &Poly| self.solver.atoms.range(&(b - a)).least >= 0;
        one.iter().all(|a| other.iter().any(|b| is_no_more(a, b)))
    }

    /// The steps of each condition's first comparison come first, since most calls need no others.
    pub(super) fn finish(self) -> Conditions {
        let atoms = &self.solver.atoms;
        let mut writer = Writer { atoms, conditions: Conditions::default(), known: HashMap::new() };
        for (any_of, _) in &self.exported {
            writer.comparison(&any_of[0]);
        }
        for (any_of, need) in &self.exported {
            let mut likely =
                Vec::from_iter(any_of.iter().filter(|poly| is_as_likely(atoms, poly, &any_of[0])));
            likely = tightest(atoms, &likely);
            // Of several bounds on a length, the shortest is the one that a reader would write down.
            if atoms.has_length(&any_of[0]) {
                likely.retain(|poly| atoms.has_length(poly));
                likely.sort_by_key(|poly| poly.terms().len());
            }
            likely.truncate(MOST_SHOWN);
            let others = Vec::from_iter(any_of.iter().filter(|poly| !likely.contains(poly)));
            let condition = Condition {
                any_of: likely.iter().chain(&others).map(|poly| writer.comparison(poly)).collect(),
                likely: likely.len(),
                variable: need.variable.clone().into(),
                line: self.source.locate(need.span).map_or(0, |location| location.line),
                quote: self.source.quote(need.span).into(),
            };
            writer.conditions.list.to_mut().push(condition);
        }
        writer.conditions
    }
}

/// Whether an ordinary call may well meet this in place of `first`. A bound that goes by the grid is
/// seldom the closer, and one that only a tiny call meets is no news.
fn is_as_likely(atoms: &Atoms, poly: &Poly, first: &Poly) -> bool {
    let has_grid = |poly| atoms.sources(poly).into_iter().any(|atom| atoms.is_grid(atom));
    match first.is_a_cap() {
        true => poly.is_a_cap() && atoms.sources(poly) == atoms.sources(first),
        false => {
            poly == first
                || !(poly.is_a_cap()
                    || atoms.scales_a_length(poly)
                    || has_grid(poly)
                    || has_grid(first))
        }
    }
}

struct Writer<'a> {
    atoms: &'a Atoms,
    conditions: Conditions,
    known: HashMap<Step, usize>,
}

impl Writer<'_> {
    fn comparison(&mut self, poly: &Poly) -> Comparison {
        let [right, left] = sides(poly);
        let text = format!("{} <= {}", text(self.atoms, &left), text(self.atoms, &right));
        Comparison { left: self.poly(&left), right: self.poly(&right), text: text.into() }
    }

    fn step(&mut self, step: Step) -> usize {
        *self.known.entry(step).or_insert_with(|| {
            self.conditions.steps.to_mut().push(step);
            self.conditions.steps.len() - 1
        })
    }

    fn apply(&mut self, operator: Operator, left: usize, right: usize) -> usize {
        self.step(Step::Apply(operator, left, right))
    }

    fn number(&mut self, number: i128) -> usize {
        if let Ok(number) = number.try_into() {
            return self.step(Step::Number(number));
        }
        let [high, word, low] = [number >> 32, WORD, number % WORD].map(|part| self.number(part));
        let low = self.apply(Operator::Remainder, low, word);
        let high = self.apply(Operator::Multiply, high, word);
        self.apply(Operator::Add, high, low)
    }

    fn poly(&mut self, poly: &Poly) -> usize {
        let terms: Vec<_> = poly.terms().iter().rev().map(|&term| self.term(term)).collect();
        let sum = terms.into_iter().reduce(|sum, term| self.apply(Operator::Add, sum, term));
        sum.unwrap_or_else(|| self.number(0))
    }

    fn term(&mut self, Term { monomial, coefficient }: Term) -> usize {
        let mut factors: Vec<_> = monomial.map(|atom| self.atom(atom)).collect();
        if coefficient != 1 {
            factors.push(self.number(coefficient));
        }
        let product = factors.into_iter().reduce(|a, b| self.apply(Operator::Multiply, a, b));
        product.unwrap_or_else(|| self.number(1))
    }

    fn atom(&mut self, atom: Atom) -> usize {
        let meaning = &self.atoms[atom];
        match &meaning.definition {
            Definition::Input(input) => {
                let parameters = self.conditions.parameters.to_mut();
                let position = parameters.iter().position(|other| other.input == *input);
                let position = position.unwrap_or_else(|| {
                    let text = meaning.name.clone().into();
                    parameters.push(Parameter { input: input.clone(), text, range: meaning.range });
                    parameters.len() - 1
                });
                self.step(Step::Parameter(position))
            }
            Definition::Wrapped(value, sign) => {
                let operator = match sign {
                    Sign::Unsigned => Operator::WrapUnsigned,
                    Sign::Signed => Operator::WrapSigned,
                };
                let value = self.poly(value);
                self.apply(operator, value, value)
            }
            Definition::Apply(operator, left, right) => {
                let [left, right] = [left, right].map(|side| self.poly(side));
                self.apply(*operator, left, right)
            }
            Definition::Function(..)
            | Definition::Constant(..)
            | Definition::Loaded(_)
            | Definition::FloatBits
            | Definition::Id
            | Definition::Iteration
            | Definition::Choice
            | Definition::Unknown => unreachable!("a condition has only what the host knows"),
        }
    }
}

/// What is added in a polynomial, and what is taken away.
fn sides(poly: &Poly) -> [Poly; 2] {
    [poly.only(|term| term.coefficient > 0), -&poly.only(|term| term.coefficient < 0)]
}

fn text(atoms: &Atoms, poly: &Poly) -> String {
    let [added, taken] = sides(poly).map(|side| {
        let mut terms = side.terms().to_vec();
        terms.sort_by_key(|term| std::cmp::Reverse(term.monomial.count()));
        Vec::from_iter(terms.into_iter().map(|term| term_text(atoms, term)))
    });
    let added = if added.is_empty() { "0".into() } else { added.join(" + ") };
    taken.iter().fold(added, |text, term| format!("{text} - {term}"))
}

fn term_text(atoms: &Atoms, Term { monomial, coefficient }: Term) -> String {
    let mut factors: Vec<_> = monomial.map(|atom| atom_text(atoms, atom)).collect();
    factors.sort();
    if coefficient != 1 || factors.is_empty() {
        factors.insert(0, coefficient.to_string());
    }
    factors.join(" * ")
}

fn atom_text(atoms: &Atoms, atom: Atom) -> String {
    let operand = |poly: &Poly| match text(atoms, poly) {
        single if poly.atom().is_some() || poly.number() >= Some(0) => single,
        sum => format!("({sum})"),
    };
    match &atoms[atom].definition {
        Definition::Wrapped(value, Sign::Unsigned) => format!("u32({})", text(atoms, value)),
        Definition::Wrapped(value, Sign::Signed) => format!("i32({})", text(atoms, value)),
        Definition::Apply(operator, left, right) => {
            let infix = |symbol| format!("({} {symbol} {})", operand(left), operand(right));
            let call = |name| format!("{name}({}, {})", text(atoms, left), text(atoms, right));
            match operator {
                Operator::Divide => infix("/"),
                Operator::Remainder => infix("%"),
                Operator::ShiftLeft => infix("<<"),
                Operator::Min => call("min"),
                Operator::Max => call("max"),
                Operator::MaxXor => call("maxXor"),
                Operator::Add
                | Operator::Subtract
                | Operator::Multiply
                | Operator::WrapUnsigned
                | Operator::WrapSigned => unreachable!("these are no atom's operator"),
            }
        }
        _ => atoms[atom].name.clone(),
    }
}
