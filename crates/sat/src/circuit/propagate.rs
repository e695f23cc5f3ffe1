//! Unit propagation with two watched literals, restricted to the query's clause group and domain.

use super::CircuitSolver;
use super::clauses::{ClauseKind, ClauseRef, Watch};
use super::trail::{ROOT_LEVEL, Reason, Value};
use crate::Literal;

/// The number of watches filtered at a time, one for each bit of a mask.
const BATCH_SIZE: usize = u64::BITS as usize;

/// From this length on, the search for a replacement watch resumes at the saved index (Gent, 2013). Starting at the
/// front each time would be quadratic.
const LONG_CLAUSE_LENGTH: usize = 256;

impl CircuitSolver {
    /// Propagates the rest of the trail, and returns a clause that is false if it meets one.
    pub(super) fn propagate(&mut self) -> Option<ClauseRef> {
        if self.trail.decision_level() == ROOT_LEVEL {
            self.propagate_at::<true>()
        } else {
            self.propagate_at::<false>()
        }
    }

    /// Root-level assignments are permanent, so `AT_ROOT` ignores the domain and skips the temporary clauses.
    fn propagate_at<const AT_ROOT: bool>(&mut self) -> Option<ClauseRef> {
        while let Some(&literal) = self.trail.literals.get(self.trail.propagated) {
            self.trail.propagated += 1;
            let mut watches = std::mem::take(&mut self.clauses.watches[!literal]);
            let outcome = self.visit_watches::<AT_ROOT>(!literal, &mut watches);
            self.clauses.watches[!literal] = watches;
            if let Err(conflict) = outcome {
                return Some(conflict);
            }
        }
        None
    }

    #[inline(always)]
    fn is_active<const AT_ROOT: bool>(&self, literal: Literal) -> bool {
        AT_ROOT || self.domain.active_literals.contains(literal)
    }

    /// Most watches can be skipped, but the branch is unpredictable, so each batch is first filtered into a bit mask.
    /// Iterating from the end lets `swap_remove` move only watches that were already visited.
    #[inline(always)]
    fn visit_watches<const AT_ROOT: bool>(
        &mut self,
        falsified: Literal,
        watches: &mut Vec<Watch>,
    ) -> Result<(), ClauseRef> {
        self.work += 4 + watches.len() as u64 / 4;
        let mut end = watches.len();
        while end > 0 {
            let start = end.saturating_sub(BATCH_SIZE);
            let mut candidates = 0u64;
            for watch in &watches[start..end] {
                let value =
                    self.trail.values[watch.blocker] as u8 + u8::from(!self.is_active::<AT_ROOT>(watch.blocker));
                candidates = candidates << 1 | u64::from((watch.group >= self.group) & (value < Value::True as u8));
            }
            while candidates != 0 {
                let index = end - 1 - candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                if !self.visit::<AT_ROOT>(falsified, &mut watches[index])? {
                    watches.swap_remove(index);
                }
            }
            end = start;
        }
        Ok(())
    }

    /// Returns whether `watch` stays in its list, or the clause if it is falsified.
    #[inline(always)]
    fn visit<const AT_ROOT: bool>(&mut self, falsified: Literal, watch: &mut Watch) -> Result<bool, ClauseRef> {
        let (clause, values) = (watch.clause(), &self.trail.values);
        if AT_ROOT && self.clauses.arena.kind(clause) == ClauseKind::Temporary {
            return Ok(true);
        }
        if watch.is_binary() {
            match values[watch.blocker] {
                Value::False => return Err(clause),
                Value::Unassigned => self.trail.assign(watch.blocker, Reason::new(clause, watch.defines_blocker())),
                Value::True => {}
            }
            return Ok(true);
        }

        self.work += 4;
        let literals = self.clauses.arena.literals_mut(clause);
        let other = Literal(literals[0].0 ^ literals[1].0 ^ falsified.0);
        if values[other] == Value::True {
            watch.update_blocker(other);
            return Ok(true);
        }
        let find = |within: &[Literal]| within.iter().position(|&literal| values[literal] != Value::False);
        let found = if literals.len() < LONG_CLAUSE_LENGTH {
            find(&literals[2..])
        } else {
            let (before, after) = literals[2..].split_at(self.saved_watch_index.min(literals.len() - 2));
            find(after)
                .map(|index| before.len() + index)
                .or_else(|| find(before))
                .inspect(|&found| self.saved_watch_index = found)
        };
        if let Some(found) = found {
            let replacement = literals[2 + found];
            if values[replacement] == Value::True {
                watch.update_blocker(replacement);
                return Ok(true);
            }
            (literals[0], literals[1], literals[2 + found]) = (other, replacement, falsified);
            self.clauses.watches[replacement].push(self.clauses.arena.watch(clause, 1));
            return Ok(false);
        }
        if values[other] == Value::False {
            return Err(clause);
        }
        if self.is_active::<AT_ROOT>(other) {
            self.trail.assign(other, Reason::new(clause, self.clauses.arena.defines(clause, other)));
        }
        Ok(true)
    }
}
