//! A CDCL solver for the long queries of BMC.
//!
//! Unit propagation takes four fifths of such a query, so the data structures are built for it: binary and ternary
//! clauses are stored inline in the watch lists (`watches`). Decisions follow VMTF (`order`). Restarts and clause
//! database reduction use a clause's *glue* or LBD, the number of decision levels in it (Audemard and Simon, 2009).

mod analyse;
mod clauses;
mod order;
mod propagate;
mod search;
mod simplify;
mod trail;
mod watches;

use latchproof_engine::{Stop, Work};

use self::analyse::Analysis;
use self::clauses::{Arena, Glue};
use self::order::VmtfQueue;
use self::trail::{Reason, Trail};
use self::watches::Watches;
use crate::cnf_solver::CnfSolver;
use crate::literal::normalise;
use crate::{Literal, PerLiteral, SolveResult, Variable};

const WORK_PER_LITERAL: Work = 16;

pub(crate) struct CdclSolver {
    stop: Stop,
    trail: Trail,
    watches: Watches,
    arena: Arena,
    order: VmtfQueue,
    analysis: Analysis,
    /// Assumption `i` is the decision of level `i + 1`.
    assumptions: Vec<Literal>,
    /// The activation literal of the previous query's temporary clause.
    activation_literal: Option<Literal>,
    in_core: PerLiteral<bool>,
    is_inconsistent: bool,
    /// The fast and the slow moving average of the learnt clauses' glue.
    mean_glue: [f64; 2],
    conflict_count: u64,
    next_restart: u64,
    next_reduction: u64,
    buffer: Vec<Literal>,
    work: Work,
}

impl CdclSolver {
    pub fn new(stop: Stop) -> CdclSolver {
        let mut solver = CdclSolver {
            stop,
            trail: Trail::default(),
            watches: Watches::default(),
            arena: Arena::default(),
            order: VmtfQueue::default(),
            analysis: Analysis::default(),
            assumptions: Vec::new(),
            activation_literal: None,
            in_core: PerLiteral::default(),
            is_inconsistent: false,
            mean_glue: [0.0; 2],
            conflict_count: 0,
            next_restart: 0,
            next_reduction: simplify::FIRST_REDUCE_INTERVAL,
            buffer: Vec::new(),
            work: 0,
        };
        solver.reserve_variables(&[Literal::TRUE]);
        solver.trail.assign(Literal::TRUE, Reason::None);
        solver
    }

    /// Grows the tables to cover the variables of `literals`.
    fn reserve_variables(&mut self, literals: &[Literal]) {
        self.work += WORK_PER_LITERAL * literals.len() as Work;
        let variable_count = literals.iter().map(|literal| literal.variable().index() + 1).max().unwrap_or(0);
        if variable_count > self.trail.variable_count() {
            self.trail.grow(variable_count);
            self.watches.grow(variable_count);
            self.order.grow(variable_count);
            self.analysis.grow(variable_count);
            self.in_core.grow(variable_count, false);
        }
    }

    /// Stores `clause` and watches its first two literals. Returns it as a reason for the first.
    fn attach(&mut self, clause: &[Literal], glue: Glue) -> Reason {
        match *clause {
            [_] => Reason::None,
            [first, second] => {
                self.watches.push_short(first, [second, Literal::FALSE]);
                self.watches.push_short(second, [first, Literal::FALSE]);
                Reason::Short([second, Literal::FALSE])
            }
            [first, second, third] => {
                self.watches.push_short(first, [second, third]);
                self.watches.push_short(second, [third, first]);
                self.watches.push_short(third, [first, second]);
                Reason::Short([second, third])
            }
            _ => {
                let stored = self.arena.push(clause, glue);
                self.watches.push_long(clause[0], clause[1], stored);
                self.watches.push_long(clause[1], clause[0], stored);
                Reason::Long(stored)
            }
        }
    }
}

impl CnfSolver for CdclSolver {
    fn add_clause(&mut self, clause: &[Literal]) {
        self.reserve_variables(clause);
        self.backtrack(0);
        if clause.iter().any(|&literal| self.trail.is_true(literal)) {
            return;
        }
        let mut unassigned = std::mem::take(&mut self.buffer);
        let is_needed = normalise(clause, &mut unassigned);
        unassigned.retain(|&literal| !self.trail.is_false(literal));
        match unassigned[..] {
            _ if !is_needed => {}
            [] => self.is_inconsistent = true,
            [unit] => {
                self.trail.assign(unit, Reason::None);
                self.is_inconsistent |= self.propagate().is_some();
            }
            _ => drop(self.attach(&unassigned, Glue::ORIGINAL)),
        }
        self.buffer = unassigned;
    }

    fn solve(
        &mut self,
        assumptions: &[Literal],
        temporary: Option<(&[Literal], Variable)>,
        budget: Work,
    ) -> SolveResult {
        let activation_literal = temporary.map(|(clause, variable)| {
            self.add_clause(&[clause, &[variable.is(false)]].concat());
            variable.is(true)
        });
        if let Some(previous) = std::mem::replace(&mut self.activation_literal, activation_literal) {
            self.add_clause(&[!previous]);
        }
        self.reserve_variables(assumptions);
        self.assumptions.iter().for_each(|&assumption| self.in_core[assumption] = false);
        // With unchanged assumptions, a paused query resumes from its trail.
        let assumptions = || activation_literal.iter().chain(assumptions);
        if !self.assumptions.iter().eq(assumptions()) {
            self.backtrack(0);
            self.assumptions = assumptions().copied().collect();
        }
        if self.stop.is_requested() { SolveResult::Unknown } else { self.search(self.work.saturating_add(budget)) }
    }

    fn value(&self, literal: Literal) -> Option<bool> {
        (literal.variable().index() < self.trail.variable_count()).then(|| self.trail.is_true(literal))
    }

    fn in_core(&self, assumption: Literal) -> bool {
        self.in_core.get(assumption) == Some(&true)
    }

    fn work(&self) -> Work {
        self.work
    }

    fn conflict_count(&self) -> u64 {
        self.conflict_count
    }

    fn memory(&self) -> usize {
        80 * self.trail.variable_count() + self.watches.memory() + self.arena.memory()
    }
}
