//! A CDCL solver for millions of small queries about one circuit. It differs from a general solver in three ways.
//!
//! - **Domain restriction** (`domain`). Gates outside the query's cone of influence are neither loaded nor propagated.
//! - **Justification** (`justify`). Decisions only justify the values of assigned gates. Every other free variable
//!   keeps its default value, so a satisfiable query assigns a small part of the circuit.
//! - **Clause groups without activation literals** (`clauses`). Each clause stores its group, propagation skips
//!   disabled clauses, and a learnt clause gets the minimum group of its antecedents.
//!
//! Only justification declares a query satisfiable, and it reads the clauses directly. Incomplete propagation can
//! therefore cost time, but not soundness.

mod analyse;
mod clauses;
mod domain;
mod justify;
mod order;
mod propagate;
mod search;
mod simplify;
mod trail;

use latchproof_engine::{Stop, Work};

use self::analyse::Analysis;
use self::clauses::{ClauseKind, Clauses};
use self::domain::Domain;
use self::order::VsidsOrder;
use self::trail::{Reason, Trail, Value};
use crate::literal::normalise;
use crate::{ClauseGroup, ClauseId, GateDefinitions, Literal, Query, SolveResult, Solver};

/// The parameters of a [`CircuitSolver`]. Tests lower them so that small inputs reach restarts, garbage collection and
/// cache eviction.
#[derive(Clone, Copy, Debug)]
pub struct CircuitSolverOptions {
    /// The conflicts in one unit of the Luby restart sequence.
    pub restart_interval: u64,
    /// The minimum number of learnt clauses that a reduction keeps.
    pub min_learnt_limit: usize,
    /// The minimum work between two garbage collections, as a multiple of the cost of one.
    pub gc_interval: Work,
    /// The capacity of the cone cache, in 64-bit words.
    pub cone_cache_words: usize,
}

impl Default for CircuitSolverOptions {
    fn default() -> CircuitSolverOptions {
        CircuitSolverOptions {
            restart_interval: 100,
            min_learnt_limit: 300,
            gc_interval: 10,
            cone_cache_words: 1 << 21,
        }
    }
}

/// The solver that PDR, induction and the reductions run on.
pub struct CircuitSolver {
    options: CircuitSolverOptions,
    stop: Stop,
    trail: Trail,
    clauses: Clauses,
    domain: Domain,
    order: VsidsOrder,
    analysis: Analysis,
    /// The group of the current query.
    group: ClauseGroup,
    /// Whether there is a conflict at the root level, so that every query is unsatisfiable.
    is_inconsistent: bool,
    /// Root-level literals that need justification: those implied by neither their fan-ins nor their default.
    root_goals: Vec<Literal>,
    buffer: Vec<Literal>,
    /// The index at which a replacement watch was last found in a long clause.
    saved_watch_index: usize,
    work: Work,
    work_at_last_gc: Work,
    /// Also the timestamp of a learnt clause's last use.
    conflict_count: u64,
}

impl CircuitSolver {
    /// A solver without clauses.
    pub fn new(options: CircuitSolverOptions, stop: Stop) -> CircuitSolver {
        let mut solver = CircuitSolver {
            options,
            stop,
            trail: Trail::default(),
            clauses: Clauses::default(),
            domain: Domain::new(options.cone_cache_words),
            order: VsidsOrder::default(),
            analysis: Analysis::default(),
            group: ClauseGroup::PERMANENT,
            is_inconsistent: false,
            root_goals: Vec::new(),
            buffer: Vec::new(),
            saved_watch_index: 0,
            work: 0,
            work_at_last_gc: 0,
            conflict_count: 0,
        };
        let constant_only = GateDefinitions::default();
        solver.reserve_variables(&constant_only, &[]);
        solver.trail.assign(Literal::TRUE, Reason::NONE);
        solver
    }

    /// Ends the previous query, and grows the tables to the size of `definitions`, which must define all `literals`.
    fn reserve_variables<'a>(
        &mut self,
        definitions: &GateDefinitions,
        literals: impl IntoIterator<Item = &'a Literal>,
    ) {
        self.end_query();
        let variable_count = definitions.variable_count();
        assert!(
            literals.into_iter().all(|literal| literal.variable().index() < variable_count),
            "a literal's variable is not among the {variable_count} defined"
        );
        if variable_count > self.trail.variable_count() {
            self.trail.grow(variable_count);
            self.clauses.grow(variable_count);
            self.domain.grow(definitions);
            self.order.grow(definitions);
            self.analysis.grow(variable_count);
        }
    }
}

impl Solver for CircuitSolver {
    fn add_clause(&mut self, definitions: &GateDefinitions, clause: &[Literal], group: ClauseGroup) -> ClauseId {
        self.reserve_variables(definitions, clause);
        let id = self.clauses.new_id();
        self.work += self.domain.add_permanent_cones(definitions, clause);
        let mut buffer = std::mem::take(&mut self.buffer);
        if normalise(clause, &mut buffer) {
            self.insert_clause(definitions, &mut buffer, group, ClauseKind::Original, id.0);
        }
        self.buffer = buffer;
        id
    }

    fn promote_clause(&mut self, clause: ClauseId, group: ClauseGroup) {
        self.end_query();
        self.clauses.promote_clause(clause, group);
    }

    fn release_clause(&mut self, clause: ClauseId) {
        self.end_query();
        self.clauses.release_clause(clause);
    }

    fn solve(&mut self, definitions: &GateDefinitions, query: &Query) -> SolveResult {
        self.reserve_variables(definitions, query.assumptions.iter().chain(query.temporary.unwrap_or_default()));
        if self.stop.is_requested() {
            return SolveResult::Unknown;
        }
        self.search(definitions, query)
    }

    fn value(&self, literal: Literal) -> Option<bool> {
        match self.trail.values.get(literal)? {
            Value::False => Some(false),
            Value::Unassigned => None,
            Value::True => Some(true),
        }
    }

    fn for_each_true_literal(&self, visit: impl FnMut(Literal)) {
        self.trail.literals.iter().copied().for_each(visit);
    }

    fn in_core(&self, assumption: Literal) -> bool {
        self.analysis.in_core(assumption)
    }

    fn core_group(&self) -> ClauseGroup {
        self.analysis.core_group
    }

    fn work(&self) -> Work {
        self.work
    }

    fn memory(&self) -> usize {
        130 * self.trail.variable_count() + 12 * self.clauses.word_count() + self.domain.memory()
    }
}
