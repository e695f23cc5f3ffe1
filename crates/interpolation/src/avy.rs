//! Avy: interpolation sequences that guide PDR (Vizel and Gurfinkel, 2014).
//!
//! PDR makes its top frame safe by blocking one cube at a time. Avy instead refutes one BMC query over the last frames,
//! and strengthens each of them until it implies the corresponding interpolant. The interpolants are then discarded,
//! so their size does not accumulate, and the invariant is a set of clauses.
//!
//! | The paper | Here |
//! |---|---|
//! | the BMC query under the trace, and the shortest suffix | `Avy::solve_suffix`, `sequence` |
//! | `seqItp` | `SuffixFormula::compute_interpolant` |
//! | `AvyMkSafe`, with `PdrMkSafe` for each frame | `Avy::strengthen_frame`, `clausify` |
//! | `PdrPush` | the propagation phase of [`Pdr`] |
//!
//! Unlike in the paper, PDR's own blocking gets a share of the work in each round. It finishes the rounds in which the
//! BMC query is hard or an interpolant has no small CNF.

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_cnf::Encoding;
use latchproof_engine::{Clause, Engine, Event, Outcome, Statistics, Work, run_in_steps};
use latchproof_pdr::{Pdr, PdrOptions};
use latchproof_sat::{Literal, ProofProducingSolver, SolveResult, Solver, SolverFactory};

use crate::InterpolantKind;
use crate::clausify::{CubeEnumerator, NextCube};
use crate::sequence::SuffixFormula;

/// A query of the guidance pauses after this work plus half of the round's, so that PDR gets its share.
const MIN_QUERY_BUDGET: Work = 500_000;
/// The work of creating a proof-producing solver.
const WORK_PER_SOLVER: Work = 10_000;

/// The parameters of an [`Avy`].
#[derive(Clone, Debug)]
pub struct AvyOptions {
    /// The interpolation system. [`InterpolantKind::Weakest`] is treated as McMillan's.
    pub kind: InterpolantKind,
    /// The work of PDR's own blocking in a round, as a percentage of the work of guidance. With 0 it takes one step.
    pub blocking_percent: Work,
    /// The parameters of the PDR. Its `abstraction` and `internal_signals` must be false.
    pub pdr: PdrOptions,
}

impl Default for AvyOptions {
    fn default() -> AvyOptions {
        AvyOptions { kind: InterpolantKind::default(), blocking_percent: 100, pdr: PdrOptions::default() }
    }
}

/// The guidance for one top frame.
struct Round<R, S> {
    formula: SuffixFormula<R>,
    phase: Phase<S>,
    /// The work that guidance has done in this round, including its share of PDR's.
    guidance_work: Work,
    blocking_work: Work,
}

enum Phase<S> {
    /// Extending the suffix to `step_count` steps, and then solving it.
    Solve {
        step_count: usize,
    },
    /// Blocking the states of `frame` that are outside its interpolant.
    Strengthen {
        frame: usize,
        enumerator: Option<Box<CubeEnumerator<S>>>,
    },
    Finished,
}

/// The Avy engine. `R` produces the refutations, and `S` solves the other queries.
pub struct Avy<R, S> {
    encoding: Arc<Encoding>,
    options: AvyOptions,
    pdr: Pdr<S>,
    new_proof_solver: SolverFactory<R>,
    new_solver: SolverFactory<S>,
    unsolved_properties: BTreeSet<usize>,
    /// `None` outside PDR's blocking phase.
    round: Option<Round<R, S>>,
    interpolant_count: u64,
    guided_lemma_count: u64,
    /// The work outside `pdr`.
    work: Work,
}

impl<R: ProofProducingSolver, S: Solver> Avy<R, S> {
    /// Creates an engine for all bad signals of `encoding`.
    pub fn new(
        encoding: Arc<Encoding>,
        options: AvyOptions,
        new_proof_solver: SolverFactory<R>,
        new_solver: SolverFactory<S>,
    ) -> Avy<R, S> {
        assert!(!options.pdr.abstraction && !options.pdr.internal_signals, "Avy requires PDR over all latches");
        Avy {
            pdr: Pdr::new(encoding.clone(), options.pdr.clone(), &new_solver),
            unsolved_properties: (0..encoding.bad.len()).collect(),
            encoding,
            options,
            new_proof_solver,
            new_solver,
            round: None,
            interpolant_count: 0,
            guided_lemma_count: 0,
            work: 0,
        }
    }

    /// Runs one step of guidance or of PDR. Returns `None` if the search continues.
    fn advance(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Option<Outcome> {
        let is_guidance_due = |round: &mut Round<R, S>| {
            let blocking_share = (round.guidance_work / 100).saturating_mul(self.options.blocking_percent);
            // PDR goes first: its first query tests whether the top frame is already safe.
            !matches!(round.phase, Phase::Finished) && round.blocking_work > blocking_share
        };
        let Some(mut round) = self.round.take_if(is_guidance_due) else { return self.advance_pdr(events) };
        let (work_before, formula_work_before) = (self.work(), round.formula.work());
        let budget = budget.min(MIN_QUERY_BUDGET + round.guidance_work / 2);
        let outcome = match &mut round.phase {
            Phase::Solve { step_count } if round.formula.step_count() < *step_count => {
                self.extend_suffix(&mut round.formula);
                None
            }
            Phase::Solve { .. } => self.solve_suffix(&mut round, budget),
            Phase::Strengthen { .. } | Phase::Finished => self.strengthen_frame(&mut round, budget),
        };
        self.work += round.formula.work() - formula_work_before;
        round.guidance_work += self.work() - work_before;
        self.round = Some(round);
        outcome
    }

    fn advance_pdr(&mut self, events: &mut dyn FnMut(Event)) -> Option<Outcome> {
        let (work_before, top) = (self.pdr.work(), self.pdr.get_top_frame_index());
        let outcome = self.pdr.run(1, events);
        let work = self.pdr.work() - work_before;
        if self.pdr.get_top_frame_index() > top {
            self.round = None;
        }
        match &mut self.round {
            Some(round) => round.blocking_work += work,
            None if self.pdr.is_blocking() && self.pdr.get_top_frame_index() > 0 => self.start_round(),
            None => {}
        }
        // A pause without work means that a stop has been requested.
        (!matches!(outcome, Outcome::Paused) || work == 0).then_some(outcome)
    }

    fn start_round(&mut self) {
        let (top, solver) = (self.pdr.get_top_frame_index(), (self.new_proof_solver)());
        let formula = SuffixFormula::new(self.encoding.clone(), &self.unsolved_properties, top, solver);
        self.work += WORK_PER_SOLVER;
        self.round = Some(Round { formula, phase: Phase::Solve { step_count: 2 }, guidance_work: 0, blocking_work: 0 });
    }

    fn extend_suffix(&self, formula: &mut SuffixFormula<R>) {
        match formula.get_next_frame() {
            Some(frame @ 1..) => formula.prepend_step(self.pdr.get_blocked_cubes(frame)),
            _ => formula.prepend_step(std::iter::empty()),
        }
    }

    /// A satisfiable suffix is extended by half, or is a counterexample if it starts in the initial states.
    fn solve_suffix(&mut self, round: &mut Round<R, S>, budget: Work) -> Option<Outcome> {
        let (top, step_count) = (self.pdr.get_top_frame_index(), round.formula.step_count());
        round.phase = match round.formula.solve(budget) {
            SolveResult::Unknown => return Some(Outcome::Paused),
            SolveResult::Satisfiable if step_count > top => {
                return Some(Outcome::Failed(round.formula.extract_trace()));
            }
            SolveResult::Satisfiable => Phase::Solve { step_count: (step_count + step_count / 2).min(top + 1) },
            SolveResult::Unsatisfiable => Phase::Strengthen { frame: top + 2 - step_count, enumerator: None },
        };
        None
    }

    /// Blocks one cube of the current frame, or moves on to the next frame.
    fn strengthen_frame(&mut self, round: &mut Round<R, S>, budget: Work) -> Option<Outcome> {
        let Phase::Strengthen { frame, enumerator } = &mut round.phase else { return None };
        let work_before = enumerator.as_ref().map_or(0, |enumerator| enumerator.work());
        let enumerator = enumerator.get_or_insert_with(|| Box::new(self.create_enumerator(&mut round.formula, *frame)));
        let next_cube = enumerator.find_next_cube(budget);
        if let NextCube::Found(cube) = &next_cube {
            let generalised = self.pdr.try_block_cube(cube, *frame);
            self.guided_lemma_count += u64::from(generalised.is_some());
            enumerator.exclude_cube(generalised.as_ref().unwrap_or(cube));
        }
        self.work += enumerator.work() - work_before;
        round.phase = match next_cube {
            NextCube::Found(_) => return None,
            NextCube::Paused => return Some(Outcome::Paused),
            NextCube::Done if *frame == self.pdr.get_top_frame_index() => Phase::Finished,
            NextCube::Done => Phase::Strengthen { frame: *frame + 1, enumerator: None },
        };
        None
    }

    fn create_enumerator(&mut self, formula: &mut SuffixFormula<R>, frame: usize) -> CubeEnumerator<S> {
        self.interpolant_count += 1;
        let regions: Vec<Vec<Literal>> = if frame == 1 {
            let latches = self.encoding.latches.iter();
            latches.filter_map(|latch| Some(vec![latch.current ^ latch.reset?])).collect()
        } else {
            self.pdr.get_delta_cubes(frame - 1).map(<[Literal]>::to_vec).collect()
        };
        let interpolant = formula.compute_interpolant(frame, self.options.kind);
        let mut enumerator = CubeEnumerator::new(&self.encoding, &interpolant, regions, &self.new_solver);
        // Imported lemmas may read gates, which the enumerator does not have.
        let is_latch = |literal: &Literal| self.encoding.latch_index(literal.variable()).is_some();
        for cube in self.pdr.get_blocked_cubes(frame).filter(|cube| cube.iter().all(is_latch)) {
            enumerator.exclude_cube(cube);
        }
        enumerator
    }
}

impl<R: ProofProducingSolver, S: Solver> Engine for Avy<R, S> {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        run_in_steps(self, budget, |engine, remaining| engine.advance(remaining, events))
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
        self.pdr.retire(property);
        self.round = None;
    }

    fn work(&self) -> Work {
        self.work + self.pdr.work()
    }

    fn safe_depth(&self) -> Option<usize> {
        self.pdr.safe_depth()
    }

    fn learn_lemmas(&mut self, lemmas: &[Clause]) {
        self.pdr.learn_lemmas(lemmas);
    }

    fn memory(&self) -> usize {
        let get_round_memory = |round: &Round<R, S>| match &round.phase {
            Phase::Strengthen { enumerator: Some(enumerator), .. } => round.formula.memory() + enumerator.memory(),
            _ => round.formula.memory(),
        };
        self.pdr.memory() + self.round.as_ref().map_or(0, get_round_memory)
    }

    fn latch_usage(&self) -> Vec<usize> {
        self.pdr.latch_usage()
    }

    fn statistics(&self) -> Statistics {
        let mut statistics = self.pdr.statistics();
        statistics.retain(|(name, _)| ["frames", "lemmas", "obligations"].contains(name));
        let (interpolants, guided) = (self.interpolant_count, self.guided_lemma_count);
        statistics.extend([("interpolants", interpolants), ("guided", guided), ("work", self.work())]);
        statistics
    }
}
