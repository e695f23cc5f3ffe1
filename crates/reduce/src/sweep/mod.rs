//! Finding equivalent signals: SAT sweeping and signal correspondence (van Eijk, 2000).
//!
//! Simulation partitions the nodes into candidate equivalence classes. A *round* then builds one step of the circuit
//! node by node, and asks the solver whether each candidate equals the representative of its class. If so, the two are
//! merged, which keeps later queries small. If not, the model is simulated to refine the classes. Rounds repeat until
//! one changes nothing.
//!
//! For equivalences that hold only in reachable states this is done twice: for the base case and for the inductive
//! step. The result is the greatest inductive subset, so equivalences that depend on each other are found.
//!
//! The constraints of the step being proved are *not* assumed. An equivalence that needed them could be used to
//! simplify the constraints themselves away.

mod classes;
mod options;
mod patterns;
mod round;

use std::sync::Arc;

use latchproof_aig::{Builder, Circuit, Graph, Latch, Reset, Signal, Translation};
use latchproof_engine::Work;
use latchproof_sat::{Solver, SolverFactory};

use self::classes::EquivalenceClasses;
use self::options::CheckKind;
pub use self::options::{SweepKind, SweepOptions};
use self::patterns::Patterns;
use self::round::{Formula, Round};
use crate::pass::{Pass, PassStatus, Reduction};
use crate::substitution::{Substitution, substitute, substitute_in_cone};

/// The pass that merges equivalent signals.
pub struct Sweep<S> {
    circuit: Arc<Circuit>,
    new_solver: SolverFactory<S>,
    classes: EquivalenceClasses,
    patterns: Patterns,
    formula: Formula,
    check_kind: CheckKind,
    round: Option<Round<S>>,
    completed_rounds_work: Work,
}

impl<S: Solver> Sweep<S> {
    /// A sweep of a circuit whose resets are 0, 1 or free.
    pub fn new(
        circuit: Arc<Circuit>,
        kind: SweepKind,
        options: SweepOptions,
        new_solver: SolverFactory<S>,
    ) -> Sweep<S> {
        let check_kind = if kind == SweepKind::Combinational { CheckKind::Combinational } else { CheckKind::BaseCase };
        let mut patterns = Patterns::new(&circuit, options.seed);
        let classes = patterns.create_initial_classes(&circuit, kind, check_kind);
        let formula = Formula::new(&circuit, options.query_budget);
        Sweep { formula, circuit, new_solver, classes, patterns, check_kind, round: None, completed_rounds_work: 0 }
    }

    /// Returns the merged circuit at the fixed point, or `None` if `budget` is exhausted first.
    fn run_rounds(&mut self, budget: Work) -> Option<(Circuit, Substitution)> {
        let work_limit = self.work().saturating_add(budget);
        while self.work() < work_limit {
            let Sweep { circuit, classes, patterns, formula, .. } = self;
            let round = self.round.get_or_insert_with(|| {
                patterns.replaced =
                    classes.equivalences().take_while(|&(node, _)| circuit.graph.operands(node).is_none()).collect();
                Round::new(circuit, classes, formula, self.check_kind, (self.new_solver)())
            });
            let Some(is_stable) = round.advance(circuit, classes, formula, patterns) else { continue };
            self.completed_rounds_work += round.work();
            patterns.round_count += 1;
            self.round = None;
            match self.check_kind {
                _ if !is_stable => {}
                CheckKind::BaseCase => self.check_kind = CheckKind::InductiveStep,
                _ => return Some(substitute(circuit, classes.equivalences().collect())),
            }
        }
        None
    }
}

impl<S: Solver> Pass for Sweep<S> {
    fn run(&mut self, budget: Work) -> PassStatus {
        match self.run_rounds(budget) {
            Some((circuit, witness_map)) => PassStatus::Finished(Some(Reduction::new(circuit, witness_map))),
            None => PassStatus::Paused,
        }
    }

    fn work(&self) -> Work {
        self.completed_rounds_work + self.patterns.work() + self.round.as_ref().map_or(0, Round::work)
    }

    fn memory(&self) -> usize {
        self.formula.memory() + self.round.as_ref().map_or(0, Round::memory)
    }
}

/// Sweeps the combinational cone of `signal`, within a budget that is linear in the size of `graph`. Returns a graph
/// with the same leaves, the signal in it, and the work spent.
pub fn sweep_cone<S: Solver>(
    graph: &Graph,
    signal: Signal,
    options: SweepOptions,
    new_solver: &SolverFactory<S>,
) -> (Graph, Signal, Work) {
    const WORK_PER_GATE: Work = 2000;
    let latches = vec![Latch { next: Signal::FALSE, reset: Reset::Free }; graph.latch_count()];
    let circuit = Arc::new(Circuit { graph: graph.clone(), latches, ..Circuit::default() });
    let (cone, cone_map) = substitute_in_cone(&circuit, &circuit, &[signal], Vec::new());
    let mut sweep = Sweep::new(Arc::new(cone), SweepKind::Combinational, options, new_solver.clone());
    let Some((swept, swept_map)) = sweep.run_rounds(WORK_PER_GATE * graph.gate_count() as Work) else {
        return (graph.clone(), signal, sweep.work());
    };
    let leaves = swept_map.kept_leaves.iter().map(|leaf| cone_map.kept_leaves[leaf.index() - 1].signal());
    let mut builder = Builder::with_leaves_of(graph);
    let signal = Translation::with_leaves(&swept.graph, leaves).copy(&swept.graph, swept.bad[0], &mut builder);
    (builder.finish(), signal, sweep.work())
}
