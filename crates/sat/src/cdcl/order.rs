//! The decision heuristic: variable move-to-front (VMTF; Ryan, 2004; Biere and Fröhlich, 2015) with phase saving.
//!
//! A new variable is appended at the back. Without conflicts, the early steps of an unrolling are therefore decided
//! first, as in simulation.

use latchproof_engine::Work;

use super::trail::{Trail, UNASSIGNED};
use crate::{Literal, PerVariable, Variable};

/// The sentinel of the circular list.
const END: Variable = Literal::FALSE.variable();

/// The time of a variable's last bump. It increases towards the front.
type Stamp = i64;

#[derive(Clone, Copy, Default)]
struct Link {
    previous: Variable,
    next: Variable,
}

pub(super) struct VmtfQueue {
    links: PerVariable<Link>,
    stamps: PerVariable<Stamp>,
    phases: PerVariable<bool>,
    /// Every variable in front of this one is assigned.
    cursor: Variable,
    front_stamp: Stamp,
    sorted: Vec<(Stamp, Variable)>,
}

impl Default for VmtfQueue {
    fn default() -> VmtfQueue {
        VmtfQueue {
            links: PerVariable::new(1, Link::default()),
            stamps: PerVariable::new(1, Stamp::MIN),
            phases: PerVariable::default(),
            cursor: END,
            front_stamp: 0,
            sorted: Vec::new(),
        }
    }
}

impl VmtfQueue {
    pub fn grow(&mut self, variable_count: usize) {
        let known = self.links.values().len();
        self.phases.grow(variable_count, false);
        self.links.grow(variable_count, Link::default());
        self.stamps.grow(variable_count, 0);
        for index in known..variable_count {
            self.stamps[Variable::new(index)] = -(index as Stamp);
            self.insert(Variable::new(index), Link { previous: END, next: self.links[END].next });
            if self.cursor == END {
                self.cursor = Variable::new(index);
            }
        }
    }

    fn insert(&mut self, variable: Variable, link: Link) {
        self.links[variable] = link;
        self.links[link.previous].next = variable;
        self.links[link.next].previous = variable;
    }

    /// Moves assigned `variables` to the front, preserving their relative order.
    pub fn bump(&mut self, variables: impl Iterator<Item = Variable>) {
        let mut sorted = std::mem::take(&mut self.sorted);
        sorted.extend(variables.map(|variable| (self.stamps[variable], variable)));
        sorted.sort_unstable_by_key(|&(stamp, _)| stamp);
        for (_, variable) in sorted.drain(..) {
            let Link { previous, next } = self.links[variable];
            self.links[previous].next = next;
            self.links[next].previous = previous;
            self.insert(variable, Link { previous: self.links[END].previous, next: END });
            self.front_stamp += 1;
            self.stamps[variable] = self.front_stamp;
        }
        self.sorted = sorted;
    }

    /// Saves the phases of `literals`, which are about to be unassigned, and updates the cursor.
    pub fn on_unassign(&mut self, literals: &[Literal]) {
        let mut newest = (self.stamps[self.cursor], self.cursor);
        for &literal in literals {
            self.phases[literal.variable()] = !literal.is_negated();
            let entry = (self.stamps[literal.variable()], literal.variable());
            newest = std::hint::select_unpredictable(entry.0 > newest.0, entry, newest);
        }
        self.cursor = newest.1;
    }

    pub fn pick_decision(&mut self, trail: &Trail, work: &mut Work) -> Option<Literal> {
        while self.cursor != END && trail.values[self.cursor.is(true)] != UNASSIGNED {
            self.cursor = self.links[self.cursor].previous;
            *work += 1;
        }
        (self.cursor != END).then(|| self.cursor.is(self.phases[self.cursor]))
    }

    pub fn has_higher_priority(&self, literal: Literal, other: Literal) -> bool {
        self.stamps[literal.variable()] > self.stamps[other.variable()]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::create_proptest_config())]

        #[test]
        fn decisions_follow_a_move_to_front_list(bumps in prop::collection::vec(1..10usize, 0..30)) {
            let (mut order, mut trail) = (VmtfQueue::default(), Trail::default());
            order.grow(10);
            trail.grow(10);
            let mut expected = Vec::from_iter(1..10);
            for index in bumps {
                order.bump([Variable::new(index)].into_iter());
                order.on_unassign(&[Variable::new(index).is(true)]);
                expected.sort_by_key(|&other| other != index);
            }
            while let Some(decision) = order.pick_decision(&trail, &mut 0) {
                trail.decide(decision);
            }
            prop_assert_eq!(Vec::from_iter(trail.literals.iter().map(|literal| literal.variable().index())), expected);
        }
    }
}
