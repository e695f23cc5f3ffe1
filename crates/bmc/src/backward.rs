//! The last steps of a counterexample, unrolled backwards (the double-ended encoding of Gocht and Balyo, 2017).
//!
//! ```text
//!   initial -> 0 -> 1 -> ... -> cut  ==  last-2 -> last-1 -> last: bad
//!          forward unrolling        link    backward unrolling
//! ```
//!
//! Clauses learnt about the forward unrolling describe reachable states, and stay useful at every depth. Clauses learnt
//! about the steps before the bad state stay useful only if those steps remain the last ones. So each new step is
//! inserted in the middle, and only the equalities of the link are replaced.

use latchproof_cnf::{InitialState, Unroller};
use latchproof_engine::Trace;
use latchproof_sat::{Literal, Solver, VariableOrigin};

use crate::unrolling::Unrolling;

pub(crate) struct BackwardUnrolling {
    property: usize,
    /// The failing step, the one before, and so on. Each has variables of its own for the latches that it reads.
    steps: Vec<Unroller>,
    /// The step of the forward unrolling that the earliest of `steps` replaces. It is never 0.
    cut: usize,
    /// Whether the next hard query is followed by a backward step.
    extend_backward_next: bool,
}

impl BackwardUnrolling {
    /// Creates an empty backward unrolling for `property`, which is known to hold before step `cut`.
    pub fn new(property: usize, cut: usize) -> BackwardUnrolling {
        BackwardUnrolling { property, steps: Vec::new(), cut, extend_backward_next: false }
    }

    /// Adds steps until the bad state is at `depth`, and returns the activation literal of the link.
    ///
    /// After an easy query the forward unrolling grows, since only it benefits from constant propagation. After hard
    /// queries the two alternate.
    pub fn extend_to_depth<S: Solver>(&mut self, depth: usize, was_hard: bool, forward: &mut Unrolling<S>) -> Literal {
        while self.cut + self.steps.len() <= depth {
            if self.steps.len() < 2 || (was_hard && self.extend_backward_next) {
                self.add_earlier_step(forward);
                self.extend_backward_next = false;
            } else {
                forward.assert_step_safe([self.property], self.cut);
                self.cut += 1;
                self.extend_backward_next |= was_hard;
            }
        }
        let (link, encoding) =
            (forward.definitions.add_free(false, VariableOrigin::default()), forward.encoding.clone());
        for (index, backward_literal) in self.get_earliest_state(forward) {
            let forward_literal = forward.literal(encoding.latches[index].current, self.cut);
            forward.add_equality(link, forward_literal, backward_literal);
        }
        link
    }

    fn add_earlier_step<S: Solver>(&mut self, forward: &mut Unrolling<S>) {
        let encoding = forward.encoding.clone();
        let mut step = Unroller::new(encoding.clone(), InitialState::AfterFirstStep);
        // The property fails in the last step. There is no shorter counterexample, so it holds in all others.
        let bad = encoding.bad[self.property] ^ !self.steps.is_empty();
        for &required in encoding.constraints.iter().chain([&bad]) {
            let required = step.literal(required, 0, &mut forward.definitions);
            forward.add_clause(&[required]);
        }
        for (index, later) in self.get_earliest_state(forward) {
            let next = step.literal(encoding.latches[index].next, 0, &mut forward.definitions);
            forward.add_equality(Literal::TRUE, next, later);
        }
        forward.work += step.work();
        self.steps.push(step);
    }

    /// The index and literal of each latch that the earliest step reads.
    fn get_earliest_state<S>(&self, forward: &Unrolling<S>) -> Vec<(usize, Literal)> {
        let latches = forward.encoding.latches.iter().enumerate();
        latches.filter_map(|(index, latch)| Some((index, self.steps.last()?.get(latch.current, 0)?))).collect()
    }

    /// Extracts the complete trace from the solver's model.
    pub fn trace<S: Solver>(&self, forward: &Unrolling<S>) -> Trace {
        let mut trace = forward.trace(self.cut);
        for step in self.steps.iter().rev() {
            trace.inputs.extend(step.trace(1, |literal| forward.solver.value(literal)).inputs);
        }
        trace
    }

    pub fn memory(&self) -> usize {
        self.steps.iter().map(Unroller::memory).sum()
    }
}
