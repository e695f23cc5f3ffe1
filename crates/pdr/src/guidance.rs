//! The interface through which another algorithm, such as Avy, reads the frames and proposes cubes to block.
//!
//! Every proposal is checked by a relative induction query, so a wrong one costs only time.

use latchproof_sat::{Literal, Solver};

use crate::Pdr;
use crate::frames::Frame;
use crate::generalise::CtgLimits;
use crate::queries::QueryKind;

impl<S: Solver> Pdr<S> {
    /// The index of the top frame.
    pub fn get_top_frame_index(&self) -> usize {
        self.frames.top().index()
    }

    /// Whether PDR is in its blocking phase, not in propagation.
    pub fn is_blocking(&self) -> bool {
        self.propagation_frame.is_none()
    }

    /// The cubes that the lemmas of frame `index` exclude. `index` is at least 1.
    pub fn get_blocked_cubes(&self, index: usize) -> impl Iterator<Item = &[Literal]> {
        self.frames.lemmas_from(Frame::new(index)).map(|lemma| &self.frames.cube(lemma)[..])
    }

    /// The cubes that frame `index` excludes and the next frame does not. `index` is at least 1.
    pub fn get_delta_cubes(&self, index: usize) -> impl Iterator<Item = &[Literal]> {
        self.frames.lemmas_at(Frame::new(index)).map(|lemma| &self.frames.cube(lemma)[..])
    }

    /// Tries to block `cube`, which is over latches, at frame `index` in `1..=top`. Predecessors are not blocked.
    /// On success, returns the generalised cube of the lemma that excludes it.
    ///
    /// # Panics
    /// Outside the [blocking phase](Self::is_blocking).
    pub fn try_block_cube(&mut self, cube: &[Literal], index: usize) -> Option<Vec<Literal>> {
        let frame = Frame::new(index);
        assert!(self.is_blocking(), "cannot block a cube during the propagation phase");
        assert!((Frame::FIRST..=self.frames.top()).contains(&frame), "frame index {index} is out of range");
        if self.state_space.intersects_initial_states(cube) {
            return None;
        }
        if self.frames.find_subsuming_cube(cube, frame).is_none() {
            let inductive = self.check_relative_induction(QueryKind::Guided, cube, frame).ok()??;
            self.generalise_and_add_lemma(inductive, frame, CtgLimits::for_activity(0.0, &self.options)).ok()?;
        }
        self.frames.find_subsuming_cube(cube, frame).map(|subsuming| subsuming.to_vec())
    }
}
