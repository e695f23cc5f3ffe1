//! Reducing a small inductive set of facts to those that a reader needs.

use latchproof_aig::{Circuit, Graph, Signal};
use latchproof_engine::Work;
use latchproof_sat::Solver;
use rustc_hash::FxHashSet;

use crate::domain::{Fact, FactKind};
use crate::formula::{Condition, Formula};
use crate::solving::{Decision, GraphSolver};

/// A larger invariant is not read line by line.
const MAX_FACT_COUNT: usize = 40;
const QUERY_BUDGET: Work = 2_000_000;
const TOTAL_BUDGET: Work = 15_000_000;

/// A subset of `facts` that is inductive and implies the properties among them, and the work that it took.
/// `get_premises` gives the facts that are known to imply a fact in the next step.
pub(crate) fn minimise_facts<'a, S: Solver>(
    circuit: &Circuit,
    graph: &Graph,
    mut facts: Vec<Fact>,
    get_premises: impl Fn(Signal) -> &'a [Signal],
    solver: S,
) -> (Vec<Fact>, Work) {
    if facts.len() > MAX_FACT_COUNT {
        return (facts, 0);
    }
    let mut formula = Formula::new(circuit, graph, Condition::Consecution);
    let mut solver = GraphSolver::new(solver, formula.graph(), &mut fastrand::Rng::with_seed(0));
    // Drops premises one by one, the bit-level ones first. Gives nothing unless `violation` has been refuted.
    let mut shrink_premises = |formula: &mut Formula, violation: Signal, mut premises: Vec<Signal>| {
        let mut is_refuted = |premises: &[Signal]| {
            let copies = Vec::from_iter(premises.iter().map(|&premise| formula.copy_premise(premise)));
            let is_affordable = solver.work() < TOTAL_BUDGET;
            is_affordable
                && matches!(
                    solver.decide(formula.graph(), violation, &copies, QUERY_BUDGET),
                    Decision::Unsatisfiable(_)
                )
        };
        is_refuted(&premises).then(|| {
            for premise in premises.clone() {
                let others = Vec::from_iter(premises.iter().copied().filter(|&other| other != premise));
                if is_refuted(&others) {
                    premises = others;
                }
            }
            premises
        })
    };

    facts.sort_by_key(|fact| fact.kind);
    let (properties, lemmas) = facts.split_at(facts.partition_point(|fact| fact.kind == FactKind::Property));
    let mut pending = Vec::new();
    for property in properties {
        // A property that the other facts imply in the same step need not be stated.
        let violation = !formula.copy_premise(property.signal);
        let premises = shrink_premises(&mut formula, violation, lemmas.iter().map(|fact| fact.signal).collect());
        pending.extend(premises.unwrap_or(vec![property.signal]));
    }
    let mut needed = FxHashSet::default();
    while let Some(fact) = pending.pop() {
        if needed.insert(fact) {
            let premises = Vec::from_iter(
                facts.iter().map(|fact| fact.signal).filter(|signal| get_premises(fact).contains(signal)),
            );
            let violation = !formula.copy_goal(fact);
            let shrunk = (premises.len() > 1).then(|| shrink_premises(&mut formula, violation, premises.clone()));
            pending.extend(shrunk.flatten().unwrap_or(premises));
        }
    }
    facts.retain(|fact| needed.contains(&fact.signal));
    (facts, solver.work())
}
