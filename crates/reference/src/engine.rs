//! Breadth-first search of everything reachable.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use latchproof_aig::{Builder, Signal};
use latchproof_engine::{Engine, Event, Invariant, Outcome, Statistics, Work};

use crate::{Model, StateInputPair};

/// The maximum number of state-input pairs that a search visits.
pub const MAX_PAIRS: usize = 1 << 22;

/// The explicit engine. Its traces are the shortest, and its invariant is the reachable set itself.
pub struct ExplicitEngine {
    model: Model,
    unsolved_properties: BTreeSet<usize>,
    /// Each pair that has been reached, with the one before it.
    reached: BTreeMap<StateInputPair, Option<StateInputPair>>,
    /// The pairs that have yet to be looked at, each with its step.
    queue: VecDeque<(StateInputPair, usize)>,
    depth: usize,
    max_depth: usize,
    work: Work,
}

impl ExplicitEngine {
    /// A search of the steps up to and including `max_depth`, for all bad-state properties.
    pub fn new(model: Model, max_depth: usize) -> ExplicitEngine {
        let first = model.initial_pairs();
        let reached = first.iter().map(|&pair| (pair, None)).collect();
        let queue = first.into_iter().map(|pair| (pair, 0)).collect();
        ExplicitEngine {
            unsolved_properties: (0..model.bad_count()).collect(),
            model,
            reached,
            queue,
            depth: 0,
            max_depth,
            work: 0,
        }
    }

    /// Every pair that a run can reach, with the one before it on a shortest run. The last pair of
    /// such a run need not keep the constraints. Past [`MAX_PAIRS`], some are missing.
    pub fn reachable(model: &Model) -> BTreeMap<StateInputPair, Option<StateInputPair>> {
        let mut search =
            ExplicitEngine { unsolved_properties: BTreeSet::new(), ..ExplicitEngine::new(model.clone(), usize::MAX) };
        search.run(Work::MAX, &mut |_| {});
        search.reached
    }

    /// The invariant that holds at exactly these pairs.
    pub fn invariant_of(model: &Model, pairs: impl Iterator<Item = StateInputPair>) -> Invariant {
        let mut builder = Builder::new(model.input_count(), model.latch_count());
        // Decides on one leaf after another, from the lowest bit. Equal parts are shared by hashing.
        let mut sets: BTreeMap<u64, Signal> = pairs
            .map(|pair| (u64::from(pair.state) << model.input_count() | u64::from(pair.input), Signal::TRUE))
            .collect();
        for leaf in builder.graph().leaves() {
            let part = |bits: u64| sets.get(&bits).copied().unwrap_or(Signal::FALSE);
            sets = sets
                .keys()
                .map(|&bits| (bits >> 1, builder.select(leaf.signal(), part(bits | 1), part(bits & !1))))
                .collect();
        }
        Invariant { graph: builder.finish(), clauses: vec![sets.into_values().collect()], induction: 1 }
    }
}

/// The run that ends at `last`, from a table of the pair before each.
pub(crate) fn reconstruct_run(
    last: StateInputPair,
    before: &BTreeMap<StateInputPair, Option<StateInputPair>>,
) -> Vec<StateInputPair> {
    let mut run: Vec<StateInputPair> = std::iter::successors(Some(last), |pair| before[pair]).collect();
    run.reverse();
    run
}

impl Engine for ExplicitEngine {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        let end = self.work.saturating_add(budget);
        while let Some(&(pair, step)) = self.queue.front() {
            if step > self.depth {
                events(Event::SafeDepth(self.depth));
                self.depth = step;
            }
            if step > self.max_depth {
                return Outcome::GaveUp(format!("reached the depth limit of {}", self.max_depth));
            }
            if self.reached.len() > MAX_PAIRS {
                return Outcome::GaveUp(format!(
                    "the explicit engine takes at most {MAX_PAIRS} pairs of a state and an input"
                ));
            }
            if self.work >= end {
                return Outcome::Paused;
            }
            self.work += (self.model.variable_count() * (2 + 2 * self.unsolved_properties.len())) as Work;
            if self.unsolved_properties.iter().any(|&property| self.model.is_bad(pair, property)) {
                return Outcome::Failed(self.model.trace(&reconstruct_run(pair, &self.reached)));
            }
            self.queue.pop_front();
            if self.model.satisfies_constraints(pair) {
                for next in self.model.pairs(self.model.next_state(pair)) {
                    self.work += 20;
                    self.reached.entry(next).or_insert_with(|| {
                        self.queue.push_back((next, step + 1));
                        Some(pair)
                    });
                }
            }
        }
        let invariant = ExplicitEngine::invariant_of(&self.model, self.reached.keys().copied());
        Outcome::Proved { properties: self.unsolved_properties.iter().copied().collect(), invariant, depth: self.depth }
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
    }

    fn work(&self) -> Work {
        self.work
    }

    fn memory(&self) -> usize {
        50 * self.reached.len()
    }

    fn statistics(&self) -> Statistics {
        vec![("points", self.reached.len() as u64)]
    }
}
