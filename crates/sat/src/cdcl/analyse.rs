//! Conflict analysis: first-UIP learning with clause minimisation, and unsatisfiable cores.

use latchproof_engine::Work;

use super::CdclSolver;
use super::clauses::{Arena, Glue};
use super::propagate::Conflict;
use super::simplify::{TIER1_GLUE, create_used_header};
use super::trail::{Reason, Trail};
use crate::{Literal, PerVariable, Variable};

/// The recursion limit of clause minimisation.
const MAX_MINIMISATION_DEPTH: usize = 30;
const WORK_PER_SEEN: Work = 16;
const WORK_PER_MINIMISED: Work = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    None,
    /// It took part in the conflict.
    Seen,
    /// Implied by the literals of the learnt clause.
    Removable,
    /// Not implied by them.
    Poison,
}

#[derive(Default)]
pub(super) struct Analysis {
    marks: PerVariable<Mark>,
    seen: Vec<Variable>,
    to_clear: Vec<Variable>,
    /// Equal to `stamp` for the decision levels of the clause last passed to `compute_glue`.
    level_stamps: Vec<u64>,
    stamp: u64,
}

impl Analysis {
    pub fn grow(&mut self, variable_count: usize) {
        self.marks.grow(variable_count, Mark::None);
    }

    /// Marks `variable` and returns true, unless it is already marked or assigned at the root level.
    #[inline(always)]
    fn mark_seen(&mut self, variable: Variable, trail: &Trail) -> bool {
        let is_new = self.marks[variable] == Mark::None && trail.level_of(variable) > 0;
        if is_new {
            self.marks[variable] = Mark::Seen;
            self.seen.push(variable);
        }
        is_new
    }

    fn compute_glue(&mut self, clause: &[Literal], trail: &Trail) -> Glue {
        self.level_stamps.resize(self.level_stamps.len().max(trail.decision_level() + 1), 0);
        self.stamp += 1;
        let is_first = |literal: &&Literal| {
            std::mem::replace(&mut self.level_stamps[trail.level_of(literal.variable())], self.stamp) != self.stamp
        };
        Glue::from_level_count(clause.iter().filter(is_first).count())
    }

    /// Whether the literals of the learnt clause imply all antecedents of `variable`.
    fn is_redundant(&mut self, variable: Variable, depth: usize, trail: &Trail, arena: &Arena) -> bool {
        let data = trail.variables[variable];
        if data.reason == Reason::None
            || depth > MAX_MINIMISATION_DEPTH
            || self.level_stamps[data.level as usize] != self.stamp
        {
            return false;
        }
        data.reason.literals(arena).iter().map(|literal| literal.variable()).all(|antecedent| {
            match self.marks[antecedent] {
                Mark::Seen | Mark::Removable => true,
                Mark::Poison => false,
                Mark::None if antecedent == variable || trail.level_of(antecedent) == 0 => true,
                Mark::None => {
                    let is_redundant = self.is_redundant(antecedent, depth + 1, trail, arena);
                    self.marks[antecedent] = if is_redundant { Mark::Removable } else { Mark::Poison };
                    self.to_clear.push(antecedent);
                    is_redundant
                }
            }
        })
    }

    fn clear_marks(marks: &mut PerVariable<Mark>, variables: &mut Vec<Variable>) {
        variables.drain(..).for_each(|variable| marks[variable] = Mark::None);
    }
}

impl CdclSolver {
    /// Learns the first-UIP clause of `conflict`, backjumps and asserts it. Returns its glue.
    pub(super) fn analyse_conflict(&mut self, conflict: Conflict) -> Glue {
        let mut learnt = std::mem::take(&mut self.buffer);
        self.resolve_to_first_uip(conflict, &mut learnt);
        let CdclSolver { analysis, trail, arena, .. } = self;
        let (glue, asserted) = (analysis.compute_glue(&learnt, trail), learnt[0]);
        learnt.retain(|&literal| literal == asserted || !analysis.is_redundant(literal.variable(), 0, trail, arena));
        self.work += WORK_PER_MINIMISED * analysis.to_clear.len() as Work;
        Analysis::clear_marks(&mut analysis.marks, &mut analysis.to_clear);
        self.bump(&learnt);

        let level_of = |literal: &Literal| self.trail.level_of(literal.variable());
        if let Some(highest) = (1..learnt.len()).max_by_key(|&index| level_of(&learnt[index])) {
            learnt.swap(1, highest);
        }
        self.backtrack(learnt.get(1).map_or(0, level_of));
        let reason = self.attach(&learnt, glue);
        self.trail.assign(asserted, reason);
        self.buffer = learnt;
        glue
    }

    fn resolve_to_first_uip(&mut self, (first, mut reason): Conflict, learnt: &mut Vec<Literal>) {
        let CdclSolver { analysis, trail, arena, .. } = self;
        learnt.clear();
        learnt.push(first);
        analysis.mark_seen(first.variable(), trail);
        let (mut unresolved_count, mut earlier) = (1, trail.literals.iter().rev());
        loop {
            if let Reason::Long(clause) = reason {
                let mut glue = arena.header(clause).glue;
                if glue > TIER1_GLUE {
                    glue = glue.min(analysis.compute_glue(arena.literals(clause), trail));
                    arena.set_header(clause, create_used_header(glue));
                }
            }
            for &literal in reason.literals(arena) {
                if analysis.mark_seen(literal.variable(), trail) {
                    if trail.level_of(literal.variable()) == trail.decision_level() {
                        unresolved_count += 1
                    } else {
                        learnt.push(literal)
                    }
                }
            }
            let is_seen = |literal: &&Literal| analysis.marks[literal.variable()] == Mark::Seen;
            let latest = *earlier.find(is_seen).expect("a marked literal of this level is on the trail");
            unresolved_count -= 1;
            if unresolved_count == 0 {
                learnt[0] = !latest;
                return;
            }
            reason = trail.variables[latest.variable()].reason;
        }
    }

    /// Bumps the variables of the conflict and of the reasons of `learnt` (reason-side bumping). Variables implied by
    /// the assumptions are never decided, and are skipped.
    fn bump(&mut self, learnt: &[Literal]) {
        let CdclSolver { analysis, trail, arena, .. } = self;
        let is_free = |variable: &Variable| trail.level_of(*variable) > self.assumptions.len();
        for variable in learnt.iter().map(|literal| literal.variable()).filter(is_free) {
            for literal in trail.variables[variable].reason.literals(arena) {
                analysis.mark_seen(literal.variable(), trail);
            }
        }
        self.work += WORK_PER_SEEN * analysis.seen.len() as Work;
        self.order.bump(analysis.seen.iter().copied().filter(is_free));
        Analysis::clear_marks(&mut analysis.marks, &mut analysis.seen);
    }

    /// Computes the core from an `assumption` that is already false.
    pub(super) fn analyse_final(&mut self, assumption: Literal) {
        let CdclSolver { analysis, trail, arena, in_core, .. } = self;
        in_core[assumption] = true;
        analysis.mark_seen(assumption.variable(), trail);
        let mut next = 0;
        while let Some(&variable) = analysis.seen.get(next) {
            next += 1;
            let reason = trail.variables[variable].reason;
            if reason == Reason::None {
                in_core[variable.is(trail.is_true(variable.is(true)))] = true;
            }
            for literal in reason.literals(arena) {
                analysis.mark_seen(literal.variable(), trail);
            }
        }
        Analysis::clear_marks(&mut analysis.marks, &mut analysis.seen);
    }
}
