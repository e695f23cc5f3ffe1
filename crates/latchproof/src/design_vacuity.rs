//! Vacuity of a design's proofs: unreachable triggers, assumptions that end every run, and the assumptions at fault.
//!
//! Each question is a property of a derived circuit, which the portfolio solves within a work budget.

use std::collections::BTreeMap;
use std::sync::Arc;

use latchproof_aig::{Circuit, Signal, SymbolKind};
use latchproof_engine::{Stop, Work};
use latchproof_notation::{Design, StatementKind};

use crate::options::Options;
use crate::portfolio::{Context, Session, run_portfolio};
use crate::preprocess::PreprocessedCircuit;
use crate::result::{Fault, PropertyResult, Report, Vacuity, Verdict};
use crate::vacuity::{VacuityResult, check_trace_length};

/// One question may use the budget of all questions, divided by this.
const QUESTION_BUDGET_DIVISOR: Work = 3;

/// The constraints and fairness signals that come from one statement.
struct Assumption {
    description: String,
    constraints: Vec<Signal>,
    fairness: Vec<Signal>,
}

/// Something that may be impossible under the assumptions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    InfinitePath,
    FairPath,
    /// A step in which this signal is true.
    Trigger(Signal),
}

struct Analysis<'a> {
    circuit: &'a Arc<Circuit>,
    assumptions: Vec<Assumption>,
    options: &'a Options,
    stop: &'a Stop,
    question_budget: Work,
    remaining_budget: Work,
    faults: Vec<Fault>,
}

/// Without statements, each constraint and each fairness signal is an assumption.
fn list_assumptions(design: &Design) -> Vec<Assumption> {
    let circuit = &design.circuit;
    let create_assumption = |description, constraint_indices: &[usize], fairness_indices: &[usize]| Assumption {
        description,
        constraints: constraint_indices.iter().map(|&index| circuit.constraints[index]).collect(),
        fairness: fairness_indices.iter().map(|&index| circuit.fairness[index]).collect(),
    };
    if let Some(elaboration) = &design.elaboration {
        let statements = elaboration.statements.iter().filter(|statement| statement.kind == StatementKind::Assume);
        return statements
            .map(|statement| {
                create_assumption(statement.describe(), &statement.constraint_indices, &statement.fairness_indices)
            })
            .collect();
    }
    let describe =
        |kind, prefix: char, index| circuit.symbol(kind, index).map_or(format!("{prefix}{index}"), String::from);
    let constraints = (0..circuit.constraints.len())
        .map(|index| create_assumption(describe(SymbolKind::Constraint, 'c', index), &[index], &[]));
    let fairness = (0..circuit.fairness.len())
        .map(|index| create_assumption(describe(SymbolKind::Fairness, 'f', index), &[], &[index]));
    constraints.chain(fairness).collect()
}

impl Analysis<'_> {
    /// The cone of influence of `bad` and of the assumptions with these `indices`. A lasso needs to close only there.
    fn extract_cone(&self, bad: Vec<Signal>, indices: &[usize]) -> Circuit {
        let bad_indices = Vec::from_iter(0..bad.len());
        let constraints = indices.iter().flat_map(|&index| &self.assumptions[index].constraints).copied().collect();
        let (graph, latches) = (self.circuit.graph.clone(), self.circuit.latches.clone());
        let circuit = Arc::new(Circuit { graph, latches, bad, constraints, ..Circuit::default() });
        Circuit::clone(&PreprocessedCircuit::new(circuit).remove_reset_functions().extract_cone(&bad_indices).circuit)
    }

    /// Whether each property of `circuit` holds; `None` where the budget ran out.
    fn solve_properties(&mut self, circuit: Circuit) -> Vec<Option<bool>> {
        let properties = Vec::from_iter(circuit.properties());
        if self.remaining_budget == 0 || self.stop.is_requested() {
            return vec![None; properties.len()];
        }
        let max_work = Some(self.question_budget.min(self.remaining_budget));
        let options = Options { properties, max_work, memory: self.options.memory, ..Options::default() };
        let session = Session::new(Arc::new(circuit), options, self.stop);
        run_portfolio(Context { session: &session, observer: &|_| {} }, None);
        let report = session.create_report();
        // Setting up a question takes time in proportion to the whole circuit.
        let work = report.phases.iter().map(|phase| phase.work).sum::<Work>() + self.circuit.graph.node_count() as Work;
        self.remaining_budget = self.remaining_budget.saturating_sub(work);
        self.faults.extend(report.faults);
        let to_answer = |result: &PropertyResult| match result.verdict {
            Verdict::Proved(_) => Some(true),
            Verdict::Failed(_) => Some(false),
            Verdict::Unknown(_) => None,
        };
        report.properties.iter().map(to_answer).collect()
    }

    /// Whether `target` is impossible under the assumptions with these `indices`.
    fn is_impossible(&mut self, target: Target, indices: &[usize]) -> Option<bool> {
        let selected = || indices.iter().map(|&index| &self.assumptions[index]);
        let circuit = match target {
            Target::Trigger(signal) => self.extract_cone(vec![signal], indices),
            Target::InfinitePath | Target::FairPath => {
                let fairness =
                    selected().flat_map(|assumption| &assumption.fairness).filter(|_| target == Target::FairPath);
                let mut cone = self.extract_cone(fairness.copied().collect(), indices);
                if cone.bad.is_empty() && cone.constraints.is_empty() {
                    return Some(false);
                }
                // A justice property without signals fails on every fair lasso.
                (cone.fairness, cone.justice) = (std::mem::take(&mut cone.bad), vec![Vec::new()]);
                cone
            }
        };
        self.solve_properties(circuit)[0]
    }

    /// Looks for a trace of `step_count` steps, or else for an infinite one.
    fn check_run_length(&mut self, step_count: Option<usize>) -> VacuityResult {
        if let Some(step_count) = step_count {
            let mut options = Options::default();
            options.parameters.vacuity_step_count = step_count as u64;
            options.parameters.vacuity_budget = self.question_budget;
            return check_trace_length(&Session::new(self.circuit.clone(), options, self.stop), self.stop);
        }
        match self.is_impossible(Target::InfinitePath, &Vec::from_iter(0..self.assumptions.len())) {
            Some(true) => VacuityResult::Vacuous(Vacuity::NoInfinitePath),
            Some(false) => VacuityResult::NotVacuous,
            None => VacuityResult::Unknown,
        }
    }

    /// Shrinks `indices`, under which `target` is impossible, by deleting chunks of halving size. The result is minimal
    /// unless a budget runs out.
    fn minimise_assumptions(&mut self, target: Target, mut indices: Vec<usize>) -> Vec<usize> {
        let mut chunk_size = indices.len();
        while chunk_size > 0 {
            let mut start = 0;
            while start < indices.len() {
                let end = indices.len().min(start + chunk_size);
                let rest = [&indices[..start], &indices[end..]].concat();
                if self.is_impossible(target, &rest) == Some(true) {
                    indices = rest;
                } else {
                    start = end;
                }
            }
            chunk_size = if chunk_size == 1 { 0 } else { chunk_size.min(indices.len()).div_ceil(2) };
        }
        indices
    }

    /// For each of `triggers` that is unreachable, the assumptions that make it so. Also returns the undecided ones.
    fn analyse_triggers(&mut self, mut triggers: Vec<Signal>) -> (BTreeMap<Target, Vec<usize>>, Vec<Signal>) {
        let all_indices = Vec::from_iter(0..self.assumptions.len());
        let answers = self.solve_properties(self.extract_cone(triggers.clone(), &all_indices));
        let select = |triggers: &[Signal], answers: &[Option<bool>], is_selected: &dyn Fn(Option<bool>) -> bool| {
            Vec::from_iter(
                triggers.iter().zip(answers).filter(|&(_, &answer)| is_selected(answer)).map(|(&trigger, _)| trigger),
            )
        };
        let undecided = select(&triggers, &answers, &|answer| answer.is_none());
        triggers = select(&triggers, &answers, &|answer| answer == Some(true));

        // One set of assumptions often explains many triggers. The first candidate is the empty set.
        let (mut cores, mut core) = (BTreeMap::new(), Vec::new());
        while !triggers.is_empty() {
            let answers = self.solve_properties(self.extract_cone(triggers.clone(), &core));
            for trigger in select(&triggers, &answers, &|answer| answer == Some(true)) {
                let target = Target::Trigger(trigger);
                cores.insert(
                    target,
                    if core.len() > 1 { self.minimise_assumptions(target, core.clone()) } else { core.clone() },
                );
            }
            triggers = select(&triggers, &answers, &|answer| answer != Some(true));
            if let Some(target) = triggers.pop().map(Target::Trigger) {
                core = self.minimise_assumptions(target, all_indices.clone());
                cores.insert(target, core.clone());
            }
        }
        (cores, undecided)
    }
}

/// Completes the vacuity checks of `report`, which a check of `design` with `options` has given.
///
/// It marks each proved assertion whose trigger is unreachable, marks all if the assumptions end every run at any
/// depth, and fills [`Report::assumptions_at_fault`]. If a budget runs out or `stop` is requested, it sets
/// [`Report::is_vacuity_unknown`].
///
/// For a bounded check of `step_count` steps, assertions that hold so far count as proved, and a run may end later.
pub fn check_design_vacuity(
    design: &Design,
    report: &mut Report,
    options: &Options,
    step_count: Option<usize>,
    stop: &Stop,
) {
    let is_proved_assertion = |result: &&mut PropertyResult| match result.verdict {
        _ if design.covers.contains(&result.id) => false,
        Verdict::Proved(_) => true,
        Verdict::Failed(_) => false,
        Verdict::Unknown(_) => step_count.zip(result.depth).is_some_and(|(step_count, depth)| depth + 1 >= step_count),
    };
    let total_budget = options.parameters.vacuity_budget + report.phases.iter().map(|phase| phase.work).sum::<Work>();
    let mut results: Vec<&mut PropertyResult> = report.properties.iter_mut().filter(is_proved_assertion).collect();
    if results.is_empty() {
        return;
    }
    let mut analysis = Analysis {
        circuit: &design.circuit,
        assumptions: list_assumptions(design),
        options,
        stop,
        question_budget: total_budget / QUESTION_BUDGET_DIVISOR,
        remaining_budget: total_budget,
        faults: Vec::new(),
    };
    let all_indices = Vec::from_iter(0..analysis.assumptions.len());
    let statements = design.elaboration.iter().flat_map(|elaboration| &elaboration.statements);
    let statements: BTreeMap<_, _> =
        statements.filter_map(|statement| Some((statement.property?, statement))).collect();

    let run_vacuity =
        match results.iter().find_map(|result| result.vacuous.filter(|&vacuity| vacuity != Vacuity::NoFairPath)) {
            Some(vacuity) => VacuityResult::Vacuous(vacuity),
            None => analysis.check_run_length(step_count),
        };
    let mut triggers = Vec::new();
    for result in results.iter_mut().filter(|result| result.vacuous.is_none()) {
        match (statements.get(&result.id), run_vacuity) {
            (Some(statement), _) if statement.is_disabled_by_constant => {
                result.vacuous = Some(Vacuity::DisabledByConstant)
            }
            (_, VacuityResult::Vacuous(vacuity)) => result.vacuous = Some(vacuity),
            (statement, _) => {
                triggers.extend(statement.map(|statement| statement.trigger).filter(|&trigger| trigger != Signal::TRUE))
            }
        }
    }
    triggers.sort_unstable();
    triggers.dedup();
    let (mut cores, undecided) =
        if triggers.is_empty() { Default::default() } else { analysis.analyse_triggers(triggers) };
    report.is_vacuity_unknown |= run_vacuity == VacuityResult::Unknown || !undecided.is_empty();

    for result in results {
        let trigger = statements.get(&result.id).map(|statement| Target::Trigger(statement.trigger));
        let target = match (result.vacuous, trigger) {
            (None, Some(trigger)) if cores.contains_key(&trigger) => {
                result.vacuous = Some(Vacuity::UnreachableTrigger);
                trigger
            }
            (None | Some(Vacuity::DisabledByConstant), _) => continue,
            (Some(Vacuity::NoFairPath), _) => Target::FairPath,
            (Some(_), _) => Target::InfinitePath,
        };
        let core = cores.entry(target).or_insert_with(|| analysis.minimise_assumptions(target, all_indices.clone()));
        let descriptions = core.iter().map(|&index| analysis.assumptions[index].description.clone());
        report.assumptions_at_fault.insert(result.id, descriptions.collect());
    }
    report.faults.append(&mut analysis.faults);
}
