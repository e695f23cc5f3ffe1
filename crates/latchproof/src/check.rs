//! One check of one circuit, from its setup to its report.

use std::sync::{Arc, Mutex};

use latchproof_aig::{Circuit, Graph};
use latchproof_engine::Stop;

use crate::error::SetupError;
use crate::notice::Notice;
use crate::options::Options;
use crate::portfolio::{Context, Session, run_portfolio};
use crate::result::{Fault, HelperFate, Report};
use crate::sync::{catch_panic, lock};
use crate::timeout::run_with_timeout;
use crate::vacuity::VacuityChecker;
use crate::warm_start::run_warm_start;

/// A check that other threads can watch and stop.
pub struct Check {
    session: Arc<Session>,
    /// The parent of the session's token. Unlike that, it is not requested when all properties are solved.
    stop: Stop,
    helper_fates: Mutex<Vec<HelperFate>>,
    vacuity: VacuityChecker,
}

impl Check {
    /// Sets up a check without starting it.
    pub fn new(circuit: impl Into<Arc<Circuit>>, mut options: Options) -> Result<Check, SetupError> {
        let circuit = circuit.into();
        options.validate()?;
        if let Some(&missing) = options.properties.iter().find(|&&property| !circuit.has_property(property)) {
            return Err(SetupError::NoSuchProperty(missing));
        }
        if options.properties.is_empty() {
            options.properties.extend(circuit.properties());
        }
        if options.properties.is_empty() {
            return Err(SetupError::NothingToCheck);
        }
        let leaves = |graph: &Graph| (graph.input_count(), graph.latch_count());
        if options
            .helpers
            .iter()
            .chain(&options.earlier.invariant)
            .any(|claims| leaves(&claims.graph) != leaves(&circuit.graph) || claims.induction == 0)
        {
            return Err(SetupError::Options(
                "candidates must have the circuit's inputs and latches, and an induction of at least 1",
            ));
        }
        options.properties.sort_unstable();
        options.properties.dedup();
        let helper_count = options.helpers.as_ref().map_or(0, |helpers| helpers.claims.len());
        let (stop, helper_fates) = (Stop::default(), Mutex::new(vec![HelperFate::Unproved; helper_count]));
        Ok(Check {
            session: Session::new(circuit, options, &stop),
            stop,
            helper_fates,
            vacuity: VacuityChecker::default(),
        })
    }

    /// Runs until each property has a verdict, the engines give up, or the check is stopped.
    pub fn run(&self, observer: &(dyn Fn(Notice) + Sync)) -> Report {
        let context = Context { session: &self.session, observer: &|notice| self.forward_notice(notice, observer) };
        let run_pipeline = || {
            let proved_invariant =
                catch_panic(|| run_warm_start(context, &self.helper_fates)).unwrap_or_else(|message| {
                    self.session.results.record_fault(Fault::Panicked { engine: "helpers", message });
                    None
                });
            context.stop_if_all_solved();
            run_portfolio(context, proved_invariant.as_ref());
        };
        run_with_timeout(self.session.options.timeout, || self.stop("the time limit was reached"), run_pipeline);
        self.report()
    }

    /// Runs the vacuity checks before the observer hears of a proof. The verdict is already in the result store, so a
    /// stop during a vacuity check does not lose it.
    fn forward_notice(&self, notice: Notice, observer: &(dyn Fn(Notice) + Sync)) {
        match notice {
            Notice::Settled(results) => {
                let mut results = results.to_vec();
                for result in &mut results {
                    self.vacuity.run_checks(&self.session, result, &self.stop);
                    self.vacuity.annotate_result(result);
                }
                observer(Notice::Settled(&results));
            }
            Notice::AllSettled => {
                // Another thread may still be in a vacuity check.
                let results =
                    self.session.options.properties.iter().filter_map(|&id| self.session.results.get_result(id));
                results.for_each(|result| self.vacuity.run_checks(&self.session, &result, &self.stop));
                observer(notice);
            }
            Notice::Progress { .. } => observer(notice),
        }
    }

    /// Makes [`run`](Self::run) return soon. Unsolved properties are unknown, for this reason.
    pub fn stop(&self, reason: &str) {
        self.session.stop_reason.get_or_init(|| reason.into());
        self.stop.request();
    }

    /// The results so far.
    pub fn report(&self) -> Report {
        let mut report = Report { helpers: lock(&self.helper_fates).clone(), ..self.session.create_report() };
        self.vacuity.annotate_report(&mut report);
        report
    }
}
