//! The frames, delta-encoded.
//!
//! Each lemma is stored once, in the *delta* of the highest frame in which it is known to hold. `F_i` is the
//! conjunction of the deltas from `i` up, including that of the infinite frame. So `F_i => F_(i+1)` holds by
//! construction, and `F_i = F_(i+1)` when delta `i` is empty.

use latchproof_engine::{Event, Work};
use latchproof_sat::{ClauseGroup, ClauseId, Literal, PerLiteral};

use crate::cube::{Cube, Signature};

/// The index of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame(u32);

impl Frame {
    /// `F_0`: the initial states.
    pub const INITIAL: Frame = Frame(0);
    pub const FIRST: Frame = Frame(1);
    /// `F_∞`: the lemmas that hold in every reachable state. It is its own predecessor and successor.
    pub const INFINITE: Frame = Frame(u32::MAX);

    pub fn new(index: usize) -> Frame {
        Frame(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn next(self) -> Frame {
        Frame(self.0.saturating_add(1))
    }

    pub fn previous(self) -> Frame {
        if self == Frame::INFINITE { self } else { Frame(self.0 - 1) }
    }
}

impl From<Frame> for ClauseGroup {
    fn from(frame: Frame) -> ClauseGroup {
        ClauseGroup(frame.0)
    }
}

impl From<ClauseGroup> for Frame {
    fn from(group: ClauseGroup) -> Frame {
        Frame(group.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LemmaId(u32);

pub(crate) struct Lemma {
    /// The negation of the lemma: the states that it excludes.
    pub cube: Cube,
    /// The highest frame in which it holds; `None` once it has been subsumed.
    pub frame: Option<Frame>,
    /// The lemma's clause in the solver.
    pub clause: ClauseId,
}

/// A lemma in a delta. Most subsumption tests fail on `signature`, without reading the cube.
#[derive(Clone, Copy)]
struct DeltaEntry {
    signature: Signature,
    lemma: LemmaId,
}

pub(crate) struct Frames {
    lemmas: Vec<Lemma>,
    /// The deltas of the frames from 0 to the top, then that of the infinite frame.
    deltas: Vec<Vec<DeltaEntry>>,
    /// The lowest frame that has gained a lemma since the last propagation phase.
    lowest_changed: Frame,
    /// The cubes of the infinite frame that have not been shared with other engines.
    unreported: Vec<Cube>,
    /// Scratch space; all false between calls.
    marks: PerLiteral<bool>,
    literal_count: usize,
    work: Work,
}

impl Frames {
    pub fn new(variable_count: usize) -> Frames {
        Frames {
            lemmas: Vec::new(),
            deltas: vec![Vec::new(); 2],
            lowest_changed: Frame::FIRST,
            unreported: Vec::new(),
            marks: PerLiteral::new(variable_count, false),
            literal_count: 0,
            work: 0,
        }
    }

    pub fn top(&self) -> Frame {
        Frame::new(self.deltas.len() - 2)
    }

    fn get_delta_index(&self, frame: Frame) -> usize {
        frame.index().min(self.deltas.len() - 1)
    }

    /// Adds an empty top frame. Returns the frame at which propagation must start.
    pub fn push_frame(&mut self) -> Frame {
        self.deltas.insert(self.deltas.len() - 1, Vec::new());
        self.lowest_changed.min(self.top().previous()).max(Frame::FIRST)
    }

    /// Records the end of a propagation phase.
    pub fn mark_propagated(&mut self) {
        self.lowest_changed = self.top();
    }

    pub fn lemma(&self, lemma: LemmaId) -> &Lemma {
        &self.lemmas[lemma.0 as usize]
    }

    fn lemma_mut(&mut self, lemma: LemmaId) -> &mut Lemma {
        &mut self.lemmas[lemma.0 as usize]
    }

    pub fn cube(&self, lemma: LemmaId) -> &Cube {
        &self.lemma(lemma).cube
    }

    /// The delta of `frame`: the lemmas that are known to hold in it but not in the next.
    pub fn lemmas_at(&self, frame: Frame) -> impl ExactSizeIterator<Item = LemmaId> {
        self.deltas[self.get_delta_index(frame)].iter().map(|entry| entry.lemma)
    }

    /// All lemmas of `frame`.
    pub fn lemmas_from(&self, frame: Frame) -> impl Iterator<Item = LemmaId> {
        self.deltas[self.get_delta_index(frame)..].iter().flatten().map(|entry| entry.lemma)
    }

    /// Returns the highest frame, from `lowest` up, with a lemma whose cube subsumes `cube`.
    pub fn find_highest_subsuming_frame(&mut self, cube: &[Literal], lowest: Frame) -> Option<Frame> {
        self.find_in_deltas(cube, self.get_delta_index(lowest)..self.deltas.len())
            .and_then(|lemma| self.lemma(lemma).frame)
    }

    /// Returns the cube of a lemma of `frame` that subsumes `cube`.
    pub fn find_subsuming_cube(&mut self, cube: &[Literal], frame: Frame) -> Option<&Cube> {
        self.find_in_deltas(cube, self.get_delta_index(frame)..self.deltas.len()).map(|lemma| self.cube(lemma))
    }

    /// Returns a lemma in the delta of `frame` whose cube subsumes `cube`.
    pub fn find_subsuming_lemma(&mut self, cube: &[Literal], frame: Frame) -> Option<LemmaId> {
        self.find_in_deltas(cube, self.get_delta_index(frame)..self.get_delta_index(frame) + 1)
    }

    fn find_in_deltas(&mut self, cube: &[Literal], indices: std::ops::Range<usize>) -> Option<LemmaId> {
        let signature = Signature::from_literals(cube.iter().copied());
        cube.iter().for_each(|&literal| self.marks[literal] = true);
        let found = self.deltas[indices].iter().rev().find_map(|delta| {
            self.work += 1 + delta.len() as Work / 3;
            delta.iter().filter(|entry| entry.signature.may_be_subset_of(signature)).map(|entry| entry.lemma).find(
                |lemma| {
                    self.work += 2;
                    self.lemmas[lemma.0 as usize].cube.iter().all(|&literal| self.marks[literal])
                },
            )
        });
        cube.iter().for_each(|&literal| self.marks[literal] = false);
        found
    }

    /// Adds `!cube` to all frames up to `frame`. Calls `on_subsumed` with the clause of each lemma that it subsumes.
    pub fn add_lemma(&mut self, cube: Cube, frame: Frame, clause: ClauseId, on_subsumed: impl FnMut(ClauseId)) {
        let lemma = LemmaId(self.lemmas.len() as u32);
        self.literal_count += cube.len();
        self.lemmas.push(Lemma { cube, frame: None, clause });
        self.insert_with_subsumption(lemma, Frame::FIRST, frame, on_subsumed);
    }

    /// Moves `lemma` up to `frame`. Calls `on_subsumed` with the clause of each lemma that it subsumes.
    pub fn promote_lemma(&mut self, lemma: LemmaId, frame: Frame, on_subsumed: impl FnMut(ClauseId)) {
        let old = self.lemma(lemma).frame.expect("the lemma is not subsumed");
        debug_assert!(old < frame, "cannot promote a lemma from {old:?} to {frame:?}");
        let delta = &mut self.deltas[old.index()];
        delta.swap_remove(
            delta.iter().position(|entry| entry.lemma == lemma).expect("a lemma is in the delta of its frame"),
        );
        self.insert_with_subsumption(lemma, old.next(), frame, on_subsumed);
    }

    /// Stores `lemma` in the delta of `frame`, and removes the lemmas that it subsumes in the deltas `lowest..=frame`.
    fn insert_with_subsumption(
        &mut self,
        lemma: LemmaId,
        lowest: Frame,
        frame: Frame,
        mut on_subsumed: impl FnMut(ClauseId),
    ) {
        debug_assert!(frame == Frame::INFINITE || (Frame::FIRST..=self.top()).contains(&frame));
        let cube = std::mem::take(&mut self.lemma_mut(lemma).cube);
        let signature = cube.signature();
        let (first_index, last_index) = (self.get_delta_index(lowest), self.get_delta_index(frame));
        let mut duplicate_frame = Frame::INITIAL;
        for delta in &mut self.deltas[first_index..=last_index] {
            self.work += 1 + delta.len() as Work / 3;
            delta.retain(|entry| {
                if !signature.may_be_subset_of(entry.signature) {
                    return true;
                }
                let other = &mut self.lemmas[entry.lemma.0 as usize];
                if !cube.subsumes(&other.cube) {
                    return true;
                }
                if other.cube.len() == cube.len() {
                    duplicate_frame = duplicate_frame.max(other.frame.expect("the lemma is not subsumed"));
                }
                on_subsumed(other.clause);
                self.literal_count -= other.cube.len();
                (other.cube, other.frame) = (Cube::default(), None);
                false
            });
        }
        self.lowest_changed = self.lowest_changed.min(lowest.max(duplicate_frame.next()));
        self.deltas[last_index].push(DeltaEntry { signature, lemma });
        if frame == Frame::INFINITE {
            self.unreported.push(cube.clone());
        }
        let stored = self.lemma_mut(lemma);
        (stored.cube, stored.frame) = (cube, Some(frame));
    }

    pub fn take_unreported(&mut self) -> Vec<Cube> {
        std::mem::take(&mut self.unreported)
    }

    pub fn summarise(&self) -> Event {
        let mut lemmas: Vec<usize> = self.deltas[1..].iter().map(Vec::len).collect();
        let infinite = lemmas.pop().unwrap_or_default();
        Event::Frames { lemmas, infinite }
    }

    pub fn work(&self) -> Work {
        self.work
    }

    pub fn memory(&self) -> usize {
        size_of::<Lemma>() * self.lemmas.len() + 16 * self.literal_count
    }
}

#[cfg(test)]
mod tests {
    use latchproof_sat::Variable;

    use super::*;

    fn create_cube(variables: &[usize]) -> Cube {
        Cube::new(variables.iter().map(|&index| Variable::new(index).is(true)).collect())
    }

    /// Frames 0 to 3, with the cubes {1, 2} at frame 1, {1, 3} at frame 3 and {4} at frame 1.
    fn create_frames() -> Frames {
        let mut frames = Frames::new(5);
        (0..3).for_each(|_| _ = frames.push_frame());
        for (id, (variables, index)) in (0..).zip([(&[1, 2][..], 1), (&[1, 3], 3), (&[4], 1)]) {
            frames.add_lemma(create_cube(variables), Frame::new(index), ClauseId(id), |_| panic!("none is subsumed"));
        }
        frames
    }

    #[test]
    fn lemma_subsumes_only_up_to_its_frame() {
        let (mut frames, mut subsumed) = (create_frames(), Vec::new());
        frames.add_lemma(create_cube(&[1]), Frame::new(2), ClauseId(3), |clause| subsumed.push(clause));
        assert_eq!(subsumed, [ClauseId(0)]);
        assert_eq!(frames.summarise(), Event::Frames { lemmas: vec![1, 1, 1], infinite: 0 });

        frames.promote_lemma(LemmaId(3), Frame::INFINITE, |clause| subsumed.push(clause));
        assert_eq!(subsumed, [ClauseId(0), ClauseId(1)]);
        assert_eq!(frames.take_unreported(), [create_cube(&[1])]);
    }

    #[test]
    fn highest_subsuming_frame_respects_the_lower_bound() {
        let mut frames = create_frames();
        assert_eq!(frames.find_highest_subsuming_frame(&create_cube(&[1, 2, 3]), Frame::FIRST), Some(Frame::new(3)));
        assert_eq!(frames.find_highest_subsuming_frame(&create_cube(&[1, 2]), Frame::FIRST), Some(Frame::FIRST));
        assert_eq!(frames.find_highest_subsuming_frame(&create_cube(&[1, 2]), Frame::new(2)), None);
    }

    #[test]
    fn propagation_starts_at_the_lowest_changed_frame() {
        let mut frames = create_frames();
        frames.mark_propagated();
        // A copy of a lemma of frame 1 changes only frame 2.
        frames.add_lemma(create_cube(&[4]), Frame::new(2), ClauseId(3), |_| {});
        assert_eq!(frames.push_frame(), Frame::new(2));
    }
}
