//! Model checking by Craig interpolation (McMillan, 2003).
//!
//! A BMC formula is partitioned in two. `A`, the *prefix*, is a set of states `R` and one transition. `B`, the
//! *suffix*, reaches a bad state within `bound` further transitions. If `A && B` is unsatisfiable, its refutation
//! yields an *interpolant*: a set that contains the image of `R`, and no state that reaches a bad state within the
//! bound. If the interpolant adds nothing to the states reached so far, they are an inductive invariant. Otherwise it
//! is the next `R`. If `A && B` is satisfiable and `R` is the initial states, the model is a counterexample. With a
//! later `R` it may be spurious, and the loop restarts with a greater bound.
//!
//! | The paper | Here |
//! |---|---|
//! | `FiniteRun` | `FiniteRun` and `Interpolation::advance` in this file |
//! | `PREF`, `SUFF`, the formulas A and B | `partition` |
//! | `ITP(P, A, B)` | `labelling`, or `weakest` |
//! | `R`, and the test `R' → R` | `reached` |
//!
//! [`Avy`] is a second engine, in which sequences of interpolants guide PDR.

mod avy;
mod clausify;
mod labelling;
mod partition;
mod reached;
mod sequence;
mod weakest;

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_aig::{Graph, Signal};
use latchproof_cnf::Encoding;
use latchproof_engine::{Clause, Engine, Event, Invariant, Outcome, Statistics, Work, run_in_steps};
use latchproof_sat::{ProofProducingSolver, SolveResult, Solver, SolverFactory};

pub use crate::avy::{Avy, AvyOptions};
use crate::labelling::Labelling;
use crate::partition::PartitionedFormula;
use crate::reached::ReachedStates;

/// The interpolation system. The first three are computed from one refutation, and each implies the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InterpolantKind {
    /// McMillan's system, the closest to the image.
    #[default]
    McMillan,
    /// Pudlák's symmetric system.
    Pudlak,
    /// The dual of McMillan's system.
    Dual,
    /// Every state that cannot reach a bad one within the bound, found cube by cube. It is meant for
    /// teaching and small circuits, and raises the bound by 1 at a time.
    Weakest,
}

/// The settings of an [`Interpolation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InterpolationOptions {
    /// Which interpolants to take.
    pub kind: InterpolantKind,
    /// The maximum number of transitions in the prefix; at least 1.
    pub prefix: usize,
    /// The longest suffix.
    pub max_bound: usize,
}

impl Default for InterpolationOptions {
    fn default() -> InterpolationOptions {
        InterpolationOptions { kind: InterpolantKind::default(), prefix: 1, max_bound: usize::MAX }
    }
}

/// Simplifies the cone of a signal. Returns the new graph, the signal in it, and the work done.
pub type Compactor = Box<dyn FnMut(&Graph, Signal) -> (Graph, Signal, Work)>;

/// The state of the fixed-point iteration at one bound.
struct FiniteRun<R, S> {
    formula: PartitionedFormula<R>,
    labelling: Labelling,
    reached: ReachedStates<S>,
    /// The source states of the next query: first the initial states, then the newest interpolant.
    frontier: Signal,
    images: usize,
    /// Whether the frontier has a state that was not reached before it, once that is known.
    is_frontier_new: Option<bool>,
}

/// The interpolation engine. `R` produces the refutations, and `S` solves the other queries.
pub struct Interpolation<R, S> {
    encoding: Arc<Encoding>,
    options: InterpolationOptions,
    new_proof_solver: SolverFactory<R>,
    new_solver: SolverFactory<S>,
    compactor: Option<Compactor>,
    unsolved_properties: BTreeSet<usize>,
    lemmas: Vec<Clause>,
    finite_run: Option<FiniteRun<R, S>>,
    bound: usize,
    restarts: u64,
    interpolants: u64,
    /// The gates of the newest interpolant.
    gates: usize,
    safe_depth: Option<usize>,
    /// The work that `finite_run` does not count.
    work: Work,
}

impl<R: ProofProducingSolver, S: Solver> FiniteRun<R, S> {
    fn work(&self) -> Work {
        self.formula.work() + self.labelling.work() + self.reached.work()
    }
}

impl<R: ProofProducingSolver, S: Solver> Interpolation<R, S> {
    /// An engine for all bad signals of the encoding.
    pub fn new(
        encoding: Arc<Encoding>,
        options: InterpolationOptions,
        new_proof_solver: SolverFactory<R>,
        new_solver: SolverFactory<S>,
    ) -> Self {
        Interpolation {
            unsolved_properties: (0..encoding.bad.len()).collect(),
            encoding,
            options,
            new_proof_solver,
            new_solver,
            compactor: None,
            lemmas: Vec::new(),
            finite_run: None,
            bound: options.max_bound.min(1),
            restarts: 0,
            interpolants: 0,
            gates: 0,
            safe_depth: None,
            work: 0,
        }
    }

    /// Applies `compactor` to each large interpolant before it is used.
    pub fn with_compactor(self, compactor: Compactor) -> Self {
        Interpolation { compactor: Some(compactor), ..self }
    }

    /// The set that the next query starts from, which after the first is the newest interpolant.
    pub fn frontier(&self) -> Option<Invariant> {
        self.finite_run
            .as_ref()
            .map(|finite_run| Invariant::new(finite_run.reached.graph(), &[vec![finite_run.frontier]]))
    }

    fn start_finite_run(&self) -> FiniteRun<R, S> {
        let formula = PartitionedFormula::new(
            &self.encoding,
            &self.unsolved_properties,
            &self.lemmas,
            self.options.prefix,
            self.bound,
            (self.new_proof_solver)(),
        );
        let reached = ReachedStates::new(&self.encoding.circuit, (self.new_solver)());
        let labelling = Labelling::new(&self.encoding.circuit.graph, self.options.kind);
        FiniteRun {
            formula,
            labelling,
            frontier: reached.initial_states(),
            reached,
            images: 0,
            is_frontier_new: Some(true),
        }
    }

    fn end_finite_run(&mut self) {
        self.work += self.finite_run.take().map_or(0, |finite_run| finite_run.work());
    }

    /// Solves at most one query of the main loop. Returns `None` if the search continues.
    fn advance(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Option<Outcome> {
        let Some(finite_run) = &mut self.finite_run else {
            self.finite_run = Some(self.start_finite_run());
            return None;
        };
        if self.safe_depth.is_none() {
            return match finite_run.formula.check_initial_states(
                finite_run.reached.graph(),
                finite_run.frontier,
                budget,
            ) {
                SolveResult::Satisfiable => Some(Outcome::Failed(finite_run.formula.extract_initial_trace())),
                SolveResult::Unknown => Some(Outcome::Paused),
                SolveResult::Unsatisfiable => self.record_safe_depth(0, events),
            };
        }
        match finite_run.is_frontier_new {
            None => {
                finite_run.is_frontier_new = finite_run.reached.add(finite_run.frontier, budget);
                finite_run.is_frontier_new.is_none().then_some(Outcome::Paused)
            }
            Some(false) => Some(self.conclude_proof()),
            Some(true) => {
                match finite_run.formula.solve_partitions(finite_run.reached.graph(), finite_run.frontier, budget) {
                    SolveResult::Unknown => Some(Outcome::Paused),
                    SolveResult::Unsatisfiable => self.compute_interpolant(events),
                    SolveResult::Satisfiable if finite_run.images == 0 => {
                        Some(Outcome::Failed(finite_run.formula.trace()))
                    }
                    SolveResult::Satisfiable => self.restart(events),
                }
            }
        }
    }

    fn compute_interpolant(&mut self, events: &mut dyn FnMut(Event)) -> Option<Outcome> {
        /// Smaller interpolants cost less to use than to compact.
        const MIN_GATES_TO_COMPACT: usize = 100;
        let finite_run = self.finite_run.as_mut().expect("a finite run has been started");
        let (mut graph, mut interpolant) = match self.options.kind {
            InterpolantKind::Weakest => {
                match weakest::compute_weakest_interpolant(
                    &finite_run.formula,
                    &self.encoding,
                    &self.new_solver,
                    &mut self.work,
                ) {
                    Some(weakest) => weakest,
                    None => return Some(Outcome::Paused),
                }
            }
            _ => finite_run.labelling.compute_interpolant(&finite_run.formula.solver, &finite_run.formula.get_cut()),
        };
        if let Some(compact) = self.compactor.as_mut().filter(|_| graph.gate_count() > MIN_GATES_TO_COMPACT) {
            let work;
            (graph, interpolant, work) = compact(&graph, interpolant);
            self.work += work;
        }
        finite_run.frontier = finite_run.reached.import(&graph, interpolant);
        finite_run.is_frontier_new = None;
        finite_run.images += 1;
        self.interpolants += 1;
        self.gates = graph.gate_count();
        let [prefix_clauses, suffix_clauses] = finite_run.labelling.clauses_used();
        events(Event::Interpolant {
            bound: self.bound,
            image: finite_run.images,
            gates: graph.gate_count(),
            prefix_clauses,
            suffix_clauses,
        });
        let depth = finite_run.images * self.options.prefix + self.bound;
        self.record_safe_depth(depth, events)
    }

    fn record_safe_depth(&mut self, depth: usize, events: &mut dyn FnMut(Event)) -> Option<Outcome> {
        if self.safe_depth < Some(depth) {
            self.safe_depth = Some(depth);
            events(Event::SafeDepth(depth));
        }
        None
    }

    /// Each interpolant has shown further steps to be safe, so the bound can skip those.
    fn restart(&mut self, events: &mut dyn FnMut(Event)) -> Option<Outcome> {
        if self.bound >= self.options.max_bound {
            return Some(Outcome::GaveUp(format!("reached the depth limit of {}", self.options.max_bound)));
        }
        let first_unsafe = self.safe_depth.map_or(0, |depth| depth + 1);
        let safe_bound = if self.options.kind == InterpolantKind::Weakest {
            0
        } else {
            first_unsafe.saturating_sub(self.options.prefix)
        };
        self.bound = safe_bound.clamp(self.bound + 1, self.options.max_bound);
        self.restarts += 1;
        self.end_finite_run();
        events(Event::Restart { bound: self.bound });
        None
    }

    fn conclude_proof(&self) -> Outcome {
        let (graph, reached) =
            (&self.encoding.circuit.graph, &self.finite_run.as_ref().expect("a finite run has been started").reached);
        let invariant = Invariant::conjunction(graph, &[reached.as_invariant(), Invariant::new(graph, &self.lemmas)]);
        Outcome::Proved { properties: self.unsolved_properties.iter().copied().collect(), invariant, depth: self.bound }
    }
}

impl<R: ProofProducingSolver, S: Solver> Engine for Interpolation<R, S> {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        run_in_steps(self, budget, |engine, remaining| engine.advance(remaining, events))
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
        self.end_finite_run();
    }

    fn work(&self) -> Work {
        self.work + self.finite_run.as_ref().map_or(0, FiniteRun::work)
    }

    fn safe_depth(&self) -> Option<usize> {
        self.safe_depth
    }

    fn learn_lemmas(&mut self, lemmas: &[Clause]) {
        self.lemmas.extend_from_slice(lemmas);
    }

    fn memory(&self) -> usize {
        self.finite_run.as_ref().map_or(0, |finite_run| {
            finite_run.formula.memory() + finite_run.labelling.memory() + finite_run.reached.memory()
        })
    }

    fn latch_usage(&self) -> Vec<usize> {
        self.frontier().map(|frontier| frontier.latch_usage()).unwrap_or_default()
    }

    fn statistics(&self) -> Statistics {
        vec![
            ("bound", self.bound as u64),
            ("prefix", self.options.prefix as u64),
            ("restarts", self.restarts),
            ("interpolants", self.interpolants),
            ("gates", self.gates as u64),
            ("work", self.work()),
        ]
    }
}
