//! Property directed reachability (PDR), also known as IC3.
//!
//! For initial states `I`, transition relation `T` and property `P`, PDR maintains frames `F_0 = I, F_1, ..., F_k`.
//! Each `F_i` with `i > 0` is a conjunction of clauses, the *lemmas*, and over-approximates the states that are
//! reachable within `i` steps. For all `i < k`:
//!
//! ```text
//! F_i => F_(i+1)          F_i && T => F_(i+1)'          F_i => P
//! ```
//!
//! The main loop alternates two phases.
//!
//! 1. **Blocking.** A cube of bad states in `F_k` becomes a *proof obligation*. If an obligation at frame `i` has a
//!    predecessor in `F_(i-1)`, the predecessor becomes an obligation too. Otherwise the cube is generalised, and its
//!    negation is added to `F_1, ..., F_i`. An obligation that intersects `I` is a counterexample.
//! 2. **Propagation.** When `F_k => P`, add the frame `F_(k+1)` and push each lemma to the next frame if it holds
//!    there. If `F_i = F_(i+1)`, then `F_i` is an inductive invariant that implies `P`.
//!
//! Read the modules in the order of this table.
//!
//! | Bradley (2011) | Eén, Mishchenko and Brayton (2011) | Module | Function |
//! |---|---|---|---|
//! | `prove` | `pdrMain` | this file | `advance` |
//! | frames `F_i` | the delta-encoded trace | `frames` | |
//! | `strengthen` | `getBadCube` | `queries` | `find_bad_cube` |
//! | relative induction | `solveRelative` | `queries` | `check_relative_induction` |
//! | `pushGeneralization` | `recBlockCube` | `block`, `obligations` | `block_obligation` |
//! | | ternary simulation | `lift` | `lift` |
//! | `MIC`, `down` | `generalize` | `generalise` | `generalise`, `ctg_down` |
//! | `propagateClauses` | `propagateBlockedCubes` | `propagate` | `propagate` |
//!
//! The remaining modules are optimisations that can be switched off: `cache`, `abstraction` and `signals`.
//! `guidance` lets Avy propose cubes.

mod abstraction;
mod block;
mod cache;
mod cube;
mod frames;
mod generalise;
mod guidance;
mod lift;
mod obligations;
mod options;
mod propagate;
mod queries;
mod replicate;
mod signals;
mod state;
mod strategy;

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_cnf::Encoding;
use latchproof_engine::{Clause, Engine, Event, Invariant, Outcome, Statistics, Work};
use latchproof_sat::{Solver, SolverFactory};

use crate::cache::TransitionCache;
use crate::frames::{Frame, Frames};
use crate::lift::Lifter;
use crate::obligations::ObligationQueue;
pub use crate::options::PdrOptions;
use crate::queries::{Counters, Paused, QueryBudget};
use crate::replicate::WordTable;
use crate::state::StateSpace;
pub use crate::strategy::{BlockedCube, Strategy};

/// The work of construction, per variable of the encoding.
const SETUP_WORK_PER_VARIABLE: Work = 30;

/// The PDR engine, generic over the SAT solver.
pub struct Pdr<S> {
    encoding: Arc<Encoding>,
    options: PdrOptions,
    state_space: StateSpace,
    word_table: WordTable,
    /// Holds the transition relation, the constraints and all lemmas. A lemma's clause group is its frame.
    solver: S,
    frames: Frames,
    obligations: ObligationQueue,
    lifter: Lifter<S>,
    cache: TransitionCache,
    unsolved_properties: BTreeSet<usize>,
    /// The next frame to propagate from; `None` during the blocking phase.
    propagation_frame: Option<Frame>,
    budget: QueryBudget,
    random: fastrand::Rng,
    counters: Counters,
}

impl<S: Solver> Pdr<S> {
    /// Creates an engine for all bad signals of `encoding`.
    pub fn new(encoding: Arc<Encoding>, options: PdrOptions, new_solver: &SolverFactory<S>) -> Pdr<S> {
        let properties = (0..encoding.bad.len()).collect();
        Pdr::for_properties(encoding, properties, options, new_solver)
    }

    /// Creates an engine for the bad signals whose indices are in `properties`.
    pub fn for_properties(
        encoding: Arc<Encoding>,
        properties: BTreeSet<usize>,
        options: PdrOptions,
        new_solver: &SolverFactory<S>,
    ) -> Pdr<S> {
        let (encoding, mut state_variables) =
            if options.internal_signals { signals::encode_internal_signals(&encoding) } else { (encoding, Vec::new()) };
        state_variables.extend(&encoding.latches);
        let mut pdr = Pdr {
            state_space: StateSpace::new(&encoding, &state_variables, &options),
            word_table: WordTable::new(&encoding, &options.words),
            solver: new_solver(),
            frames: Frames::new(encoding.definitions.variable_count()),
            obligations: ObligationQueue::new(options.obligation_activity_decay),
            lifter: Lifter::new(&encoding, new_solver()),
            cache: TransitionCache::new(&encoding, &state_variables, &options),
            unsolved_properties: properties,
            propagation_frame: None,
            budget: QueryBudget { work_limit: 0, min_query_budget: options.min_query_budget },
            random: fastrand::Rng::with_seed(options.seed),
            counters: Counters::default(),
            encoding,
            options,
        };
        pdr.add_constraints_and_initial_states();
        pdr.counters.work += pdr.setup_work();
        pdr
    }

    /// The part of [`Engine::work`] that construction took.
    pub fn setup_work(&self) -> Work {
        SETUP_WORK_PER_VARIABLE * self.encoding.definitions.variable_count() as Work
    }

    /// Runs one iteration of the main loop. Returns `None` if the search continues.
    fn advance(&mut self, events: &mut dyn FnMut(Event)) -> Result<Option<Outcome>, Paused> {
        let top = self.frames.top();
        if self.propagation_frame.is_some() {
            if let Some(fixed_point) = self.propagate()? {
                return Ok(Some(self.conclude_proof(fixed_point)));
            }
            events(self.frames.summarise());
        } else if top.index() > self.options.max_depth {
            return Ok(Some(Outcome::GaveUp(format!("reached the depth limit of {}", self.options.max_depth))));
        } else if let Some(entry) = self.obligations.peek_up_to(top) {
            return Ok(self.block_obligation(entry, events)?.map(Outcome::Failed));
        } else if let Some(bad_cube) = self.find_bad_cube(top)? {
            self.obligations.push(top, bad_cube, None);
        } else {
            events(Event::SafeDepth(top.index()));
            self.propagation_frame = Some(self.frames.push_frame());
        }
        Ok(None)
    }

    /// Returns the proof given by `fixed_point`, a frame that equals its successor.
    fn conclude_proof(&mut self, fixed_point: Frame) -> Outcome {
        self.promote_to_infinite_frame(fixed_point);
        Outcome::Proved {
            properties: self.unsolved_properties.iter().copied().collect(),
            invariant: self.export_frame(fixed_point),
            depth: fixed_point.index(),
        }
    }

    /// Returns the lemmas of `frame` as clauses over the circuit's signals.
    fn export_frame(&self, frame: Frame) -> Invariant {
        let clauses = self.frames.lemmas_from(frame).map(|lemma| self.frames.cube(lemma).to_clause(&self.encoding));
        Invariant::new(&self.encoding.circuit.graph, &Vec::from_iter(clauses))
    }

    /// The frames from 1 to the top, each as a set of clauses.
    pub fn frames(&self) -> Vec<Invariant> {
        (1..=self.frames.top().index()).map(|index| self.export_frame(Frame::new(index))).collect()
    }
}

impl<S: Solver> Engine for Pdr<S> {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        self.budget.work_limit = self.work().saturating_add(budget);
        let outcome = loop {
            match self.advance(events) {
                Ok(Some(outcome)) => break outcome,
                Ok(None) if self.work() < self.budget.work_limit => {}
                Ok(None) | Err(Paused) => break Outcome::Paused,
            }
        };
        let cubes = self.frames.take_unreported();
        // Lemmas over internal signals are not shared: other engines have not encoded those signals.
        if !cubes.is_empty() && !self.options.internal_signals {
            events(Event::Lemmas(cubes.iter().map(|cube| cube.to_clause(&self.encoding)).collect()));
        }
        outcome
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
        // An obligation does not record which property it leads to.
        self.obligations.clear();
    }

    fn work(&self) -> Work {
        self.counters.work + self.solver.work() + self.lifter.work() + self.frames.work() + self.cache.work()
    }

    fn safe_depth(&self) -> Option<usize> {
        self.frames.top().index().checked_sub(1)
    }

    fn learn_lemmas(&mut self, lemmas: &[Clause]) {
        self.import_lemmas(lemmas);
    }

    fn memory(&self) -> usize {
        self.solver.memory()
            + self.lifter.memory()
            + self.frames.memory()
            + self.cache.memory()
            + self.obligations.memory()
    }

    fn latch_usage(&self) -> Vec<usize> {
        let mut usage = vec![0; self.encoding.latches.len()];
        let literals = self.frames.lemmas_from(Frame::FIRST).flat_map(|lemma| self.frames.cube(lemma).iter());
        for latch_index in literals.filter_map(|literal| self.encoding.latch_index(literal.variable())) {
            usage[latch_index] += 1;
        }
        usage
    }

    fn statistics(&self) -> Statistics {
        vec![
            ("frames", self.frames.top().index() as u64),
            ("lemmas", self.frames.lemmas_from(Frame::FIRST).count() as u64),
            ("obligations", self.counters.obligations),
            ("queries", self.counters.queries),
            ("satisfiable", self.counters.satisfiable_queries),
            ("recalled", self.counters.cache_hits),
            ("refinements", self.counters.refinements),
            ("replicated", self.counters.replicated_lemmas),
            ("work", self.work()),
        ]
    }
}
