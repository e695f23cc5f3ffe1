//! Inductive generalisation: drops literals from a cube while its negation stays relatively inductive.
//!
//! When a drop fails, the model has a state outside the candidate cube with a successor inside it: a *counterexample
//! to generalisation* (CTG; Hassan, Bradley and Somenzi, 2013). If the CTG can be blocked in the previous frame, the
//! drop is retried. Otherwise the candidate is *joined* with the CTG: it keeps only the literals that both share.

use latchproof_aig::Signal;
use latchproof_sat::{Literal, Solver};

use crate::Pdr;
use crate::frames::Frame;
use crate::lift::LiftMode;
use crate::obligations::Obligation;
use crate::options::PdrOptions;
use crate::queries::{InductiveCube, Paused, QueryKind};
use crate::strategy::{BlockedCube, Strategy};

/// Limits on blocking CTGs.
#[derive(Clone, Copy)]
pub(crate) struct CtgLimits {
    /// The maximum number of CTGs to block between two joins.
    max_ctg_count: u32,
    /// The maximum number of cubes to visit for one CTG, including the CTG itself.
    max_recursion_count: u32,
}

impl CtgLimits {
    /// No CTG is blocked.
    pub const NONE: CtgLimits = CtgLimits { max_ctg_count: 0, max_recursion_count: 0 };

    /// The limits grow with the activity of the next three successors of `obligation`. A successor that is attempted
    /// repeatedly indicates that the lemmas for its predecessors are too weak.
    pub fn for_obligation(obligation: &Obligation, options: &PdrOptions) -> CtgLimits {
        let successors = obligation.path().skip(1).take(3);
        let activity = successors.map(|successor| successor.activity.get()).fold(0.0, f32::max);
        CtgLimits::for_activity(activity, options)
    }

    pub fn for_activity(activity: f32, options: &PdrOptions) -> CtgLimits {
        let excess = activity - options.recursive_ctg_activity_threshold;
        if !options.ctg {
            CtgLimits::NONE
        } else if excess < 0.0 {
            CtgLimits { max_ctg_count: 2 + (activity / 10.0) as u32, max_recursion_count: 1 }
        } else {
            CtgLimits { max_ctg_count: 5, max_recursion_count: 5 + (2.0 * excess.powf(0.45)) as u32 }
        }
    }
}

impl<S: Solver> Pdr<S> {
    /// Tries to drop each literal of a cube that is blocked at `frame` (Bradley's `MIC`).
    pub(crate) fn generalise(
        &mut self,
        mut inductive: InductiveCube,
        frame: Frame,
        limits: CtgLimits,
    ) -> Result<InductiveCube, Paused> {
        self.sort_for_dropping(&mut inductive.cube, frame);
        // The first `required_count` literals could not be dropped.
        let mut required_count = 0;
        while required_count < inductive.cube.len() {
            let mut candidate = inductive.cube.clone();
            candidate.remove(required_count);
            let required = &inductive.cube[..required_count];
            match self.ctg_down(candidate, required, frame, limits)? {
                Some(subcube) => {
                    required_count = subcube.cube.iter().take_while(|literal| required.contains(literal)).count();
                    inductive = subcube;
                }
                None => required_count += 1,
            }
        }
        Ok(inductive)
    }

    /// Sorts `cube` by ascending activity, or sometimes randomly. The literals of a *parent lemma*, one of the previous
    /// frame that subsumes `cube`, go last: generalising to that lemma pushes it.
    fn sort_for_dropping(&mut self, cube: &mut [Literal], frame: Frame) {
        if self.random.u64(..100) < self.options.shuffle_percent {
            self.random.shuffle(cube);
        } else {
            self.state_space.sort_most_active_first(cube);
            cube.reverse();
        }
        if let Some(parent) = self.frames.find_subsuming_lemma(cube, frame.previous()) {
            cube.sort_by_key(|&literal| self.frames.cube(parent).contains(literal));
        }
    }

    /// Searches for a subcube of `candidate` that is blocked at `frame`. Fails if a join removes a literal of
    /// `required`, which is a prefix of `candidate`.
    fn ctg_down(
        &mut self,
        mut candidate: Vec<Literal>,
        required: &[Literal],
        frame: Frame,
        limits: CtgLimits,
    ) -> Result<Option<InductiveCube>, Paused> {
        let mut ctg_count = 0;
        while !self.state_space.intersects_initial_states(&candidate) {
            let mut joined = candidate.clone();
            if let Some(transition) = self.lookup_cached_transition(&candidate, frame) {
                joined.retain(|&literal| self.cache.is_true_in_source(transition, literal));
            } else if let Some(inductive) = self.check_relative_induction(QueryKind::Drop, &candidate, frame)? {
                return Ok(Some(inductive));
            } else {
                joined.retain(|&literal| self.solver.value(literal) == Some(true));
                if ctg_count < limits.max_ctg_count && frame > Frame::FIRST {
                    let ctg = self.lift_predecessor(&candidate, LiftMode::Justification).cube;
                    if self.block_ctg(ctg, frame.previous(), limits.max_recursion_count)? {
                        ctg_count += 1;
                        continue;
                    }
                }
            }
            if !joined.starts_with(required) || joined.len() == candidate.len() {
                break;
            }
            (candidate, ctg_count) = (joined, 0);
        }
        Ok(None)
    }

    /// Tries to block `ctg` at `frame`, after its predecessors, within `remaining_count` cubes. Returns whether it did.
    fn block_ctg(&mut self, ctg: Vec<Literal>, frame: Frame, mut remaining_count: u32) -> Result<bool, Paused> {
        let mut stack = vec![(ctg, frame)];
        while let Some((cube, frame)) = stack.last() {
            if *frame == Frame::INITIAL
                || self.state_space.intersects_initial_states(cube)
                || (remaining_count == 1 && self.lookup_cached_transition(cube, *frame).is_some())
            {
                return Ok(false);
            }
            if let Some(inductive) = self.check_relative_induction(QueryKind::Ctg, cube, *frame)? {
                self.generalise_and_add_lemma(inductive, *frame, CtgLimits::NONE)?;
                stack.pop();
            } else if remaining_count > 1 {
                remaining_count -= 1;
                stack.push((self.lift_predecessor(cube, LiftMode::Justification).cube, frame.previous()));
            } else {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Generalises with a user's `strategy` instead of [`Self::generalise`].
    pub(crate) fn generalise_with_strategy(
        &mut self,
        strategy: &Strategy,
        inductive: InductiveCube,
        frame: Frame,
    ) -> Result<InductiveCube, Paused> {
        let mut handle = BlockedCubeHandle { pdr: self, inductive, frame, is_paused: false };
        strategy.apply(&mut handle);
        if handle.is_paused { Err(Paused) } else { Ok(handle.inductive) }
    }
}

/// Gives a [`Strategy`] access to one cube, and checks each of its drops.
struct BlockedCubeHandle<'a, S> {
    pdr: &'a mut Pdr<S>,
    inductive: InductiveCube,
    frame: Frame,
    is_paused: bool,
}

impl<S: Solver> BlockedCube for BlockedCubeHandle<'_, S> {
    fn literals(&self) -> Vec<Signal> {
        self.inductive.cube.iter().map(|&literal| self.pdr.encoding.signal(literal)).collect()
    }

    fn frame(&self) -> usize {
        self.frame.index()
    }

    fn try_without(&mut self, dropped: &[Signal]) -> bool {
        let mut candidate = self.inductive.cube.clone();
        candidate.retain(|&literal| !dropped.contains(&self.pdr.encoding.signal(literal)));
        if candidate.len() == self.inductive.cube.len() {
            return true;
        }
        if self.is_paused || self.pdr.state_space.intersects_initial_states(&candidate) {
            return false;
        }
        let result = self.pdr.check_relative_induction_cached(QueryKind::Drop, &candidate, self.frame);
        self.is_paused = result.is_err();
        let Ok(Some(subcube)) = result else { return false };
        self.inductive = subcube;
        true
    }
}
