//! What every engine has in common: the [`Engine`] trait, evidence, budgets and events.
//!
//! An engine is given a circuit whose resets are 0, 1 or free, and works on all of its bad signals
//! that have not been [retired](Engine::retire). It names a property by its index among them.

mod event;
mod event_simulator;
mod evidence;
mod liveness;
mod stop;

pub use event::{Event, Statistics};
pub use evidence::{Candidates, Clause, Invariant, Trace};
pub use liveness::{LivenessEncoding, LivenessMethod, LivenessProof, Stabiliser};
pub use stop::Stop;

/// A deterministic measure of effort: a weighted count of elementary operations, such as clause visits. One unit takes
/// a few nanoseconds.
pub type Work = u64;

/// How a call of [`Engine::run`] ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The budget ran out or a stop was requested. The engine can be run again.
    Paused,
    /// This run reaches a bad state of at least one unsolved property.
    Failed(Trace),
    /// The invariant excludes the bad states of these properties.
    Proved {
        /// The properties that are proved.
        properties: Vec<usize>,
        /// The evidence.
        invariant: Invariant,
        /// The frame or bound at which the proof closed.
        depth: usize,
    },
    /// The engine cannot continue, for this reason.
    GaveUp(String),
}

/// A resumable search for proofs and failures.
pub trait Engine {
    /// Runs until there is a result or about `budget` work has been done. After a verdict, retire the properties that
    /// it solves before calling again.
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome;

    /// Removes `property` from the unsolved properties.
    fn retire(&mut self, property: usize);

    /// The total work done.
    fn work(&self) -> Work;

    /// The last step up to which no unsolved property can fail.
    fn safe_depth(&self) -> Option<usize> {
        None
    }

    /// Offers clauses that, with those offered before, are an inductive invariant.
    fn learn_lemmas(&mut self, _lemmas: &[Clause]) {}

    /// Tells the engine that no unsolved property fails up to and including this step.
    fn learn_safe_depth(&mut self, _depth: usize) {}

    /// The estimated memory usage in bytes.
    fn memory(&self) -> usize {
        0
    }

    /// For each latch, the number of occurrences in the engine's lemmas. Used to diagnose a stalled run.
    fn latch_usage(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Counts that describe the run so far.
    fn statistics(&self) -> Statistics {
        Statistics::default()
    }
}

/// Implements [`Engine::run`] by calling `step` with the remaining budget until it returns an outcome.
pub fn run_in_steps<E: Engine>(
    engine: &mut E,
    budget: Work,
    mut step: impl FnMut(&mut E, Work) -> Option<Outcome>,
) -> Outcome {
    let end = engine.work().saturating_add(budget);
    while let remaining @ 1.. = end.saturating_sub(engine.work()) {
        if let Some(outcome) = step(engine, remaining) {
            return outcome;
        }
    }
    Outcome::Paused
}
