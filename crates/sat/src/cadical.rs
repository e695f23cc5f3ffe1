//! The CaDiCaL backend, with optional proof logging.

use std::cell::RefCell;

use cadical_sys::{CaDiCal, ProofTracer, Status, Terminator};
use latchproof_engine::{Stop, Work};

use crate::cnf_solver::CnfSolver;
use crate::proof::SharedRecorder;
use crate::{Literal, SolveResult, Variable};

const WORK_PER_TICK: Work = 4;
const WORK_PER_PROPAGATION: Work = 4;
const WORK_PER_LITERAL: Work = 16;
/// The fixed cost of a call, per variable.
const WORK_PER_VARIABLE: Work = 2;

/// CaDiCaL's defaults are tuned for one long call; ours are many and short. `lucky` costs several passes over the
/// formula per call, and the inprocessing schedule is scaled by the formula's size in the first call, when it is tiny.
const SETTINGS: &[(&str, i32)] =
    &[("lucky", 0), ("phase", 0), ("stabilizeinit", 300_000), ("inprobeint", 10_000), ("shrink", 0), ("otfs", 0)];
/// `reverse` decides the early steps of an unrolling first, which resembles simulation and finds long traces. `rephase`
/// would reset the saved phases after each pause.
const SETTINGS_FOR_SEARCH: &[(&str, i32)] =
    &[("reverse", 1), ("rephase", 0), ("elimint", 10_000), ("chrono", 0), ("eagersubsume", 0)];
/// Eliminating variables makes proofs larger, so it starts late.
const SETTINGS_FOR_PROOFS: &[(&str, i32)] = &[("elimint", 200_000)];
/// When it logs a proof, CaDiCaL recurses along the implication graph, at worst once for each variable.
const STACK_BYTES_PER_VARIABLE: usize = 512;
const MIN_STACK_BYTES: usize = 256 << 10;

pub(crate) struct Cadical {
    /// A `RefCell`, because the bindings require `&mut self` to read a model.
    solver: RefCell<CaDiCal>,
    stop: Stop,
    has_proof: bool,
    variable_count: usize,
    overhead: Work,
}

struct StopTerminator(Stop);

impl Terminator for StopTerminator {
    fn terminated(&mut self) -> bool {
        self.0.is_requested()
    }
}

impl Cadical {
    pub fn new(seed: u64, stop: Stop, recorder: Option<SharedRecorder>) -> Cadical {
        let mut solver = CaDiCal::new();
        solver.set("seed", (seed % 2_000_000_000) as i32);
        // `CADICAL_*` environment variables can enable these, and both reject undeclared variables.
        solver.set("factor", 0);
        solver.set("factorcheck", 0);
        let has_proof = recorder.is_some();
        for &(name, value) in SETTINGS.iter().chain(if has_proof { SETTINGS_FOR_PROOFS } else { SETTINGS_FOR_SEARCH }) {
            assert!(solver.set(name, value), "CaDiCaL rejected the option {name}={value}");
        }
        if let Some(recorder) = recorder {
            solver.connect_proof_tracer1(Tracer(recorder), true, false);
        }
        solver.connect_terminator(StopTerminator(stop.clone()));
        Cadical { solver: RefCell::new(solver), stop, has_proof, variable_count: 0, overhead: 0 }
    }

    fn get_statistic(&self, name: &str) -> u64 {
        self.solver.borrow().get_statistic_value(name).max(0) as u64
    }

    fn search(
        &mut self,
        assumptions: &[Literal],
        temporary: Option<(&[Literal], Variable)>,
        budget: Work,
    ) -> SolveResult {
        let end = self.work().saturating_add(budget);
        loop {
            self.pass_literals(assumptions, CaDiCal::assume);
            if let Some((clause, _)) = temporary {
                self.pass_literals(clause, CaDiCal::constrain);
                self.solver.get_mut().constrain(0);
            }
            // CaDiCaL can be limited only by conflicts, so the budget is converted at the rate so far.
            let work_per_conflict = 1 + self.work() / (100 + self.get_statistic("conflicts"));
            let conflict_limit = (end.saturating_sub(self.work()) / work_per_conflict).max(100);
            self.overhead += WORK_PER_VARIABLE * self.variable_count as Work;
            let solver = self.solver.get_mut();
            solver.limit("conflicts", i32::try_from(conflict_limit).unwrap_or(-1));
            match solver.solve() {
                Status::SATISFIABLE => return SolveResult::Satisfiable,
                Status::UNSATISFIABLE => {
                    if self.has_proof {
                        self.solver.get_mut().conclude();
                    }
                    return SolveResult::Unsatisfiable;
                }
                Status::UNKNOWN if self.stop.is_requested() || self.work() >= end => return SolveResult::Unknown,
                Status::UNKNOWN => {}
            }
        }
    }

    fn pass_literals(&mut self, literals: &[Literal], mut take: impl FnMut(&mut CaDiCal, i32)) {
        self.overhead += WORK_PER_LITERAL * literals.len() as Work;
        for &literal in literals {
            self.variable_count = self.variable_count.max(literal.variable().index() + 1);
            take(self.solver.get_mut(), to_dimacs(literal));
        }
    }
}

fn to_dimacs(literal: Literal) -> i32 {
    let variable = literal.variable().index() as i32 + 1;
    if literal.is_negated() { -variable } else { variable }
}

impl CnfSolver for Cadical {
    fn add_clause(&mut self, clause: &[Literal]) {
        self.pass_literals(clause, CaDiCal::add);
        self.solver.get_mut().add(0);
    }

    fn solve(
        &mut self,
        assumptions: &[Literal],
        temporary: Option<(&[Literal], Variable)>,
        budget: Work,
    ) -> SolveResult {
        let stack = MIN_STACK_BYTES + if self.has_proof { STACK_BYTES_PER_VARIABLE * self.variable_count } else { 0 };
        stacker::maybe_grow(stack, stack, || self.search(assumptions, temporary, budget))
    }

    fn value(&self, literal: Literal) -> Option<bool> {
        let positive = to_dimacs(literal).abs();
        Some((self.solver.borrow_mut().val(positive) > 0) != literal.is_negated())
    }

    fn in_core(&self, assumption: Literal) -> bool {
        self.solver.borrow_mut().failed(to_dimacs(assumption))
    }

    fn work(&self) -> Work {
        self.overhead
            + WORK_PER_TICK * self.get_statistic("ticks")
            + WORK_PER_PROPAGATION * self.get_statistic("propagations")
    }

    fn conflict_count(&self) -> u64 {
        self.get_statistic("conflicts")
    }

    fn memory(&self) -> usize {
        300 * self.variable_count + 100 * self.get_statistic("clauses") as usize
    }
}

struct Tracer(SharedRecorder);

fn from_dimacs(clause: &[i32]) -> impl Iterator<Item = Literal> {
    clause.iter().map(|&literal| Variable::new(literal.unsigned_abs() as usize - 1).is(literal > 0))
}

fn to_clause_ids(antecedents: &[i64]) -> impl Iterator<Item = u64> {
    antecedents.iter().map(|&id| id as u64)
}

impl ProofTracer for Tracer {
    fn add_original_clause(&mut self, id: i64, _redundant: bool, clause: &[i32], _restored: bool) {
        self.0.borrow_mut().record_original(id as u64, from_dimacs(clause));
    }

    fn add_derived_clause(&mut self, id: i64, _redundant: bool, _witness: i32, clause: &[i32], antecedents: &[i64]) {
        self.0.borrow_mut().record_derived(Some(id as u64), from_dimacs(clause), to_clause_ids(antecedents));
    }

    fn add_assumption_clause(&mut self, _id: i64, clause: &[i32], antecedents: &[i64]) {
        self.0.borrow_mut().record_conclusion(from_dimacs(clause), to_clause_ids(antecedents));
    }

    fn delete_clause(&mut self, _: i64, _: bool, _: &[i32]) {}
    fn weaken_minus(&mut self, _: i64, _: &[i32]) {}
    fn strengthen(&mut self, _: i64) {}
    fn finalize_clause(&mut self, _: i64, _: &[i32]) {}
    fn add_assumption(&mut self, _: i32) {}
    fn add_constraint(&mut self, _: &[i32]) {}
    fn reset_assumptions(&mut self) {}
    fn conclude_sat(&mut self, _: i32, _: &[i32]) {}
    fn conclude_unsat(&mut self, _: i32, _: &[i64]) {}
    fn conclude_unknown(&mut self, _: &[i32]) {}
}
