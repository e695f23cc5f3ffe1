//! Conflict analysis: first-UIP learning with clause minimisation, and unsatisfiable cores.

use super::CircuitSolver;
use super::clauses::{ClauseKind, ClauseRef};
use super::trail::{ASSUMPTION_LEVEL, BASE_LEVEL, DecisionLevel, ROOT_LEVEL, Reason};
use crate::{ClauseGroup, Literal, PerLiteral, PerVariable, Variable};

/// The queries in which a derived clause is valid: those up to the minimum group of its antecedents, and only the
/// current one if an antecedent is temporary.
#[derive(Clone, Copy, Debug)]
struct Scope {
    group: ClauseGroup,
    temporary: bool,
}

impl Scope {
    const PERMANENT: Scope = Scope { group: ClauseGroup::PERMANENT, temporary: false };

    fn intersect(&mut self, other: Scope) {
        self.group = self.group.min(other.group);
        self.temporary |= other.temporary;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    None,
    /// In the learnt clause, or implied by literals that are.
    Seen,
    /// Known not to be implied by the learnt clause's literals.
    Poison,
}

pub(super) struct Analysis {
    marks: PerVariable<Mark>,
    to_clear: Vec<Variable>,
    /// The scope of each base-level literal among the first `scoped_length` of the trail.
    scopes: PerVariable<Scope>,
    pub scoped_length: usize,
    learnt: Vec<Literal>,
    path: Vec<(Variable, usize)>,
    core: Vec<Literal>,
    in_core: PerLiteral<bool>,
    pub core_group: ClauseGroup,
}

impl Default for Analysis {
    fn default() -> Analysis {
        Analysis {
            marks: PerVariable::default(),
            to_clear: Vec::new(),
            scopes: PerVariable::default(),
            scoped_length: 0,
            learnt: Vec::new(),
            path: Vec::new(),
            core: Vec::new(),
            in_core: PerLiteral::default(),
            core_group: ClauseGroup::PERMANENT,
        }
    }
}

impl Analysis {
    pub fn grow(&mut self, variable_count: usize) {
        self.marks.grow(variable_count, Mark::None);
        self.scopes.grow(variable_count, Scope::PERMANENT);
        self.in_core.grow(variable_count, false);
    }

    pub fn in_core(&self, assumption: Literal) -> bool {
        self.in_core.get(assumption) == Some(&true)
    }

    pub fn clear_core(&mut self) {
        for literal in self.core.drain(..) {
            self.in_core[literal] = false;
        }
    }

    fn add_to_core(&mut self, assumption: Literal) {
        self.in_core[assumption] = true;
        self.core.push(assumption);
    }

    fn mark(&mut self, variable: Variable, mark: Mark) {
        self.marks[variable] = mark;
        self.to_clear.push(variable);
    }

    fn clear_marks(&mut self) {
        for variable in self.to_clear.drain(..) {
            self.marks[variable] = Mark::None;
        }
    }
}

impl CircuitSolver {
    fn level_of(&self, literal: Literal) -> DecisionLevel {
        self.trail.variables[literal.variable()].level
    }

    /// The highest decision level among the literals of `conflict`.
    pub(super) fn get_conflict_level(&self, conflict: ClauseRef) -> DecisionLevel {
        self.clauses.arena.literals(conflict).iter().map(|&literal| self.level_of(literal)).max().unwrap_or(ROOT_LEVEL)
    }

    fn get_scope(&self, clause: ClauseRef) -> Scope {
        Scope {
            group: self.clauses.arena.group(clause),
            temporary: self.clauses.arena.kind(clause) == ClauseKind::Temporary,
        }
    }

    /// Intersects `scope` with that of `clause`, and updates the clause's timestamp.
    fn record_antecedent(&mut self, clause: ClauseRef, scope: &mut Scope) {
        scope.intersect(self.get_scope(clause));
        self.work += 6 + self.clauses.arena.literals(clause).len() as u64;
        if self.clauses.arena.kind(clause) == ClauseKind::Learnt {
            self.clauses.arena.set_tag(clause, self.conflict_count as u32);
        }
    }

    /// Base-level literals are omitted from learnt clauses, so their scopes must be included in the clause's scope.
    fn compute_base_scopes(&mut self) {
        let (start, end) = (
            self.trail.get_level_start(BASE_LEVEL).max(self.analysis.scoped_length),
            self.trail.get_level_start(ASSUMPTION_LEVEL),
        );
        for index in start..end {
            let variable = self.trail.literals[index].variable();
            let clause = self.trail.variables[variable].reason.clause().expect("the base level has no decision");
            let mut scope = self.get_scope(clause);
            for &literal in self.clauses.arena.literals(clause) {
                if literal.variable() != variable && self.level_of(literal) == BASE_LEVEL {
                    scope.intersect(self.analysis.scopes[literal.variable()]);
                }
            }
            self.analysis.scopes[variable] = scope;
        }
        self.analysis.scoped_length = end;
    }

    /// Learns the first-UIP clause of `conflict`, which is at the current level, backjumps and asserts it.
    pub(super) fn analyse_conflict(&mut self, conflict: ClauseRef) {
        self.compute_base_scopes();
        let mut scope = Scope::PERMANENT;
        let mut learnt = std::mem::take(&mut self.analysis.learnt);
        self.resolve_to_first_uip(conflict, &mut learnt, &mut scope);
        let asserted = learnt[0];
        learnt.retain(|&literal| literal == asserted || !self.is_redundant(literal.variable(), &mut scope));
        self.analysis.clear_marks();
        self.order.decay();

        let highest = (1..learnt.len()).max_by_key(|&index| self.level_of(learnt[index]));
        if let Some(index) = highest {
            learnt.swap(1, index);
        }
        self.backtrack(learnt.get(1).map_or(BASE_LEVEL, |&literal| self.level_of(literal)));
        let kind = if scope.temporary { ClauseKind::Temporary } else { ClauseKind::Learnt };
        let clause = self.clauses.attach(&learnt, scope.group, kind, self.conflict_count as u32);
        debug_assert!(learnt[1..].iter().all(|&literal| self.trail.values[literal] == super::Value::False));
        self.trail.assign(asserted, Reason::new(clause, false));
        self.analysis.learnt = learnt;
    }

    fn resolve_to_first_uip(&mut self, conflict: ClauseRef, learnt: &mut Vec<Literal>, scope: &mut Scope) {
        learnt.clear();
        learnt.push(Literal::FALSE);
        let (mut clause, mut unresolved_count) = (conflict, 0);
        let mut index = self.trail.literals.len();
        loop {
            self.record_antecedent(clause, scope);
            for &literal in self.clauses.arena.literals(clause) {
                let (variable, level) = (literal.variable(), self.level_of(literal));
                if level == BASE_LEVEL {
                    scope.intersect(self.analysis.scopes[variable]);
                } else if level != ROOT_LEVEL && self.analysis.marks[variable] == Mark::None {
                    self.analysis.mark(variable, Mark::Seen);
                    self.order.bump(variable);
                    if level == self.trail.decision_level() { unresolved_count += 1 } else { learnt.push(literal) }
                }
            }
            let is_seen = |literal: &Literal| self.analysis.marks[literal.variable()] == Mark::Seen;
            index = self.trail.literals[..index]
                .iter()
                .rposition(is_seen)
                .expect("a marked literal of this level is on the trail");
            let literal = self.trail.literals[index];
            unresolved_count -= 1;
            if unresolved_count == 0 {
                learnt[0] = !literal;
                return;
            }
            clause = self.trail.variables[literal.variable()].reason.clause().expect("only the decision has no reason");
        }
    }

    /// Whether the other literals of the learnt clause imply the literal of `root`. The reasons of all variables found
    /// redundant restrict `scope`, even if `root` is not redundant; a smaller scope is always sound.
    fn is_redundant(&mut self, root: Variable, scope: &mut Scope) -> bool {
        const MAX_MINIMISATION_DEPTH: usize = 64;
        let CircuitSolver { analysis, trail, clauses, .. } = self;
        analysis.path.clear();
        analysis.path.push((root, 0));
        while let Some((variable, next)) = analysis.path.last_mut() {
            self.work += 1;
            let variable = *variable;
            let Some(reason) = trail.variables[variable].reason.clause() else { break };
            let Some(&literal) = clauses.arena.literals(reason).get(*next) else {
                let temporary = clauses.arena.kind(reason) == ClauseKind::Temporary;
                scope.intersect(Scope { group: clauses.arena.group(reason), temporary });
                analysis.mark(variable, Mark::Seen);
                analysis.path.pop();
                continue;
            };
            *next += 1;
            let fan_in = literal.variable();
            match (trail.variables[fan_in].level, analysis.marks[fan_in]) {
                (ROOT_LEVEL, _) | (_, Mark::Seen) => {}
                _ if fan_in == variable => {}
                (BASE_LEVEL, _) => scope.intersect(analysis.scopes[fan_in]),
                (_, Mark::None) if analysis.path.len() < MAX_MINIMISATION_DEPTH => analysis.path.push((fan_in, 0)),
                _ => break,
            }
        }
        for index in 1..analysis.path.len() {
            analysis.mark(analysis.path[index].0, Mark::Poison);
        }
        analysis.path.is_empty()
    }

    /// Computes the core from a clause that is falsified at or below the assumption level.
    pub(super) fn analyse_final_conflict(&mut self, conflict: ClauseRef) {
        let mut scope = Scope::PERMANENT;
        self.mark_antecedents(conflict, &mut scope);
        self.trace_to_assumptions(scope);
    }

    /// Computes the core from an `assumption` that is already false.
    pub(super) fn analyse_final(&mut self, assumption: Literal) {
        self.analysis.add_to_core(assumption);
        if self.level_of(assumption) != ROOT_LEVEL {
            self.analysis.mark(assumption.variable(), Mark::Seen);
        }
        self.trace_to_assumptions(Scope::PERMANENT);
    }

    fn mark_antecedents(&mut self, clause: ClauseRef, scope: &mut Scope) {
        self.record_antecedent(clause, scope);
        for &literal in self.clauses.arena.literals(clause) {
            if self.level_of(literal) != ROOT_LEVEL && self.analysis.marks[literal.variable()] == Mark::None {
                self.analysis.mark(literal.variable(), Mark::Seen);
            }
        }
    }

    fn trace_to_assumptions(&mut self, mut scope: Scope) {
        let mut next = 0;
        while let Some(&variable) = self.analysis.to_clear.get(next) {
            next += 1;
            match self.trail.variables[variable].reason.clause() {
                Some(reason) => self.mark_antecedents(reason, &mut scope),
                None => {
                    let value = self.trail.values[variable.is(true)] == super::Value::True;
                    self.analysis.add_to_core(variable.is(value));
                }
            }
        }
        self.analysis.clear_marks();
        self.analysis.core_group = scope.group;
    }
}
