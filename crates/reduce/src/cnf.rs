//! Converting an invariant to CNF over inputs and latches by distribution, where that yields few clauses.

use latchproof_aig::{PerNode, Signal};
use latchproof_engine::{Clause, Invariant};

/// An invariant with more gates has come from sweeping or from interpolation on a large circuit, and
/// is not converted.
const MAX_GATE_COUNT: usize = 2000;
const MAX_CLAUSE_COUNT: usize = 128;
const MAX_PRODUCT_COUNT: usize = 256;

/// Sorted clauses of which none subsumes another, or `None` beyond `MAX_CLAUSE_COUNT` or `MAX_PRODUCT_COUNT`.
type Cnf = Option<Vec<Clause>>;

/// An equivalent invariant. A clause whose CNF would be too large is kept as it is.
pub fn to_cnf(invariant: &Invariant) -> Invariant {
    let graph = &invariant.graph;
    if !(1..=MAX_GATE_COUNT).contains(&graph.gate_count()) {
        return invariant.clone();
    }
    let mut node_cnfs: PerNode<Option<Box<[Cnf; 2]>>> = graph.table(None);
    let get_cnf = |node_cnfs: &PerNode<Option<Box<[Cnf; 2]>>>, signal: Signal| match &node_cnfs[signal.node()] {
        Some(polarities) => polarities[usize::from(signal.is_inverted())].clone(),
        None => Some(vec![vec![signal]]),
    };
    for (gate, [left, right]) in graph.gates() {
        let when_true = get_cnf(&node_cnfs, left)
            .zip(get_cnf(&node_cnfs, right))
            .and_then(|(left, right)| remove_subsumed_clauses([left, right].concat()));
        node_cnfs[gate] =
            Some(Box::new([when_true, distribute_or(get_cnf(&node_cnfs, !left), get_cnf(&node_cnfs, !right))]));
    }
    let mut clauses = Vec::new();
    for clause in &invariant.clauses {
        let cnf = clause
            .iter()
            .try_fold(vec![Vec::new()], |product, &signal| distribute_or(Some(product), get_cnf(&node_cnfs, signal)));
        clauses.extend(cnf.unwrap_or_else(|| vec![clause.clone()]));
    }
    clauses.sort_unstable();
    clauses.dedup();
    Invariant { induction: invariant.induction, ..Invariant::new(graph, &clauses) }
}

fn distribute_or(left: Cnf, right: Cnf) -> Cnf {
    let (left, right) = left.zip(right).filter(|(left, right)| left.len() * right.len() <= MAX_PRODUCT_COUNT)?;
    let joined = left.iter().flat_map(|first| right.iter().map(move |second| [first.as_slice(), second].concat()));
    let normalise_clause = |mut clause: Clause| {
        clause.sort_unstable();
        clause.dedup();
        clause.windows(2).all(|pair| pair[0] != !pair[1]).then_some(clause)
    };
    remove_subsumed_clauses(joined.filter_map(normalise_clause).collect())
}

fn remove_subsumed_clauses(mut clauses: Vec<Clause>) -> Cnf {
    clauses.sort_by_key(Vec::len);
    let mut kept: Vec<Clause> = Vec::new();
    for clause in clauses {
        if !kept.iter().any(|shorter| shorter.iter().all(|signal| clause.binary_search(signal).is_ok())) {
            kept.push(clause);
        }
        if kept.len() > MAX_CLAUSE_COUNT {
            return None;
        }
    }
    Some(kept)
}
