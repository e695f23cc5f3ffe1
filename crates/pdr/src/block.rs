//! The blocking phase: an obligation is either blocked by a new lemma or extended by a predecessor.

use latchproof_engine::{Event, Trace};
use latchproof_sat::Solver;

use crate::Pdr;
use crate::frames::Frame;
use crate::generalise::CtgLimits;
use crate::lift::LiftMode;
use crate::obligations::{Obligation, QueueEntry};
use crate::queries::{InductiveCube, Paused, QueryKind};

impl<S: Solver> Pdr<S> {
    /// Makes one attempt to block the obligation of `entry`. Returns a counterexample if the obligation starts one.
    pub(crate) fn block_obligation(
        &mut self,
        entry: QueueEntry,
        events: &mut dyn FnMut(Event),
    ) -> Result<Option<Trace>, Paused> {
        let obligation = entry.obligation.clone();
        let cube = &obligation.lifted.cube;
        if self.state_space.intersects_initial_states(cube) {
            let trace = self.build_trace(&obligation);
            let is_spurious = self.options.abstraction && self.refine_if_spurious(&obligation, &trace, events);
            return Ok((!is_spurious).then_some(trace));
        }
        if let Some(frame) = self.frames.find_highest_subsuming_frame(cube, entry.frame) {
            self.obligations.requeue_above(entry, frame);
            return Ok(None);
        }

        self.counters.obligations += 1;
        obligation.activity.update(|activity| activity + 1.0);
        match self.check_relative_induction(QueryKind::Obligation, cube, entry.frame)? {
            Some(inductive) => {
                let limits = CtgLimits::for_obligation(&obligation, &self.options);
                let frame = self.generalise_and_add_lemma(inductive, entry.frame, limits)?;
                self.obligations.requeue_above(entry, frame);
            }
            None => {
                let predecessor = self.lift_predecessor(cube, LiftMode::UnsatCore);
                self.obligations.push(entry.frame.previous(), predecessor, Some(obligation.clone()));
            }
        }
        Ok(None)
    }

    /// Generalises a cube that is blocked at `frame`, pushes it as far as possible, and adds its negation as a lemma.
    /// Returns the highest frame in which the lemma holds.
    pub(crate) fn generalise_and_add_lemma(
        &mut self,
        inductive: InductiveCube,
        frame: Frame,
        limits: CtgLimits,
    ) -> Result<Frame, Paused> {
        let mut inductive = match self.options.strategy.clone() {
            Some(strategy) => self.generalise_with_strategy(&strategy, inductive, frame)?,
            None => self.generalise(inductive, frame, limits)?,
        };
        while inductive.frame < self.frames.top()
            && let Some(pushed) =
                self.check_relative_induction_cached(QueryKind::Push, &inductive.cube, inductive.frame.next())?
        {
            inductive = pushed;
        }
        self.state_space.bump_activity(&inductive.cube);
        let (frame, cube) = (inductive.frame, (!self.options.words.is_empty()).then(|| inductive.cube.clone()));
        self.add_lemma(inductive);
        if let Some(cube) = cube {
            self.replicate_lemma(&cube, frame.min(self.frames.top()))?;
        }
        Ok(frame)
    }

    /// Builds the trace along the successors of `first`, whose cube intersects the initial states.
    fn build_trace(&self, first: &Obligation) -> Trace {
        let mut trace = Trace::idle(&self.encoding.circuit, first.path().count());
        for literal in first.lifted.cube.iter().chain(&first.lifted.inputs) {
            if let Some(index) = self.encoding.latch_index(literal.variable())
                && self.encoding.latches[index].reset.is_none()
            {
                trace.initial[index] = !literal.is_negated();
            }
        }
        for (inputs, obligation) in trace.inputs.iter_mut().zip(first.path()) {
            for literal in &obligation.lifted.inputs {
                if let Some(index) = self.encoding.input_index(literal.variable()) {
                    inputs[index] = !literal.is_negated();
                }
            }
        }
        trace
    }
}
