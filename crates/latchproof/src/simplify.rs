//! Simplifying an invariant for a reader.

use latchproof_aig::{Circuit, Signal};
use latchproof_engine::{Invariant, Work};
use latchproof_reduce::{minimise_invariant, to_cnf};
use latchproof_sat::{CircuitSolver, CircuitSolverOptions};
use latchproof_verify::{Resources, check_invariant};

/// An invariant that proves `bad` as this one does, and is as easy to read as `budget` can make it.
/// With `check`, a result that differs is verified.
pub fn simplify(
    circuit: &Circuit,
    invariant: &Invariant,
    bad: &[Signal],
    budget: Work,
    check: Option<&Resources>,
) -> Invariant {
    /// The approximate work of the queries for one clause.
    const WORK_PER_CLAUSE: Work = 5_000;
    let cnf = to_cnf(invariant);
    let min_work = 30 * circuit.graph.node_count() as Work + WORK_PER_CLAUSE * cnf.clauses.len() as Work;
    let solver = CircuitSolver::new(
        CircuitSolverOptions::default(),
        check.map(|resources| resources.stop.clone()).unwrap_or_default(),
    );
    let fits_budget = cnf.induction == 1 && min_work < budget;
    let Some(smaller) = fits_budget.then(|| minimise_invariant(circuit, &cnf, bad, solver, budget)).flatten() else {
        return invariant.clone();
    };
    let simplified = to_cnf(&smaller);
    // Splitting a word-level predicate into clauses that still read its gates only hides it.
    if simplified.graph.gate_count() > 0 && simplified.clauses.len() > invariant.clauses.len() {
        return invariant.clone();
    }
    let is_valid = simplified == *invariant
        || check.is_none_or(|resources| check_invariant(circuit, &simplified, bad, resources).is_ok());
    if is_valid { simplified } else { invariant.clone() }
}
