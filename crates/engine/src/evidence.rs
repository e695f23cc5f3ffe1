//! The evidence for a verdict: a trace for a failure, an invariant for a proof.

use latchproof_aig::{Builder, Circuit, Graph, Signal, Simulator, Translation};

use crate::event_simulator::EventSimulator;

/// From this step on a replay is event-driven. Setting that up costs as much as tens of steps.
const FIRST_EVENT_DRIVEN_STEP: usize = 256;

/// A disjunction of signals.
pub type Clause = Vec<Signal>;

/// A run of a circuit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// The value of each latch in step 0.
    pub initial: Vec<bool>,
    /// For each step, the value of each input.
    pub inputs: Vec<Vec<bool>>,
}

impl Trace {
    /// A run of this many steps in which inputs and free latches are 0.
    pub fn idle(circuit: &Circuit, steps: usize) -> Trace {
        Trace {
            initial: circuit.latches.iter().map(|latch| latch.reset.constant() == Some(true)).collect(),
            inputs: vec![vec![false; circuit.graph.input_count()]; steps],
        }
    }

    /// Calls `visit` with the number and the values of each step.
    pub fn replay(&self, circuit: &Circuit, mut visit: impl FnMut(usize, &Simulator)) {
        let mut simulator = Simulator::new(&circuit.graph);
        simulator.set_all(circuit.graph.latches(), &self.initial);
        let mut event_simulator = None;
        for (step, inputs) in self.inputs.iter().enumerate() {
            if step >= FIRST_EVENT_DRIVEN_STEP {
                event_simulator.get_or_insert_with(|| EventSimulator::new(circuit)).advance(&mut simulator, inputs);
            } else {
                if step > 0 {
                    simulator.advance(circuit);
                }
                simulator.set_all(circuit.graph.inputs(), inputs);
                simulator.evaluate(&circuit.graph);
            }
            visit(step, &simulator);
        }
    }
}

/// A conjunction of clauses that holds in every step of every run.
///
/// It may read inputs, and applies only to steps that satisfy the constraints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invariant {
    /// The logic that the clauses read. It has the inputs and latches of the circuit.
    pub graph: Graph,
    /// The clauses.
    pub clauses: Vec<Clause>,
    /// The number of consecutive steps that imply the next one; 1 for plain induction.
    pub induction: usize,
}

impl Invariant {
    /// The invariant `true`, for a circuit with the leaves of `graph`.
    pub fn trivial(graph: &Graph) -> Invariant {
        Invariant::new(graph, &[])
    }

    /// A 1-inductive invariant whose `clauses` read `graph`. Only the gates in their cones are copied.
    pub fn new(graph: &Graph, clauses: &[Clause]) -> Invariant {
        let mut builder = Builder::with_leaves_of(graph);
        let clauses = copy_clauses(graph, clauses, &mut Translation::by_position(graph, graph), &mut builder);
        Invariant { graph: builder.finish(), clauses, induction: 1 }
    }

    /// The conjunction of invariants of a circuit with the leaves of `graph`.
    pub fn conjunction<'a>(graph: &Graph, parts: impl IntoIterator<Item = &'a Invariant>) -> Invariant {
        let mut builder = Builder::with_leaves_of(graph);
        let (mut clauses, mut induction) = (Vec::new(), 1);
        for part in parts {
            clauses.extend(part.copy(&mut Translation::by_position(&part.graph, graph), &mut builder));
            induction = induction.max(part.induction);
        }
        clauses.sort_unstable();
        clauses.dedup();
        Invariant { graph: builder.finish(), clauses, induction }
    }

    /// How many clauses and gates read each latch, by index.
    pub fn latch_usage(&self) -> Vec<usize> {
        let mut readers = self.graph.table(0);
        let of_gates = self.graph.gates().flat_map(|(_, operands)| operands);
        self.clauses.iter().flatten().copied().chain(of_gates).for_each(|signal| readers[signal.node()] += 1);
        self.graph.latches().map(|latch| readers[latch]).collect()
    }

    /// Copies the clauses into `target`, leaving out those that become true there.
    pub fn copy(&self, translation: &mut Translation, target: &mut Builder) -> Vec<Clause> {
        copy_clauses(&self.graph, &self.clauses, translation, target)
    }

    /// Copies the whole invariant into `target` as one signal.
    pub fn copy_as_signal(&self, translation: &mut Translation, target: &mut Builder) -> Signal {
        let clauses = self.copy(translation, target);
        let clauses: Vec<Signal> = clauses.into_iter().map(|clause| target.any(clause)).collect();
        target.all(clauses)
    }
}

/// Candidate invariants of a circuit, not yet proved.
#[derive(Clone, Debug)]
pub struct Candidates {
    /// The logic that the clauses read. It has the inputs and latches of the circuit.
    pub graph: Graph,
    /// The clauses of each claim.
    pub claims: Vec<Vec<Clause>>,
    /// The number of steps over which they are said to be inductive.
    pub induction: usize,
}

impl Candidates {
    /// The claims whose indices `is_selected` accepts, as one invariant.
    pub fn invariant(&self, is_selected: impl Fn(usize) -> bool) -> Invariant {
        let selected = self.claims.iter().enumerate().filter(|&(index, _)| is_selected(index));
        let clauses: Vec<Clause> = selected.flat_map(|(_, clauses)| clauses.clone()).collect();
        Invariant { induction: self.induction, ..Invariant::new(&self.graph, &clauses) }
    }
}

fn copy_clauses(
    source: &Graph,
    clauses: &[Clause],
    translation: &mut Translation,
    target: &mut Builder,
) -> Vec<Clause> {
    let copy_clause = |clause: &Clause| {
        let mut copy: Clause = clause.iter().map(|&signal| translation.copy(source, signal, target)).collect();
        copy.retain(|&signal| signal != Signal::FALSE);
        copy.sort_unstable();
        copy.dedup();
        let is_true = copy.first() == Some(&Signal::TRUE) || copy.windows(2).any(|pair| pair[0] == !pair[1]);
        (!is_true).then_some(copy)
    };
    clauses.iter().filter_map(copy_clause).collect()
}
