//! Keeping only the clauses of an invariant that its proof needs.
//!
//! It starts with none. While the clauses so far allow a bad state, or a step that breaks one of
//! them, some other clause must exclude that state, since the whole is inductive. That one is added.

use latchproof_aig::{Builder, Circuit, Latch, Signal, Simulator, Translation, broadcast};
use latchproof_engine::{Clause, Invariant, Work};
use latchproof_sat::{ClauseGroup, Query, SolveResult, Solver};

use crate::transition_solver::{Step, TransitionSolver};

/// The clause group of the second step's constraints, which a bad state in the first does not have to keep.
const NEXT_STEP_CONSTRAINTS: ClauseGroup = ClauseGroup(0);

/// A part of a plainly inductive invariant that still proves `bad`. Returns `None` if `budget` is exhausted.
pub fn minimise_invariant(
    model: &Circuit,
    invariant: &Invariant,
    bad: &[Signal],
    solver: impl Solver,
    budget: Work,
) -> Option<Invariant> {
    let graph = &invariant.graph;
    let mut builder = Builder::extending(graph.clone());
    let mut translation = Translation::by_position(&model.graph, &model.graph);
    let mut copy = |signal: &Signal| translation.copy(&model.graph, *signal, &mut builder);
    let latches = model.latches.iter().map(|latch| Latch { next: copy(&latch.next), ..*latch }).collect();
    let constraints: Vec<Signal> = model.constraints.iter().map(&mut copy).collect();
    let mut goals: Vec<(Clause, Step)> = bad.iter().map(|bad| (vec![!copy(bad)], Step::First)).collect();
    let circuit = Circuit { graph: builder.finish(), latches, ..Circuit::default() };

    let mut solver = TransitionSolver::new(&circuit, solver);
    for constraint in constraints {
        solver.add_clause(&[constraint], Step::First, ClauseGroup::PERMANENT);
        solver.add_clause(&[constraint], Step::Second, NEXT_STEP_CONSTRAINTS);
    }
    // Short clauses over latches are the strongest, and the easiest to read.
    let mut unused_clauses: Vec<&Clause> = invariant.clauses.iter().collect();
    unused_clauses
        .sort_by_key(|clause| (clause.iter().any(|signal| graph.operands(signal.node()).is_some()), clause.len()));
    let (mut needed, mut values, mut work) = (Vec::new(), Simulator::new(graph), 0);
    while let Some((goal, step)) = goals.last().cloned() {
        let assumptions = solver.encode_signals(&Vec::from_iter(goal.iter().map(|&signal| !signal)), step);
        let group = if matches!(step, Step::First) { ClauseGroup::PERMANENT } else { NEXT_STEP_CONSTRAINTS };
        let budget = budget.checked_sub(work + solver.work())?;
        match solver.solve(&Query { group, budget, ..Query::new("minimise", &assumptions) }) {
            SolveResult::Unknown => return None,
            SolveResult::Unsatisfiable => drop(goals.pop()),
            SolveResult::Satisfiable => {
                graph.leaves().for_each(|leaf| values.set(leaf, broadcast(solver.value(leaf))));
                values.evaluate(graph);
                let index =
                    unused_clauses.iter().position(|clause| !clause.iter().any(|&signal| values.bit(signal)))?;
                work += (graph.node_count() + 2 * index) as Work;
                let clause = unused_clauses.remove(index).clone();
                solver.add_clause(&clause, Step::First, ClauseGroup::PERMANENT);
                goals.insert(goals.len() - 1, (clause.clone(), Step::Second));
                needed.push(clause);
            }
        }
    }
    Some(Invariant::new(graph, &needed))
}
