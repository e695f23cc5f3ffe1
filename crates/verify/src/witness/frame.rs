//! A circuit in one state of a formula.

use latchproof_aig::{Builder, Circuit, Signal, Translation};
use latchproof_engine::Clause;

/// The images of a circuit's signals in one state. Gates are copied into the formula on demand.
#[derive(Clone)]
pub(super) struct Frame<'circuit> {
    pub circuit: &'circuit Circuit,
    translation: Translation,
}

impl<'circuit> Frame<'circuit> {
    /// Takes an image for each input and then each latch from `variables`.
    pub fn new(circuit: &'circuit Circuit, variables: &mut impl Iterator<Item = Signal>) -> Frame<'circuit> {
        Frame {
            circuit,
            translation: Translation::with_leaves(&circuit.graph, variables.take(circuit.graph.leaves().len())),
        }
    }

    /// The following state, with its inputs taken from `variables`.
    pub fn build_successor(
        &mut self,
        variables: &mut impl Iterator<Item = Signal>,
        formula: &mut Builder,
    ) -> Frame<'circuit> {
        let mut leaves: Vec<Signal> = variables.take(self.circuit.graph.input_count()).collect();
        leaves.extend(self.circuit.latches.iter().map(|latch| self.read(latch.next, formula)));
        Frame::new(self.circuit, &mut leaves.into_iter())
    }

    /// Sets the image of `signal`. Call it before anything that depends on `signal` is read.
    pub fn substitute(&mut self, signal: Signal, image: Signal) {
        self.translation.set(signal.node(), image ^ signal.is_inverted());
    }

    pub fn read(&mut self, signal: Signal, formula: &mut Builder) -> Signal {
        self.translation.copy(&self.circuit.graph, signal, formula)
    }

    pub fn read_clauses(&mut self, clauses: &[Clause], formula: &mut Builder) -> Vec<Clause> {
        clauses.iter().map(|clause| clause.iter().map(|&signal| self.read(signal, formula)).collect()).collect()
    }

    pub fn read_constraints(&mut self, formula: &mut Builder) -> Vec<Clause> {
        self.circuit.constraints.iter().map(|&constraint| vec![self.read(constraint, formula)]).collect()
    }

    /// The model in the same state as this frame of the witness. Its other leaves are taken from `variables`.
    pub fn build_model_frame<'model>(
        &mut self,
        model: &'model Circuit,
        shared_leaves: &[(Signal, Signal)],
        variables: &mut impl Iterator<Item = Signal>,
        formula: &mut Builder,
    ) -> Frame<'model> {
        let mut frame = Frame::new(model, variables);
        for &(witness_leaf, model_leaf) in shared_leaves {
            frame.substitute(model_leaf, self.read(witness_leaf, formula));
        }
        frame
    }
}
