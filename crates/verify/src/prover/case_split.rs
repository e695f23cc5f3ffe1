//! Proving a hard goal by case splits and structural hashing.
//!
//! CDCL cannot show that two multipliers with equal operands have equal products. In a case that fixes the
//! multiplexers and guards in front of them, the operands can be merged, and then the multipliers are the
//! same gates. This module only proves goals; counterexamples come from the plain query.

use latchproof_aig::{Builder, Graph, Node, Signal};
use latchproof_engine::{Clause, Stop};
use rustc_hash::FxHashSet;

use crate::clauses::{collect_conjuncts, extract_equalities, normalise_clauses};
use crate::solver::{GoalStatus, GraphSolver};

/// The budget, as a multiple of the conflict limit of the plain query that has failed.
const BUDGET_FACTOR: usize = 2;
/// The conflict limit in one case is the budget divided by this.
const CASES_PER_BUDGET: usize = 64;
/// Simplifying this many nodes takes about as long as one conflict.
const NODES_PER_CONFLICT: usize = 200;
/// After this many of the other goals have failed in one case, the remaining ones are not tried.
const MAX_OTHER_FAILURES: usize = 8;

/// The formula under the case assumptions so far.
#[derive(Clone)]
struct Case {
    graph: Graph,
    premises: Vec<Clause>,
    goals: Vec<Clause>,
}

/// Returns for each goal whether it has been proved. The splits are chosen for the first goal, and the
/// others are proved if they are easy in every case.
pub(super) fn prove_by_cases(
    graph: &Graph,
    premises: &[Clause],
    goals: &[Clause],
    conflict_limit: i32,
    stop: &Stop,
) -> Vec<bool> {
    let mut budget = BUDGET_FACTOR * conflict_limit as usize;
    let case_conflict_limit = budget / CASES_PER_BUDGET;
    let mut is_proved = vec![true; goals.len()];
    let mut cases = vec![Case { graph: graph.clone(), premises: premises.to_vec(), goals: goals.to_vec() }];
    while let Some(mut case) = cases.pop() {
        let cost = 1 + case.graph.node_count() / NODES_PER_CONFLICT;
        if budget < cost || stop.is_requested() {
            return vec![false; goals.len()];
        }
        budget -= cost;
        case.simplify();
        let mut solver = GraphSolver::new(&case.graph, stop);
        case.premises.iter().for_each(|premise| solver.add_clause(premise));
        match case.goals.first().map(|goal| solver.check_goal(goal, Some(case_conflict_limit as i32))) {
            Some(GoalStatus::Implied) => {
                let mut failure_count = 0;
                for (goal, is_proved) in
                    case.goals.iter().zip(&mut is_proved).skip(1).filter(|(_, is_proved)| **is_proved)
                {
                    *is_proved = failure_count < MAX_OTHER_FAILURES
                        && solver.check_goal(goal, Some(case_conflict_limit as i32)) == GoalStatus::Implied;
                    failure_count += usize::from(!*is_proved);
                }
            }
            Some(GoalStatus::Unknown) if let Some(node) = case.choose_split() => {
                budget = budget.saturating_sub(case_conflict_limit);
                for literal in [node.signal(), !node.signal()] {
                    cases.push(case.clone());
                    cases.last_mut().expect("it has been pushed").premises.push(vec![literal]);
                }
            }
            _ => return vec![false; goals.len()],
        }
    }
    is_proved
}

impl Case {
    /// Substitutes the constants and equalities among the premises until the graph stops shrinking.
    fn simplify(&mut self) {
        loop {
            let gate_count = self.graph.gate_count();
            self.substitute_equalities();
            if self.graph.gate_count() >= gate_count {
                break;
            }
        }
    }

    /// The premises, and the unit and binary clauses that their unit clauses imply by the gates' definitions.
    fn expand_premises(&self) -> Vec<Clause> {
        let mut clauses = self.premises.clone();
        clauses.iter_mut().for_each(|clause| clause.retain(|&signal| signal != Signal::FALSE));
        let (units, mut true_signals) =
            (clauses.iter().filter(|clause| clause.len() == 1).map(|unit| unit[0]), FxHashSet::default());
        for conjunct in collect_conjuncts(&self.graph, units, &mut true_signals, |_| true) {
            clauses.extend(self.graph.operands(conjunct.node()).map(|[left, right]| vec![!left, !right]));
            // A conjunct that is a gate is inverted, so the multiplexer's output is false.
            if let Some([select, then, otherwise]) = self.graph.as_multiplexer(conjunct.node()) {
                clauses.extend([vec![!select, !then], vec![select, !otherwise]]);
            }
        }
        clauses.extend(true_signals.into_iter().map(|signal| vec![signal]));
        clauses
    }

    /// Rebuilds the graph with each node replaced by its representative. A replaced gate leaves the premise
    /// that its own function equals the representative.
    fn substitute_equalities(&mut self) {
        let premises = self.expand_premises();
        let in_cone = self.graph.cone(premises.iter().chain(&self.goals).flatten().copied());
        let (representatives, other_premises) = extract_equalities(&self.graph, &premises);
        let (mut builder, mut images) = (Builder::with_leaves_of(&self.graph), self.graph.table(Signal::FALSE));
        let mut premises = Vec::new();
        for node in self.graph.nodes().filter(|&node| in_cone[node]) {
            let get_image = |signal: Signal| images[signal.node()] ^ signal.is_inverted();
            let operands = self.graph.operands(node);
            let function =
                operands.map_or(node.signal(), |[left, right]| builder.and(get_image(left), get_image(right)));
            let image = representatives[node].map_or(function, get_image);
            if function != image && operands.is_some() {
                premises.extend([vec![function, !image], vec![!function, image]]);
            }
            images[node] = image;
        }
        let map_clause =
            |clause: &Clause| clause.iter().map(|&signal| images[signal.node()] ^ signal.is_inverted()).collect();
        premises.extend(other_premises.iter().map(map_clause));
        let graph = builder.finish();
        premises.retain(|clause| !clause.contains(&Signal::TRUE));
        *self = Case {
            premises: normalise_clauses(&graph, &premises, &mut FxHashSet::default()),
            goals: self.goals.iter().map(map_clause).collect(),
            graph,
        };
    }

    /// The node that selects the most multiplexers and guards the most clauses.
    fn choose_split(&self) -> Option<Node> {
        const MIN_SCORE: usize = 4;
        let (graph, mut scores) = (&self.graph, self.graph.table(0));
        let in_cone = graph.cone(self.goals[0].iter().copied());
        for [select, then, otherwise] in
            graph.nodes().filter(|&node| in_cone[node]).filter_map(|node| graph.as_multiplexer(node))
        {
            scores[select.node()] += usize::from(then != !otherwise);
        }
        for clause in self.premises.iter().chain(&self.goals).filter(|clause| !clause.contains(&Signal::TRUE)) {
            let count_conjuncts =
                |&literal: &Signal| collect_conjuncts(graph, [literal], &mut FxHashSet::default(), |_| true).len();
            let conjunct_counts: Vec<usize> = clause.iter().map(count_conjuncts).collect();
            for (index, literal) in clause.iter().enumerate().filter(|(_, literal)| in_cone[literal.node()]) {
                let others = conjunct_counts[..index].iter().chain(&conjunct_counts[index + 1..]);
                scores[literal.node()] += others.max().copied().unwrap_or(0);
            }
        }
        graph.nodes().skip(1).max_by_key(|&node| scores[node]).filter(|&node| scores[node] >= MIN_SCORE)
    }
}

#[cfg(test)]
mod tests {
    use latchproof_btor::bits::multiply;

    use super::*;

    #[test]
    fn multipliers_with_guarded_equal_operands_are_merged() {
        const WIDTH: usize = 16;
        let mut builder = Builder::new(2 + 4 * WIDTH, 0);
        let inputs: Vec<Signal> = builder.graph().inputs().map(Node::signal).collect();
        let (guard, other_guard, words) = (inputs[0], inputs[1], Vec::from_iter(inputs[2..].chunks(WIDTH)));
        let products = [0, 2].map(|index| multiply(&mut builder, words[index], words[index + 1]));
        let encode_equality = |guard: Signal, left: &[Signal], right: &[Signal]| -> Vec<Clause> {
            let bit_pairs = left.iter().zip(right).rev();
            bit_pairs.flat_map(|(&left, &right)| [vec![!guard, left, !right], vec![!guard, !left, right]]).collect()
        };
        let premises =
            [encode_equality(guard, words[0], words[2]), encode_equality(guard, words[1], words[3])].concat();
        let goals = [guard, other_guard].map(|guard| encode_equality(guard, &products[0], &products[1])).concat();
        let is_proved = prove_by_cases(builder.graph(), &premises, &goals, 2_000, &Stop::default());
        assert_eq!(is_proved, [[true; 2 * WIDTH], [false; 2 * WIDTH]].concat());
    }
}
