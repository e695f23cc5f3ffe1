//! The evidence for a proof of a justice property.
//!
//! The property is reduced to a safety problem, and the evidence is an invariant of that. The *acceptance signals* are
//! the property's signals followed by the fairness signals, or the constant 1 if there are none. The encoded circuit
//! has the model's inputs, then `start`; and the model's latches, then `started`, then `seen[i]` for each acceptance
//! signal, then those of the [`LivenessMethod`]. The added latches reset to 0. In each step
//!
//! ```text
//!   active  = started || start          started' = active
//!   hit[i]  = seen[i] || (active && acceptance[i])
//! ```
//!
//! and while `active`, each [`Stabiliser`] is a constraint, as is being outside each [shoal](LivenessEncoding::shoals).

use std::sync::Arc;

use latchproof_aig::Signal;

use crate::Invariant;

/// How a justice property becomes a safety problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LivenessMethod {
    /// Liveness to safety (Biere, Artho and Schuppan, 2002): no state repeats with every acceptance signal
    /// in between. It adds `copy[i]` for each latch of the model.
    ///
    /// ```text
    /// seen[i]' = hit[i]          copy[i]' = started ? copy[i] : latch[i]
    /// bad = started && all seen[i] && all (copy[i] == latch[i])
    /// ```
    Loop,
    /// k-liveness (Claessen and Sörensson, 2012): the acceptance signals are all seen at most k times
    /// over. It adds `count[1]` to `count[k]`, and `count[0]` is 1.
    ///
    /// ```text
    /// round = all hit[i]         seen[i]' = hit[i] && !round
    /// count[i]' = count[i] || (count[i-1] && round)          bad = count[k] && round
    /// ```
    Count(usize),
    /// rlive (Xia, Cimatti, Griggio and Li, 2024): outside the shoals, the acceptance signals are not all
    /// seen even once. It adds no latch.
    ///
    /// ```text
    /// seen[i]' = hit[i]          bad = all seen[i]
    /// ```
    Walk,
}

/// A stabilising constraint: it holds eventually always in every run that violates the property. Each is proved for any
/// two consecutive steps that satisfy the constraints and the earlier stabilisers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stabiliser {
    /// Once true, the signal of this latch stays true. So it ends up constant: it equals its next value.
    Settles(Signal),
    /// The latch has settled, and this signal of it is true whenever the acceptance signal at this
    /// index is. So it ends up true.
    Holds(Signal, usize),
}

/// Everything that fixes the safety problem for a justice property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LivenessEncoding {
    /// The method.
    pub method: LivenessMethod,
    /// The stabilising constraints, in the order in which they are proved.
    pub stabilisers: Vec<Stabiliser>,
    /// Sets of states from which the acceptance signals are never all seen again.
    ///
    /// Each is given as clauses that, in the [`LivenessMethod::Walk`] problem with the shoals before it,
    /// exclude the bad states and are closed under single steps. The shoal is where they hold with
    /// `started` at 1, and `start` and each `seen` at 0.
    pub shoals: Vec<Arc<Invariant>>,
}

/// The evidence that a justice property holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LivenessProof {
    /// The safety problem.
    pub encoding: LivenessEncoding,
    /// An invariant that excludes its bad states.
    pub invariant: Invariant,
}
