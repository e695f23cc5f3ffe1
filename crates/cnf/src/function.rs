//! A gate's function as a pair of CNFs, with subsumption and self-subsuming resolution.

use latchproof_aig::Signal;
use latchproof_sat::{GateDefinitions, Literal, VariableOrigin};

use crate::gate_kind::GateKind;

/// Terminates each clause of a [`Cnf`]. Constants never occur inside a clause.
const TERMINATOR: Literal = Literal::FALSE;

/// A conjunction of sorted clauses in one vector.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Cnf(Vec<Literal>);

impl Cnf {
    pub fn clauses(&self) -> impl Iterator<Item = &[Literal]> + Clone {
        self.0.split_inclusive(|&literal| literal == TERMINATOR).map(|clause| &clause[..clause.len() - 1])
    }

    pub fn literals(&self) -> impl Iterator<Item = Literal> {
        self.0.iter().copied().filter(|&literal| literal != TERMINATOR)
    }

    pub fn count_occurrences(&self, literal: Literal) -> usize {
        self.0.iter().filter(|&&other| other == literal).count()
    }

    pub fn clause_count(&self) -> usize {
        self.count_occurrences(TERMINATOR)
    }

    /// The number of literals and clauses together.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds `clause` without its false and duplicate literals, unless it is a tautology.
    pub fn push(&mut self, clause: impl IntoIterator<Item = Literal>) {
        let start = self.0.len();
        self.0.extend(clause.into_iter().filter(|&literal| literal != Literal::FALSE));
        self.0[start..].sort_unstable();
        let mut end = start;
        for index in start..self.0.len() {
            let (literal, previous) = (self.0[index], self.0[start..end].last().copied());
            if literal == Literal::TRUE || previous == Some(!literal) {
                return self.0.truncate(start);
            }
            if previous != Some(literal) {
                self.0[end] = literal;
                end += 1;
            }
        }
        self.0.truncate(end);
        self.0.push(TERMINATOR);
    }

    /// Applies subsumption and self-subsuming resolution until neither applies.
    pub fn simplify(&mut self) {
        while let Some(range) = self.find_redundant() {
            self.0.drain(range);
        }
    }

    fn find_redundant(&self) -> Option<std::ops::Range<usize>> {
        let mut start = 0;
        for clause in self.clauses() {
            for other in self.clauses().filter(|other| other.len() <= clause.len() && !std::ptr::eq(*other, clause)) {
                match check_subsumption(other, clause) {
                    Subsumption::Subsumes => return Some(start..start + clause.len() + 1),
                    Subsumption::Strengthens(index) => return Some(start + index..start + index + 1),
                    Subsumption::Unrelated => {}
                }
            }
            start += clause.len() + 1;
        }
        None
    }
}

/// The relation of one clause to another.
enum Subsumption {
    Unrelated,
    Subsumes,
    /// Their resolvent is the other clause without its literal at this index.
    Strengthens(usize),
}

fn check_subsumption(small: &[Literal], large: &[Literal]) -> Subsumption {
    let mut rest = large.iter().enumerate();
    let mut negated = None;
    for &literal in small {
        let Some((index, &found)) = rest.find(|(_, other)| other.variable() >= literal.variable()) else {
            return Subsumption::Unrelated;
        };
        if found != literal && (found != !literal || negated.replace(index).is_some()) {
            return Subsumption::Unrelated;
        }
    }
    negated.map_or(Subsumption::Subsumes, Subsumption::Strengthens)
}

/// The CNF of a gate's function, then the CNF of its negation.
#[derive(Clone, Debug, Default)]
pub(crate) struct GateFunction(pub [Cnf; 2]);

impl GateFunction {
    /// Sets `self` to the function of a gate of this `kind`. `literal` encodes its operands.
    pub fn set_gate(&mut self, kind: GateKind, literal: impl Fn(Signal) -> Literal) {
        let [when_true, when_false] = &mut self.0;
        when_true.clear();
        when_false.clear();
        match kind {
            GateKind::And(operands) => {
                let [left, right] = operands.map(literal);
                when_true.push([left]);
                when_true.push([right]);
                when_false.push([!left, !right]);
            }
            GateKind::Multiplexer(operands) => {
                let [select, then, otherwise] = operands.map(literal);
                for (cnf, negate) in [(when_true, false), (when_false, true)] {
                    cnf.push([!select, then ^ negate]);
                    cnf.push([select, otherwise ^ negate]);
                }
            }
        }
    }

    /// The CNF that is equivalent to `literal`, one of the gate's two literals.
    pub fn get_cnf(&self, literal: Literal) -> &Cnf {
        &self.0[usize::from(literal.is_negated())]
    }

    pub fn literals(&self) -> impl Iterator<Item = Literal> {
        self.0.iter().flat_map(Cnf::literals)
    }

    pub fn clause_count(&self) -> usize {
        self.0.iter().map(Cnf::clause_count).sum()
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(Cnf::size).sum()
    }

    /// The constant or literal that the function equals syntactically, if any.
    pub fn as_literal(&self) -> Option<Literal> {
        self.0.iter().zip([false, true]).find_map(|(cnf, negate)| match cnf.0[..] {
            [] => Some(Literal::TRUE ^ negate),
            [TERMINATOR] => Some(Literal::FALSE ^ negate),
            [literal, TERMINATOR] if literal != TERMINATOR => Some(literal ^ negate),
            _ => None,
        })
    }

    pub fn define(&self, definitions: &mut GateDefinitions, origin: VariableOrigin) -> Literal {
        definitions.add_gate(self.0[0].clauses(), self.0[1].clauses(), origin)
    }
}

#[cfg(test)]
mod tests {
    use latchproof_sat::Variable;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

        /// Variable 0 is the constant, so the clauses include constants, duplicates and tautologies.
        #[test]
        fn push_and_simplify_preserve_the_function(
            clauses in prop::collection::vec(prop::collection::vec((0..5usize, any::<bool>()), 0..5), 0..8),
        ) {
            let mut cnf = Cnf::default();
            for clause in &clauses {
                cnf.push(clause.iter().map(|&(index, value)| Variable::new(index).is(value)));
            }
            cnf.simplify();
            for assignment in (0..32).step_by(2) {
                let holds = |index: usize, value: bool| (assignment >> index & 1 == 1) == value;
                let expected = clauses.iter().all(|clause| clause.iter().any(|&(index, value)| holds(index, value)));
                let is_true = |literal: &Literal| holds(literal.variable().index(), !literal.is_negated());
                prop_assert_eq!(cnf.clauses().all(|clause| clause.iter().any(is_true)), expected);
            }
        }
    }
}
