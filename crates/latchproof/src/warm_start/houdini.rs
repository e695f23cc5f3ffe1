//! Houdini (Flanagan and Leino, 2001): the largest inductive subset of some candidate invariants.
//!
//! Each round assumes the remaining candidates, and removes those that a counterexample violates. The base case comes
//! first, then the inductive step. Equivalences among the candidates are substituted into the unrolling (speculative
//! reduction, Mony et al., 2005), so that structural hashing proves most of those that came from sweeping.
//!
//! This module shares no code with the checker, which verifies its result.

use latchproof_aig::{Builder, Circuit, Node, NodeKind, PerNode, Signal, Translation};
use latchproof_cnf::LazyEncoder;
use latchproof_engine::{Candidates, Clause, Stop, Trace, Work};
use latchproof_sat::{
    CircuitSolver, CircuitSolverOptions, ClauseGroup, GateDefinitions, Literal, Query, SolveResult, Solver,
};
use rustc_hash::FxHashSet;

use crate::replay::find_first_true_steps;

const WORK_PER_UNROLLED_NODE: Work = 10;

/// The budget is exhausted, or a stop was requested.
pub(super) struct Interrupted;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Obligation {
    BaseCase,
    InductiveStep,
}

pub(super) struct Houdini<'a> {
    /// The model with the candidates' logic.
    circuit: Circuit,
    /// The distinct clauses of the candidates, with a signal that is true where each is violated.
    clauses: Vec<Clause>,
    violations: Vec<Signal>,
    /// For each clause, the candidates that have it.
    owners: Vec<Vec<usize>>,
    is_member: Vec<bool>,
    induction: usize,
    stop: &'a Stop,
    budget: Work,
    pub work: Work,
}

impl<'a> Houdini<'a> {
    pub fn new(model: &Circuit, candidates: &Candidates, budget: Work, stop: &'a Stop) -> Houdini<'a> {
        let mut builder = Builder::extending(model.graph.clone());
        let mut translation = Translation::by_position(&candidates.graph, &candidates.graph);
        let mut owners_by_clause = std::collections::BTreeMap::<Clause, Vec<usize>>::new();
        for (index, claim) in candidates.claims.iter().enumerate() {
            for clause in claim {
                let mut copy: Clause =
                    clause.iter().map(|&signal| translation.copy(&candidates.graph, signal, &mut builder)).collect();
                // In descending order, so that clauses are proved in the topological order of their last node.
                copy.sort_unstable_by(|left, right| right.cmp(left));
                copy.dedup();
                owners_by_clause.entry(copy).or_default().push(index);
            }
        }
        let (clauses, owners): (Vec<Clause>, _) = owners_by_clause.into_iter().unzip();
        let violations = clauses.iter().map(|clause| !builder.any(clause.iter().copied())).collect();
        let circuit = Circuit {
            graph: builder.finish(),
            latches: model.latches.clone(),
            constraints: model.constraints.clone(),
            ..Circuit::default()
        };
        let (is_member, induction) = (vec![true; candidates.claims.len()], candidates.induction);
        Houdini { circuit, clauses, violations, owners, is_member, induction, stop, budget, work: 0 }
    }

    /// For each candidate, whether it is in the subset.
    pub fn find_inductive_subset(&mut self) -> Result<Vec<bool>, Interrupted> {
        for obligation in [Obligation::BaseCase, Obligation::InductiveStep] {
            while !self.run_round(obligation)? {}
        }
        Ok(self.is_member.clone())
    }

    fn is_active(&self, clause_index: usize) -> bool {
        self.owners[clause_index].iter().any(|&candidate| self.is_member[candidate])
    }

    /// For each node, the earlier signal that an active unit clause or pair of binary clauses equates it with.
    fn find_representatives(&self, active: &[usize]) -> PerNode<Option<Signal>> {
        let clauses = active.iter().map(|&index| &self.clauses[index][..]);
        let binary: FxHashSet<&[Signal]> = clauses.clone().filter(|clause| clause.len() == 2).collect();
        let mut representatives = self.circuit.graph.table(None);
        for clause in clauses {
            let (later, earlier) = match *clause {
                [unit] => (unit, Signal::TRUE),
                [later, earlier] if binary.contains(&[!later, !earlier][..]) => (later, !earlier),
                _ => continue,
            };
            if later.node() > earlier.node() {
                representatives[later.node()].get_or_insert(earlier ^ later.is_inverted());
            }
        }
        representatives
    }

    /// Returns true if the candidates meet the obligation, and false if some have been removed.
    fn run_round(&mut self, obligation: Obligation) -> Result<bool, Interrupted> {
        let active = Vec::from_iter((0..self.clauses.len()).filter(|&index| self.is_active(index)));
        let representatives = self.find_representatives(&active);
        let step_count = self.induction.saturating_add(usize::from(obligation == Obligation::InductiveStep));
        let unrolling_work =
            (WORK_PER_UNROLLED_NODE * self.circuit.graph.node_count() as Work).saturating_mul(step_count as Work);
        if unrolling_work > self.budget.saturating_sub(self.work) {
            return Err(Interrupted);
        }
        self.work += unrolling_work;

        let mut unrolling = Unrolling::new(&self.circuit, step_count, obligation == Obligation::BaseCase, self.stop);
        let (previous_members, mut is_stable) = (self.is_member.clone(), true);
        for step in 0..step_count {
            let is_goal = obligation == Obligation::BaseCase || step + 1 == step_count;
            let equivalences = unrolling.push_step(&self.circuit, &representatives);
            let clauses = active.iter().map(|&index| (Some(index), unrolling.map_clause(&self.clauses[index])));
            let conditions = Vec::from_iter(equivalences.into_iter().map(|clause| (None, clause)).chain(clauses));
            for (index, clause) in conditions.into_iter().filter(|(_, clause)| !is_tautology(clause)) {
                if !is_goal {
                    unrolling.add_clause(&clause);
                } else if index.is_none_or(|index| self.is_active(index))
                    && let Some(trace) = self.find_violation(&mut unrolling, &clause)?
                {
                    self.remove_violated_candidates(&trace);
                    is_stable = false;
                }
            }
            if !is_stable {
                assert!(self.is_member != previous_members, "the first counterexample of a round violates a candidate");
                break;
            }
        }
        Ok(is_stable)
    }

    fn find_violation(&mut self, unrolling: &mut Unrolling, clause: &[Signal]) -> Result<Option<Trace>, Interrupted> {
        let assumptions = Vec::from_iter(unrolling.encode_clause(clause).into_iter().map(|literal| !literal));
        let budget = self.budget.checked_sub(self.work).filter(|_| !self.stop.is_requested()).ok_or(Interrupted)?;
        let initial_work = unrolling.solver.work();
        let result =
            unrolling.solver.solve(&unrolling.definitions, &Query { budget, ..Query::new("houdini", &assumptions) });
        self.work += unrolling.solver.work() - initial_work;
        match result {
            SolveResult::Unsatisfiable => Ok(None),
            SolveResult::Satisfiable => Ok(Some(unrolling.extract_trace())),
            SolveResult::Unknown => Err(Interrupted),
        }
    }

    fn remove_violated_candidates(&mut self, trace: &Trace) {
        self.work += (self.circuit.graph.node_count() * trace.inputs.len()) as Work;
        for (index, _) in find_first_true_steps(&self.circuit, trace, &self.violations) {
            std::mem::take(&mut self.owners[index]).into_iter().for_each(|candidate| self.is_member[candidate] = false);
        }
    }
}

fn is_tautology(clause: &[Signal]) -> bool {
    clause.contains(&Signal::TRUE) || matches!(*clause, [left, right] if left == !right)
}

/// Consecutive steps as one combinational formula, whose inputs are the first state and then each step's inputs.
struct Unrolling {
    builder: Builder,
    encoder: LazyEncoder,
    definitions: GateDefinitions,
    solver: CircuitSolver,
    from_reset: bool,
    initial_state: Vec<Signal>,
    inputs_by_step: Vec<Vec<Signal>>,
    /// The formula's signal for each node in the last step, with the representatives substituted.
    images: PerNode<Signal>,
}

impl Unrolling {
    fn new(circuit: &Circuit, step_count: usize, from_reset: bool, stop: &Stop) -> Unrolling {
        let graph = &circuit.graph;
        let builder = Builder::new(graph.latch_count() + step_count * graph.input_count(), 0);
        let get_initial_value = |(index, latch): (usize, &latchproof_aig::Latch)| {
            latch.reset.constant().filter(|_| from_reset).map_or(builder.graph().input(index), Signal::from)
        };
        Unrolling {
            initial_state: circuit.latches.iter().enumerate().map(get_initial_value).collect(),
            builder,
            encoder: LazyEncoder::default(),
            definitions: GateDefinitions::default(),
            solver: CircuitSolver::new(CircuitSolverOptions::default(), stop.clone()),
            from_reset,
            inputs_by_step: Vec::new(),
            images: graph.table(Signal::FALSE),
        }
    }

    fn map_signal(&self, signal: Signal) -> Signal {
        self.images[signal.node()] ^ signal.is_inverted()
    }

    fn map_clause(&self, clause: &[Signal]) -> Clause {
        clause.iter().map(|&signal| self.map_signal(signal)).collect()
    }

    fn encode_clause(&mut self, clause: &[Signal]) -> Vec<Literal> {
        clause.iter().map(|&signal| self.encoder.literal(self.builder.graph(), signal, &mut self.definitions)).collect()
    }

    fn add_clause(&mut self, clause: &[Signal]) {
        let literals = self.encode_clause(clause);
        self.solver.add_clause(&self.definitions, &literals, ClauseGroup::PERMANENT);
    }

    /// Appends a step with its constraints. Returns clauses that equate each substituted node with its representative.
    fn push_step(&mut self, circuit: &Circuit, representatives: &PerNode<Option<Signal>>) -> Vec<Clause> {
        let (graph, step) = (&circuit.graph, self.inputs_by_step.len());
        let first_input = graph.latch_count() + step * graph.input_count();
        let inputs =
            Vec::from_iter((0..graph.input_count()).map(|index| self.builder.graph().input(first_input + index)));
        let state = match step {
            0 => self.initial_state.clone(),
            _ => circuit.latches.iter().map(|latch| self.map_signal(latch.next)).collect(),
        };

        // The constraints and reset functions are copied without substitution: they must hold where a candidate fails.
        let mut exact = Translation::with_leaves(graph, inputs.iter().chain(&state).copied());
        for &constraint in &circuit.constraints {
            let constraint = exact.copy(graph, constraint, &mut self.builder);
            self.add_clause(&[constraint]);
        }
        let has_resets = step == 0 && self.from_reset;
        for (&value, latch) in
            state.iter().zip(&circuit.latches).filter(|(value, _)| has_resets && !value.is_constant())
        {
            if let Some(reset) = latch.reset.signal().map(|reset| exact.copy(graph, reset, &mut self.builder)) {
                self.add_clause(&[value, !reset]);
                self.add_clause(&[!value, reset]);
            }
        }

        let mut equivalences = Vec::new();
        for node in graph.nodes().filter(|&node| node != Node::CONSTANT) {
            let definition = match graph.kind(node) {
                NodeKind::Gate([left, right]) => self.builder.and(self.map_signal(left), self.map_signal(right)),
                NodeKind::Latch(index) => state[index],
                NodeKind::Input(index) => inputs[index],
                NodeKind::Constant => Signal::FALSE,
            };
            let image = representatives[node].map_or(definition, |representative| self.map_signal(representative));
            self.images[node] = image;
            if image != definition {
                equivalences.extend([vec![definition, !image], vec![!definition, image]]);
            }
        }
        self.inputs_by_step.push(inputs);
        equivalences
    }

    fn extract_trace(&self) -> Trace {
        let get_value = |&signal: &Signal| {
            self.encoder.get(signal).and_then(|literal| self.solver.value(literal)).unwrap_or(signal == Signal::TRUE)
        };
        Trace {
            initial: self.initial_state.iter().map(get_value).collect(),
            inputs: self.inputs_by_step.iter().map(|inputs| inputs.iter().map(get_value).collect()).collect(),
        }
    }
}
