//! The CEGAR loop. Each round is one [`Check`] of one abstraction.
//!
//! A spurious counterexample ends a round. BMC over arrays then gets a budget, and the next round tracks more
//! addresses. When no useful address is left, the arrays are expanded if they are small enough, and otherwise
//! only BMC goes on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Instant;

use latchproof::aig::PropertyId;
use latchproof::engine::{Event, Stop, Work};
use latchproof::notation::Design;
use latchproof::verify::Resources;
use latchproof::{Check, Earlier, Fault, Notice, Options, Phase, PropertyResult, Report, SetupError, Verdict};
use latchproof_btor::{Abstraction, Lowered, TrackedAddress};

use crate::bmc::{ArrayBmc, StepResult};
use crate::evidence::Substitution;
use crate::refine::is_expansion_affordable;
use crate::results::{Solution, add_displayed_words, restate_results};
use crate::state::{State, merge_phases};
use crate::validate::{Validation, Validator};

/// The engine name of BMC over arrays.
const BMC_ENGINE: &str = "array-bmc";

/// The maximum number of refinements for one property.
const MAX_REFINEMENTS: usize = 6;

/// The maximum number of tracked addresses.
const MAX_ADDRESSES: usize = 64;

/// BMC's budget after the first round, in multiples of [`Options::slice`]. It doubles with each refinement of a
/// property, and is at least the work of the round.
const INITIAL_BMC_SLICES: Work = 25;

/// BMC's memory limit, unless [`Options::memory`] is set.
const DEFAULT_BMC_BYTES: usize = 400 << 20;

/// What [`DesignCheck::run`] calls with each notice, and with the design that the notice's evidence is about.
pub type Observer<'a> = dyn Fn(&Arc<Design>, Notice) + Sync + 'a;

/// A summary of a running check.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The number of properties without a verdict.
    pub unsolved_count: usize,
    /// The number of properties that are checked.
    pub property_count: usize,
    /// The last step in which the first unsolved property is known to hold.
    pub safe_depth: Option<usize>,
}

/// A [`Check`] of a design. With a word-level model, failures are replayed on it and abstracted arrays are refined.
pub struct DesignCheck {
    /// The design as it was given. The helpers and earlier evidence in `options` are about it.
    design: Arc<Design>,
    options: Options,
    stop: Stop,
    state: Mutex<State>,
}

/// The variables of the loop.
#[derive(Default)]
struct Refinement {
    /// The number of spurious counterexamples of each property that has had one.
    spurious_counts: BTreeMap<PropertyId, usize>,
    /// The properties for which refinement has failed.
    abandoned: BTreeSet<PropertyId>,
    bmc: Option<ArrayBmc>,
    has_bmc_given_up: bool,
}

impl DesignCheck {
    /// Sets up a check without starting it.
    pub fn new(design: Arc<Design>, options: Options) -> Result<DesignCheck, SetupError> {
        let check = Arc::new(Check::new(design.circuit.clone(), Options { timeout: None, ..options.clone() })?);
        let state = State::new(design.clone(), check);
        Ok(DesignCheck { design, options, stop: Stop::default(), state: Mutex::new(state) })
    }

    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs until each property has a verdict, the engines give up, or the check is stopped.
    pub fn run(&self, observer: &Observer) {
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            if let Some(timeout) = self.options.timeout {
                scope.spawn(move || {
                    if ended.recv_timeout(timeout) == Err(mpsc::RecvTimeoutError::Timeout) {
                        self.stop("the time limit was reached");
                    }
                });
            }
            if self.design.lowered.is_some() {
                return self.run_rounds(observer);
            }
            let check = self.lock_state().check.clone();
            check.run(&|notice| observer(&self.design, notice));
        });
    }

    /// Makes [`run`](Self::run) return soon. What is unsolved is unknown, for this reason.
    pub fn stop(&self, reason: &str) {
        let mut state = self.lock_state();
        state.stop_reason.get_or_insert_with(|| reason.into());
        state.check.stop(reason);
        self.stop.request();
    }

    /// How far the check has come.
    pub fn get_progress(&self) -> Progress {
        let results = self.lock_state().create_report().properties;
        let mut unsolved = results.iter().filter(|result| result.engine.is_none());
        let (unsolved_count, safe_depth) = (unsolved.clone().count(), unsolved.next().and_then(|result| result.depth));
        Progress { unsolved_count, property_count: results.len(), safe_depth }
    }

    /// The results so far, and the design that their evidence is about. That has the final abstraction, and a
    /// witness for each failure of a word-level model.
    pub fn take_snapshot(&self) -> (Arc<Design>, Report) {
        let state = self.lock_state();
        let (design, mut report) = (state.design.clone(), state.create_report());
        let solutions: Vec<Solution> = state.solutions.values().cloned().collect();
        drop(state);
        let Some(lowered) = &design.lowered else { return (design, report) };
        let mut design = add_displayed_words(&design, lowered, &solutions);
        for result in restate_results(&solutions, get_lowered(&design)) {
            let index = report.properties.partition_point(|other| other.id < result.id);
            report.properties[index] = result;
        }
        for Solution { result, counterexample, .. } in solutions {
            if let Some(counterexample) = counterexample {
                Arc::make_mut(&mut design).witnesses.insert(result.id, Arc::new(counterexample.witness.clone()));
            }
        }
        (design, report)
    }

    fn run_rounds(&self, observer: &Observer) {
        let mut refinement = Refinement::default();
        loop {
            let (spurious, round_work) = self.run_round(observer);
            let Some((first, addresses)) = spurious.first().cloned() else { break };
            spurious.iter().for_each(|&(property, _)| _ = refinement.spurious_counts.entry(property).or_default());
            let count = refinement.spurious_counts.entry(first).and_modify(|count| *count += 1).or_default();
            let addresses = if *count > MAX_REFINEMENTS { Vec::new() } else { addresses };
            let budget = round_work.max(self.options.slice.saturating_mul(INITIAL_BMC_SLICES << (*count - 1)));
            self.run_bmc(&mut refinement, budget, observer);
            if !self.start_next_round(&mut refinement, first, addresses, observer) {
                break;
            }
        }
        refinement.spurious_counts.retain(|property, _| refinement.abandoned.contains(property));
        self.run_bmc(&mut refinement, Work::MAX, observer);
    }

    /// Returns the properties with spurious counterexamples, each with addresses to track, and the work done.
    fn run_round(&self, observer: &Observer) -> (Vec<(PropertyId, Vec<TrackedAddress>)>, Work) {
        let (design, check) = {
            let state = self.lock_state();
            (state.design.clone(), state.check.clone())
        };
        let resources = Resources { threads: self.options.threads, stop: self.stop.clone() };
        let validator = Validator::new(get_lowered(&design).clone(), self.options.verify.then_some(resources));
        let spurious = Mutex::new(Vec::new());
        let report = check.run(&|notice| match notice {
            Notice::Settled(results) => {
                let mut solutions = Vec::new();
                for (result, validation) in results.iter().zip(validator.validate(results)) {
                    match validation {
                        Validation::Valid(solution) => solutions.push(solution),
                        Validation::Spurious(addresses) => {
                            spurious.lock().unwrap_or_else(PoisonError::into_inner).push((result.id, addresses));
                            check.stop("the array abstraction is being refined");
                        }
                        Validation::Rejected(reason) => {
                            let engine = result.engine.unwrap_or_default();
                            self.lock_state().faults.push(Fault::Rejected { engine, reason });
                        }
                        Validation::Stopped => {}
                    }
                }
                self.record_solutions(solutions, observer);
            }
            Notice::AllSettled => {}
            other => observer(&design, other),
        });
        let mut state = self.lock_state();
        for result in report.properties.iter().filter(|result| matches!(result.verdict, Verdict::Unknown(_))) {
            state.record_safe_depth(result.id, result.depth);
        }
        (
            spurious.into_inner().unwrap_or_else(PoisonError::into_inner),
            report.phases.iter().map(|phase| phase.work).sum(),
        )
    }

    fn record_solutions(&self, mut solutions: Vec<Solution>, observer: &Observer) {
        let mut state = self.lock_state();
        state.solutions.extend(solutions.iter().map(|solution| (solution.result.id, solution.clone())));
        solutions.retain(|solution| state.announced.insert(solution.result.id));
        let (design, is_finished) = (state.design.clone(), state.solutions.len() == state.unsolved.len());
        drop(state);
        if !solutions.is_empty() {
            let design = add_displayed_words(&design, get_lowered(&design), &solutions);
            observer(&design, Notice::Settled(&restate_results(&solutions, get_lowered(&design))));
        }
        if is_finished {
            observer(&design, Notice::AllSettled);
        }
    }

    /// The work that [`Options::max_work`] still allows.
    fn get_remaining_work(&self) -> Option<Work> {
        let used_work = self.lock_state().create_report().phases.iter().map(|phase| phase.work).sum();
        self.options.max_work.map(|max_work| max_work.saturating_sub(used_work))
    }

    /// Searches the bad-state properties that have had spurious counterexamples, the shallowest first.
    fn run_bmc(&self, refinement: &mut Refinement, budget: Work, observer: &Observer) {
        let (lowered, start) = (get_lowered(&self.design), Instant::now());
        let budget = budget.min(self.get_remaining_work().unwrap_or(Work::MAX));
        let (mut work, initial_work) = (0, refinement.bmc.as_ref().map_or(0, ArrayBmc::work));
        while work < budget && !refinement.has_bmc_given_up && !self.stop.is_requested() {
            let state = self.lock_state();
            let candidates = refinement.spurious_counts.keys().filter_map(|&property| match property {
                PropertyId::Bad(index) if !state.solutions.contains_key(&property) => {
                    Some((state.unsolved[&property].depth.map_or(0, |depth| depth + 1), index))
                }
                _ => None,
            });
            let in_range =
                |&(step, _): &(usize, usize)| self.options.max_depth.is_none_or(|max_depth| step <= max_depth);
            let Some((step, index)) = candidates.min().filter(in_range) else { break };
            let (property, template) = (PropertyId::Bad(index), state.unsolved[&PropertyId::Bad(index)].clone());
            drop(state);
            let max_bytes = self.options.memory.map_or(DEFAULT_BMC_BYTES, |memory| memory / 2);
            let create_bmc = || ArrayBmc::new(lowered.clone(), &self.options, max_bytes, self.stop.clone());
            let bmc = refinement.bmc.get_or_insert_with(create_bmc);
            let result = bmc.search_step(index, step, budget - work);
            work = bmc.work() - initial_work;
            match result {
                StepResult::Safe => {
                    self.lock_state().record_safe_depth(property, Some(step));
                    observer(&self.design, Notice::Progress { engine: BMC_ENGINE, event: &Event::SafeDepth(step) });
                }
                StepResult::Failed(counterexample) => {
                    let result = PropertyResult { engine: Some(BMC_ENGINE), ..template };
                    self.record_solutions(
                        vec![Solution::from_counterexample(&result, lowered, counterexample)],
                        observer,
                    );
                }
                StepResult::Paused => {}
                StepResult::GaveUp => (refinement.bmc, refinement.has_bmc_given_up) = (None, true),
            }
        }
        if work > 0 {
            merge_phases(&mut self.lock_state().phases, [Phase { name: BMC_ENGINE, time: start.elapsed(), work }]);
        }
    }

    /// The design of the next round, after a spurious counterexample that `addresses` exclude. `None` if
    /// refinement has failed.
    fn refine_design(&self, current: &Lowered, addresses: Vec<TrackedAddress>) -> Option<Design> {
        let mut abstraction = current.abstraction().clone();
        let available_count = MAX_ADDRESSES.saturating_sub(abstraction.addresses.len());
        abstraction.addresses.extend(addresses.into_iter().take(available_count));
        if abstraction == *current.abstraction() {
            if !is_expansion_affordable(current) {
                return None;
            }
            abstraction = Abstraction::EXACT;
        }
        Some(self.design.replace_lowered(Arc::new(current.replace_abstraction(abstraction).ok()?)))
    }

    /// Returns false if nothing is left for another round.
    fn start_next_round(
        &self,
        refinement: &mut Refinement,
        property: PropertyId,
        addresses: Vec<TrackedAddress>,
        observer: &Observer,
    ) -> bool {
        let state = self.lock_state();
        let (mut design, is_solved) = (state.design.clone(), state.solutions.contains_key(&property));
        drop(state);
        if !is_solved && !self.stop.is_requested() {
            match self.refine_design(get_lowered(&design), addresses) {
                Some(refined) => design = Arc::new(refined),
                None => _ = refinement.abandoned.insert(property),
            }
        }
        let (original, lowered) = (get_lowered(&self.design), get_lowered(&design));
        let substitute =
            |candidates: &Arc<_>| Arc::new(Substitution::new(original, lowered).apply_to_candidates(candidates));
        let mut options = Options {
            timeout: None,
            max_work: self.get_remaining_work(),
            helpers: self.options.helpers.as_ref().map(substitute),
            earlier: Earlier::default(),
            ..self.options.clone()
        };
        options.earlier.invariant = self.options.earlier.invariant.as_ref().map(substitute);

        let mut state = self.lock_state();
        let is_kept = |solution: &Solution| Arc::ptr_eq(&solution.source, lowered) || solution.is_transferable(lowered);
        let needs_check =
            |id: &PropertyId| !refinement.abandoned.contains(id) && !state.solutions.get(id).is_some_and(is_kept);
        options.properties = state.unsolved.keys().copied().filter(needs_check).collect();
        if options.properties.is_empty() || state.stop_reason.is_some() {
            return false;
        }
        state.solutions.retain(|_, solution| is_kept(solution));
        let finished = state.check.report();
        state.faults.extend(finished.faults);
        merge_phases(&mut state.phases, finished.phases);
        state.check = Arc::new(Check::new(design.circuit.clone(), options).expect("the first round had these options"));
        state.design = design.clone();
        drop(state);
        let event = &Event::Refined { visible: design.circuit.latches.len() };
        observer(&design, Notice::Progress { engine: "arrays", event });
        true
    }
}

fn get_lowered(design: &Design) -> &Arc<Lowered> {
    design.lowered.as_ref().expect("rounds are run for word-level models only")
}
