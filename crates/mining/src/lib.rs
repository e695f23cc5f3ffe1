//! Invariant mining: the strongest inductive invariant of an abstract domain of word-level facts.
//!
//! The domain has constants and equivalences of bits, affine equalities modulo 2^w, ranges, orders and one-hot
//! words, each also under guards. The *candidate* is the least element that holds of all samples. Samples come
//! first from simulation, and then from the SAT solver: a successor of the candidate that violates it is joined
//! in, until there is none. This is symbolic abstraction (Reps, Sagiv and Yorsh, 2004; King and Søndergaard, 2010),
//! of which Houdini (Flanagan and Leino, 2001) is the case with a fixed list of facts.
//!
//! The properties are facts too. While one survives, only the facts in the unsatisfiable cores that lead from it are
//! checked. If none survives, the relations between words are proved, so that other engines can use it.
//!
//! | Literature | Here |
//! |---|---|
//! | words | `words` |
//! | templates, guards | `templates` |
//! | abstract element, join | `domain` |
//! | the fixed-point loop | `Miner::advance` in this file |
//! | initiation, consecution | `formula`, `induction` |
//! | uninterpreted functions | `case_split` |

mod case_split;
mod domain;
mod formula;
mod induction;
mod minimise;
mod solving;
mod stimulus;
mod templates;
mod words;

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_aig::{Builder, Circuit, Signal};
use latchproof_engine::{Engine, Event, Invariant, Outcome, Statistics, Stop, Work};
use latchproof_sat::{Solver, SolverFactory};
use rustc_hash::FxHashSet;

use crate::domain::{Domain, Fact, FactKind};
use crate::induction::{Induction, RoundResult};
use crate::stimulus::Stimulus;
use crate::templates::{Precision, Templates};
use crate::words::complete_words;
pub use crate::words::{Word, find_latch_runs, find_named_words};

/// Simulation from the initial states ends after this many steps that change nothing.
const STABLE_STEPS_FROM_RESET: usize = 32;
/// The same for simulation from a counterexample.
const STABLE_STEPS_FROM_COUNTEREXAMPLE: usize = 3;
const WORK_PER_BUILT_NODE: Work = 60;

/// The settings of a [`Miner`].
pub struct MinerOptions {
    /// The words that are known. Others are recovered from the circuit's arithmetic.
    pub words: Vec<Word>,
    /// The seed of the samples.
    pub seed: u64,
    /// Pauses the engine.
    pub stop: Stop,
    /// Receives the inductive invariant that the engine has found, if it does not prove the properties.
    pub on_invariant: Box<dyn FnMut(Invariant)>,
}

/// The mining engine. `S` solves the many easy queries and `L` the few long ones.
pub struct Miner<S, L> {
    circuit: Arc<Circuit>,
    options: MinerOptions,
    /// The domains that have not been tried, each with the attempts that a hard fact gets, and the next one last.
    remaining_domains: Vec<(Precision, u32)>,
    search: Option<Search>,
    stimulus: Stimulus,
    induction: Induction<S, L>,
    unsolved_properties: BTreeSet<usize>,
    /// The work of the searches that have ended.
    finished_work: Work,
    fact_count: usize,
    counterexample_count: u64,
}

/// The search in one domain.
struct Search {
    /// The circuit, with the atoms of the templates in its graph.
    circuit: Circuit,
    /// That graph, extended with the logic of all facts so far.
    builder: Builder,
    domain: Domain,
}

impl Search {
    fn new(circuit: &Circuit, words: Vec<Word>, precision: Precision, stimulus: &mut Stimulus) -> Search {
        let mut builder = Builder::extending(circuit.graph.clone());
        let templates = Templates::new(circuit, words, precision, &mut builder, stimulus);
        let circuit = Circuit { graph: builder.graph().clone(), ..circuit.clone() };
        let initial_step = stimulus.draw_initial_step(&circuit);
        let mut search = Search { circuit, domain: Domain::new(templates, &builder), builder };
        search.sample(stimulus, &initial_step, STABLE_STEPS_FROM_RESET);
        search
    }

    fn work(&self) -> Work {
        self.domain.work() + WORK_PER_BUILT_NODE * self.builder.graph().node_count() as Work
    }

    /// Joins the domain with the step whose inputs and latches are `leaves`, and with random successors, until
    /// `stable_step_count` steps in a row have changed nothing.
    fn sample(&mut self, stimulus: &mut Stimulus, leaves: &[u64], stable_step_count: usize) {
        let mut unchanged_count = 0;
        stimulus.simulate(&self.circuit, leaves, 16 * stable_step_count, |simulator, valid_runs, random| {
            unchanged_count = if self.domain.join(simulator, valid_runs, random) { 0 } else { unchanged_count + 1 };
            unchanged_count < stable_step_count
        });
    }

    /// The facts of the domain and of `properties`, without duplicates and in the order of preference as premises.
    fn build_candidate(&mut self, properties: &BTreeSet<usize>) -> Vec<Fact> {
        let mut facts = self.domain.build_facts(&mut self.builder);
        for &property in properties {
            let clauses = vec![vec![!self.circuit.bad_signals()[property]]];
            facts.push(Fact::new(FactKind::Property, Signal::TRUE, clauses, &mut self.builder));
        }
        facts.sort_by_key(|fact| (fact.guard != Signal::TRUE, fact.kind));
        let mut seen = FxHashSet::default();
        facts.retain(|fact| seen.insert(fact.signal));
        facts
    }
}

impl<S: Solver, L: Solver> Miner<S, L> {
    /// An engine for all bad signals of a circuit whose resets are 0, 1 or free.
    pub fn new(
        circuit: Arc<Circuit>,
        mut options: MinerOptions,
        new_solver: SolverFactory<S>,
        new_long_solver: SolverFactory<L>,
    ) -> Miner<S, L> {
        let mut stimulus = Stimulus { random: fastrand::Rng::with_seed(options.seed), work: 0 };
        let finished_work;
        (options.words, finished_work) = complete_words(&circuit, &options.words, &mut stimulus.random);
        Miner {
            remaining_domains: vec![(Precision::Full, 5), (Precision::RegisterCorrespondence, 3)],
            search: None,
            stimulus,
            induction: Induction::new(new_solver, new_long_solver, options.seed),
            unsolved_properties: (0..circuit.bad_signals().len()).collect(),
            circuit,
            options,
            finished_work,
            fact_count: 0,
            counterexample_count: 0,
        }
    }

    /// Takes one step of the main loop: checks the candidate, and weakens it if it is not inductive.
    fn advance(&mut self) -> Option<Outcome> {
        let Some(search) = &mut self.search else { return self.start_next_domain() };
        let mut facts = search.build_candidate(&self.unsolved_properties);
        facts.retain(|fact| !self.induction.is_dropped(fact.signal));
        self.fact_count = facts.len();
        if !self.remaining_domains.is_empty() && facts.iter().all(|fact| fact.kind != FactKind::Property) {
            return self.start_next_domain();
        }
        match self.induction.run_round(&self.circuit, search.builder.graph(), &facts) {
            RoundResult::Continue => None,
            RoundResult::Counterexamples(steps) => {
                self.counterexample_count += steps.len() as u64;
                steps
                    .iter()
                    .for_each(|leaves| search.sample(&mut self.stimulus, leaves, STABLE_STEPS_FROM_COUNTEREXAMPLE));
                None
            }
            RoundResult::Inductive(needed_facts) => {
                let clauses = Vec::from_iter(needed_facts.iter().flat_map(|fact| fact.list_clauses(&search.builder)));
                let invariant = Invariant::new(search.builder.graph(), &clauses);
                self.conclude(&facts, invariant)
            }
        }
    }

    fn start_next_domain(&mut self) -> Option<Outcome> {
        self.finished_work += self.search.take().map_or(0, |search| search.work());
        let Some((precision, max_attempts)) = self.remaining_domains.pop() else {
            return Some(Outcome::GaveUp("the mined invariant does not exclude the bad states".into()));
        };
        self.induction.restart(max_attempts);
        self.search = Some(Search::new(&self.circuit, self.options.words.clone(), precision, &mut self.stimulus));
        None
    }

    /// Reports the properties of the candidate `facts`, which `invariant` proves. If there is none, it is the final result.
    fn conclude(&mut self, facts: &[Fact], invariant: Invariant) -> Option<Outcome> {
        let signals =
            FxHashSet::from_iter(facts.iter().filter(|fact| fact.kind == FactKind::Property).map(|fact| fact.signal));
        let is_proved = |&property: &usize| signals.contains(&!self.circuit.bad_signals()[property]);
        let properties = Vec::from_iter(self.unsolved_properties.extract_if(.., is_proved));
        if properties.is_empty() {
            if !invariant.clauses.is_empty() {
                (self.options.on_invariant)(invariant);
            }
            return self.start_next_domain();
        }
        Some(Outcome::Proved { properties, invariant, depth: 1 })
    }
}

impl<S: Solver, L: Solver> Engine for Miner<S, L> {
    fn run(&mut self, budget: Work, _events: &mut dyn FnMut(Event)) -> Outcome {
        latchproof_engine::run_in_steps(self, budget, |miner, _| match miner.options.stop.is_requested() {
            true => Some(Outcome::Paused),
            false => miner.advance(),
        })
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
    }

    fn work(&self) -> Work {
        self.finished_work + self.search.as_ref().map_or(0, Search::work) + self.stimulus.work + self.induction.work()
    }

    fn memory(&self) -> usize {
        self.search.as_ref().map_or(0, |search| 200 * search.builder.graph().node_count())
    }

    fn statistics(&self) -> Statistics {
        vec![("facts", self.fact_count as u64), ("counterexamples", self.counterexample_count), ("work", self.work())]
    }
}
