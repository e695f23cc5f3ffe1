//! The three conditions of an inductive invariant.

use latchproof_aig::{Circuit, Graph, Signal, Simulator};
use latchproof_engine::{Clause, Invariant, Trace};

use crate::prover::{ProveResult, prove};
use crate::rejection::{Condition, Rejection};
use crate::resources::Resources;
use crate::unrolling::{CheckInstance, Unrolling};

/// The maximum number of nodes in the additional steps of a proof by K-induction.
const MAX_UNROLLED_NODES: usize = 1 << 30;
/// From this K on, the clauses that are inductive by themselves are checked once, and not in each of K steps.
const MIN_INDUCTION_FOR_LEMMAS: usize = 8;
/// The search for those clauses ends after this many counterexamples.
const MAX_HOUDINI_ROUNDS: usize = 32;

/// Checks that `invariant` proves that none of the `bad` signals of `circuit` is ever true.
pub fn check_invariant(
    circuit: &Circuit,
    invariant: &Invariant,
    bad: &[Signal],
    resources: &Resources,
) -> Result<(), Rejection> {
    check_conditions(circuit, invariant, bad, &Condition::ALL, resources)
}

/// Checks one of the conditions of [`check_invariant`].
pub fn check_condition(
    circuit: &Circuit,
    invariant: &Invariant,
    bad: &[Signal],
    condition: Condition,
    resources: &Resources,
) -> Result<(), Rejection> {
    check_conditions(circuit, invariant, bad, &[condition], resources)
}

fn check_conditions(
    circuit: &Circuit,
    invariant: &Invariant,
    bad: &[Signal],
    conditions: &[Condition],
    resources: &Resources,
) -> Result<(), Rejection> {
    check_dimensions(invariant, circuit.graph.input_count(), circuit.graph.latch_count())?;
    if invariant.induction < MIN_INDUCTION_FOR_LEMMAS || conditions == [Condition::ExcludesBad] {
        return prove_implications(circuit, invariant, 0, bad, conditions, resources);
    }
    let (reordered, lemma_count) = separate_lemmas(circuit, invariant, resources);
    prove_implications(circuit, &reordered, lemma_count, bad, conditions, resources)
}

/// Moves the clauses that form a 1-inductive invariant by themselves to the front, and returns their number.
/// They are found by Houdini: each counterexample to consecution removes the clauses that it violates.
fn separate_lemmas(circuit: &Circuit, invariant: &Invariant, resources: &Resources) -> (Invariant, usize) {
    let (mut lemmas, mut other_clauses) = (Invariant { induction: 1, ..invariant.clone() }, Vec::new());
    for _ in 0..MAX_HOUDINI_ROUNDS {
        let steps = match prove_implications(circuit, &lemmas, 0, &[], &Condition::ALL, resources) {
            Ok(()) => {
                let lemma_count = lemmas.clauses.len();
                lemmas.clauses.extend(other_clauses);
                return (Invariant { induction: invariant.induction, ..lemmas }, lemma_count);
            }
            Err(Rejection::Invariant { condition: Condition::ClosedUnderSteps, steps }) => steps,
            Err(_) => break,
        };
        let mut values = Simulator::new(&lemmas.graph);
        steps.replay(circuit, |_, step| {
            lemmas.graph.leaves().for_each(|leaf| values.set(leaf, step.word(leaf.signal())))
        });
        values.evaluate(&lemmas.graph);
        other_clauses.extend(lemmas.clauses.extract_if(.., |clause| !clause.iter().any(|&signal| values.bit(signal))));
    }
    (invariant.clone(), 0)
}

/// The first `lemma_count` clauses of `invariant` must have been proved to hold in every step.
fn prove_implications(
    circuit: &Circuit,
    invariant: &Invariant,
    lemma_count: usize,
    bad: &[Signal],
    conditions: &[Condition],
    resources: &Resources,
) -> Result<(), Rejection> {
    build_implications(circuit, invariant, lemma_count, bad, conditions, |implication| {
        match prove(implication.graph(), implication.premises, implication.goals, resources) {
            ProveResult::Proved => Ok(()),
            ProveResult::Refuted(values) => {
                Err(Rejection::Invariant { condition: implication.condition, steps: implication.steps(&values) })
            }
            ProveResult::Stopped => Err(Rejection::Stopped),
        }
    })
}

/// A part of a condition as a combinational formula: the premises must imply each goal.
pub struct Implication<'a> {
    /// The condition.
    pub condition: Condition,
    /// Clauses over the graph.
    pub premises: &'a [Clause],
    /// Clauses over the graph. One may fail only because an earlier one does.
    pub goals: &'a [Clause],
    unrolling: &'a Unrolling<'a>,
    model: &'a Graph,
}

impl Implication<'_> {
    /// The logic. It has inputs and no latches.
    pub fn graph(&self) -> &Graph {
        self.unrolling.graph()
    }

    /// The steps of the circuit that these values of the graph's inputs stand for.
    pub fn steps(&self, values: &[bool]) -> Trace {
        self.unrolling.extract_trace(self.model, values)
    }
}

/// Checks that `invariant` is over these numbers of inputs and latches, and that its K is positive.
pub(crate) fn check_dimensions(invariant: &Invariant, input_count: usize, latch_count: usize) -> Result<(), Rejection> {
    let actual = (invariant.graph.input_count(), invariant.graph.latch_count());
    if actual != (input_count, latch_count) {
        let (actual_inputs, actual_latches) = actual;
        return Err(Rejection::Mismatch(format!(
            "the invariant has {actual_inputs} inputs and {actual_latches} latches; expected {input_count} and {latch_count}"
        )));
    }
    if invariant.induction == 0 {
        return Err(Rejection::Mismatch("`induction` is 0; expected at least 1".into()));
    }
    Ok(())
}

/// Calls `visit` with implications that hold exactly when the conditions do, up to its first error.
pub fn for_each_implication(
    circuit: &Circuit,
    invariant: &Invariant,
    bad: &[Signal],
    conditions: &[Condition],
    visit: impl FnMut(Implication) -> Result<(), Rejection>,
) -> Result<(), Rejection> {
    build_implications(circuit, invariant, 0, bad, conditions, visit)
}

fn build_implications(
    circuit: &Circuit,
    invariant: &Invariant,
    lemma_count: usize,
    bad: &[Signal],
    conditions: &[Condition],
    mut visit: impl FnMut(Implication) -> Result<(), Rejection>,
) -> Result<(), Rejection> {
    let model = &circuit.graph;
    check_dimensions(invariant, model.input_count(), model.latch_count())?;
    let instance = CheckInstance::new(circuit, invariant, lemma_count, bad);
    let depth = invariant.induction;
    if instance.node_count().saturating_mul(depth - 1) > MAX_UNROLLED_NODES {
        return Err(Rejection::Mismatch(format!(
            "{depth} steps of this circuit have more than the limit of {MAX_UNROLLED_NODES} nodes"
        )));
    }

    if conditions.contains(&Condition::HoldsAtReset) {
        // A trace need not satisfy the constraints of later steps, so those cannot be premises. Each goal
        // and lemma is guarded by the constraints up to its own step.
        let (mut unrolling, mut goals) = (Unrolling::from_reset(&instance, depth), Vec::new());
        let first = unrolling.append_step();
        let mut constraints_hold = Signal::TRUE;
        let mut premises = [first.constraints, first.lemmas].concat();
        goals.extend(first.invariant);
        for _ in 1..depth {
            let step = unrolling.append_step();
            constraints_hold = unrolling.conjoin(constraints_hold, &step.constraints);
            let add_guard = |clause: Clause| [clause, vec![!constraints_hold]].concat();
            premises.extend(step.lemmas.into_iter().map(add_guard));
            goals.extend(step.invariant.into_iter().map(add_guard));
        }
        visit(Implication {
            condition: Condition::HoldsAtReset,
            premises: &premises,
            goals: &goals,
            unrolling: &unrolling,
            model,
        })?;
    }

    let (mut unrolling, mut premises) = (Unrolling::new(&instance, depth + 1), Vec::new());
    let mut step = unrolling.append_step();
    premises.append(&mut step.constraints);
    premises.append(&mut step.lemmas);
    premises.append(&mut step.invariant);
    if conditions.contains(&Condition::ExcludesBad) {
        let goals: Vec<Clause> = step.bad.iter().filter(|&&bad| bad != Signal::FALSE).map(|&bad| vec![!bad]).collect();
        visit(Implication {
            condition: Condition::ExcludesBad,
            premises: &premises,
            goals: &goals,
            unrolling: &unrolling,
            model,
        })?;
    }
    if conditions.contains(&Condition::ClosedUnderSteps) {
        for _ in 0..depth {
            premises.append(&mut step.invariant);
            step = unrolling.append_step();
            premises.append(&mut step.constraints);
            premises.append(&mut step.lemmas);
        }
        visit(Implication {
            condition: Condition::ClosedUnderSteps,
            premises: &premises,
            goals: &step.invariant,
            unrolling: &unrolling,
            model,
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use latchproof_aig::{Builder, Latch, Reset};

    use super::*;

    #[test]
    fn separating_lemmas_changes_no_result() {
        let (resources, mut result_counts) = (Resources::default(), [0, 0]);
        for seed in 0..1500 {
            let (mut random, mut builder) = (Rng::with_seed(seed), Builder::new(1, 4));
            let mut draw_signal =
                |builder: &Builder| Signal::from_code(random.u32(..2 * builder.graph().node_count() as u32));
            for _ in 0..6 {
                builder.and(draw_signal(&builder), draw_signal(&builder));
            }
            let latches =
                (0..4).map(|_| Latch { next: draw_signal(&builder), reset: Reset::To(Signal::FALSE) }).collect();
            let [constraint, left, right, first, second] = [(); 5].map(|()| draw_signal(&builder));
            let constraints = if seed % 2 == 0 { vec![constraint] } else { Vec::new() };
            let circuit = Circuit { graph: builder.finish(), latches, constraints, ..Circuit::default() };
            let clauses = [vec![left, !right], vec![!left, right], vec![first, second]];
            let invariant = Invariant { induction: 3, ..Invariant::new(&circuit.graph, &clauses) };
            let (reordered, lemma_count @ 1..) = separate_lemmas(&circuit, &invariant, &resources) else { continue };
            for condition in Condition::ALL {
                let [expected, actual] =
                    [(&invariant, 0), (&reordered, lemma_count)].map(|(invariant, lemma_count)| {
                        prove_implications(&circuit, invariant, lemma_count, &[first], &[condition], &resources).is_ok()
                    });
                assert_eq!(actual, expected, "seed {seed}: {condition:?}");
                result_counts[usize::from(expected)] += usize::from(condition != Condition::ExcludesBad);
            }
        }
        assert!(result_counts.iter().all(|&count| count > 30), "{result_counts:?}");
    }
}
