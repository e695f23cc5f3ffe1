//! Finding stabilising constraints (Claessen and Sörensson, 2012).
//!
//! Only the infinite suffix of a path can violate a justice property. A latch that can change in one
//! direction only is constant there, and that may in turn confine other latches to one direction.

use latchproof_aig::{Circuit, Signal};
use latchproof_engine::{Stabiliser, Work};
use latchproof_reduce::{Step, TransitionSolver};
use latchproof_sat::{ClauseGroup, Query, SolveResult, Solver};

use crate::encoding::get_acceptance_signals;

/// The work limits of [`find_stabilisers`]. The constraints found within them are valid.
#[derive(Clone, Copy, Debug)]
pub struct StabiliserLimits {
    /// The limit of one SAT query.
    pub query_budget: Work,
    /// The limit of the whole search.
    pub total_budget: Work,
}

struct StabiliserSolver<'a, S> {
    transition: TransitionSolver<'a, S>,
    limits: StabiliserLimits,
}

impl<S: Solver> StabiliserSolver<'_, S> {
    fn add_to_both_steps(&mut self, clause: &[Signal]) {
        for step in [Step::First, Step::Second] {
            self.transition.add_clause(clause, step, ClauseGroup::PERMANENT);
        }
    }

    /// Whether `premise` is proved to imply `conclusion` in the first step.
    fn implies(&mut self, premise: Signal, conclusion: Signal) -> bool {
        let assumptions = self.transition.encode_signals(&[premise, !conclusion], Step::First);
        let query = Query { budget: self.limits.query_budget, ..Query::new("stabilises", &assumptions) };
        self.transition.work() < self.limits.total_budget && self.transition.solve(&query) == SolveResult::Unsatisfiable
    }
}

/// The stabilisers of a justice property, each provable from those before it.
pub fn find_stabilisers<S: Solver>(
    model: &Circuit,
    property: usize,
    solver: S,
    limits: StabiliserLimits,
) -> Vec<Stabiliser> {
    let (graph, acceptance_signals) = (&model.graph, get_acceptance_signals(model, property));
    let mut solver = StabiliserSolver { transition: TransitionSolver::new(model, solver), limits };
    model.constraints.iter().for_each(|&constraint| solver.add_to_both_steps(&[constraint]));

    let in_cone = model.cone_of_influence(acceptance_signals.iter().chain(&model.constraints).copied());
    let with_next = graph.latches().zip(&model.latches).filter(|&(node, _)| in_cone[node]);
    let mut unstable_latches: Vec<(Signal, Signal)> =
        with_next.map(|(node, latch)| (node.signal(), latch.next)).collect();
    let (mut stable_latches, mut found) = (Vec::new(), Vec::new());
    loop {
        let previous_count = found.len();
        unstable_latches.retain(|&(latch, next)| {
            let Some(is_falling) =
                [false, true].into_iter().find(|&is_falling| solver.implies(latch ^ is_falling, next ^ is_falling))
            else {
                return true;
            };
            solver.add_to_both_steps(&[latch, !next]);
            solver.add_to_both_steps(&[!latch, next]);
            found.push(Stabiliser::Settles(latch ^ is_falling));
            stable_latches.push(latch);
            false
        });
        stable_latches.retain(|&latch| {
            let mut candidates = [latch, !latch]
                .into_iter()
                .flat_map(|signal| (0..acceptance_signals.len()).map(move |index| (signal, index)));
            let Some((signal, index)) =
                candidates.find(|&(signal, index)| solver.implies(acceptance_signals[index], signal))
            else {
                return true;
            };
            solver.add_to_both_steps(&[signal]);
            found.push(Stabiliser::Holds(signal, index));
            false
        });
        if found.len() == previous_count {
            return found;
        }
    }
}
