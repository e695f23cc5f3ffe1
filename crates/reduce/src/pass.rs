//! The interface of a preprocessing pass and of its result.

use std::sync::Arc;

use latchproof_aig::{Circuit, Signal};
use latchproof_engine::{Invariant, Trace, Work};

/// Witness reconstruction: maps evidence for a reduced circuit to the circuit that the pass was given, the *original*.
pub trait WitnessMap: Send + Sync {
    /// The trace of the original that `trace` stands for. It is longer by [`Self::depth_offset`].
    fn reconstruct_trace(&self, trace: Trace) -> Trace;

    /// An invariant of the original that proves the properties that `invariant` proves in the reduced circuit.
    fn reconstruct_invariant(&self, invariant: &Invariant) -> Invariant;

    /// The index in the original of latch `index` of the reduced circuit, or `None` if the pass added that latch.
    fn original_latch_index(&self, index: usize) -> Option<usize>;

    /// The signal of the reduced circuit that an input or latch signal of the original equals in every step after
    /// step 0, or `None` if the pass removed it.
    fn map_leaf_forward(&self, leaf: Signal) -> Option<Signal>;

    /// Whether clauses that are inductive in the original are still so after [`Self::map_leaf_forward`].
    fn preserves_lemmas(&self) -> bool {
        true
    }

    /// The number of steps by which a property fails later in the original than in the reduced circuit.
    fn depth_offset(&self) -> usize {
        0
    }
}

/// The result of a pass.
#[derive(Clone)]
pub struct Reduction {
    /// The new circuit. It has bad signals and constraints, but no outputs or justice properties.
    pub circuit: Arc<Circuit>,
    /// Maps its evidence to the circuit that the pass was given.
    pub witness_map: Arc<dyn WitnessMap>,
}

impl Reduction {
    /// Pairs a reduced circuit with its witness reconstruction.
    pub fn new(circuit: Circuit, witness_map: impl WitnessMap + 'static) -> Reduction {
        Reduction { circuit: Arc::new(circuit), witness_map: Arc::new(witness_map) }
    }
}

/// How a call of [`Pass::run`] ended.
pub enum PassStatus {
    /// The budget is exhausted. The pass can be resumed.
    Paused,
    /// The pass is finished. `None` means that it does not apply to the circuit.
    Finished(Option<Reduction>),
}

/// A resumable preprocessing pass over one circuit.
pub trait Pass {
    /// Runs until the pass is finished or about `budget` units of work are spent.
    fn run(&mut self, budget: Work) -> PassStatus;

    /// The total work so far.
    fn work(&self) -> Work {
        0
    }

    /// An estimate of the allocated bytes.
    fn memory(&self) -> usize {
        0
    }
}

/// A pass that takes linear time, and so runs to completion whatever the budget.
pub struct LinearPass {
    /// The input of the pass.
    pub circuit: Arc<Circuit>,
    /// The algorithm.
    pub apply: fn(&Arc<Circuit>) -> Option<Reduction>,
}

impl Pass for LinearPass {
    fn run(&mut self, _budget: Work) -> PassStatus {
        PassStatus::Finished((self.apply)(&self.circuit))
    }
}
