//! PDR's SAT queries, and the clauses that it adds to the solver.

use latchproof_engine::{Clause, Engine, Work};
use latchproof_sat::{ClauseGroup, Literal, Query, SolveResult, Solver};

use crate::Pdr;
use crate::cache::TransitionId;
use crate::cube::{Cube, negate_literals};
use crate::frames::Frame;
use crate::lift::{LiftMode, LiftedCube};

/// The caller of a relative induction query.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum QueryKind {
    Obligation,
    Drop,
    Ctg,
    Push,
    Guided,
}

impl QueryKind {
    fn as_str(self) -> &'static str {
        match self {
            QueryKind::Obligation => "obligation",
            QueryKind::Drop => "drop",
            QueryKind::Ctg => "ctg",
            QueryKind::Push => "push",
            QueryKind::Guided => "guided",
        }
    }
}

/// A query exhausted its budget or was stopped. The current operation is abandoned; the frames stay valid.
pub(crate) struct Paused;

pub(crate) struct QueryBudget {
    /// The total work at which the current call of `run` returns.
    pub work_limit: Work,
    /// Grows by half whenever a query is paused, so that every query eventually completes.
    pub min_query_budget: Work,
}

#[derive(Default)]
pub(crate) struct Counters {
    pub obligations: u64,
    pub queries: u64,
    pub satisfiable_queries: u64,
    pub cache_hits: u64,
    pub refinements: u64,
    pub replicated_lemmas: u64,
    /// The work that no component counts.
    pub work: Work,
}

/// A cube that is *blocked* at `frame`: it contains no initial state, and its negation is inductive relative to the
/// previous frame. The negation is therefore a valid lemma for all frames up to `frame`.
pub(crate) struct InductiveCube {
    pub cube: Vec<Literal>,
    pub frame: Frame,
}

impl<S: Solver> Pdr<S> {
    pub(crate) fn add_constraints_and_initial_states(&mut self) {
        for &constraint in &self.encoding.constraints {
            self.solver.add_clause(&self.encoding.definitions, &[constraint], ClauseGroup::PERMANENT);
        }
        for latch in &self.encoding.latches {
            if let Some(value) = latch.reset {
                self.solver.add_clause(&self.encoding.definitions, &[latch.current ^ !value], Frame::INITIAL.into());
            }
        }
    }

    /// Solves `F_frame && !P`. Returns a lifted cube of bad states if it is satisfiable.
    pub(crate) fn find_bad_cube(&mut self, frame: Frame) -> Result<Option<LiftedCube>, Paused> {
        let bad: Vec<Literal> = self.unsolved_properties.iter().map(|&property| self.encoding.bad[property]).collect();
        if !self.is_satisfiable(Query { group: frame.into(), temporary: Some(&bad), ..Query::new("bad", &[]) })? {
            return Ok(None);
        }
        let target = bad.into_iter().find(|&literal| self.solver.value(literal) == Some(true));
        let target = target.expect("the model satisfies the temporary clause");
        Ok(Some(self.lifter.lift(&self.encoding, &self.state_space, &self.solver, &[target], LiftMode::UnsatCore)))
    }

    /// Solves `F_(frame-1) && !cube && T && cube'`, where `cube` contains no initial state.
    ///
    /// If that is unsatisfiable, returns the subcube given by the core, with its literals in their original order.
    /// Otherwise returns `None`, and the solver's model has a predecessor of `cube`.
    pub(crate) fn check_relative_induction(
        &mut self,
        kind: QueryKind,
        cube: &[Literal],
        frame: Frame,
    ) -> Result<Option<InductiveCube>, Paused> {
        debug_assert!(!self.state_space.intersects_initial_states(cube));
        let negated_cube = negate_literals(cube);
        let mut primed_cube = cube.to_vec();
        self.state_space.sort_most_active_first(&mut primed_cube);
        primed_cube.iter_mut().for_each(|literal| *literal = self.state_space.prime(*literal));
        self.counters.work += 4 * cube.len() as Work;
        let query = Query {
            group: frame.previous().into(),
            // The previous frame usually excludes an obligation's cube already, so `!cube` would be redundant.
            temporary: (kind != QueryKind::Obligation).then_some(&negated_cube),
            ..Query::new(kind.as_str(), &primed_cube)
        };
        if self.is_satisfiable(query)? {
            return Ok(None);
        }
        Ok(Some(InductiveCube { cube: self.extract_core(cube), frame: self.get_core_frame() }))
    }

    /// Like [`Self::check_relative_induction`], but tries the cache first, so `None` comes without a model.
    pub(crate) fn check_relative_induction_cached(
        &mut self,
        kind: QueryKind,
        cube: &[Literal],
        frame: Frame,
    ) -> Result<Option<InductiveCube>, Paused> {
        match self.lookup_cached_transition(cube, frame) {
            Some(_) => Ok(None),
            None => self.check_relative_induction(kind, cube, frame),
        }
    }

    /// Returns a cached transition that satisfies the query of [`Self::check_relative_induction`].
    pub(crate) fn lookup_cached_transition(&mut self, cube: &[Literal], frame: Frame) -> Option<TransitionId> {
        let transition = self.cache.find_transition(cube, frame.previous());
        self.counters.cache_hits += u64::from(transition.is_some());
        transition
    }

    fn is_satisfiable(&mut self, query: Query) -> Result<bool, Paused> {
        let budget = self.budget.work_limit.saturating_sub(self.work()).max(self.budget.min_query_budget);
        self.counters.queries += 1;
        match self.solver.solve(&self.encoding.definitions, &Query { budget, ..query }) {
            SolveResult::Satisfiable => {
                self.counters.satisfiable_queries += 1;
                if self.options.cache_transitions {
                    self.cache.record_model(&self.encoding, &self.solver, query.group.into());
                }
                Ok(true)
            }
            SolveResult::Unsatisfiable => Ok(false),
            SolveResult::Unknown => {
                let minimum = &mut self.budget.min_query_budget;
                *minimum = minimum.saturating_add(minimum.div_ceil(2).max(1));
                Err(Paused)
            }
        }
    }

    /// Returns the literals of `cube` whose primed copies are in the core. If that subcube intersects the initial
    /// states, the most active literal that excludes them is kept too.
    fn extract_core(&self, cube: &[Literal]) -> Vec<Literal> {
        let space = &self.state_space;
        let in_core = |literal: Literal| self.solver.in_core(space.prime(literal));
        let excluding = || cube.iter().copied().filter(|&literal| space.excludes_initial_states(literal));
        let restored = if excluding().any(in_core) {
            None
        } else {
            excluding().max_by(|&left, &right| space.activity(left).total_cmp(&space.activity(right)))
        };
        cube.iter().copied().filter(|&literal| in_core(literal) || Some(literal) == restored).collect()
    }

    /// Returns the highest frame at which the last query blocks its cube. If the refutation used only lemmas of `F_j`,
    /// that is `j + 1`, which may be above the frame that was queried.
    fn get_core_frame(&self) -> Frame {
        match Frame::from(self.solver.core_group()) {
            Frame::INFINITE => Frame::INFINITE,
            frame => frame.next().min(self.frames.top()),
        }
    }

    /// Lifts the state of the solver's model to a cube of predecessors of `cube`.
    pub(crate) fn lift_predecessor(&mut self, cube: &[Literal], mode: LiftMode) -> LiftedCube {
        let targets: Vec<Literal> = cube.iter().map(|&literal| self.state_space.prime(literal)).collect();
        self.lifter.lift(&self.encoding, &self.state_space, &self.solver, &targets, mode)
    }

    /// Adds the negation of the cube to all frames up to `inductive.frame`.
    pub(crate) fn add_lemma(&mut self, inductive: InductiveCube) {
        let InductiveCube { cube, frame } = inductive;
        self.cache.exclude_cube(&self.encoding, &cube, frame);
        let clause = self.solver.add_clause(&self.encoding.definitions, &negate_literals(&cube), frame.into());
        self.frames.add_lemma(Cube::new(cube), frame, clause, |subsumed| self.solver.release_clause(subsumed));
    }

    /// Adds `lemmas`, which another engine has proved invariant, to the infinite frame.
    pub(crate) fn import_lemmas(&mut self, lemmas: &[Clause]) {
        for clause in lemmas {
            let cube = negate_literals(&self.encoding.clause(clause));
            if self.frames.find_subsuming_lemma(&cube, Frame::INFINITE).is_none() {
                self.add_lemma(InductiveCube { cube, frame: Frame::INFINITE });
            }
        }
        // Imported lemmas are not reported back.
        self.frames.take_unreported();
    }
}
