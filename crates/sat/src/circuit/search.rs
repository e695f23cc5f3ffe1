//! The CDCL loop, with Luby restarts.

use super::CircuitSolver;
use super::clauses::{ClauseKind, ClauseRef};
use super::justify::JustifyResult;
use super::trail::JustifyCursor;
use super::trail::{ASSUMPTION_LEVEL, BASE_LEVEL, DecisionLevel, ROOT_LEVEL, Reason, Value};
use crate::literal::normalise;
use crate::{ClauseGroup, GateDefinitions, Literal, Query, SolveResult};

/// The fixed cost of a query.
const WORK_PER_QUERY: u64 = 50;

impl CircuitSolver {
    pub(super) fn search(&mut self, definitions: &GateDefinitions, query: &Query) -> SolveResult {
        let end = self.work.saturating_add(query.budget);
        self.analysis.clear_core();
        self.collect_garbage_if_due(definitions);
        let roots = query.assumptions.iter().chain(query.temporary.unwrap_or_default());
        self.work += WORK_PER_QUERY + self.domain.set_roots(definitions, roots.map(|literal| literal.variable()));
        self.load_domain(definitions);
        self.propagate_root_units(definitions);
        self.add_temporary(query);

        let mut restarts = 0;
        loop {
            if self.is_inconsistent {
                self.analysis.core_group = ClauseGroup::PERMANENT;
                return SolveResult::Unsatisfiable;
            }
            let restart_at = self.conflict_count + self.options.restart_interval * luby(restarts);
            if let Some(answer) = self.search_until(definitions, query, restart_at, end) {
                return answer;
            }
            restarts += 1;
            self.backtrack(ASSUMPTION_LEVEL);
            if self.is_gc_due() {
                self.backtrack(ROOT_LEVEL);
                self.collect_garbage(definitions);
            }
        }
    }

    /// Searches until the conflict count is `restart_at` (returning `None`) or the work exceeds `end`.
    fn search_until(
        &mut self,
        definitions: &GateDefinitions,
        query: &Query,
        restart_at: u64,
        end: u64,
    ) -> Option<SolveResult> {
        self.group = query.group;
        loop {
            let mut conflict = self.propagate();
            if conflict.is_none() && self.trail.decision_level() < ASSUMPTION_LEVEL {
                match self.open_next_fixed_level(query) {
                    Ok(()) => continue,
                    Err(Refuted) => return Some(SolveResult::Unsatisfiable),
                }
            }
            if conflict.is_none() {
                match self.pick_decision(definitions, query) {
                    Ok(()) => return Some(SolveResult::Satisfiable),
                    Err(JustifyResult::Decide(literal)) => {
                        self.work += 4;
                        self.trail.new_decision_level();
                        self.trail.assign(literal, Reason::NONE);
                    }
                    Err(JustifyResult::Conflict(clause)) => conflict = Some(clause),
                    Err(JustifyResult::FalsifiedDefinition(literal)) => {
                        conflict = Some(self.add_falsified_definition(definitions, literal))
                    }
                }
            }
            let Some(conflict) = conflict else { continue };

            self.conflict_count += 1;
            let level = self.get_conflict_level(conflict);
            if level <= ASSUMPTION_LEVEL {
                self.analyse_final_conflict(conflict);
                return Some(SolveResult::Unsatisfiable);
            }
            self.backtrack(level);
            self.analyse_conflict(conflict);
            if self.work > end || self.stop.is_requested() {
                return Some(SolveResult::Unknown);
            }
            if self.conflict_count >= restart_at {
                return None;
            }
        }
    }

    fn pick_decision(&mut self, definitions: &GateDefinitions, query: &Query) -> Result<(), JustifyResult> {
        while let Some(literal) = self.order.pop() {
            self.work += 4;
            if self.trail.values[literal] == Value::Unassigned {
                return Err(JustifyResult::Decide(literal));
            }
        }
        // The temporary clause is the first of `temporaries`. If it is satisfied at the root, the list is empty.
        let temporary = query.temporary.and(self.clauses.temporaries.first().copied());
        self.justify(definitions, temporary)
    }

    /// Opens the base level or the assumption level, whichever is next.
    fn open_next_fixed_level(&mut self, query: &Query) -> Result<(), Refuted> {
        if self.trail.decision_level() == ROOT_LEVEL {
            self.trail.cursor = JustifyCursor::default();
            self.trail.cursor.trail = self.trail.literals.len();
            self.analysis.scoped_length = 0;
        }
        self.trail.new_decision_level();
        if self.trail.decision_level() == BASE_LEVEL { self.assign_units() } else { self.assume(query.assumptions) }
    }

    fn assign_units(&mut self) -> Result<(), Refuted> {
        let CircuitSolver { clauses, trail, .. } = self;
        let temporary = clauses.temporaries.iter().filter_map(|&clause| clauses.arena.as_unit(clause));
        let persistent = clauses.units.range(self.group..).rev().flat_map(|(_, units)| units.iter().copied());
        let conflict = persistent.chain(temporary).find(|&(literal, clause)| {
            self.work += 1;
            if trail.values[literal] == Value::Unassigned && self.domain.active_literals.contains(literal) {
                trail.assign(literal, Reason::new(clause, false));
            }
            trail.values[literal] == Value::False
        });
        let Some((_, conflict)) = conflict else { return Ok(()) };
        self.analyse_final_conflict(conflict);
        Err(Refuted)
    }

    /// Each assumption is propagated before the next, so that cores prefer the earlier ones.
    fn assume(&mut self, assumptions: &[Literal]) -> Result<(), Refuted> {
        for &assumption in assumptions {
            match self.trail.values[assumption] {
                Value::True => continue,
                Value::Unassigned => self.trail.assign(assumption, Reason::NONE),
                Value::False => {
                    self.analyse_final(assumption);
                    return Err(Refuted);
                }
            }
            if let Some(conflict) = self.propagate() {
                self.analyse_final_conflict(conflict);
                return Err(Refuted);
            }
        }
        Ok(())
    }

    fn add_temporary(&mut self, query: &Query) {
        let Some(clause) = query.temporary else { return };
        let mut buffer = std::mem::take(&mut self.buffer);
        // A tautology is kept too, since the caller needs one of its literals to be true in the model.
        normalise(clause, &mut buffer);
        if self.remove_false_literals(&mut buffer) {
            self.clauses.attach(&buffer, ClauseGroup::PERMANENT, ClauseKind::Temporary, 0);
        }
        self.buffer = buffer;
    }

    /// Attaches the falsified definition clause of the true `literal`, and returns it as the conflict clause.
    fn add_falsified_definition(&mut self, definitions: &GateDefinitions, literal: Literal) -> ClauseRef {
        let is_false = |clause: &&[Literal]| clause.iter().all(|&fan_in| self.trail.values[fan_in] == Value::False);
        let clause = definitions.definition_clauses(literal).find(is_false).expect("a definition clause is falsified");
        self.buffer.clear();
        self.buffer.push(!literal);
        self.buffer.extend_from_slice(clause);
        self.buffer.sort_unstable_by_key(|literal| std::cmp::Reverse(self.trail.variables[literal.variable()].level));
        self.clauses.attach(&self.buffer, ClauseGroup::PERMANENT, ClauseKind::Learnt, self.conflict_count as u32)
    }

    pub(super) fn backtrack(&mut self, level: DecisionLevel) {
        self.trail.backtrack(level, |literal| self.order.on_unassign(literal));
    }

    pub(super) fn end_query(&mut self) {
        self.order.end_query();
        self.trail.backtrack(ROOT_LEVEL, |literal| self.order.save_phase(literal));
        self.clauses.delete_temporaries();
    }
}

/// The query is unsatisfiable, and its core has been found.
struct Refuted;

/// The sequence 1 1 2 1 1 2 4 1 1 2 ..., from index 0.
fn luby(index: u64) -> u64 {
    let mut index = index + 1;
    while !(index + 1).is_power_of_two() {
        index -= (1 << index.ilog2()) - 1;
    }
    index.div_ceil(2)
}

#[cfg(test)]
mod tests {
    #[test]
    fn luby_matches_the_published_sequence() {
        assert_eq!(Vec::from_iter((0..15).map(super::luby)), [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]);
    }
}
