//! The trail: the assigned literals in order, with their reasons and decision levels.

use super::clauses::{Arena, ClauseRef};
use crate::{Literal, PerLiteral, PerVariable, Variable};

/// As numbers, the values of two literals add up to less than 0 exactly if one is false and neither is true.
pub(super) type Value = i8;
pub(super) const FALSE: Value = -1;
pub(super) const UNASSIGNED: Value = 0;
pub(super) const TRUE: Value = 1;

/// The clause that has made a literal true.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    /// It was decided, or holds at the root.
    None,
    /// The clause's other literals.
    Short([Literal; 2]),
    Long(ClauseRef),
}

impl Reason {
    /// The false literals, and for a long clause the true one too.
    #[inline(always)]
    pub fn literals<'a>(&'a self, arena: &'a Arena) -> &'a [Literal] {
        match self {
            Reason::None => &[],
            Reason::Short(literals) => literals,
            Reason::Long(clause) => arena.literals(*clause),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct VariableData {
    pub reason: Reason,
    pub level: u32,
}

#[derive(Default)]
pub(super) struct Trail {
    pub values: PerLiteral<Value>,
    pub variables: PerVariable<VariableData>,
    pub literals: Vec<Literal>,
    /// The length of the propagated prefix of `literals`.
    pub propagated: usize,
    /// The index in `literals` at which each level above the root starts.
    level_starts: Vec<usize>,
}

impl Trail {
    pub fn grow(&mut self, variable_count: usize) {
        self.values.grow(variable_count, UNASSIGNED);
        self.variables.grow(variable_count, VariableData { reason: Reason::None, level: 0 });
    }

    pub fn variable_count(&self) -> usize {
        self.variables.values().len()
    }

    pub fn decision_level(&self) -> usize {
        self.level_starts.len()
    }

    pub fn level_of(&self, variable: Variable) -> usize {
        self.variables[variable].level as usize
    }

    pub fn is_true(&self, literal: Literal) -> bool {
        self.values[literal] == TRUE
    }

    pub fn is_false(&self, literal: Literal) -> bool {
        self.values[literal] == FALSE
    }

    #[inline(always)]
    pub fn assign(&mut self, literal: Literal, reason: Reason) {
        debug_assert_eq!(self.values[literal], UNASSIGNED);
        (self.values[literal], self.values[!literal]) = (TRUE, FALSE);
        self.variables[literal.variable()] = VariableData { reason, level: self.level_starts.len() as u32 };
        self.literals.push(literal);
    }

    /// Opens a decision level, which stays empty if `literal` is already true.
    pub fn decide(&mut self, literal: Literal) {
        self.level_starts.push(self.literals.len());
        if !self.is_true(literal) {
            self.assign(literal, Reason::None);
        }
    }

    /// The literals assigned above `level`.
    pub fn literals_above(&self, level: usize) -> &[Literal] {
        self.level_starts.get(level).map_or(&[], |&start| &self.literals[start..])
    }

    pub fn backtrack(&mut self, level: usize) {
        let Some(&start) = self.level_starts.get(level) else { return };
        for literal in self.literals.drain(start..) {
            (self.values[literal], self.values[!literal]) = (UNASSIGNED, UNASSIGNED);
        }
        self.level_starts.truncate(level);
        self.propagated = start;
    }
}
