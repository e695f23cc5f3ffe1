//! Localisation abstraction: each latch is omitted from cubes until a spurious counterexample depends on it.
//!
//! Lifting treats an invisible latch as an input. No cube constrains its next value, so its next-state function is in
//! no query. The solver holds the concrete circuit, so every lemma is valid for it; only a counterexample can be
//! spurious.

use latchproof_engine::{Event, Trace, Work};
use latchproof_sat::{Literal, Solver};

use crate::Pdr;
use crate::obligations::Obligation;

impl<S: Solver> Pdr<S> {
    /// Simulates `trace`, the trace along the path of `first`, and returns whether it is spurious. If so, makes visible
    /// the latches whose simulated values differ from those that the path assumed.
    pub(crate) fn refine_if_spurious(
        &mut self,
        first: &Obligation,
        trace: &Trace,
        events: &mut dyn FnMut(Event),
    ) -> bool {
        let circuit = &self.encoding.circuit;
        let mut path = first.path();
        let (mut mismatches, mut constraints_hold, mut is_real) = (Vec::new(), true, false);
        trace.replay(circuit, |_, values| {
            constraints_hold &= values.all(&circuit.constraints) & 1 == 1;
            is_real |= constraints_hold
                && self.unsolved_properties.iter().any(|&property| values.bit(circuit.bad_signals()[property]));
            let assumed = &path.next().expect("the trace follows the path").lifted.inputs;
            let is_mismatch = |literal: &&Literal| !values.bit(self.encoding.signal(**literal));
            mismatches.extend(assumed.iter().filter(is_mismatch).map(|literal| literal.variable()));
        });
        self.counters.work += (trace.inputs.len() * circuit.graph.node_count()) as Work / 2;
        if is_real {
            return false;
        }
        assert!(!mismatches.is_empty(), "a spurious trace must differ from its path in an invisible latch");
        mismatches.into_iter().for_each(|latch| self.state_space.make_visible(latch));
        self.obligations.clear();
        self.counters.refinements += 1;
        let visible =
            self.encoding.latches.iter().filter(|latch| self.state_space.is_visible(latch.current.variable())).count();
        events(Event::Refined { visible });
        true
    }
}
