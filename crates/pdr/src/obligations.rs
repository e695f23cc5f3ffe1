//! Proof obligations: cubes from which a bad state is reachable, and which must therefore be blocked.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::frames::Frame;
use crate::lift::LiftedCube;

/// A cube in which every state has a transition into the cube of `successor`, or is bad if there is no successor.
pub(crate) struct Obligation {
    pub lifted: LiftedCube,
    pub successor: Option<Rc<Obligation>>,
    /// The number of transitions to the bad state.
    distance: usize,
    /// The number of attempts to block it, decayed as it moves to higher frames.
    pub activity: Cell<f32>,
}

impl Obligation {
    /// This obligation and its successors, up to the bad cube.
    pub fn path(&self) -> impl Iterator<Item = &Obligation> {
        std::iter::successors(Some(self), |obligation| obligation.successor.as_deref())
    }
}

impl Drop for Obligation {
    /// Iterative, since a recursive drop of a long path would overflow the stack.
    fn drop(&mut self) {
        let mut successor = self.successor.take();
        while let Some(mut unique) = successor.and_then(Rc::into_inner) {
            successor = unique.successor.take();
        }
    }
}

/// An obligation, and the frame at which it must be blocked next.
#[derive(Clone)]
pub(crate) struct QueueEntry {
    pub frame: Frame,
    pub obligation: Rc<Obligation>,
    sequence_number: u64,
}

/// The lowest frame first, then the greatest distance, then the fewest literals, then the newest.
type Priority = (Frame, Reverse<usize>, usize, Reverse<u64>);

impl QueueEntry {
    fn priority(&self) -> Priority {
        (
            self.frame,
            Reverse(self.obligation.distance),
            self.obligation.lifted.cube.len(),
            Reverse(self.sequence_number),
        )
    }
}

pub(crate) struct ObligationQueue {
    activity_decay: f32,
    queue: BTreeMap<Priority, QueueEntry>,
    sequence_number: u64,
    literal_count: usize,
}

impl ObligationQueue {
    pub fn new(activity_decay: f32) -> ObligationQueue {
        ObligationQueue { activity_decay, queue: BTreeMap::new(), sequence_number: 0, literal_count: 0 }
    }

    pub fn push(&mut self, frame: Frame, lifted: LiftedCube, successor: Option<Rc<Obligation>>) {
        let distance = successor.as_ref().map_or(0, |successor| successor.distance + 1);
        self.sequence_number += 1;
        self.literal_count += lifted.cube.len() + lifted.inputs.len();
        let obligation = Rc::new(Obligation { lifted, successor, distance, activity: Cell::new(0.0) });
        let entry = QueueEntry { frame, obligation, sequence_number: self.sequence_number };
        self.queue.insert(entry.priority(), entry);
    }

    /// Returns the first entry without removing it, unless its frame is above `top`.
    pub fn peek_up_to(&self, top: Frame) -> Option<QueueEntry> {
        self.queue.values().next().filter(|entry| entry.frame <= top).cloned()
    }

    /// Moves `entry` to the frame after `blocked_frame`. Its cube still reaches a bad state, so it must be blocked
    /// there too. This lets PDR find counterexamples that are longer than the number of frames.
    pub fn requeue_above(&mut self, mut entry: QueueEntry, blocked_frame: Frame) {
        self.queue.remove(&entry.priority());
        if blocked_frame != Frame::INFINITE {
            let frames = blocked_frame.next().index() - entry.frame.index();
            entry.obligation.activity.update(|activity| activity * self.activity_decay.powi(frames as i32));
            entry.frame = blocked_frame.next();
            self.queue.insert(entry.priority(), entry);
        }
    }

    pub fn clear(&mut self) {
        self.queue.clear();
    }

    pub fn memory(&self) -> usize {
        self.queue.len() * (200 + 4 * self.literal_count / self.sequence_number.max(1) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_lifted_cube() -> LiftedCube {
        LiftedCube { cube: Vec::new(), inputs: Vec::new() }
    }

    #[test]
    fn lowest_frame_comes_first_and_requeueing_decays_activity() {
        let (mut queue, top) = (ObligationQueue::new(0.5), Frame::new(2));
        queue.push(top, create_lifted_cube(), None);
        queue.push(Frame::FIRST, create_lifted_cube(), queue.peek_up_to(top).map(|entry| entry.obligation));
        let predecessor = queue.peek_up_to(top).unwrap();
        assert_eq!((predecessor.frame, predecessor.obligation.path().count()), (Frame::FIRST, 2));

        predecessor.obligation.activity.set(8.0);
        queue.requeue_above(predecessor, top);
        queue.requeue_above(queue.peek_up_to(top).unwrap(), Frame::INFINITE);
        assert!(queue.peek_up_to(top).is_none());
        assert_eq!(queue.peek_up_to(top.next()).unwrap().obligation.activity.get(), 2.0);
    }

    #[test]
    fn dropping_a_long_path_does_not_overflow_the_stack() {
        let path = (0..200_000).fold(None, |successor, distance| {
            Some(Rc::new(Obligation { lifted: create_lifted_cube(), successor, distance, activity: Cell::new(0.0) }))
        });
        drop(path);
    }
}
