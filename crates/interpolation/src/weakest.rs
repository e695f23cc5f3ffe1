//! The weakest interpolant: every state that cannot reach a bad one within the bound.
//!
//! It needs no refutation. The states that can reach one are enumerated, each lifted to a cube by
//! a core, and the interpolant is the complement.

use latchproof_aig::{Builder, Graph, Signal};
use latchproof_cnf::Encoding;
use latchproof_engine::Work;
use latchproof_sat::{ClauseGroup, Literal, ProofProducingSolver, Query, SolveResult, Solver, SolverFactory};

use crate::labelling::Partition;
use crate::partition::PartitionedFormula;

/// Returns `None` if a stop is requested.
pub(crate) fn compute_weakest_interpolant<R: ProofProducingSolver, S: Solver>(
    formula: &PartitionedFormula<R>,
    encoding: &Encoding,
    new_solver: &SolverFactory<S>,
    work: &mut Work,
) -> Option<(Graph, Signal)> {
    let (definitions, cut) = (&formula.definitions, formula.get_cut());
    let (mut enumerator, mut lifter) = (new_solver(), new_solver());
    let of_suffix =
        definitions.variables().skip(1).take_while(|&variable| cut.get_variable_partition(variable) == Partition::B);
    let mut free: Vec<Literal> = of_suffix.filter_map(|variable| definitions.default_literal(variable)).collect();
    // Cores prefer early assumptions, so the inputs go before the latches.
    free.sort_by_key(|&literal| cut.get_shared_latch(literal).is_some());

    let mut builder = Builder::with_leaves_of(&encoding.circuit.graph);
    let mut interpolant = Signal::TRUE;
    let answer = loop {
        let answer = enumerator.solve(definitions, &Query::new("backward reachable", &[formula.target]));
        if answer != SolveResult::Satisfiable {
            break answer;
        }
        let run = free.iter().map(|&default| default ^ (enumerator.value(default) == Some(false)));
        let assumptions: Vec<Literal> = run.chain([!formula.target]).collect();
        if lifter.solve(definitions, &Query::new("lift", &assumptions)) != SolveResult::Unsatisfiable {
            break SolveResult::Unknown;
        }
        let is_needed = |literal: &&Literal| cut.get_shared_latch(**literal).is_some() && lifter.in_core(**literal);
        let blocking_clause: Vec<Literal> =
            assumptions[..free.len()].iter().filter(is_needed).map(|&literal| !literal).collect();
        enumerator.add_clause(definitions, &blocking_clause, ClauseGroup::PERMANENT);
        let blocking_clause =
            builder.any(blocking_clause.into_iter().filter_map(|literal| cut.get_shared_latch(literal)));
        interpolant = builder.and(interpolant, blocking_clause);
    };
    *work += enumerator.work() + lifter.work();
    (answer == SolveResult::Unsatisfiable).then(|| (builder.finish(), interpolant))
}
