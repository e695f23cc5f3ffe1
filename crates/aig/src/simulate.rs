//! Bit-parallel simulation of 64 runs, one in each bit of a word.

use crate::{Circuit, Graph, Node, NodeKind, PerNode, Signal};

/// The values of one signal in 64 runs.
pub type Word = u64;

/// The word in which every run has this value.
pub fn broadcast(value: bool) -> Word {
    Word::from(value).wrapping_neg()
}

/// The values of a graph's nodes in one step.
#[derive(Clone, Debug)]
pub struct Simulator {
    values: PerNode<Word>,
    next_state: Vec<Word>,
}

impl Simulator {
    /// A simulator in which every node is 0.
    pub fn new(graph: &Graph) -> Simulator {
        Simulator { values: graph.table(0), next_state: Vec::new() }
    }

    /// Sets an input or a latch.
    pub fn set(&mut self, leaf: Node, word: Word) {
        self.values[leaf] = word;
    }

    /// Sets inputs or latches to the same values in every run.
    pub fn set_all(&mut self, leaves: impl Iterator<Item = Node>, values: &[bool]) {
        for (leaf, &value) in leaves.zip(values) {
            self.set(leaf, broadcast(value));
        }
    }

    /// The value of a signal in every run.
    pub fn word(&self, signal: Signal) -> Word {
        self.values[signal.node()] ^ broadcast(signal.is_inverted())
    }

    /// The value of a signal in the first run.
    pub fn bit(&self, signal: Signal) -> bool {
        self.word(signal) & 1 == 1
    }

    /// The runs in which all these signals are true.
    pub fn all(&self, signals: &[Signal]) -> Word {
        signals.iter().fold(!0, |runs, &signal| runs & self.word(signal))
    }

    /// Computes the gates from the inputs and latches.
    pub fn evaluate(&mut self, graph: &Graph) {
        for (gate, [left, right]) in graph.gates() {
            self.values[gate] = self.word(left) & self.word(right);
        }
    }

    /// Computes step 0 from the inputs and the free latches: the other latches, and the gates.
    pub fn reset(&mut self, circuit: &Circuit) {
        for node in circuit.reset_order().expect("resets are acyclic") {
            match circuit.graph.kind(node) {
                NodeKind::Gate([left, right]) => self.values[node] = self.word(left) & self.word(right),
                NodeKind::Latch(index) => {
                    if let Some(signal) = circuit.latches[index].reset.signal() {
                        self.values[node] = self.word(signal);
                    }
                }
                NodeKind::Constant | NodeKind::Input(_) => {}
            }
        }
    }

    /// Gives each latch its next value. The gates are stale until the next [`evaluate`](Self::evaluate).
    pub fn advance(&mut self, circuit: &Circuit) {
        self.advance_runs(circuit, !0);
    }

    /// As [`advance`](Self::advance), while the other runs stay in their state.
    pub fn advance_runs(&mut self, circuit: &Circuit, runs: Word) {
        let mut next_state = std::mem::take(&mut self.next_state);
        next_state.extend(circuit.latches.iter().map(|latch| self.word(latch.next)));
        for (latch, word) in circuit.graph.latches().zip(next_state.drain(..)) {
            self.set(latch, (word & runs) | (self.values[latch] & !runs));
        }
        self.next_state = next_state;
    }
}
