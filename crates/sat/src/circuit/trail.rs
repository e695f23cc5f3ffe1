//! The trail: the assigned literals in order, with their reasons and decision levels.
//!
//! The first three levels have fixed roles. [`ROOT_LEVEL`] is permanent. [`BASE_LEVEL`] holds what the enabled clauses
//! and the temporary clause imply. [`ASSUMPTION_LEVEL`] holds all assumptions, so that a restart keeps them. Each
//! higher level starts with one decision.

use super::clauses::ClauseRef;
use crate::{Literal, PerLiteral, PerVariable};

pub(super) type DecisionLevel = u32;
pub(super) const ROOT_LEVEL: DecisionLevel = 0;
pub(super) const BASE_LEVEL: DecisionLevel = 1;
pub(super) const ASSUMPTION_LEVEL: DecisionLevel = 2;

/// The discriminants matter: propagation adds 1 for a literal outside the domain and compares with `True`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Value {
    False,
    Unassigned,
    True,
}

/// The clause that implied a literal, if any, and whether the literal is a gate implied by its own
/// fan-ins. Such a gate needs no justification.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reason(u32);

impl Reason {
    pub const NONE: Reason = Reason(!1);

    pub fn new(clause: ClauseRef, is_by_fan_ins: bool) -> Reason {
        Reason(clause.0 << 1 | u32::from(is_by_fan_ins))
    }

    pub fn clause(self) -> Option<ClauseRef> {
        (self != Reason::NONE).then_some(ClauseRef(self.0 >> 1))
    }

    pub fn is_by_fan_ins(self) -> bool {
        self.0 & 1 == 1
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct VariableData {
    pub reason: Reason,
    pub level: DecisionLevel,
}

/// The justified prefix of each list that justification scans. Backtracking restores it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct JustifyCursor {
    pub trail: usize,
    pub root_goals: usize,
    pub unguarded: usize,
}

#[derive(Default)]
pub(super) struct Trail {
    pub values: PerLiteral<Value>,
    pub variables: PerVariable<VariableData>,
    pub literals: Vec<Literal>,
    /// The length of the propagated prefix of `literals`.
    pub propagated: usize,
    pub cursor: JustifyCursor,
    /// For each level above the root, the trail's length and `cursor` when the level was opened.
    level_starts: Vec<(usize, JustifyCursor)>,
}

impl Trail {
    pub fn variable_count(&self) -> usize {
        self.variables.values().len()
    }

    pub fn grow(&mut self, variable_count: usize) {
        self.values.grow(variable_count, Value::Unassigned);
        self.variables.grow(variable_count, VariableData { reason: Reason::NONE, level: ROOT_LEVEL });
    }

    pub fn decision_level(&self) -> DecisionLevel {
        self.level_starts.len() as DecisionLevel
    }

    /// The index of the first literal of `level`, which is above the root.
    pub fn get_level_start(&self, level: DecisionLevel) -> usize {
        self.level_starts.get(level as usize - 1).map_or(self.literals.len(), |start| start.0)
    }

    pub fn new_decision_level(&mut self) {
        self.level_starts.push((self.literals.len(), self.cursor));
    }

    #[inline(always)]
    pub fn assign(&mut self, literal: Literal, reason: Reason) {
        debug_assert_eq!(self.values[literal], Value::Unassigned);
        self.values[literal] = Value::True;
        self.values[!literal] = Value::False;
        self.variables[literal.variable()] = VariableData { reason, level: self.decision_level() };
        self.literals.push(literal);
    }

    /// Unassigns the literals above `level`, and calls `on_unassign` with each.
    pub fn backtrack(&mut self, level: DecisionLevel, mut on_unassign: impl FnMut(Literal)) {
        let Some(&(length, cursor)) = self.level_starts.get(level as usize) else { return };
        for &literal in &self.literals[length..] {
            self.values[literal] = Value::Unassigned;
            self.values[!literal] = Value::Unassigned;
            on_unassign(literal);
        }
        self.literals.truncate(length);
        self.level_starts.truncate(level as usize);
        self.propagated = self.propagated.min(length);
        self.cursor = cursor;
    }
}
