//! An engine wrapper that shortens the counterexamples of another engine.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use latchproof_bmc::Bmc;
use latchproof_cnf::Encoding;
use latchproof_engine::{Clause, Engine, Event, Outcome, Statistics, Trace, Work};
use latchproof_sat::{Solver, SolverFactory};

use crate::deletion::{delete_steps, estimate_simulation_work};

/// The total work that may be spent on shortening.
#[derive(Clone, Copy, Debug)]
pub struct ShorteningBudget {
    /// The work that is always allowed.
    pub base: Work,
    /// The percentage of the search's work that is allowed in addition.
    pub percent: Work,
}

impl ShorteningBudget {
    /// The budget after `search_work`.
    pub fn get_limit(self, search_work: Work) -> Work {
        self.base.saturating_add((search_work / 100).saturating_mul(self.percent))
    }
}

/// Behaves like the wrapped engine, but replaces each counterexample with shorter ones for the same properties.
pub struct ShorteningEngine<S> {
    inner: Box<dyn Engine>,
    encoding: Arc<Encoding>,
    new_solver: SolverFactory<S>,
    budget: ShorteningBudget,
    unsolved_properties: BTreeSet<usize>,
    safe_depth: Option<usize>,
    /// The traces still to be reported, each with the properties that fail in it.
    pending: VecDeque<(Trace, Vec<usize>)>,
    work: Work,
}

impl<S: Solver> ShorteningEngine<S> {
    /// Wraps `inner`, an engine for all bad signals of `encoding`.
    pub fn new(
        inner: Box<dyn Engine>,
        encoding: Arc<Encoding>,
        budget: ShorteningBudget,
        new_solver: SolverFactory<S>,
    ) -> ShorteningEngine<S> {
        ShorteningEngine {
            unsolved_properties: (0..encoding.bad.len()).collect(),
            inner,
            encoding,
            new_solver,
            budget,
            safe_depth: None,
            pending: VecDeque::new(),
            work: 0,
        }
    }

    fn get_remaining_budget(&self) -> Work {
        self.budget.get_limit(self.inner.work()).saturating_sub(self.work)
    }

    /// Returns the `candidates` that fail in `trace`, and truncates it after the last first failure.
    fn find_failures(&mut self, trace: &mut Trace, mut candidates: BTreeSet<usize>) -> Vec<usize> {
        let circuit = &self.encoding.circuit;
        self.work += estimate_simulation_work(circuit, trace);
        let (mut failures, mut step_count, mut constraints_hold) = (Vec::new(), trace.inputs.len(), true);
        trace.replay(circuit, |step, values| {
            constraints_hold &= values.all(&circuit.constraints) & 1 == 1;
            let fails = |&property: &usize| constraints_hold && values.bit(circuit.bad_signals()[property]);
            for property in candidates.extract_if(.., fails) {
                failures.push(property);
                step_count = step + 1;
            }
        });
        trace.inputs.truncate(step_count);
        failures
    }

    /// Returns the first trace to report in place of `trace`, and queues the others.
    fn shorten(&mut self, mut trace: Trace) -> Trace {
        let safe_step_count = self.safe_depth.max(self.inner.safe_depth()).map_or(0, |depth| depth + 1);
        if trace.inputs.len() <= safe_step_count + 1
            || self.get_remaining_budget() < 4 * estimate_simulation_work(&self.encoding.circuit, &trace)
        {
            return trace;
        }
        let mut failures = BTreeSet::from_iter(self.find_failures(&mut trace, self.unsolved_properties.clone()));
        if failures.is_empty() {
            return trace;
        }
        // Deletion comes first: it is cheap, and it lowers the depth limit of BMC.
        let circuit = self.encoding.circuit.clone();
        let bad = Vec::from_iter(failures.iter().map(|&property| circuit.bad_signals()[property]));
        self.work += delete_steps(&circuit, &mut trace, &bad, self.get_remaining_budget() / 2);
        if trace.inputs.len() > safe_step_count + 1 {
            self.queue_shortest_traces(&mut failures, safe_step_count, trace.inputs.len() - 2);
        }
        self.pending.push_back((trace, Vec::from_iter(failures)));
        self.pending.pop_front().expect("a trace has just been queued").0
    }

    /// Runs BMC on the depths `min_depth..=max_depth`, and removes the properties that it solves from `failures`.
    fn queue_shortest_traces(&mut self, failures: &mut BTreeSet<usize>, min_depth: usize, max_depth: usize) {
        let mut bmc = Bmc::new(self.encoding.clone(), max_depth, (self.new_solver)());
        (0..self.encoding.bad.len())
            .filter(|property| !failures.contains(property))
            .for_each(|other| bmc.retire(other));
        if let Some(depth) = min_depth.checked_sub(1) {
            bmc.learn_safe_depth(depth);
        }
        while !failures.is_empty()
            && let Outcome::Failed(mut trace) =
                bmc.run(self.get_remaining_budget().saturating_sub(bmc.work()), &mut |_| {})
        {
            let solved = self.find_failures(&mut trace, failures.clone());
            for property in &solved {
                failures.remove(property);
                bmc.retire(*property);
            }
            self.pending.push_back((trace, solved));
        }
        self.work += bmc.work();
    }
}

impl<S: Solver> Engine for ShorteningEngine<S> {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        while let Some((trace, failures)) = self.pending.pop_front() {
            if failures.iter().any(|property| self.unsolved_properties.contains(property)) {
                return Outcome::Failed(trace);
            }
        }
        match self.inner.run(budget, events) {
            Outcome::Failed(trace) => Outcome::Failed(self.shorten(trace)),
            outcome => outcome,
        }
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
        self.inner.retire(property);
    }

    fn work(&self) -> Work {
        self.work + self.inner.work()
    }

    fn safe_depth(&self) -> Option<usize> {
        self.inner.safe_depth()
    }

    fn learn_lemmas(&mut self, lemmas: &[Clause]) {
        self.inner.learn_lemmas(lemmas);
    }

    fn learn_safe_depth(&mut self, depth: usize) {
        self.safe_depth = self.safe_depth.max(Some(depth));
        self.inner.learn_safe_depth(depth);
    }

    fn memory(&self) -> usize {
        self.inner.memory()
    }

    fn latch_usage(&self) -> Vec<usize> {
        self.inner.latch_usage()
    }

    fn statistics(&self) -> Statistics {
        self.inner.statistics()
    }
}
