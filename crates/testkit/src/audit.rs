//! A solver wrapper that recomputes every answer, model and core from explicit sets.

use std::cell::RefCell;
use std::rc::Rc;

use latchproof::engine::Work;
use latchproof_reference::{Model, StateInputPair, States};
use latchproof_sat::{
    ClauseGroup, ClauseId, GateDefinitions, Literal, ProofProducingSolver, Query, ResolutionProof, SolveResult, Solver,
};

use crate::truth_tables::TruthTables;

/// A query that has been audited.
#[derive(Clone, Debug)]
pub struct AuditedQuery {
    /// What it was for.
    pub purpose: &'static str,
    /// Its clause group.
    pub group: ClauseGroup,
    /// Its assumptions.
    pub assumptions: Vec<Literal>,
    /// The first states that its clauses, the temporary one included, allow.
    pub from: States,
    /// The run that the model stands for, or else the core.
    pub result: Result<Vec<StateInputPair>, Vec<Literal>>,
}

/// What all the audited solvers of a run have seen.
#[derive(Debug, Default)]
pub struct Audit {
    /// The circuit that the variables' origins refer to. Without one, gates mean what their clauses say.
    pub model: Option<Model>,
    /// The queries whose results were correct.
    pub entries: Vec<AuditedQuery>,
    /// The queries that had too many free variables.
    pub skipped: usize,
    /// The first error. Every later query returns `Unknown`.
    pub error: Option<String>,
}

impl Audit {
    /// An audit for several solvers to share.
    pub fn shared(model: Option<Model>) -> Rc<RefCell<Audit>> {
        Rc::new(RefCell::new(Audit { model, ..Audit::default() }))
    }
}

/// A solver under an [`Audit`].
pub struct Audited<S> {
    solver: S,
    audit: Rc<RefCell<Audit>>,
    /// `None` for a clause that has been released.
    clauses: Vec<Option<(Vec<Literal>, ClauseGroup)>>,
    tables: Option<(usize, TruthTables)>,
}

impl<S: Solver> Audited<S> {
    /// Wraps a solver that has no clauses yet.
    pub fn new(solver: S, audit: &Rc<RefCell<Audit>>) -> Audited<S> {
        Audited { solver, audit: audit.clone(), clauses: Vec::new(), tables: None }
    }

    fn validate_result(
        &self,
        definitions: &GateDefinitions,
        tables: &TruthTables,
        query: &Query,
        answer: SolveResult,
    ) -> Result<AuditedQuery, &'static str> {
        let satisfying = |group: ClauseGroup, assumptions: &[Literal]| {
            let clauses =
                self.clauses.iter().flatten().filter(|(_, own)| *own >= group).map(|(clause, _)| clause.as_slice());
            tables.satisfying(clauses.chain(query.temporary).chain(assumptions.chunks(1)))
        };
        let is_empty = |set: &[u64]| set.iter().all(|&word| word == 0);
        let solutions = satisfying(query.group, query.assumptions);
        if is_empty(&solutions) != (answer == SolveResult::Unsatisfiable) {
            return Err("the answer is wrong");
        }
        let result = if answer == SolveResult::Satisfiable {
            let by_default =
                |variable| definitions.default_literal(variable).is_some_and(|default| !default.is_negated());
            let assignment = tables
                .assignment(|variable| self.solver.value(variable.is(true)).unwrap_or_else(|| by_default(variable)));
            if !TruthTables::has(&solutions, assignment) {
                return Err("the model is wrong");
            }
            Ok(tables.run(assignment))
        } else {
            let core: Vec<Literal> =
                query.assumptions.iter().copied().filter(|&literal| self.solver.in_core(literal)).collect();
            if self.solver.core_group() < query.group || !is_empty(&satisfying(self.solver.core_group(), &core)) {
                return Err("the core is wrong");
            }
            Err(core)
        };
        let from = TruthTables::members(&satisfying(query.group, &[]))
            .filter_map(|assignment| tables.first_state(assignment))
            .collect();
        Ok(AuditedQuery {
            purpose: query.purpose,
            group: query.group,
            assumptions: query.assumptions.to_vec(),
            from,
            result,
        })
    }
}

/// The methods of [`Solver`] that both wrappers pass on unchanged.
macro_rules! delegate_solver_methods {
    () => {
        fn for_each_true_literal(&self, visit: impl FnMut(Literal)) {
            self.solver.for_each_true_literal(visit);
        }

        fn core_group(&self) -> ClauseGroup {
            self.solver.core_group()
        }

        fn work(&self) -> Work {
            self.solver.work()
        }

        fn conflict_count(&self) -> u64 {
            self.solver.conflict_count()
        }

        fn memory(&self) -> usize {
            self.solver.memory()
        }
    };
}

impl<S: Solver> Solver for Audited<S> {
    fn add_clause(&mut self, definitions: &GateDefinitions, clause: &[Literal], group: ClauseGroup) -> ClauseId {
        self.clauses.push(Some((clause.to_vec(), group)));
        self.solver.add_clause(definitions, clause, group)
    }

    fn promote_clause(&mut self, clause: ClauseId, group: ClauseGroup) {
        self.clauses[clause.0 as usize].as_mut().expect("a released clause must not be promoted").1 = group;
        self.solver.promote_clause(clause, group);
    }

    fn release_clause(&mut self, clause: ClauseId) {
        self.clauses[clause.0 as usize] = None;
        self.solver.release_clause(clause);
    }

    fn solve(&mut self, definitions: &GateDefinitions, query: &Query) -> SolveResult {
        let mut audit = self.audit.borrow_mut();
        let answer = if audit.error.is_some() { SolveResult::Unknown } else { self.solver.solve(definitions, query) };
        if answer == SolveResult::Unknown {
            return answer;
        }
        if self.tables.as_ref().is_none_or(|(variables, _)| *variables != definitions.variable_count()) {
            self.tables = TruthTables::new(definitions, audit.model.as_ref())
                .map(|tables| (definitions.variable_count(), tables));
        }
        match self.tables.as_ref().map(|(_, tables)| self.validate_result(definitions, tables, query, answer)) {
            None => audit.skipped += 1,
            Some(Ok(entry)) => audit.entries.push(entry),
            Some(Err(fault)) => audit.error = Some(format!("query {}, {query:?}: {fault}", audit.entries.len())),
        }
        if audit.error.is_some() { SolveResult::Unknown } else { answer }
    }

    fn value(&self, literal: Literal) -> Option<bool> {
        self.solver.value(literal)
    }

    fn in_core(&self, assumption: Literal) -> bool {
        self.solver.in_core(assumption)
    }

    delegate_solver_methods!();
}

impl<S: ProofProducingSolver> ProofProducingSolver for Audited<S> {
    fn with_proof<T>(&self, action: impl FnOnce(&ResolutionProof) -> T) -> T {
        self.solver.with_proof(action)
    }
}

/// The fault that a [`FaultInjectingSolver`] injects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// It gives the opposite answer.
    WrongResult,
    /// It negates every value of the model, and leaves everything out of the core.
    CorruptEvidence,
}

/// A solver that returns one wrong result, to test that the audit detects it.
pub struct FaultInjectingSolver<S> {
    solver: S,
    fault: FaultKind,
    /// The number of queries before the fault, shared by all solvers of a run.
    countdown: Rc<RefCell<isize>>,
}

impl<S> FaultInjectingSolver<S> {
    /// Wraps a solver.
    pub fn new(solver: S, fault: FaultKind, countdown: &Rc<RefCell<isize>>) -> FaultInjectingSolver<S> {
        FaultInjectingSolver { solver, fault, countdown: countdown.clone() }
    }

    fn is_injecting(&self, fault: FaultKind) -> bool {
        self.fault == fault && *self.countdown.borrow() == -1
    }
}

impl<S: Solver> Solver for FaultInjectingSolver<S> {
    fn add_clause(&mut self, definitions: &GateDefinitions, clause: &[Literal], group: ClauseGroup) -> ClauseId {
        self.solver.add_clause(definitions, clause, group)
    }

    fn promote_clause(&mut self, clause: ClauseId, group: ClauseGroup) {
        self.solver.promote_clause(clause, group);
    }

    fn release_clause(&mut self, clause: ClauseId) {
        self.solver.release_clause(clause);
    }

    fn solve(&mut self, definitions: &GateDefinitions, query: &Query) -> SolveResult {
        let answer = self.solver.solve(definitions, query);
        *self.countdown.borrow_mut() -= isize::from(answer != SolveResult::Unknown);
        match answer {
            SolveResult::Satisfiable if self.is_injecting(FaultKind::WrongResult) => SolveResult::Unsatisfiable,
            SolveResult::Unsatisfiable if self.is_injecting(FaultKind::WrongResult) => SolveResult::Satisfiable,
            answer => answer,
        }
    }

    fn value(&self, literal: Literal) -> Option<bool> {
        self.solver.value(literal).map(|value| value != self.is_injecting(FaultKind::CorruptEvidence))
    }

    fn in_core(&self, assumption: Literal) -> bool {
        self.solver.in_core(assumption) && !self.is_injecting(FaultKind::CorruptEvidence)
    }

    delegate_solver_methods!();
}

impl<S: ProofProducingSolver> ProofProducingSolver for FaultInjectingSolver<S> {
    fn with_proof<T>(&self, action: impl FnOnce(&ResolutionProof) -> T) -> T {
        self.solver.with_proof(action)
    }
}
