//! The decision heuristic: VSIDS with phase saving.
//!
//! The heap holds only the variables that were bumped during the current query. A query without conflicts never touches
//! it, and a hard query gets a full CDCL search.

use crate::{GateDefinitions, Literal, PerVariable, Variable};

const DECAY: f32 = 0.95;
const RESCALE_THRESHOLD: f32 = 1e30;

/// A variable's index in the heap, or one of the two sentinels below.
type HeapIndex = u32;
const NOT_BUMPED: HeapIndex = HeapIndex::MAX;
/// Bumped during this query but not in the heap. It is inserted when it becomes unassigned.
const POPPED: HeapIndex = HeapIndex::MAX - 1;

#[derive(Clone, Copy)]
struct VariableEntry {
    activity: f32,
    heap_index: HeapIndex,
    /// The literal that was true last.
    phase: Literal,
}

pub(super) struct VsidsOrder {
    entries: PerVariable<VariableEntry>,
    heap: Vec<Variable>,
    /// The variables that were bumped during this query.
    bumped: Vec<Variable>,
    increment: f32,
}

impl Default for VsidsOrder {
    fn default() -> VsidsOrder {
        VsidsOrder { entries: PerVariable::default(), heap: Vec::new(), bumped: Vec::new(), increment: 1.0 }
    }
}

impl VsidsOrder {
    pub fn grow(&mut self, definitions: &GateDefinitions) {
        let known = self.entries.values().len();
        self.entries.grow(
            definitions.variable_count(),
            VariableEntry { activity: 0.0, heap_index: NOT_BUMPED, phase: Literal::FALSE },
        );
        for variable in (known..definitions.variable_count()).map(Variable::new) {
            self.entries[variable].phase = definitions.default_literal(variable).unwrap_or(variable.is(false));
        }
    }

    /// The priority of `literal` for satisfying a clause: first whether it is the saved phase, then its activity.
    #[inline(always)]
    pub fn get_priority(&self, literal: Literal) -> u32 {
        let entry = &self.entries[literal.variable()];
        // Activities are not negative, so their bits order as they do, and the sign bit is free.
        u32::from(entry.phase == literal) << 31 | entry.activity.to_bits()
    }

    pub fn end_query(&mut self) {
        self.heap.clear();
        for variable in self.bumped.drain(..) {
            self.entries[variable].heap_index = NOT_BUMPED;
        }
    }

    #[inline(always)]
    pub fn save_phase(&mut self, literal: Literal) {
        self.entries[literal.variable()].phase = literal;
    }

    #[inline(always)]
    pub fn on_unassign(&mut self, literal: Literal) {
        self.save_phase(literal);
        if self.entries[literal.variable()].heap_index == POPPED {
            self.heap.push(literal.variable());
            self.sift_up(self.heap.len() - 1);
        }
    }

    /// Increases the activity of `variable`, which is assigned.
    pub fn bump(&mut self, variable: Variable) {
        let entry = &mut self.entries[variable];
        entry.activity += self.increment;
        match entry.heap_index {
            NOT_BUMPED => {
                entry.heap_index = POPPED;
                self.bumped.push(variable);
            }
            POPPED => {}
            heap_index => self.sift_up(heap_index as usize),
        }
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > RESCALE_THRESHOLD {
            self.increment /= RESCALE_THRESHOLD;
            for entry in self.entries.values_mut() {
                // Subnormal numbers are slow, and too small to matter.
                entry.activity = if entry.activity < 1.0 { 0.0 } else { entry.activity / RESCALE_THRESHOLD };
            }
        }
    }

    /// Removes the most active variable from the heap, and gives its saved phase.
    pub fn pop(&mut self) -> Option<Literal> {
        let last = self.heap.pop()?;
        let top = self.heap.first().copied().unwrap_or(last);
        if top != last {
            self.sift_down(last);
        }
        self.entries[top].heap_index = POPPED;
        Some(self.entries[top].phase)
    }

    fn set_heap_entry(&mut self, variable: Variable, heap_index: usize) {
        self.heap[heap_index] = variable;
        self.entries[variable].heap_index = heap_index as HeapIndex;
    }

    fn activity_at(&self, heap_index: usize) -> f32 {
        self.entries[self.heap[heap_index]].activity
    }

    fn sift_up(&mut self, mut heap_index: usize) {
        let (variable, activity) = (self.heap[heap_index], self.activity_at(heap_index));
        while heap_index > 0 && self.activity_at((heap_index - 1) / 2) < activity {
            self.set_heap_entry(self.heap[(heap_index - 1) / 2], heap_index);
            heap_index = (heap_index - 1) / 2;
        }
        self.set_heap_entry(variable, heap_index);
    }

    /// Replaces the root of the heap with `variable`.
    fn sift_down(&mut self, variable: Variable) {
        let (mut heap_index, activity) = (0, self.entries[variable].activity);
        while 2 * heap_index + 1 < self.heap.len() {
            let left = 2 * heap_index + 1;
            let child =
                left + usize::from(left + 1 < self.heap.len() && self.activity_at(left + 1) > self.activity_at(left));
            if self.activity_at(child) <= activity {
                break;
            }
            self.set_heap_entry(self.heap[child], heap_index);
            heap_index = child;
        }
        self.set_heap_entry(variable, heap_index);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::VariableOrigin;

    proptest! {
        #![proptest_config(crate::create_proptest_config())]

        #[test]
        fn pop_returns_bumped_variables_by_descending_activity(bumps in prop::collection::vec(1..20usize, 0..2000)) {
            let (mut definitions, mut order) = (GateDefinitions::default(), VsidsOrder::default());
            (1..20).for_each(|_| _ = definitions.add_free(false, VariableOrigin::default()));
            order.grow(&definitions);
            for &index in &bumps {
                order.bump(Variable::new(index));
                order.on_unassign(Variable::new(index).is(true));
                order.decay();
            }
            let popped = Vec::from_iter(std::iter::from_fn(|| order.pop()));
            prop_assert!(popped.iter().map(|literal| order.entries[literal.variable()].activity).rev().is_sorted());
            prop_assert!(popped.iter().all(|literal| !literal.is_negated()));
            prop_assert_eq!(popped.len(), std::collections::BTreeSet::from_iter(bumps).len());
        }
    }
}
