//! Shortens a lasso by replacing ranges of its steps with shorter paths between the same states.
//!
//! Some steps are *pinned* and never replaced: step 0, whose inputs the reset functions may read, the first step of the
//! loop, and one step of the loop for each acceptance signal. Every replacement therefore leaves a valid lasso.

use std::sync::Arc;

use latchproof_aig::{Circuit, Latch, Reset, Signal};
use latchproof_cnf::{Encoding, InitialState, Unroller};
use latchproof_engine::{Trace, Work};
use latchproof_sat::{ClauseGroup, GateDefinitions, Literal, Query, SolveResult, Solver, SolverFactory};
use rustc_hash::FxHashMap;

use crate::deletion::estimate_simulation_work;

/// The length of the replacement paths in successive passes.
const PATH_LENGTHS: [usize; 4] = [4, 16, 32, 2];
const ENCODING_WORK_PER_NODE: Work = 100;
/// The work limit of a query, per node and step of the path.
const QUERY_WORK_PER_NODE: Work = 100;

struct Step {
    state: Vec<bool>,
    inputs: Vec<bool>,
    is_pinned: bool,
}

/// Shortens `lasso`, whose loop makes each of `acceptance` true, within about `budget`. Returns the work done.
///
/// A trace that is not such a lasso is left unchanged.
pub fn shorten_lasso<S: Solver>(
    circuit: &Circuit,
    acceptance: &[Signal],
    lasso: &mut Trace,
    budget: Work,
    new_solver: &SolverFactory<S>,
) -> Work {
    let node_count = circuit.graph.node_count() as Work;
    let (mut work, mut encoding) = (0, None);
    for path_length in [0].into_iter().chain(PATH_LENGTHS).chain([0]) {
        let simulation_work = 2 * estimate_simulation_work(circuit, lasso);
        if work + simulation_work > budget {
            break;
        }
        work += simulation_work;
        let Some(mut steps) = simulate_lasso(circuit, acceptance, lasso) else { break };
        steps = remove_cycles(steps);
        let setup_work = ENCODING_WORK_PER_NODE * node_count * path_length as Work;
        if (1..steps.len() / 2).contains(&path_length) && work + 2 * setup_work < budget {
            let encoding = encoding.get_or_insert_with(|| Arc::new(encode_transition_relation(circuit)));
            let mut finder = PathFinder::new(encoding.clone(), path_length, new_solver());
            steps = replace_ranges(steps, &mut finder, (budget - work) / 2);
            work += finder.get_work();
        }
        steps.pop();
        lasso.inputs = steps.into_iter().map(|step| step.inputs).collect();
    }
    work
}

/// Returns the steps of the shortest prefix of `lasso` that is a lasso, followed by a pinned step with the final state.
fn simulate_lasso(circuit: &Circuit, acceptance: &[Signal], lasso: &Trace) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let mut first_visits = FxHashMap::from_iter([(lasso.initial.clone(), 0)]);
    let mut last_accepting_steps = vec![None; acceptance.len()];
    let (mut state, mut loop_start) = (lasso.initial.clone(), None);
    lasso.replay(circuit, |index, values| {
        if loop_start.is_some() {
            return;
        }
        for (last, _) in last_accepting_steps.iter_mut().zip(acceptance).filter(|&(_, &signal)| values.bit(signal)) {
            *last = Some(index);
        }
        let next_state = circuit.latches.iter().map(|latch| values.bit(latch.next)).collect();
        let inputs = lasso.inputs[index].clone();
        steps.push(Step { state: std::mem::replace(&mut state, next_state), inputs, is_pinned: index == 0 });
        let first_visit = *first_visits.entry(state.clone()).or_insert(index + 1);
        if first_visit <= index && last_accepting_steps.iter().all(|&last| last >= Some(first_visit)) {
            loop_start = Some(first_visit);
        }
    });
    for index in last_accepting_steps.into_iter().flatten().chain([loop_start?]) {
        steps[index].is_pinned = true;
    }
    steps.push(Step { state, inputs: Vec::new(), is_pinned: true });
    Some(steps)
}

/// Removes each range of unpinned steps that ends in the state in which it starts.
fn remove_cycles(steps: Vec<Step>) -> Vec<Step> {
    let mut kept: Vec<Step> = Vec::new();
    let mut indices: FxHashMap<Vec<bool>, usize> = FxHashMap::default();
    for step in steps {
        if let Some(&index) = indices.get(&step.state) {
            kept.drain(index..).for_each(|removed| _ = indices.remove(&removed.state));
        }
        if step.is_pinned {
            indices.clear();
        } else {
            indices.insert(step.state.clone(), kept.len());
        }
        kept.push(step);
    }
    kept
}

/// Makes one pass over `steps`. The length of the next range doubles after a replacement and halves after a failure.
fn replace_ranges<S: Solver>(mut steps: Vec<Step>, finder: &mut PathFinder<S>, budget: Work) -> Vec<Step> {
    let min_length = finder.length + finder.length.div_ceil(2);
    let (mut start, mut length) = (0, 8 * finder.length);
    while start < steps.len() && finder.get_work() < budget {
        let available = steps[start..].iter().take(length).take_while(|step| !step.is_pinned).count();
        if available < min_length {
            start += available + 1;
        } else if let Some(path) = finder.find_path(&steps[start].state, &steps[start + available].state) {
            steps.splice(start..start + available, path);
            length = 2 * available;
        } else if available > min_length {
            length = (available / 2).max(min_length);
        } else {
            start += finder.length;
        }
    }
    steps
}

fn encode_transition_relation(circuit: &Circuit) -> Encoding {
    let latches = circuit.latches.iter().map(|latch| Latch { next: latch.next, reset: Reset::Free }).collect();
    let (graph, constraints) = (circuit.graph.clone(), circuit.constraints.clone());
    Encoding::new(Arc::new(Circuit { graph, latches, constraints, ..Circuit::default() }))
}

/// Finds paths of exactly `length` steps between given states.
struct PathFinder<S> {
    circuit: Arc<Circuit>,
    length: usize,
    solver: S,
    unroller: Unroller,
    definitions: GateDefinitions,
    /// The literals of the latches in each step from 0 to `length`.
    states: Vec<Vec<Literal>>,
    query_budget: Work,
    /// The work that neither the solver nor the unroller counts.
    work: Work,
}

impl<S: Solver> PathFinder<S> {
    fn new(encoding: Arc<Encoding>, length: usize, mut solver: S) -> PathFinder<S> {
        let mut unroller = Unroller::new(encoding.clone(), InitialState::Unconstrained);
        let (mut definitions, mut states) = (GateDefinitions::default(), Vec::new());
        let latches = Vec::from_iter(encoding.latches.iter().map(|latch| latch.current));
        for step in 0..=length {
            states.push(unroller.literals(&latches, step, &mut definitions));
            for &constraint in encoding.constraints.iter().filter(|_| step < length) {
                let constraint = unroller.literal(constraint, step, &mut definitions);
                solver.add_clause(&definitions, &[constraint], ClauseGroup::PERMANENT);
            }
        }
        let query_budget = QUERY_WORK_PER_NODE * (length * encoding.circuit.graph.node_count()) as Work;
        PathFinder {
            circuit: encoding.circuit.clone(),
            length,
            solver,
            unroller,
            definitions,
            states,
            query_budget,
            work: 0,
        }
    }

    fn get_work(&self) -> Work {
        self.work + self.solver.work() + self.unroller.work()
    }

    fn find_path(&mut self, source: &[bool], target: &[bool]) -> Option<Vec<Step>> {
        let values = self.states[0].iter().zip(source).chain(self.states[self.length].iter().zip(target));
        let assumptions = Vec::from_iter(values.map(|(&literal, &value)| literal ^ !value));
        let query = Query { budget: self.query_budget, ..Query::new("shortcut", &assumptions) };
        self.work += 100;
        if self.solver.solve(&self.definitions, &query) != SolveResult::Satisfiable {
            return None;
        }
        let mut path = self.unroller.trace(self.length, |literal| self.solver.value(literal));
        path.initial = source.to_vec();
        let (circuit, mut steps) = (&self.circuit, Vec::new());
        self.work += estimate_simulation_work(circuit, &path);
        path.replay(circuit, |index, values| {
            let state = circuit.graph.latches().map(|latch| values.bit(latch.signal())).collect();
            steps.push(Step { state, inputs: path.inputs[index].clone(), is_pinned: false });
        });
        Some(steps)
    }
}
