//! Proving that premises imply goals, where both are clauses over a combinational graph.
//!
//! Each goal is one SAT query, and a proved goal is a premise for the later ones. Four techniques keep the
//! queries small:
//!
//! 1. A goal that is a conjunction is split into its conjuncts, and goals that are premises are dropped.
//! 2. If there are many goals, they are first tried in small solvers: see [`local`].
//! 3. A query that exceeds its conflict limit is split on one of its literals that is a conjunction. An
//!    equality of words is thus proved bit by bit, from the least significant one.
//! 4. Further attempts with growing limits alternate with [`case_split`].

mod case_split;
mod local;
mod thresholds;

use std::collections::VecDeque;

use latchproof_aig::Graph;
use latchproof_engine::{Clause, Stop};
use rustc_hash::FxHashSet;

use self::case_split::prove_by_cases;
use self::local::discharge_locally;
use self::thresholds::{THRESHOLDS, Thresholds};
use crate::clauses::{collect_conjuncts, normalise_clauses};
use crate::resources::Resources;
use crate::solver::{GoalStatus, GraphSolver};

#[derive(Debug, PartialEq)]
pub(crate) enum ProveResult {
    Proved,
    /// Values of the graph's inputs under which the premises hold and some goal does not.
    Refuted(Vec<bool>),
    Stopped,
}

/// Whether `premises` imply every one of `goals`.
pub(crate) fn prove(graph: &Graph, premises: &[Clause], goals: &[Clause], resources: &Resources) -> ProveResult {
    prove_with_thresholds(graph, premises, goals, resources, THRESHOLDS)
}

fn prove_with_thresholds(
    graph: &Graph,
    premises: &[Clause],
    goals: &[Clause],
    resources: &Resources,
    thresholds: Thresholds,
) -> ProveResult {
    let mut known_clauses = FxHashSet::default();
    let [premises, goals] = [premises, goals].map(|clauses| normalise_clauses(graph, clauses, &mut known_clauses));
    let goals = discharge_locally(graph, &premises, goals, &resources.stop, thresholds);

    let thread_count = resources.threads.min(goals.len() / thresholds.min_goals_per_thread).max(1);
    let prove_share = |share: &[Clause]| prove_in_order(graph, &premises, share, &resources.stop, thresholds);
    let mut shares = goals.chunks(goals.len().div_ceil(thread_count).max(1));
    let Some(first_share) = shares.next() else { return ProveResult::Proved };
    std::thread::scope(|scope| {
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || prove_share(share))).collect();
        let other_results =
            threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let mut results = std::iter::once(prove_share(first_share)).chain(other_results);
        results.find(|result| *result != ProveResult::Proved).unwrap_or(ProveResult::Proved)
    })
}

fn prove_in_order(
    graph: &Graph,
    premises: &[Clause],
    goals: &[Clause],
    stop: &Stop,
    thresholds: Thresholds,
) -> ProveResult {
    let mut solver = GraphSolver::new(graph, stop);
    premises.iter().for_each(|premise| solver.add_clause(premise));
    // Each goal with whether it results from a split, after which it is not split again.
    let mut pending: VecDeque<(Clause, bool)> = goals.iter().map(|goal| (goal.clone(), false)).collect();
    let mut conflict_limit = thresholds.conflict_limit;
    // Case splitting is tried only when the limit exceeds that of its last failure.
    let mut failed_case_split_limit = -1;
    while let Some((goal, is_split)) = pending.pop_front() {
        if stop.is_requested() {
            return ProveResult::Stopped;
        }
        match solver.check_goal(&goal, Some(conflict_limit)) {
            GoalStatus::Implied => conflict_limit = thresholds.conflict_limit,
            GoalStatus::Refuted => return ProveResult::Refuted(solver.get_input_values()),
            GoalStatus::Unknown if !is_split => {
                split_goal(graph, &goal).into_iter().rev().for_each(|subgoal| pending.push_front((subgoal, true)))
            }
            GoalStatus::Unknown => {
                pending.push_front((goal, true));
                if conflict_limit > failed_case_split_limit {
                    let goals: Vec<Clause> = pending.iter().map(|(goal, _)| goal.clone()).collect();
                    let is_proved = prove_by_cases(graph, premises, &goals, conflict_limit, stop);
                    goals
                        .iter()
                        .zip(&is_proved)
                        .filter(|(_, is_proved)| **is_proved)
                        .for_each(|(goal, _)| solver.add_clause(goal));
                    let mut flags = is_proved.iter();
                    pending.retain(|_| flags.next() != Some(&true));
                    if is_proved[0] {
                        continue;
                    }
                    failed_case_split_limit = conflict_limit;
                }
                conflict_limit = conflict_limit.max(1).saturating_mul(4);
            }
        }
    }
    ProveResult::Proved
}

/// Clauses whose conjunction is `goal`: one for each conjunct of the literal that has the most.
fn split_goal(graph: &Graph, goal: &Clause) -> Vec<Clause> {
    let split_literal =
        |(index, &literal)| (index, collect_conjuncts(graph, [literal], &mut FxHashSet::default(), |_| true));
    let splits = goal.iter().enumerate().map(split_literal);
    let Some((index, conjuncts)) = splits.max_by_key(|(_, conjuncts)| conjuncts.len()) else {
        return vec![goal.clone()];
    };
    conjuncts.into_iter().map(|conjunct| [&goal[..index], &[conjunct], &goal[index + 1..]].concat()).collect()
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use latchproof_aig::{Builder, Signal, Simulator};

    use super::*;

    /// The 64 assignments of six inputs, one in each bit.
    const INPUT_PATTERNS: [u64; 6] = [
        0xaaaa_aaaa_aaaa_aaaa,
        0xcccc_cccc_cccc_cccc,
        0xf0f0_f0f0_f0f0_f0f0,
        0xff00_ff00_ff00_ff00,
        0xffff_0000_ffff_0000,
        0xffff_ffff_0000_0000,
    ];

    fn evaluate_clauses(graph: &Graph, input_words: impl IntoIterator<Item = u64>, clauses: &[Clause]) -> u64 {
        let mut simulator = Simulator::new(graph);
        graph.inputs().zip(input_words).for_each(|(input, word)| simulator.set(input, word));
        simulator.evaluate(graph);
        clauses.iter().fold(!0, |all, clause| all & clause.iter().fold(0, |any, &signal| any | simulator.word(signal)))
    }

    #[test]
    fn batches_splits_and_threads_agree_with_truth_tables() {
        let thresholds = Thresholds {
            min_goals_per_thread: 1,
            batch_size: 2,
            min_batch_count: 1,
            max_local_premise_size: 6,
            conflict_limit: 0,
        };
        let mut result_counts = [0, 0];
        for seed in 0..300 {
            let (mut random, mut builder) = (Rng::with_seed(seed), Builder::new(INPUT_PATTERNS.len(), 0));
            let draw_signal =
                |random: &mut Rng, graph: &Graph| Signal::from_code(random.u32(..2 * graph.node_count() as u32));
            for _ in 0..12 {
                let [first, second, third] = [(); 3].map(|()| draw_signal(&mut random, builder.graph()));
                builder.select(first, second, if random.bool() { third } else { !second });
            }
            let graph = &builder.finish();
            let mut clauses: Vec<Clause> =
                (0..40).map(|_| (0..random.usize(1..4)).map(|_| draw_signal(&mut random, graph)).collect()).collect();
            let premises = clauses.split_off(36);
            let premise_models = evaluate_clauses(graph, INPUT_PATTERNS, &premises);
            let (mut goals, invalid_goals): (Vec<Clause>, Vec<Clause>) = clauses.into_iter().partition(|goal| {
                premise_models & !evaluate_clauses(graph, INPUT_PATTERNS, std::slice::from_ref(goal)) == 0
            });
            let invalid_goal = invalid_goals.first().filter(|_| random.bool());
            invalid_goal.inspect(|&goal| goals.insert(random.usize(..=goals.len()), goal.clone()));

            let resources = Resources { threads: random.usize(1..4), ..Resources::default() };
            let is_proved = prove_by_cases(graph, &premises, &goals, 1 << 20, &resources.stop);
            assert!(
                goals.iter().zip(is_proved).all(|(goal, is_proved)| !is_proved || Some(goal) != invalid_goal),
                "seed {seed}"
            );
            match prove_with_thresholds(graph, &premises, &goals, &resources, thresholds) {
                ProveResult::Proved => assert_eq!(invalid_goal, None, "seed {seed}"),
                ProveResult::Refuted(values) => {
                    let holds =
                        |clauses| evaluate_clauses(graph, values.iter().map(|&value| value.into()), clauses) & 1 == 1;
                    assert!(holds(&premises) && !holds(&goals), "seed {seed}");
                }
                ProveResult::Stopped => panic!("seed {seed}"),
            }
            result_counts[usize::from(invalid_goal.is_some())] += 1;
        }
        assert!(result_counts.iter().all(|&count| count > 50), "{result_counts:?}");
    }
}
