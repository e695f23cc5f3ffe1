//! General-purpose solvers behind the [`Solver`] trait.

use latchproof_engine::{Stop, Work};

use crate::cadical::Cadical;
use crate::cdcl::CdclSolver;
use crate::cnf_solver::CnfSolver;
use crate::proof::{Recorder, SharedRecorder};
use crate::varisat::Varisat;
use crate::{
    ClauseGroup, ClauseId, ClauseSource, GateDefinitions, Literal, PerVariable, ProofProducingSolver, Query,
    ResolutionProof, SolveResult, Solver, Variable,
};

/// Implements [`Solver`] on a general-purpose solver. It loads cones on demand, and gives each clause group an
/// activation literal that implies those of all higher groups.
pub struct CnfSolverAdapter {
    backend: Box<dyn CnfSolver>,
    recorder: Option<SharedRecorder>,
    /// The backend's variable for each variable that has been loaded.
    backend_variables: PerVariable<Option<Variable>>,
    variable_count: usize,
    activation_literals: Vec<Literal>,
    /// The literals of each clause that can still be promoted, by [`ClauseId`].
    clauses: Vec<Vec<Literal>>,
    last_group: ClauseGroup,
}

impl CnfSolverAdapter {
    /// The built-in CDCL solver for long queries. It produces no proof.
    pub fn cdcl(stop: Stop) -> CnfSolverAdapter {
        CnfSolverAdapter::new(Box::new(CdclSolver::new(stop)), None)
    }

    /// varisat. It ignores budgets. Only with `with_proof` can it serve as a [`ProofProducingSolver`].
    pub fn varisat(stop: Stop, with_proof: bool) -> CnfSolverAdapter {
        let recorder = with_proof.then(SharedRecorder::default);
        CnfSolverAdapter::new(Box::new(Varisat::new(stop, recorder.clone())), recorder)
    }

    /// CaDiCaL. Only with `with_proof` can it serve as a [`ProofProducingSolver`].
    pub fn cadical(seed: u64, stop: Stop, with_proof: bool) -> CnfSolverAdapter {
        let recorder = with_proof.then(SharedRecorder::default);
        CnfSolverAdapter::new(Box::new(Cadical::new(seed, stop, recorder.clone())), recorder)
    }

    fn new(mut backend: Box<dyn CnfSolver>, recorder: Option<SharedRecorder>) -> CnfSolverAdapter {
        backend.add_clause(&[Literal::TRUE]);
        CnfSolverAdapter {
            backend,
            recorder,
            backend_variables: PerVariable::new(1, Some(Variable::new(0))),
            variable_count: 1,
            activation_literals: Vec::new(),
            clauses: Vec::new(),
            last_group: ClauseGroup::PERMANENT,
        }
    }

    fn new_variable(&mut self) -> Variable {
        self.variable_count += 1;
        Variable::new(self.variable_count - 1)
    }

    fn record(&self, update: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &self.recorder {
            update(&mut recorder.borrow_mut());
        }
    }

    fn to_backend(&self, literal: Literal) -> Option<Literal> {
        let variable = (*self.backend_variables.get(literal.variable())?)?;
        Some(variable.is(!literal.is_negated()))
    }

    /// Loads the cones of `literals` into the backend, and returns the corresponding backend literals.
    fn load_cones(&mut self, definitions: &GateDefinitions, literals: &[Literal]) -> Vec<Literal> {
        self.backend_variables.grow(definitions.variable_count(), None);
        let mut pending: Vec<Variable> = literals.iter().map(|literal| literal.variable()).collect();
        let mut cone = Vec::new();
        while let Some(variable) = pending.pop() {
            if self.backend_variables[variable].is_none() {
                self.backend_variables[variable] = Some(variable);
                cone.push(variable);
                pending.extend(definitions.fan_ins(variable));
            }
        }
        cone.sort_unstable();
        let mut buffer = Vec::new();
        for variable in cone {
            self.backend_variables[variable] = Some(self.new_variable());
            self.record(|recorder| {
                recorder.variables.push(variable);
                recorder.source = ClauseSource::Gate(variable);
            });
            definitions.for_each_clause(variable, &mut buffer, |clause| {
                clause.iter_mut().for_each(|literal| {
                    *literal = self.to_backend(*literal).expect("fan-ins are loaded before their gate")
                });
                self.backend.add_clause(clause);
            });
        }
        literals.iter().filter_map(|&literal| self.to_backend(literal)).collect()
    }

    fn get_activation_literal(&mut self, group: ClauseGroup) -> Literal {
        while self.activation_literals.len() <= group.0 as usize {
            let activation = self.new_variable().is(true);
            if let Some(&below) = self.activation_literals.last() {
                self.backend.add_clause(&[!below, activation]);
            }
            self.activation_literals.push(activation);
        }
        self.activation_literals[group.0 as usize]
    }
}

impl ProofProducingSolver for CnfSolverAdapter {
    fn with_proof<T>(&self, action: impl FnOnce(&ResolutionProof) -> T) -> T {
        action(&self.recorder.as_ref().expect("the solver must be created with `with_proof = true`").borrow().proof)
    }
}

impl Solver for CnfSolverAdapter {
    fn add_clause(&mut self, definitions: &GateDefinitions, clause: &[Literal], group: ClauseGroup) -> ClauseId {
        let id = ClauseId(self.clauses.len() as u32);
        let clause = self.load_cones(definitions, clause);
        self.clauses.push(clause);
        self.record(|recorder| recorder.source = ClauseSource::Original(id));
        self.promote_clause(id, group);
        id
    }

    fn promote_clause(&mut self, id: ClauseId, group: ClauseGroup) {
        let mut clause = self.clauses[id.0 as usize].clone();
        if group == ClauseGroup::PERMANENT {
            self.release_clause(id);
        } else {
            clause.push(!self.get_activation_literal(group));
        }
        self.backend.add_clause(&clause);
    }

    fn release_clause(&mut self, id: ClauseId) {
        self.clauses[id.0 as usize] = Vec::new();
    }

    fn solve(&mut self, definitions: &GateDefinitions, query: &Query) -> SolveResult {
        self.last_group = query.group;
        let mut assumptions = self.load_cones(definitions, query.assumptions);
        if query.group != ClauseGroup::PERMANENT {
            assumptions.insert(0, self.get_activation_literal(query.group));
        }
        let temporary = query.temporary.map(|clause| (self.load_cones(definitions, clause), self.new_variable()));
        let temporary = temporary.as_ref().map(|(clause, variable)| (clause.as_slice(), *variable));
        self.backend.solve(&assumptions, temporary, query.budget)
    }

    fn value(&self, literal: Literal) -> Option<bool> {
        self.backend.value(self.to_backend(literal)?)
    }

    fn for_each_true_literal(&self, visit: impl FnMut(Literal)) {
        let variables = (0..self.backend_variables.values().len()).map(Variable::new);
        variables.filter_map(|variable| Some(variable.is(self.value(variable.is(true))?))).for_each(visit);
    }

    fn in_core(&self, assumption: Literal) -> bool {
        self.to_backend(assumption).is_some_and(|to_backend| self.backend.in_core(to_backend))
    }

    fn core_group(&self) -> ClauseGroup {
        self.last_group
    }

    fn work(&self) -> Work {
        self.backend.work()
    }

    fn conflict_count(&self) -> u64 {
        self.backend.conflict_count()
    }

    fn memory(&self) -> usize {
        self.backend.memory() + self.recorder.as_ref().map_or(0, |recorder| recorder.borrow().proof.memory())
    }
}
