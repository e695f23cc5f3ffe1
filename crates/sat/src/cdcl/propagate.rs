//! Unit propagation.

use latchproof_engine::Work;

use super::CdclSolver;
use super::clauses::ClauseRef;
use super::trail::{FALSE, Reason, TRUE, UNASSIGNED};
use super::watches::WatchList;
use crate::Literal;

/// The number of watches filtered at a time, one for each bit of a mask.
const BATCH_SIZE: usize = u64::BITS as usize;
const WORK_PER_PROPAGATION: Work = 12;
const WORK_PER_VISIT: Work = 6;

/// A false clause: one of its literals, and the rest.
pub(super) type Conflict = (Literal, Reason);

impl CdclSolver {
    /// Propagates the rest of the trail, or up to a conflict.
    #[inline(never)]
    pub(super) fn propagate(&mut self) -> Option<Conflict> {
        let (mut next, mut work, mut outcome) = (self.trail.propagated, 0, Ok(()));
        while let (Ok(()), Some(&literal)) = (outcome, self.trail.literals.get(next)) {
            next += 1;
            let list = self.watches.lists[!literal];
            work += WORK_PER_PROPAGATION + Work::from(list.end - list.start) / 2;
            outcome = self.visit_short(!literal, list).and_then(|()| self.visit_long(!literal, list, &mut work));
        }
        self.trail.propagated = next;
        self.work += work;
        outcome.err()
    }

    #[inline(always)]
    fn visit_short(&mut self, falsified: Literal, list: WatchList) -> Result<(), Conflict> {
        for &[first, second] in &self.watches.pool[list.start as usize..list.first_long as usize] {
            let values = [self.trail.values[first], self.trail.values[second]];
            if values[0] + values[1] < 0 {
                if values[0] == values[1] {
                    return Err((falsified, Reason::Short([first, second])));
                }
                let (unit, other) = if values[0] == UNASSIGNED { (first, second) } else { (second, first) };
                self.trail.assign(unit, Reason::Short([falsified, other]));
            }
        }
        Ok(())
    }

    /// The branch on a blocker is unpredictable, so each batch is first filtered into a bit mask. Iterating from the
    /// end lets a removed watch be replaced by one that was already visited.
    #[inline(always)]
    fn visit_long(&mut self, falsified: Literal, list: WatchList, work: &mut Work) -> Result<(), Conflict> {
        let (first, mut end) = (list.first_long as usize, list.end as usize);
        while end > first {
            let start = end.saturating_sub(BATCH_SIZE).max(first);
            let is_unblocked = self.watches.pool[start..end].iter().map(|entry| self.trail.values[entry[0]] < TRUE);
            let mut candidates = is_unblocked.fold(0u64, |bits, bit| bits << 1 | u64::from(bit));
            while candidates != 0 {
                let index = end - 1 - candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                self.visit(falsified, index, work)?;
            }
            end = start;
        }
        Ok(())
    }

    #[inline(always)]
    fn visit(&mut self, falsified: Literal, index: usize, work: &mut Work) -> Result<(), Conflict> {
        let [blocker, clause] = &mut self.watches.pool[index];
        let (clause, values) = (ClauseRef(clause.0), &self.trail.values);
        let literals = self.arena.literals_mut(clause);
        let other = Literal(literals[0].0 ^ literals[1].0 ^ falsified.0);
        *work += WORK_PER_VISIT;
        if values[other] == TRUE {
            *blocker = other;
        } else if let Some(skipped) = literals[2..].iter().position(|&literal| values[literal] != FALSE) {
            let replacement = literals[2 + skipped];
            *work += skipped as Work / 2;
            if values[replacement] == TRUE {
                *blocker = replacement;
            } else {
                (literals[0], literals[1], literals[2 + skipped]) = (other, replacement, falsified);
                self.watches.push_long(replacement, other, clause);
                let list = &mut self.watches.lists[falsified];
                list.end -= 1;
                self.watches.pool[index] = self.watches.pool[list.end as usize];
            }
        } else if values[other] == FALSE {
            return Err((falsified, Reason::Long(clause)));
        } else {
            self.trail.assign(other, Reason::Long(clause));
        }
        Ok(())
    }
}
