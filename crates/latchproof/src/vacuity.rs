//! Vacuity checks: a proof checks nothing if the assumptions admit no trace, only short traces, or no fair path.

use std::sync::{Arc, OnceLock};

use latchproof_aig::{Circuit, PropertyId};
use latchproof_cnf::{InitialState, Unroller};
use latchproof_engine::{Stop, Work};
use latchproof_sat::{CircuitSolver, CircuitSolverOptions, ClauseGroup, GateDefinitions, Query, SolveResult, Solver};

use crate::options::Options;
use crate::portfolio::{Context, PhaseKind, Session, run_portfolio};
use crate::preprocess::{PreprocessedCircuit, apply_linear_passes};
use crate::result::{Fault, PropertyResult, Report, Vacuity, Verdict};
use crate::sync::catch_panic;

const WORK_PER_NODE: Work = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum VacuityResult {
    Vacuous(Vacuity),
    NotVacuous,
    /// The budget was exhausted or a stop was requested.
    Unknown,
}

/// Runs each check once, when the first verified proof that it concerns has been recorded.
#[derive(Default)]
pub(crate) struct VacuityChecker {
    trace_length: OnceLock<VacuityResult>,
    fairness: OnceLock<VacuityResult>,
}

fn is_verified_proof(result: &PropertyResult) -> bool {
    result.verified && matches!(result.verdict, Verdict::Proved(_))
}

impl VacuityChecker {
    /// Runs the checks that `result` calls for, or waits for them if another thread has started them.
    pub fn run_checks(&self, session: &Session, result: &PropertyResult, stop: &Stop) {
        let run = |check: fn(&Session, &Stop) -> VacuityResult| {
            let result = session.statistics.measure(PhaseKind::Verify, || catch_panic(|| check(session, stop)));
            result.unwrap_or_else(|message| {
                session.results.record_fault(Fault::Panicked { engine: "vacuity", message });
                VacuityResult::Unknown
            })
        };
        if is_verified_proof(result) {
            let is_vacuous =
                matches!(self.trace_length.get_or_init(|| run(check_trace_length)), VacuityResult::Vacuous(_));
            if !is_vacuous && matches!(result.id, PropertyId::Justice(_)) {
                self.fairness.get_or_init(|| run(check_fairness));
            }
        }
    }

    /// Sets `result.vacuous`. Returns false if a check that it calls for has no answer.
    pub fn annotate_result(&self, result: &mut PropertyResult) -> bool {
        let get = |check: &OnceLock<VacuityResult>| check.get().copied().unwrap_or(VacuityResult::Unknown);
        let vacuity = match (get(&self.trace_length), result.id) {
            _ if !is_verified_proof(result) => VacuityResult::NotVacuous,
            (VacuityResult::NotVacuous | VacuityResult::Unknown, PropertyId::Justice(_)) => get(&self.fairness),
            (vacuity, _) => vacuity,
        };
        if let VacuityResult::Vacuous(reason) = vacuity {
            result.vacuous = Some(reason);
        }
        vacuity != VacuityResult::Unknown
    }

    pub fn annotate_report(&self, report: &mut Report) {
        for result in &mut report.properties {
            report.is_vacuity_unknown |= !self.annotate_result(result);
        }
        report.longest_run = match self.trace_length.get() {
            Some(VacuityResult::Vacuous(Vacuity::NoInitialState)) => Some(0),
            Some(&VacuityResult::Vacuous(Vacuity::BoundedTraces { max_length })) => Some(max_length),
            _ => None,
        };
    }
}

fn get_budget(session: &Session) -> Work {
    session.options.parameters.vacuity_budget + WORK_PER_NODE * session.model.graph.node_count() as Work
}

/// Looks for a trace of `vacuity.steps` steps that satisfies the constraints.
pub(crate) fn check_trace_length(session: &Session, stop: &Stop) -> VacuityResult {
    if session.model.constraints.is_empty() {
        return VacuityResult::NotVacuous;
    }
    let cone = PreprocessedCircuit::new(session.model.clone()).remove_reset_functions().extract_cone(&[]);
    let encoding = apply_linear_passes(cone, &Options::default()).encoding();
    let mut unroller = Unroller::new(encoding.clone(), InitialState::Reset);
    let mut solver = CircuitSolver::new(CircuitSolverOptions::default(), stop.clone());
    let mut definitions = GateDefinitions::default();
    for step in 0..session.options.parameters.vacuity_step_count as usize {
        for constraint in unroller.literals(&encoding.constraints, step, &mut definitions) {
            solver.add_clause(&definitions, &[constraint], ClauseGroup::PERMANENT);
        }
        let Some(budget) = get_budget(session).checked_sub(solver.work()) else { return VacuityResult::Unknown };
        match solver.solve(&definitions, &Query { budget, ..Query::new("vacuity", &[]) }) {
            SolveResult::Satisfiable => {}
            SolveResult::Unsatisfiable if step == 0 => return VacuityResult::Vacuous(Vacuity::NoInitialState),
            SolveResult::Unsatisfiable => return VacuityResult::Vacuous(Vacuity::BoundedTraces { max_length: step }),
            SolveResult::Unknown => return VacuityResult::Unknown,
        }
    }
    VacuityResult::NotVacuous
}

/// Checks the justice property without signals, which holds exactly if no infinite path is fair.
fn check_fairness(session: &Session, stop: &Stop) -> VacuityResult {
    let model = &session.model;
    if model.fairness.is_empty() && model.constraints.is_empty() {
        return VacuityResult::NotVacuous;
    }
    let circuit = Arc::new(Circuit { justice: vec![Vec::new()], ..Circuit::clone(model) });
    let options = Options {
        properties: vec![PropertyId::Justice(0)],
        max_work: Some(get_budget(session)),
        memory: session.options.memory,
        ..Options::default()
    };
    let fairness_session = Session::new(circuit, options, stop);
    run_portfolio(Context { session: &fairness_session, observer: &|_| {} }, None);
    let report = fairness_session.create_report();
    report.faults.into_iter().for_each(|fault| session.results.record_fault(fault));
    match report.properties[0].verdict {
        Verdict::Proved(_) => VacuityResult::Vacuous(Vacuity::NoFairPath),
        Verdict::Failed(_) => VacuityResult::NotVacuous,
        Verdict::Unknown(_) => VacuityResult::Unknown,
    }
}
