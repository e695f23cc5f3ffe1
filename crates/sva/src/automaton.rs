//! Weak alternating automata for properties (Muller, Saoudi and Schupp), linear in the NFAs of their sequences.
//!
//! A state is an obligation on the trace from the next tick on. Its transition is a positive Boolean formula over
//! the operands of that tick and over successor states. Negation is pushed to the operands during the construction.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cube::{Cube, Literal};
use crate::error::{CompileError, MAX_MONITOR_STATES};
use crate::nfa::{Fragment, Nfa, NodeId};
use crate::syntax::{Bounds, Property, Sequence};

type Result<T> = std::result::Result<T, CompileError>;

/// An index into [`Automaton::formulas`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FormulaId(pub(crate) usize);

/// An index into [`Automaton::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StateId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Formula {
    Constant(bool),
    Literal(Literal),
    Next(StateId),
    And(FormulaId, FormulaId),
    Or(FormulaId, FormulaId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct State {
    pub(crate) transition: FormulaId,
    /// A run must leave the strong states. It may stay among the weak ones forever.
    pub(crate) is_strong: bool,
    /// Whether the state lies on a cycle, or on a path from one cycle to another.
    pub(crate) may_recur: bool,
}

/// Has only what `initial` reaches. Each formula follows its operands.
#[derive(Clone, Debug)]
pub(crate) struct Automaton {
    pub(crate) formulas: Vec<Formula>,
    pub(crate) states: Vec<State>,
    /// The transition of an attempt's first tick.
    pub(crate) initial: FormulaId,
}

impl Automaton {
    /// The automaton of `property`, or of its negation. `counts` has the value of each count expression.
    pub(crate) fn new(property: &Property, is_negated: bool, counts: &[usize]) -> Result<Automaton> {
        let mut builder = AutomatonBuilder {
            formulas: Vec::new(),
            formula_ids: FxHashMap::default(),
            states: Vec::new(),
            nfa: Nfa::new(counts),
            counts,
        };
        let initial = builder.add_property(property, is_negated)?;
        let mut automaton = Automaton { formulas: builder.formulas, states: builder.states, initial };
        automaton.remove_unreachable();
        automaton.mark_recurring_states();
        Ok(automaton)
    }

    /// Whether an infinite run can stay among the strong states, or else among the weak ones.
    pub(crate) fn has_cycle(&self, is_strong: bool) -> bool {
        self.states.iter().any(|state| state.may_recur && state.is_strong == is_strong)
    }

    fn get_successors(&self, id: FormulaId) -> impl Iterator<Item = FormulaId> + use<> {
        let successors = match self.formulas[id.0] {
            Formula::Constant(_) | Formula::Literal(_) => [None, None],
            Formula::Next(state) => [Some(self.states[state.0].transition), None],
            Formula::And(left, right) | Formula::Or(left, right) => [Some(left), Some(right)],
        };
        successors.into_iter().flatten()
    }

    fn remove_unreachable(&mut self) {
        let (mut is_reachable, mut stack) = (vec![false; self.formulas.len()], vec![self.initial]);
        while let Some(id) = stack.pop() {
            if !std::mem::replace(&mut is_reachable[id.0], true) {
                stack.extend(self.get_successors(id));
            }
        }
        let (mut formulas, mut states) = (Vec::new(), Vec::new());
        let mut new_ids = vec![FormulaId(0); self.formulas.len()];
        for (index, &formula) in self.formulas.iter().enumerate().filter(|&(index, _)| is_reachable[index]) {
            new_ids[index] = FormulaId(formulas.len());
            formulas.push(match formula {
                Formula::Constant(_) | Formula::Literal(_) => formula,
                Formula::Next(state) => {
                    states.push(self.states[state.0]);
                    Formula::Next(StateId(states.len() - 1))
                }
                Formula::And(left, right) => Formula::And(new_ids[left.0], new_ids[right.0]),
                Formula::Or(left, right) => Formula::Or(new_ids[left.0], new_ids[right.0]),
            });
        }
        states.iter_mut().for_each(|state| state.transition = new_ids[state.transition.0]);
        *self = Automaton { formulas, states, initial: new_ids[self.initial.0] };
    }

    /// No cycle has both a weak and a strong state, so each strength is looked at alone.
    fn mark_recurring_states(&mut self) {
        for is_strong in [false, true] {
            let mut edges = Vec::new();
            for (index, formula) in self.formulas.iter().enumerate() {
                if !matches!(formula, Formula::Next(state) if self.states[state.0].is_strong != is_strong) {
                    edges.extend(self.get_successors(FormulaId(index)).map(|successor| (index, successor.0)));
                }
            }
            let reaches_cycle = find_infinite_path_sources(self.formulas.len(), edges.iter().copied());
            let follows_cycle = find_infinite_path_sources(self.formulas.len(), edges.iter().map(|&(a, b)| (b, a)));
            for (index, formula) in self.formulas.iter().enumerate() {
                if let Formula::Next(state) = formula {
                    self.states[state.0].may_recur |= reaches_cycle[index] && follows_cycle[index];
                }
            }
        }
    }
}

/// Marks the vertices at which an infinite path starts, by removing sinks until none is left.
fn find_infinite_path_sources(vertex_count: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
    let (mut out_degrees, mut predecessors) = (vec![0_usize; vertex_count], vec![Vec::new(); vertex_count]);
    for (source, target) in edges {
        out_degrees[source] += 1;
        predecessors[target].push(source);
    }
    let mut sinks: Vec<usize> = (0..vertex_count).filter(|&vertex| out_degrees[vertex] == 0).collect();
    while let Some(sink) = sinks.pop() {
        for &source in &predecessors[sink] {
            out_degrees[source] -= 1;
            if out_degrees[source] == 0 {
                sinks.push(source);
            }
        }
    }
    out_degrees.into_iter().map(|degree| degree > 0).collect()
}

/// How an operator combines the matches of a sequence, or the ticks of a range.
#[derive(Clone, Copy)]
struct Quantifier {
    is_universal: bool,
    is_strong: bool,
}

impl Quantifier {
    fn new(is_universal: bool, is_strong: bool, is_negated: bool) -> Quantifier {
        Quantifier { is_universal: is_universal ^ is_negated, is_strong: is_strong ^ is_negated }
    }
}

struct AutomatonBuilder<'a> {
    formulas: Vec<Formula>,
    formula_ids: FxHashMap<Formula, FormulaId>,
    states: Vec<State>,
    nfa: Nfa<'a>,
    counts: &'a [usize],
}

impl AutomatonBuilder<'_> {
    fn add_formula(&mut self, formula: Formula) -> FormulaId {
        *self.formula_ids.entry(formula).or_insert_with(|| {
            self.formulas.push(formula);
            FormulaId(self.formulas.len() - 1)
        })
    }

    /// `left && right` if `is_conjunction`, and else `left || right`.
    fn combine(&mut self, is_conjunction: bool, left: FormulaId, right: FormulaId) -> FormulaId {
        for (operand, other) in [(left, right), (right, left)] {
            if let Formula::Constant(value) = self.formulas[operand.0] {
                return if value == is_conjunction { other } else { operand };
            }
        }
        match is_conjunction {
            _ if left == right => left,
            true => self.add_formula(Formula::And(left, right)),
            false => self.add_formula(Formula::Or(left, right)),
        }
    }

    fn add_guard(&mut self, guard: Cube, is_negated: bool) -> FormulaId {
        let neutral = self.add_formula(Formula::Constant(!is_negated));
        guard.literals().fold(neutral, |formula, literal| {
            let literal = self.add_formula(Formula::Literal(literal.negate_if(is_negated)));
            self.combine(!is_negated, formula, literal)
        })
    }

    /// Returns the new state and its [`Formula::Next`].
    fn add_state(&mut self, transition: FormulaId, is_strong: bool) -> Result<(StateId, FormulaId)> {
        if self.states.len() == MAX_MONITOR_STATES {
            return Err(CompileError::TooLarge);
        }
        self.states.push(State { transition, is_strong, may_recur: false });
        let state = StateId(self.states.len() - 1);
        Ok((state, self.add_formula(Formula::Next(state))))
    }

    /// The fixpoint `x = expand(Next(x))`: the least if `is_strong`, and else the greatest.
    fn add_fixpoint(
        &mut self,
        is_strong: bool,
        expand: impl FnOnce(&mut Self, FormulaId) -> FormulaId,
    ) -> Result<FormulaId> {
        let (state, next) = self.add_state(FormulaId(0), is_strong)?;
        self.states[state.0].transition = expand(self, next);
        Ok(self.states[state.0].transition)
    }

    fn add_property(&mut self, property: &Property, is_negated: bool) -> Result<FormulaId> {
        self.nfa.budget.add_steps(1)?;
        match property {
            Property::Sequence { sequence, is_strong } => {
                let fragment = self.nfa.add_fragment(sequence)?;
                if self.nfa.compute_closure(fragment.start, fragment.end)?.is_accepting {
                    return Err(CompileError::EmptyMatch);
                }
                let on_match = self.add_formula(Formula::Constant(!is_negated));
                self.add_matches(fragment, on_match, Quantifier::new(false, *is_strong, is_negated))
            }
            Property::Not(property) => self.add_property(property, !is_negated),
            Property::And(left, right) | Property::Or(left, right) => {
                let (left, right) = (self.add_property(left, is_negated)?, self.add_property(right, is_negated)?);
                Ok(self.combine(matches!(property, Property::And(..)) ^ is_negated, left, right))
            }
            Property::Iff(left, right) => {
                let mut cases = [FormulaId(0); 2];
                for (case, left_fails) in cases.iter_mut().zip([false, true]) {
                    let left = self.add_property(left, left_fails)?;
                    let right = self.add_property(right, left_fails ^ is_negated)?;
                    *case = self.combine(true, left, right);
                }
                Ok(self.combine(false, cases[0], cases[1]))
            }
            Property::If(condition, then, otherwise) => {
                let mut formula = self.add_formula(Formula::Constant(!is_negated));
                for (value, branch) in [(true, Some(then)), (false, otherwise.as_ref())] {
                    let Some(branch) = branch else { continue };
                    let guard = self.add_guard(Cube::from_operand(*condition, value), !is_negated);
                    let branch = self.add_property(branch, is_negated)?;
                    let guarded = self.combine(is_negated, guard, branch);
                    formula = self.combine(!is_negated, formula, guarded);
                }
                Ok(formula)
            }
            Property::Implication(antecedent, consequent) => {
                self.add_suffix_operator(antecedent, consequent, Quantifier::new(true, false, is_negated), is_negated)
            }
            Property::FollowedBy(antecedent, consequent) => {
                self.add_suffix_operator(antecedent, consequent, Quantifier::new(false, true, is_negated), is_negated)
            }
            Property::Always { range, is_strong, property: body }
            | Property::Eventually { range, is_strong, property: body } => {
                let quantifier = Quantifier::new(matches!(property, Property::Always { .. }), *is_strong, is_negated);
                let body = self.add_property(body, is_negated)?;
                self.add_range(range.resolve(self.counts)?, body, quantifier)
            }
            Property::Until { left, right, is_strong, is_overlapping } => {
                let (left, right) = (self.add_property(left, is_negated)?, self.add_property(right, is_negated)?);
                // `left and (right or next)` if overlapping, and else `right or (left and next)`.
                let (outer, inner) = if *is_overlapping { (left, right) } else { (right, left) };
                let is_conjunction = is_overlapping ^ is_negated;
                self.add_fixpoint(is_strong ^ is_negated, |builder, next| {
                    let rest = builder.combine(!is_conjunction, inner, next);
                    builder.combine(is_conjunction, outer, rest)
                })
            }
        }
    }

    /// `body` holds at all ticks within `bounds`, or at some.
    fn add_range(&mut self, bounds: Bounds, body: FormulaId, quantifier: Quantifier) -> Result<FormulaId> {
        let Quantifier { is_universal, is_strong } = quantifier;
        let mut formula = match bounds.max {
            Some(_) => body,
            None => self.add_fixpoint(is_strong, |builder, next| builder.combine(is_universal, body, next))?,
        };
        for _ in bounds.min..bounds.max.unwrap_or(0) {
            let (_, next) = self.add_state(formula, is_strong)?;
            formula = self.combine(is_universal, body, next);
        }
        for _ in 0..bounds.min {
            (_, formula) = self.add_state(formula, is_strong)?;
        }
        Ok(formula)
    }

    fn add_suffix_operator(
        &mut self,
        antecedent: &Sequence,
        consequent: &Property,
        quantifier: Quantifier,
        is_negated: bool,
    ) -> Result<FormulaId> {
        let on_match = self.add_property(consequent, is_negated)?;
        let fragment = self.nfa.add_fragment(antecedent)?;
        self.add_matches(fragment, on_match, quantifier)
    }

    /// `on_match` holds in the last tick of all nonempty matches of `fragment`, or of some.
    fn add_matches(&mut self, fragment: Fragment, on_match: FormulaId, quantifier: Quantifier) -> Result<FormulaId> {
        let Quantifier { is_universal, is_strong } = quantifier;
        let live_nodes: FxHashSet<NodeId> = self.nfa.find_live_nodes(fragment);
        if !live_nodes.contains(&fragment.start) {
            return Err(CompileError::DegenerateSequence);
        }
        let neutral = self.add_formula(Formula::Constant(is_universal));
        let mut initial = neutral;
        // For each NFA node, the obligation of a transition that enters it.
        let mut obligations: FxHashMap<NodeId, FormulaId> = FxHashMap::default();
        let mut pending = vec![(None, self.nfa.compute_closure(fragment.start, fragment.end)?.transitions)];
        while let Some((state, mut transitions)) = pending.pop() {
            transitions.retain(|transition| !transition.guard.is_false());
            let mut formula = neutral;
            for group in transitions.chunk_by(|left, right| left.target == right.target) {
                let target = group[0].target;
                if let Entry::Vacant(entry) = obligations.entry(target) {
                    let closure = self.nfa.compute_closure(target, fragment.end)?;
                    let mut obligation = if closure.is_accepting { on_match } else { neutral };
                    if live_nodes.contains(&target) {
                        let (state, next) = self.add_state(neutral, is_strong)?;
                        pending.push((Some(state), closure.transitions));
                        obligation = self.combine(is_universal, obligation, next);
                    }
                    entry.insert(obligation);
                }
                let guard = group.iter().fold(neutral, |guards, transition| {
                    let guard = self.add_guard(transition.guard, is_universal);
                    self.combine(is_universal, guards, guard)
                });
                let guarded = self.combine(!is_universal, guard, obligations[&target]);
                formula = self.combine(is_universal, formula, guarded);
            }
            match state {
                Some(StateId(index)) => self.states[index].transition = formula,
                None => initial = formula,
            }
        }
        Ok(initial)
    }
}
