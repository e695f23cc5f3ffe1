//! Lifting: generalises the state of a model to a cube.
//!
//! Under the model's inputs, every state of the cube must satisfy the targets *and the constraints*. If the constraints
//! were assumed instead, the cube could include states that violate them, and a counterexample through such a state
//! would be invalid.

use latchproof_cnf::Encoding;
use latchproof_engine::Work;
use latchproof_sat::{GateDefinitions, Literal, PerLiteral, Query, SolveResult, Solver};

use crate::state::StateSpace;

/// The trade-off between the time of lifting and the size of the cube.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LiftMode {
    /// One backward pass over the circuit.
    Justification,
    /// The same pass, followed by two SAT queries whose cores drop further literals.
    UnsatCore,
}

pub(crate) struct LiftedCube {
    pub cube: Vec<Literal>,
    /// The required values of the inputs and of the invisible latches.
    pub inputs: Vec<Literal>,
}

pub(crate) struct Lifter<S> {
    /// Holds the circuit alone: no constraints and no lemmas.
    solver: S,
    /// For each literal, an estimate of the number of latches that justify it.
    costs: PerLiteral<f32>,
    is_needed: PerLiteral<bool>,
    needed: Vec<Literal>,
    work: Work,
}

impl<S: Solver> Lifter<S> {
    pub fn new(encoding: &Encoding, solver: S) -> Lifter<S> {
        let is_needed = PerLiteral::new(encoding.definitions.variable_count(), false);
        Lifter { solver, costs: estimate_costs(encoding), is_needed, needed: Vec::new(), work: 0 }
    }

    pub fn work(&self) -> Work {
        self.work + self.solver.work()
    }

    pub fn memory(&self) -> usize {
        self.solver.memory()
    }

    /// Lifts the state of `model`, in which all `targets` are true.
    pub fn lift(
        &mut self,
        encoding: &Encoding,
        state_space: &StateSpace,
        model: &S,
        targets: &[Literal],
        mode: LiftMode,
    ) -> LiftedCube {
        let goals = || targets.iter().chain(&encoding.constraints).copied();
        goals().for_each(|goal| self.mark_needed(goal));
        self.justify(&encoding.definitions, state_space, model);

        let mut lifted = LiftedCube { cube: Vec::new(), inputs: Vec::new() };
        for literal in self.needed.drain(..) {
            self.is_needed[literal] = false;
            if state_space.is_visible(literal.variable()) {
                lifted.cube.push(literal);
            } else if !encoding.definitions.is_gate(literal.variable()) && !literal.is_constant() {
                lifted.inputs.push(literal);
            }
        }
        if mode == LiftMode::UnsatCore {
            let negated_goals: Vec<Literal> = goals().map(|goal| !goal).collect();
            state_space.sort_most_active_first(&mut lifted.cube);
            // Cores prefer early literals, so a second one in the opposite order often drops more.
            for _ in 0..2 {
                self.shrink_to_core(&encoding.definitions, &negated_goals, &mut lifted);
                lifted.cube.reverse();
            }
        }
        lifted
    }

    fn mark_needed(&mut self, literal: Literal) {
        if !std::mem::replace(&mut self.is_needed[literal], true) {
            self.needed.push(literal);
        }
    }

    /// Traverses the circuit backwards from the needed literals, and marks one true literal of each definition clause.
    /// A clause with several true literals is deferred, since one of them often becomes needed in the meantime.
    fn justify(&mut self, definitions: &GateDefinitions, state_space: &StateSpace, model: &S) {
        let is_true = |literal: &Literal| model.value(*literal) == Some(true);
        let mut deferred: Vec<&[Literal]> = Vec::new();
        let mut justified_count = 0;
        loop {
            if let Some(&literal) = self.needed.get(justified_count) {
                justified_count += 1;
                if state_space.is_visible(literal.variable()) {
                    continue;
                }
                for clause in definitions.definition_clauses(literal) {
                    self.work += 4;
                    let mut candidates = clause.iter().copied().filter(is_true);
                    match (candidates.next(), candidates.next()) {
                        (Some(only), None) => self.mark_needed(only),
                        _ => deferred.push(clause),
                    }
                }
            } else if let Some(clause) = deferred.pop() {
                if !clause.iter().any(|&literal| self.is_needed[literal]) {
                    let rank =
                        |literal: &Literal| (self.costs[*literal].to_bits(), !state_space.activity(*literal).to_bits());
                    let best = clause.iter().copied().filter(is_true).min_by_key(rank);
                    self.mark_needed(best.expect("the model is justified"));
                }
            } else {
                return;
            }
        }
    }

    /// `inputs && cube && negated_goals` is unsatisfiable, where `negated_goals` is a clause. Keeps the cube's literals
    /// that are in the core.
    fn shrink_to_core(&mut self, definitions: &GateDefinitions, negated_goals: &[Literal], lifted: &mut LiftedCube) {
        let assumptions = [lifted.inputs.as_slice(), &lifted.cube].concat();
        let query = Query { temporary: Some(negated_goals), ..Query::new("lift", &assumptions) };
        if self.solver.solve(definitions, &query) == SolveResult::Unsatisfiable {
            lifted.cube.retain(|&literal| self.solver.in_core(literal));
        }
    }
}

fn estimate_costs(encoding: &Encoding) -> PerLiteral<f32> {
    let definitions = &encoding.definitions;
    let mut costs = PerLiteral::new(definitions.variable_count(), 0.0);
    for latch in &encoding.latches {
        (costs[latch.current], costs[!latch.current]) = (1.0, 1.0);
    }
    for gate in definitions.variables().filter(|&variable| definitions.is_gate(variable)) {
        for literal in [gate.is(true), gate.is(false)] {
            let cheapest =
                |clause: &[Literal]| clause.iter().map(|&candidate| costs[candidate]).fold(f32::INFINITY, f32::min);
            costs[literal] = definitions.definition_clauses(literal).map(cheapest).fold(0.0, |sum, cost| sum + cost);
        }
    }
    costs
}
