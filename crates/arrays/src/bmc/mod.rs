//! BMC over reads and writes, with lemmas on demand.
//!
//! The initial abstraction is unrolled, in which a read is a free variable. While a satisfying
//! assignment is not a real run, the axioms that it violates are added. The cost depends on the number of
//! accesses, and not on the size of an array.

mod axioms;
mod formula;

use std::sync::Arc;

use latchproof::SatKind;
use latchproof::aig::PropertyId;
use latchproof::engine::{Stop, Work};
use latchproof_btor::{Lowered, Op};
use latchproof_sat::{CnfSolverAdapter, SolveResult};

use self::axioms::Axioms;
use self::formula::Formula;
use crate::concretise::{Conflict, Counterexample, concretise};
use crate::run::AbstractRun;

/// The work that is counted for each node and step of a run that is analysed and replayed.
const WORK_PER_SIMULATED_NODE: Work = 40;

/// The result of searching one step.
pub enum StepResult {
    Safe,
    Failed(Counterexample),
    /// The budget is used up, a lemma has been added, or a stop was requested. The step is to be searched again.
    Paused,
    /// A memory or depth limit is reached, or no witness can be constructed for a run that violates no axiom.
    GaveUp,
}

pub struct ArrayBmc {
    formula: Formula,
    axioms: Axioms,
    max_bytes: usize,
    analysis_work: Work,
    /// The number of steps for which equalities are being instantiated.
    equality_step_count: usize,
}

impl ArrayBmc {
    pub fn new(lowered: Arc<Lowered>, options: &latchproof::Options, max_bytes: usize, stop: Stop) -> ArrayBmc {
        let solver = match options.sat {
            Some(SatKind::Cadical) => CnfSolverAdapter::cadical(options.seed, stop, false),
            Some(SatKind::Varisat) => CnfSolverAdapter::varisat(stop, false),
            _ => CnfSolverAdapter::cdcl(stop),
        };
        let formula = Formula::new(lowered, solver);
        ArrayBmc { axioms: Axioms::new(&formula), formula, max_bytes, analysis_work: 0, equality_step_count: 0 }
    }

    pub fn work(&self) -> Work {
        self.formula.work() + self.analysis_work
    }

    fn exceeds_memory_limit(&self) -> bool {
        self.formula.memory() + self.axioms.memory() > self.max_bytes
    }

    /// Makes one query: can the bad-state property with this index fail in `step`?
    pub fn search_step(&mut self, property: usize, step: usize, budget: Work) -> StepResult {
        if self.exceeds_memory_limit() {
            return StepResult::GaveUp;
        }
        if self.axioms.instantiate_equality(&mut self.formula, self.equality_step_count) {
            return StepResult::Paused;
        }
        let failure = self.formula.encode_failure(property, step);
        match self.formula.solve(&failure, budget) {
            SolveResult::Unknown => StepResult::Paused,
            SolveResult::Unsatisfiable => {
                self.formula.add_clause(&failure.map(|literal| !literal));
                StepResult::Safe
            }
            SolveResult::Satisfiable if self.axioms.repair_congruence(&mut self.formula) => StepResult::Paused,
            SolveResult::Satisfiable => self.check_assignment(PropertyId::Bad(property), step + 1),
        }
    }

    fn check_assignment(&mut self, property: PropertyId, step_count: usize) -> StepResult {
        let (lowered, trace) = (self.formula.lowered.clone(), self.formula.extract_trace(step_count));
        let Some(run) = AbstractRun::new(&lowered, &trace, property) else {
            return StepResult::GaveUp;
        };
        let node_count = lowered.model.node_count() + lowered.circuit().graph.node_count() / 16;
        self.analysis_work += WORK_PER_SIMULATED_NODE * (step_count * node_count) as Work;
        let conflicts = match concretise(&run, property, None, &self.axioms.list_known_words(&self.formula, step_count))
        {
            Ok(counterexample) => return StepResult::Failed(counterexample),
            Err(conflicts) => conflicts,
        };
        self.equality_step_count = self.equality_step_count.max(step_count);
        // If these conflicts have their axioms already, the cause is a read that a Skolem cell depends on.
        let reads = run.list_accesses(Op::Read).into_iter().filter(|read| !run.model().get_sort(read.node).is_array());
        if self.add_axioms(conflicts) || self.add_axioms(reads.map(Conflict::Read)) {
            return StepResult::Paused;
        }
        StepResult::GaveUp
    }

    /// Returns whether any axiom is new.
    fn add_axioms(&mut self, conflicts: impl IntoIterator<Item = Conflict>) -> bool {
        let mut has_progressed = false;
        for conflict in conflicts {
            has_progressed |= self.exceeds_memory_limit() || self.axioms.resolve_conflict(&mut self.formula, &conflict);
        }
        has_progressed | self.axioms.instantiate_equality(&mut self.formula, self.equality_step_count)
    }
}
