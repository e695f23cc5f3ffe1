//! Safety problems whose answers decide the user's properties.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use latchproof_aig::PropertyId;
use latchproof_engine::{LivenessMethod, Stop};
use latchproof_liveness::{JusticeCone, LivenessSearch};
use rustc_hash::FxHashSet;

use crate::preprocess::PreprocessedCircuit;
use crate::sync::lock;

/// How the answers to a problem are interpreted.
pub(crate) enum ProblemKind {
    /// Its bad signals are bad-state properties of the model.
    Safety,
    /// It is the current problem of this search, and has one bad signal.
    Liveness { search: Arc<dyn LivenessSearch>, goal: JusticeGoal },
}

/// What the searches for one justice property share.
#[derive(Clone)]
pub(crate) struct JusticeGoal {
    /// The index of the property in the model.
    pub index: usize,
    /// The circuit that the searches work on, if it is not the model.
    pub cone: Option<Arc<JusticeCone>>,
    /// Cancels the problems of all the searches.
    pub stop: Stop,
}

/// The bad signals of an objective that have a verdict.
#[derive(Default)]
struct SolvedSet {
    members: FxHashSet<usize>,
    /// The members in the order of insertion.
    log: Vec<usize>,
}

/// What a problem shares with the problems that are derived from it.
pub(crate) struct Objective {
    pub kind: ProblemKind,
    /// The user's property for each bad signal, in ascending order.
    pub properties: Vec<PropertyId>,
    /// Requested when all properties are solved or a successor problem takes over.
    pub stop: Stop,
    /// Held while evidence for all remaining properties is verified. Tasks wait for it, which frees their cores.
    pub validation_lock: Mutex<()>,
    has_successor: AtomicBool,
    solved: Mutex<SolvedSet>,
    /// The last step in which no unsolved property can fail.
    safe_depth: Mutex<Option<usize>>,
}

impl Objective {
    pub fn new(kind: ProblemKind, properties: Vec<PropertyId>, stop: Stop) -> Objective {
        debug_assert!(properties.is_sorted());
        let (validation_lock, has_successor, solved, safe_depth) = Default::default();
        Objective { kind, properties, stop, validation_lock, has_successor, solved, safe_depth }
    }

    pub fn get_liveness_method(&self) -> Option<LivenessMethod> {
        let ProblemKind::Liveness { search, .. } = &self.kind else { return None };
        Some(search.encoding().method)
    }

    pub fn is_safety(&self) -> bool {
        matches!(self.kind, ProblemKind::Safety)
    }

    /// Returns true to the first caller only, which must then enqueue the successor problem.
    pub fn try_claim_successor(&self) -> bool {
        !self.has_successor.swap(true, Ordering::Relaxed)
    }

    pub fn is_solved(&self, index: usize) -> bool {
        lock(&self.solved).members.contains(&index)
    }

    pub fn unsolved_count(&self) -> usize {
        self.properties.len() - lock(&self.solved).log.len()
    }

    pub fn mark_solved(&self, indices: &[usize]) {
        let SolvedSet { members, log } = &mut *lock(&self.solved);
        log.extend(indices.iter().filter(|&&index| members.insert(index)));
    }

    /// The indices of the bad signals that were solved after the first `skip_count`.
    pub fn get_solved(&self, skip_count: usize) -> Vec<usize> {
        lock(&self.solved).log[skip_count..].to_vec()
    }

    pub fn safe_depth(&self) -> Option<usize> {
        *lock(&self.safe_depth)
    }

    /// Returns whether `depth` exceeds the previous safe depth.
    pub fn record_safe_depth(&self, depth: usize) -> bool {
        let mut safe_depth = lock(&self.safe_depth);
        let is_deeper = *safe_depth < Some(depth);
        *safe_depth = safe_depth.max(Some(depth));
        is_deeper
    }
}

pub(crate) struct SafetyProblem {
    pub objective: Arc<Objective>,
    /// For a derived problem, the names of the registry entries to run on it.
    pub task_names: Option<&'static [&'static str]>,
    /// The node count before the SAT-based passes.
    pub initial_node_count: usize,
    /// Set when the primary task has ended. Tasks that never terminate, such as simulation, then end too.
    pub primary_task_exited: AtomicBool,
    /// The circuit before the SAT-based passes, unless it is too large to keep.
    pub initial_circuit: Option<Arc<PreprocessedCircuit>>,
    circuit: Mutex<Arc<PreprocessedCircuit>>,
}

impl SafetyProblem {
    pub fn new(objective: Arc<Objective>, circuit: PreprocessedCircuit) -> SafetyProblem {
        const MAX_KEPT_NODES: usize = 50_000;
        let (initial_node_count, circuit) = (circuit.circuit.graph.node_count(), Arc::new(circuit));
        SafetyProblem {
            objective,
            task_names: None,
            initial_node_count,
            initial_circuit: (initial_node_count <= MAX_KEPT_NODES).then(|| circuit.clone()),
            primary_task_exited: AtomicBool::new(false),
            circuit: Mutex::new(circuit),
        }
    }

    /// The circuit that the engines are to work on.
    pub fn get_circuit(&self) -> Arc<PreprocessedCircuit> {
        lock(&self.circuit).clone()
    }

    /// Makes every engine restart on `circuit` in its next time slice.
    pub fn replace_circuit(&self, circuit: Arc<PreprocessedCircuit>) {
        *lock(&self.circuit) = circuit;
    }
}
