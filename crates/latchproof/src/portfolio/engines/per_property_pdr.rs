//! PDR on one property at a time, so that none waits behind a hard one.
//!
//! Each unsolved property in turn gets a new PDR instance and a work budget, which grows with each round. Every run starts
//! with the lemmas that earlier runs have proved invariant. Instances on several workers share the round-robin order.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use latchproof_cnf::Encoding;
use latchproof_engine::{Clause, Engine, Event, Invariant, Outcome, Statistics, Work};
use latchproof_pdr::{Pdr, PdrOptions};
use latchproof_sat::{Solver, SolverFactory};

use crate::parameters::Parameters;
use crate::preprocess::PreprocessedCircuit;

struct PropertyRun<S> {
    property: usize,
    pdr: Pdr<S>,
    work_budget: Work,
}

pub(super) struct PerPropertyPdr<S> {
    circuit: Arc<PreprocessedCircuit>,
    encoding: Arc<Encoding>,
    options: PdrOptions,
    new_solver: SolverFactory<S>,
    unsolved_properties: BTreeSet<usize>,
    current_run: Option<PropertyRun<S>>,
    initial_budget: Work,
    budget_growth: u64,
    /// An inductive invariant that proves everything in `proved`.
    lemmas: BTreeSet<Clause>,
    /// Properties that are proved and not yet reported. They are reported together, so that one invariant is verified.
    proved: Vec<usize>,
    max_proof_depth: usize,
    run_count: u64,
    /// The work of all runs so far.
    work: Work,
}

impl<S: Solver> PerPropertyPdr<S> {
    pub fn new(
        circuit: Arc<PreprocessedCircuit>,
        options: PdrOptions,
        parameters: &Parameters,
        new_solver: SolverFactory<S>,
    ) -> PerPropertyPdr<S> {
        PerPropertyPdr {
            unsolved_properties: (0..circuit.circuit.bad.len()).collect(),
            encoding: circuit.encoding(),
            circuit,
            options,
            new_solver,
            current_run: None,
            initial_budget: parameters.per_property_budget,
            budget_growth: parameters.per_property_growth,
            lemmas: BTreeSet::new(),
            proved: Vec::new(),
            max_proof_depth: 0,
            run_count: 0,
            work: 0,
        }
    }

    fn start_next_run(&mut self) -> Option<PropertyRun<S>> {
        self.unsolved_properties.first()?;
        let property_count = self.encoding.bad.len();
        let tickets = std::iter::repeat_with(|| self.circuit.next_ticket.fetch_add(1, Ordering::Relaxed));
        let mut turns = tickets.map(|ticket| (ticket / property_count, ticket % property_count));
        let (round, property) = turns.find(|(_, property)| self.unsolved_properties.contains(property))?;
        let work_budget = self.initial_budget.saturating_mul(self.budget_growth.saturating_pow(round as u32));
        self.run_count += 1;
        let mut pdr =
            Pdr::for_properties(self.encoding.clone(), [property].into(), self.options.clone(), &self.new_solver);
        pdr.learn_lemmas(&self.lemmas.iter().cloned().collect::<Vec<_>>());
        self.work += pdr.work();
        Some(PropertyRun { property, pdr, work_budget })
    }
}

impl<S: Solver> Engine for PerPropertyPdr<S> {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        let end = self.work.saturating_add(budget);
        while self.work < end {
            let Some(mut current_run) = self.current_run.take().or_else(|| self.start_next_run()) else { break };
            let before = current_run.pdr.work();
            let mut found = Vec::new();
            let outcome =
                current_run.pdr.run((end.saturating_sub(self.work)).min(current_run.work_budget), &mut |event| {
                    if let Event::Lemmas(lemmas) = event {
                        found.extend(lemmas);
                    }
                });
            self.work += current_run.pdr.work() - before + 1;
            found.retain(|lemma| self.lemmas.insert(lemma.clone()));
            events(Event::Lemmas(found));
            match outcome {
                Outcome::Failed(trace) => return Outcome::Failed(trace),
                Outcome::Proved { depth, .. } => {
                    self.unsolved_properties.remove(&current_run.property);
                    self.proved.push(current_run.property);
                    self.max_proof_depth = self.max_proof_depth.max(depth);
                }
                Outcome::GaveUp(_) => drop(self.unsolved_properties.remove(&current_run.property)),
                Outcome::Paused if current_run.pdr.work() < current_run.work_budget + current_run.pdr.setup_work() => {
                    self.current_run = Some(current_run)
                }
                Outcome::Paused => {}
            }
        }
        if !self.proved.is_empty() {
            let invariant =
                Invariant::new(&self.encoding.circuit.graph, &self.lemmas.iter().cloned().collect::<Vec<_>>());
            return Outcome::Proved {
                properties: std::mem::take(&mut self.proved),
                invariant,
                depth: std::mem::take(&mut self.max_proof_depth),
            };
        }
        if self.unsolved_properties.is_empty() {
            Outcome::GaveUp(format!("reached the depth limit of {}", self.options.max_depth))
        } else {
            Outcome::Paused
        }
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
        self.current_run.take_if(|current_run| current_run.property == property);
    }

    fn work(&self) -> Work {
        self.work
    }

    fn learn_lemmas(&mut self, lemmas: &[Clause]) {
        self.lemmas.extend(lemmas.iter().cloned());
    }

    fn memory(&self) -> usize {
        self.current_run.as_ref().map_or(0, |current_run| current_run.pdr.memory())
    }

    fn statistics(&self) -> Statistics {
        vec![("attempts", self.run_count), ("lemmas", self.lemmas.len() as u64), ("work", self.work)]
    }
}
