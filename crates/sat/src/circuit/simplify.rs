//! Root-level operations: loading gates, adding clauses, clause database reduction and garbage collection.

use super::CircuitSolver;
use super::clauses::{ClauseKind, ClauseRef, GuardedClause};
use super::trail::{ROOT_LEVEL, Reason, Value};
use crate::{ClauseGroup, GateDefinitions, Literal};

impl CircuitSolver {
    /// Removes a clause's false literals. Returns false if it has a true one.
    pub(super) fn remove_false_literals(&self, literals: &mut Vec<Literal>) -> bool {
        literals.retain(|&literal| self.trail.values[literal] != Value::False);
        literals.iter().all(|&literal| self.trail.values[literal] != Value::True)
    }

    /// Adds a clause at the root level. A unit clause takes effect in [`Self::propagate_root_units`].
    pub(super) fn insert_clause(
        &mut self,
        definitions: &GateDefinitions,
        literals: &mut Vec<Literal>,
        group: ClauseGroup,
        kind: ClauseKind,
        tag: u32,
    ) {
        debug_assert_eq!(self.trail.decision_level(), ROOT_LEVEL);
        self.work += 8 + literals.len() as u64;
        if !self.remove_false_literals(literals) {
            return;
        }
        let clause = self.clauses.attach(literals, group, kind, tag);
        if kind == ClauseKind::Original {
            match literals.iter().rfind(|&&literal| definitions.default_literal(literal.variable()) == Some(literal)) {
                Some(&guard) => {
                    self.clauses.guarded[guard.variable()].push(GuardedClause { clause, blocker: guard, group })
                }
                None => self.clauses.unguarded.push(clause),
            }
        }
    }

    pub(super) fn load_domain(&mut self, definitions: &GateDefinitions) {
        let mut buffer = std::mem::take(&mut self.buffer);
        for gate in self.domain.take_unloaded() {
            definitions.for_each_clause(gate, &mut buffer, |clause| {
                let own_literal = clause[0];
                self.insert_clause(definitions, clause, ClauseGroup::PERMANENT, ClauseKind::Gate, own_literal.0);
            });
        }
        self.buffer = buffer;
    }

    /// Assigns the permanent unit clauses at the root level, and propagates them.
    pub(super) fn propagate_root_units(&mut self, definitions: &GateDefinitions) {
        let Some(units) = self.clauses.units.remove(&ClauseGroup::PERMANENT) else { return };
        let first_new = self.trail.literals.len();
        for (literal, clause) in units {
            match self.trail.values[literal] {
                Value::True => {}
                Value::False => self.is_inconsistent = true,
                Value::Unassigned => {
                    let is_by_fan_ins = self.clauses.arena.defines(clause, literal);
                    self.trail.assign(literal, Reason::new(clause, is_by_fan_ins));
                }
            }
        }
        self.group = ClauseGroup::PERMANENT;
        self.is_inconsistent |= self.propagate().is_some();
        let needs_justifying = |literal: &&Literal| {
            !self.trail.variables[literal.variable()].reason.is_by_fan_ins()
                && definitions.default_literal(literal.variable()) != Some(**literal)
        };
        self.root_goals.extend(self.trail.literals[first_new..].iter().filter(needs_justifying));
    }

    pub(super) fn is_gc_due(&self) -> bool {
        let cost = (self.clauses.word_count() + self.trail.variable_count()) as u64;
        let is_over_limit = self.clauses.learnt_count + self.clauses.temporaries.len() > 2 * self.get_learnt_limit();
        self.work - self.work_at_last_gc >= cost * self.options.gc_interval * if is_over_limit { 1 } else { 20 }
    }

    /// The number of learnt clauses that a reduction keeps. Few help a later query, so it grows slowly.
    fn get_learnt_limit(&self) -> usize {
        self.options.min_learnt_limit + self.clauses.gate_clause_count / 30 + (self.conflict_count * 4).isqrt() as usize
    }

    pub(super) fn collect_garbage_if_due(&mut self, definitions: &GateDefinitions) {
        if self.is_gc_due() {
            self.collect_garbage(definitions);
        }
    }

    /// Rebuilds the database without deleted and satisfied clauses, inactive gates and the least useful learnt clauses.
    pub(super) fn collect_garbage(&mut self, definitions: &GateDefinitions) {
        self.propagate_root_units(definitions);
        self.domain.unload_inactive();
        self.reduce_db();
        let old = self.clauses.take_all();
        let mut buffer = std::mem::take(&mut self.buffer);
        for clause in old.clauses() {
            let (kind, tag) = (old.kind(clause), old.tag(clause));
            if kind == ClauseKind::Deleted
                || (kind == ClauseKind::Gate && !self.domain.is_loaded(Literal(tag).variable()))
            {
                continue;
            }
            buffer.clear();
            buffer.extend_from_slice(old.literals(clause));
            self.insert_clause(definitions, &mut buffer, old.group(clause), kind, tag);
        }
        self.buffer = buffer;
        self.propagate_root_units(definitions);
        self.work_at_last_gc = self.work;
    }

    /// Deletes the learnt clauses beyond the limit, ranked by age times length.
    fn reduce_db(&mut self) {
        let arena = &self.clauses.arena;
        let is_derived = |&clause: &ClauseRef| match arena.kind(clause) {
            ClauseKind::Learnt => true,
            ClauseKind::Temporary => Some(&clause) != self.clauses.temporaries.first(),
            _ => false,
        };
        let mut learnt: Vec<ClauseRef> = arena.clauses().filter(is_derived).collect();
        let keep = self.get_learnt_limit();
        if keep >= learnt.len() {
            return;
        }
        let cost = |&clause: &ClauseRef| {
            let age = (self.conflict_count as u32).wrapping_sub(arena.tag(clause));
            (u64::from(age) + 100) * arena.literals(clause).len() as u64
        };
        learnt.sort_by_cached_key(cost);
        learnt[keep..].iter().for_each(|&clause| self.clauses.arena.mark_deleted(clause));
    }
}
