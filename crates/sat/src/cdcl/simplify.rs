//! Clause database reduction in three tiers by glue (Oh, 2015), and garbage collection. Short clauses are never
//! deleted.

use std::cmp::Reverse;

use latchproof_engine::Work;

use super::CdclSolver;
use super::clauses::{ClauseHeader, Glue};
use super::trail::Reason;
use crate::Literal;

/// The conflicts before the first reduction. Later intervals grow with the square root of the conflict count.
pub(super) const FIRST_REDUCE_INTERVAL: u64 = 300;
const REDUCE_INTERVAL_FACTOR: u64 = 25;
/// Clauses up to this glue are never deleted.
pub(super) const TIER1_GLUE: Glue = Glue(2);
/// Clauses up to this glue are kept while they are used. Of all others, a reduction keeps the best quarter.
const TIER2_GLUE: Glue = Glue(6);

/// The header of a clause that conflict analysis has just used.
pub(super) fn create_used_header(glue: Glue) -> ClauseHeader {
    ClauseHeader { glue, used: 2 }
}

impl CdclSolver {
    /// Reduces the database, and rebuilds it without satisfied clauses and false literals.
    pub(super) fn collect_garbage(&mut self) {
        debug_assert_eq!(self.trail.decision_level(), 0);
        self.next_reduction = self.conflict_count + REDUCE_INTERVAL_FACTOR * self.conflict_count.isqrt();
        self.work += (self.arena.memory() + self.watches.memory()) as Work / 8;
        self.reduce_db();

        let is_true = |literal: &Literal| self.trail.is_true(*literal);
        self.watches.retain_short(|literal, others| !is_true(&literal) && !others.iter().any(is_true));
        let (old, mut unassigned) = (std::mem::take(&mut self.arena), Vec::new());
        for clause in old.clauses() {
            let (header, literals) = (old.header(clause), old.literals(clause));
            if header.glue == Glue::GARBAGE || literals.iter().any(|&literal| self.trail.is_true(literal)) {
                continue;
            }
            unassigned.clear();
            unassigned.extend(literals.iter().filter(|&&literal| !self.trail.is_false(literal)));
            if let Reason::Long(kept) = self.attach(&unassigned, header.glue) {
                self.arena.set_header(kept, ClauseHeader { used: header.used.saturating_sub(1), ..header });
            }
        }
    }

    fn reduce_db(&mut self) {
        let arena = &mut self.arena;
        let candidates = arena.clauses().filter_map(|clause| {
            let ClauseHeader { glue, used } = arena.header(clause);
            let is_protected = glue <= TIER1_GLUE || (glue <= TIER2_GLUE && used > 0);
            (!is_protected).then(|| (glue, arena.literals(clause).len(), Reverse(clause)))
        });
        let mut candidates = Vec::from_iter(candidates);
        candidates.sort_unstable();
        for &(_, _, Reverse(clause)) in &candidates[candidates.len() / 4..] {
            arena.set_header(clause, ClauseHeader { glue: Glue::GARBAGE, used: 0 });
        }
    }
}
