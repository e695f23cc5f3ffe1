//! Structural analysis of clauses over a graph.

use latchproof_aig::{Graph, Node, PerNode, Signal};
use latchproof_engine::Clause;
use rustc_hash::FxHashSet;

/// The leaves of the trees of uninverted and-gates at `roots`, in ascending order. Only the gates that
/// `should_expand` accepts are part of a tree, and signals in `visited` are skipped.
pub(crate) fn collect_conjuncts(
    graph: &Graph,
    roots: impl IntoIterator<Item = Signal>,
    visited: &mut FxHashSet<Signal>,
    mut should_expand: impl FnMut(Node) -> bool,
) -> Vec<Signal> {
    let (mut pending, mut conjuncts) = (Vec::from_iter(roots), Vec::new());
    while let Some(signal) = pending.pop() {
        if visited.insert(signal) {
            match graph.operands(signal.node()).filter(|_| !signal.is_inverted() && should_expand(signal.node())) {
                Some(operands) => pending.extend(operands),
                None => conjuncts.push(signal),
            }
        }
    }
    conjuncts.sort_unstable();
    conjuncts
}

/// Sorts each clause, splits unit clauses into their conjuncts and drops tautologies. Returns the clauses
/// that are not yet in `known_clauses`, and adds them to it.
pub(crate) fn normalise_clauses(
    graph: &Graph,
    clauses: &[Clause],
    known_clauses: &mut FxHashSet<Clause>,
) -> Vec<Clause> {
    let (mut normalised, mut visited) = (Vec::new(), FxHashSet::default());
    for clause in clauses {
        let mut clause = clause.clone();
        clause.sort_unstable();
        clause.dedup();
        clause.retain(|&signal| signal != Signal::FALSE);
        match clause[..] {
            [Signal::TRUE, ..] => {}
            _ if clause.windows(2).any(|pair| pair[0] == !pair[1]) => {}
            [unit] => normalised
                .extend(collect_conjuncts(graph, [unit], &mut visited, |_| true).into_iter().map(|unit| vec![unit])),
            _ => normalised.push(clause),
        }
    }
    normalised.retain(|clause| known_clauses.insert(clause.clone()));
    normalised
}

/// Splits `clauses` into equalities, as a union-find forest whose roots are the earliest nodes, and the rest.
pub(crate) fn extract_equalities(graph: &Graph, clauses: &[Clause]) -> (PerNode<Option<Signal>>, Vec<Clause>) {
    let sort_pair = |left: Signal, right: Signal| [left.min(right), left.max(right)];
    let binary_clauses: FxHashSet<[Signal; 2]> =
        clauses.iter().filter(|clause| clause.len() == 2).map(|pair| sort_pair(pair[0], pair[1])).collect();
    let mut representatives: PerNode<Option<Signal>> = graph.table(None);
    let find_representative = |representatives: &PerNode<Option<Signal>>, mut signal: Signal| {
        while let Some(earlier) = representatives[signal.node()] {
            signal = earlier ^ signal.is_inverted();
        }
        signal
    };
    let mut other_clauses = Vec::new();
    for clause in clauses {
        let equality = match clause[..] {
            [unit] => Some([unit, Signal::TRUE]),
            [left, right] if binary_clauses.contains(&sort_pair(!left, !right)) => Some([left, !right]),
            _ => None,
        };
        match equality.map(|pair| pair.map(|signal| find_representative(&representatives, signal))) {
            Some([left, right]) if left == right => {}
            Some([left, right]) if left != !right => {
                let [earlier, later] = sort_pair(left, right);
                representatives[later.node()] = Some(earlier ^ later.is_inverted());
            }
            _ => other_clauses.push(clause.clone()),
        }
    }
    (representatives, other_clauses)
}
