//! The propagation phase: pushes lemmas to higher frames, and detects the fixed point.

use latchproof_sat::Solver;

use crate::Pdr;
use crate::frames::{Frame, LemmaId};
use crate::queries::{InductiveCube, Paused, QueryKind};

impl<S: Solver> Pdr<S> {
    /// Pushes the lemmas of each frame from `propagation_frame` up. Returns the first frame that equals its successor.
    pub(crate) fn propagate(&mut self) -> Result<Option<Frame>, Paused> {
        let top = self.frames.top();
        while let Some(frame) = self.propagation_frame.filter(|&frame| frame < top) {
            let mut lemmas: Vec<LemmaId> = self.frames.lemmas_at(frame).collect();
            // A short lemma is strong: once pushed, it may subsume longer ones or make them inductive.
            lemmas.sort_by_key(|&lemma| self.frames.cube(lemma).len());
            self.push_lemmas(lemmas, frame, frame.next())?;
            if self.frames.lemmas_at(frame).len() == 0 {
                return Ok(Some(frame));
            }
            self.propagation_frame = Some(frame.next());
        }
        // A lemma that is inductive relative to the infinite frame alone is an invariant.
        self.push_lemmas(self.frames.lemmas_at(top).collect(), top, Frame::INFINITE)?;
        self.propagation_frame = None;
        self.frames.mark_propagated();
        Ok(None)
    }

    /// Moves each of `lemmas` that holds in `target` there from `source`.
    fn push_lemmas(&mut self, lemmas: Vec<LemmaId>, source: Frame, target: Frame) -> Result<(), Paused> {
        for lemma in lemmas {
            // An earlier push may have subsumed it.
            if self.frames.lemma(lemma).frame != Some(source) {
                continue;
            }
            let cube = self.frames.cube(lemma).to_vec();
            match self.check_relative_induction_cached(QueryKind::Push, &cube, target)? {
                Some(inductive) if inductive.cube.len() < cube.len() => self.add_lemma(inductive),
                Some(InductiveCube { frame, .. }) => self.promote_lemma(lemma, frame),
                None => {}
            }
        }
        Ok(())
    }

    /// Moves all lemmas of `fixed_point`, which is inductive, to the infinite frame.
    pub(crate) fn promote_to_infinite_frame(&mut self, fixed_point: Frame) {
        for lemma in Vec::from_iter(self.frames.lemmas_from(fixed_point)) {
            if self.frames.lemma(lemma).frame.is_some_and(|frame| frame != Frame::INFINITE) {
                self.promote_lemma(lemma, Frame::INFINITE);
            }
        }
    }

    fn promote_lemma(&mut self, lemma: LemmaId, frame: Frame) {
        self.cache.exclude_cube(&self.encoding, self.frames.cube(lemma), frame);
        self.solver.promote_clause(self.frames.lemma(lemma).clause, frame.into());
        self.frames.promote_lemma(lemma, frame, |subsumed| self.solver.release_clause(subsumed));
    }
}
