//! Finds, in a finite trace, the attempt that fails and the operands that make it fail.

use std::cmp::Ordering;

use crate::automaton::{Automaton, Formula};
use crate::cube::iterate_bits;

/// The inputs of a monitor in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Sample {
    pub tick: bool,
    pub enable: bool,
    pub disable: bool,
    /// Bit `i` is the value of operand `i`.
    pub operands: u128,
}

/// A failing attempt of an assertion, or a successful one of a cover.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// The step of its first tick.
    pub start_step: usize,
    /// The step in which it fails or succeeds.
    pub end_step: usize,
    /// The operands whose being false in `end_step` ends it.
    pub false_operands: Vec<usize>,
    /// The operands whose being true in `end_step` ends it.
    pub true_operands: Vec<usize>,
}

/// Evaluates the automaton of an assertion on traces.
#[derive(Clone, Debug)]
pub struct Explainer {
    automaton: Automaton,
}

/// The step in which a formula is rejected, and the literals that reject it.
#[derive(Clone, Copy)]
struct Rejection {
    step: usize,
    false_operands: u128,
    true_operands: u128,
}

impl Rejection {
    const NEVER: Rejection = Rejection::at(usize::MAX);

    const fn at(step: usize) -> Rejection {
        Rejection { step, false_operands: 0, true_operands: 0 }
    }

    /// The one of the two whose step has this `order` to the other's, or their union if the steps are equal.
    fn select(self, other: Rejection, order: Ordering) -> Rejection {
        match self.step.cmp(&other.step) {
            Ordering::Equal => Rejection {
                step: self.step,
                false_operands: self.false_operands | other.false_operands,
                true_operands: self.true_operands | other.true_operands,
            },
            actual if actual == order => self,
            _ => other,
        }
    }
}

impl Explainer {
    pub(crate) fn new(automaton: Automaton) -> Explainer {
        Explainer { automaton }
    }

    /// The attempt that ends last within `trace`, and of several the one that starts first.
    pub fn find_attempt(&self, trace: &[Sample]) -> Option<Attempt> {
        let automaton = &self.automaton;
        let mut states = vec![Rejection::NEVER; automaton.states.len()];
        let mut formulas: Vec<Rejection> = Vec::with_capacity(automaton.formulas.len());
        let mut best: Option<(usize, Rejection)> = None;
        for (step, sample) in trace.iter().enumerate().rev() {
            if sample.disable {
                states.fill(Rejection::NEVER);
            }
            if sample.disable || !sample.tick {
                continue;
            }
            formulas.clear();
            for &formula in &automaton.formulas {
                formulas.push(match formula {
                    Formula::Constant(true) => Rejection::NEVER,
                    Formula::Constant(false) => Rejection::at(step),
                    Formula::Literal(literal) => {
                        let bit = 1 << literal.operand;
                        match (sample.operands & bit != 0, literal.is_negated) {
                            (false, false) => Rejection { false_operands: bit, ..Rejection::at(step) },
                            (true, true) => Rejection { true_operands: bit, ..Rejection::at(step) },
                            _ => Rejection::NEVER,
                        }
                    }
                    Formula::Next(state) => states[state.0],
                    Formula::And(left, right) => formulas[left.0].select(formulas[right.0], Ordering::Less),
                    Formula::Or(left, right) => formulas[left.0].select(formulas[right.0], Ordering::Greater),
                });
            }
            for (rejection, state) in states.iter_mut().zip(&automaton.states) {
                *rejection = formulas[state.transition.0];
            }
            let rejection = formulas[automaton.initial.0];
            let is_latest = best.is_none_or(|(_, best)| rejection.step >= best.step);
            if sample.enable && rejection.step < trace.len() && is_latest {
                best = Some((step, rejection));
            }
        }
        best.map(|(start_step, rejection)| Attempt {
            start_step,
            end_step: rejection.step,
            false_operands: iterate_bits(rejection.false_operands).collect(),
            true_operands: iterate_bits(rejection.true_operands).collect(),
        })
    }
}
