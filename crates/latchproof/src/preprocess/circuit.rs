//! A circuit together with the witness maps that lead back to the circuit before preprocessing, the *original*.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};

use latchproof_aig::{Circuit, Graph, NodeKind, Signal};
use latchproof_cnf::Encoding;
use latchproof_engine::{Clause, Invariant, Trace};
use latchproof_reduce::{Reduction, WitnessMap, assume_invariant, extract_cone, remove_reset_functions, to_cnf};

use crate::sync::lock;

pub(crate) struct PreprocessedCircuit {
    pub circuit: Arc<Circuit>,
    /// In the order in which the passes ran.
    witness_maps: Vec<Arc<dyn WitnessMap>>,
    /// Clauses over latches that every reconstructed invariant implies. They are the first shared lemmas.
    assumed_lemmas: Vec<Clause>,
    encoding: OnceLock<Arc<Encoding>>,
    /// The lemmas that the engines exchange. Each batch is inductive relative to the earlier ones.
    shared_lemmas: Mutex<Vec<Clause>>,
    /// The position of per-property PDR in its round-robin order, which its instances share.
    pub next_ticket: AtomicUsize,
}

fn is_over_latches(graph: &Graph, clause: &[Signal]) -> bool {
    clause.iter().all(|signal| matches!(graph.kind(signal.node()), NodeKind::Latch(_)))
}

impl PreprocessedCircuit {
    pub fn new(circuit: Arc<Circuit>) -> PreprocessedCircuit {
        PreprocessedCircuit::from_parts(circuit, Vec::new(), Vec::new())
    }

    fn from_parts(circuit: Arc<Circuit>, witness_maps: Vec<Arc<dyn WitnessMap>>, assumed_lemmas: Vec<Clause>) -> Self {
        let shared_lemmas = Mutex::new(assumed_lemmas.clone());
        PreprocessedCircuit {
            circuit,
            witness_maps,
            assumed_lemmas,
            encoding: OnceLock::new(),
            shared_lemmas,
            next_ticket: AtomicUsize::new(0),
        }
    }

    /// `reduction` must be a reduction of `self.circuit`.
    pub fn apply_reduction(&self, reduction: Reduction) -> PreprocessedCircuit {
        let lemmas = map_clauses_forward(
            &self.assumed_lemmas,
            std::slice::from_ref(&reduction.witness_map),
            &reduction.circuit.graph,
        );
        let witness_maps = self.witness_maps.iter().cloned().chain([reduction.witness_map]).collect();
        PreprocessedCircuit::from_parts(reduction.circuit, witness_maps, lemmas)
    }

    /// Strengthens the circuit with an inductive invariant of it. Its clauses over latches become lemmas. The others
    /// become constraints, unless there are more than `max_constraint_count`, since constraints slow PDR down.
    pub fn add_proved_invariant(&self, invariant: &Invariant, max_constraint_count: usize) -> PreprocessedCircuit {
        let cnf = to_cnf(invariant);
        let (lemmas, mut constraints): (Vec<Clause>, Vec<Clause>) =
            cnf.clauses.iter().cloned().partition(|clause| is_over_latches(&cnf.graph, clause));
        if constraints.len() > max_constraint_count {
            constraints.clear();
        }
        let Reduction { circuit, .. } = assume_invariant(&self.circuit, cnf, &constraints);
        // Proofs include the invariant in its given form, which keeps word-level structure.
        let Reduction { witness_map, .. } = assume_invariant(&self.circuit, invariant.clone(), &[]);
        let witness_maps = self.witness_maps.iter().cloned().chain([witness_map]).collect();
        PreprocessedCircuit::from_parts(circuit, witness_maps, [&self.assumed_lemmas[..], &lemmas].concat())
    }

    /// This circuit with the lemmas that the engines have proved of `ancestor`, which it was reduced from. The lemmas that
    /// survive the reductions may not be inductive by themselves, so every reconstructed invariant includes them all.
    pub fn inherit_lemmas(&self, ancestor: &PreprocessedCircuit) -> PreprocessedCircuit {
        let (earlier_maps, later_maps) = self.witness_maps.split_at(ancestor.witness_maps.len());
        let lemmas = ancestor.get_lemmas(0);
        let strengthening = assume_invariant(&ancestor.circuit, Invariant::new(&ancestor.circuit.graph, &lemmas), &[]);
        let witness_maps = [earlier_maps, &[strengthening.witness_map], later_maps].concat();
        let over_latches =
            Vec::from_iter(lemmas.into_iter().filter(|lemma| is_over_latches(&ancestor.circuit.graph, lemma)));
        let mapped = map_clauses_forward(&over_latches, later_maps, &self.circuit.graph);
        PreprocessedCircuit::from_parts(self.circuit.clone(), witness_maps, mapped)
    }

    pub fn remove_reset_functions(self) -> PreprocessedCircuit {
        if self.circuit.has_reset_functions() {
            self.apply_reduction(remove_reset_functions(&self.circuit))
        } else {
            self
        }
    }

    /// Keeps the bad signals with these indices and their cone of influence. Requires a circuit without reset functions.
    pub fn extract_cone(&self, indices: &[usize]) -> PreprocessedCircuit {
        let bad: Vec<Signal> = indices.iter().map(|&index| self.circuit.bad_signals()[index]).collect();
        self.apply_reduction(extract_cone(&self.circuit, &bad))
    }

    /// The CNF of the circuit, which is built once and shared by the engines.
    pub fn encoding(&self) -> Arc<Encoding> {
        self.encoding.get_or_init(|| Arc::new(Encoding::new(self.circuit.clone()))).clone()
    }

    pub fn publish_lemmas(&self, lemmas: &[Clause]) {
        lock(&self.shared_lemmas).extend_from_slice(lemmas);
    }

    /// The shared lemmas after the first `skip_count`.
    pub fn get_lemmas(&self, skip_count: usize) -> Vec<Clause> {
        lock(&self.shared_lemmas)[skip_count..].to_vec()
    }

    pub fn original_latch_index(&self, index: usize) -> Option<usize> {
        self.witness_maps.iter().rev().try_fold(index, |index, map| map.original_latch_index(index))
    }

    /// The signal that an input or latch signal of the original equals after step 0, unless it has been removed.
    pub fn map_leaf_forward(&self, leaf: Signal) -> Option<Signal> {
        self.witness_maps.iter().try_fold(leaf, |leaf, map| map.map_leaf_forward(leaf))
    }

    /// The number of steps by which a property fails later in the original than in this circuit.
    pub fn depth_offset(&self) -> usize {
        self.witness_maps.iter().map(|map| map.depth_offset()).sum()
    }

    pub fn reconstruct_trace(&self, trace: Trace) -> Trace {
        self.witness_maps.iter().rev().fold(trace, |trace, map| map.reconstruct_trace(trace))
    }

    pub fn reconstruct_invariant(&self, invariant: Invariant) -> Invariant {
        self.witness_maps.iter().rev().fold(invariant, |invariant, map| map.reconstruct_invariant(&invariant))
    }
}

/// Maps lemmas over latches into the reduced circuit. Those that it cannot express are dropped.
fn map_clauses_forward(clauses: &[Clause], maps: &[Arc<dyn WitnessMap>], graph: &Graph) -> Vec<Clause> {
    if clauses.is_empty() || !maps.iter().all(|map| map.preserves_lemmas()) {
        return Vec::new();
    }
    let map_signal = |&signal: &Signal| maps.iter().try_fold(signal, |signal, map| map.map_leaf_forward(signal));
    let map_clause = |clause: &Clause| clause.iter().map(map_signal).collect();
    let mut mapped = Invariant::new(graph, &clauses.iter().filter_map(map_clause).collect::<Vec<Clause>>()).clauses;
    mapped.retain(|clause| !clause.is_empty() && is_over_latches(graph, clause));
    mapped
}
