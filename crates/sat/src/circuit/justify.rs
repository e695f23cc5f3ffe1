//! Justification: picks the decisions that a query needs, and detects when it is satisfied.
//!
//! The partial assignment represents the total one in which every unassigned free variable has its default value. That
//! is a model when
//!
//! - each definition clause of each assigned gate has a true literal,
//! - each original clause has a true literal, or an unassigned one that is true by default, and
//! - the temporary clause has a true literal.
//!
//! An original clause is guarded by one literal that is true by default, and is visited only when that literal is
//! false. In PDR the defaults are an initial state, which satisfies every lemma. A query therefore visits only the
//! lemmas whose guards its model falsifies, not the whole frame.

use super::CircuitSolver;
use super::clauses::{ClauseKind, ClauseRef};
use super::trail::Value;
use crate::{GateDefinitions, Literal};

/// The reason why the assignment is not yet a model.
pub(super) enum JustifyResult {
    /// Deciding this literal satisfies a clause that has no true literal.
    Decide(Literal),
    /// This clause is false, and propagation has skipped it.
    Conflict(ClauseRef),
    /// A definition clause of this true literal is false, and propagation has skipped it.
    FalsifiedDefinition(Literal),
}

type Check = Result<(), JustifyResult>;

impl CircuitSolver {
    /// Succeeds if the assignment is a model.
    pub(super) fn justify(&mut self, definitions: &GateDefinitions, temporary: Option<ClauseRef>) -> Check {
        while let Some(&literal) = self.trail.literals.get(self.trail.cursor.trail) {
            if !self.trail.variables[literal.variable()].reason.is_by_fan_ins() {
                self.justify_literal(definitions, literal)?;
            }
            self.trail.cursor.trail += 1;
        }
        while let Some(&literal) = self.root_goals.get(self.trail.cursor.root_goals) {
            if self.domain.active_literals.contains(literal) {
                self.justify_literal(definitions, literal)?;
            }
            self.trail.cursor.root_goals += 1;
        }
        while let Some(&clause) = self.clauses.unguarded.get(self.trail.cursor.unguarded) {
            if self.is_enabled(clause) {
                self.justify_clause(clause)?;
            }
            self.work += 2;
            self.trail.cursor.unguarded += 1;
        }
        temporary.map_or(Ok(()), |clause| self.justify_clause(clause))
    }

    fn is_enabled(&self, clause: ClauseRef) -> bool {
        self.clauses.arena.group(clause) >= self.group && self.clauses.arena.kind(clause) != ClauseKind::Deleted
    }

    #[inline(always)]
    fn justify_literal(&mut self, definitions: &GateDefinitions, literal: Literal) -> Check {
        match definitions.default_literal(literal.variable()) {
            Some(default) if default == literal => Ok(()),
            Some(_) => self.find_new_guards(definitions, literal),
            None => {
                for clause in definitions.definition_clauses(literal) {
                    self.work += 2;
                    if !self.has_true_literal(clause) {
                        return Err(self
                            .pick_literal(clause)
                            .map_or(JustifyResult::FalsifiedDefinition(literal), JustifyResult::Decide));
                    }
                }
                Ok(())
            }
        }
    }

    #[inline(always)]
    fn has_true_literal(&self, literals: &[Literal]) -> bool {
        literals.iter().any(|&literal| self.trail.values[literal] == Value::True)
    }

    fn pick_literal(&self, literals: &[Literal]) -> Option<Literal> {
        let unassigned = literals.iter().copied().filter(|&literal| self.trail.values[literal] == Value::Unassigned);
        unassigned.max_by_key(|&literal| self.order.get_priority(literal))
    }

    fn justify_clause(&self, clause: ClauseRef) -> Check {
        let literals = self.clauses.arena.literals(clause);
        if self.has_true_literal(literals) {
            return Ok(());
        }
        Err(self.pick_literal(literals).map_or(JustifyResult::Conflict(clause), JustifyResult::Decide))
    }

    /// Finds a new guard or a true literal for each clause whose guard `against_default` has falsified.
    fn find_new_guards(&mut self, definitions: &GateDefinitions, against_default: Literal) -> Check {
        let mut entries = std::mem::take(&mut self.clauses.guarded[against_default.variable()]);
        self.work += 2 + entries.len() as u64 / 2;
        let values = &self.trail.values;
        let mut check = Ok(());
        let mut index = 0;
        while let Some(entry) = entries.get_mut(index) {
            if (entry.group < self.group) | (values[entry.blocker] == Value::True) {
                index += 1;
                continue;
            }
            self.work += 4;
            if self.clauses.arena.kind(entry.clause) == ClauseKind::Deleted {
                entries.swap_remove(index);
                continue;
            }
            let is_default = |literal: Literal| definitions.default_literal(literal.variable()) == Some(literal);
            let holds =
                |literal: &&Literal| values[**literal] as u8 + u8::from(is_default(**literal)) >= Value::True as u8;
            match self.clauses.arena.literals(entry.clause).iter().find(holds) {
                Some(&guard) if is_default(guard) => {
                    self.clauses.guarded[guard.variable()].push(entries.swap_remove(index))
                }
                Some(&blocker) => {
                    entry.blocker = blocker;
                    index += 1;
                }
                None => {
                    check = self.justify_clause(entry.clause);
                    break;
                }
            }
        }
        self.clauses.guarded[against_default.variable()] = entries;
        check
    }
}
