//! Nondeterministic finite automata for sequences.
//!
//! This is Thompson's construction in continuation-passing style: each `add_*` takes the node at which a match of
//! the subsequence continues, and returns the node at which it starts. `intersect`, `and`, `within` and `throughout`
//! are products, and only `first_match` needs a subset construction.
//!
//! A transition whose guard is unsatisfiable stays in the automaton. Annex F fails an attempt once no extension by ⊤
//! matches, so `a ##2 0` fails two ticks after `a`, and not at once.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cube::Cube;
use crate::error::{Budget, CompileError};
use crate::syntax::{Bounds, Sequence};

type Result<T> = std::result::Result<T, CompileError>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(usize);

/// Reads one tick that satisfies `guard`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Transition {
    pub(crate) target: NodeId,
    pub(crate) guard: Cube,
}

#[derive(Debug, Default)]
struct Node {
    transitions: Vec<Transition>,
    epsilon_targets: Vec<NodeId>,
}

/// What the ε-closure of a node has.
#[derive(Debug)]
pub(crate) struct Closure {
    /// Sorted by target.
    pub(crate) transitions: Vec<Transition>,
    pub(crate) is_accepting: bool,
}

/// A part of the automaton whose `end` has no successor yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fragment {
    pub(crate) start: NodeId,
    pub(crate) end: NodeId,
}

const ANY_COUNT: Bounds = Bounds { min: 0, max: None };

pub(crate) struct Nfa<'a> {
    nodes: Vec<Node>,
    counts: &'a [usize],
    pub(crate) budget: Budget,
}

impl<'a> Nfa<'a> {
    pub(crate) fn new(counts: &'a [usize]) -> Nfa<'a> {
        Nfa { nodes: Vec::new(), counts, budget: Budget::default() }
    }

    pub(crate) fn add_fragment(&mut self, sequence: &Sequence) -> Result<Fragment> {
        self.add_fragment_with(|nfa, end| nfa.add_sequence(sequence, end))
    }

    fn add_fragment_with(&mut self, add: impl FnOnce(&mut Self, NodeId) -> Result<NodeId>) -> Result<Fragment> {
        let end = self.add_node()?;
        Ok(Fragment { start: add(self, end)?, end })
    }

    pub(crate) fn compute_closure(&mut self, node: NodeId, end: NodeId) -> Result<Closure> {
        let mut closure = Closure { transitions: Vec::new(), is_accepting: false };
        let (mut visited, mut stack) = (FxHashSet::from_iter([node]), vec![node]);
        while let Some(node) = stack.pop() {
            closure.is_accepting |= node == end;
            let node = &self.nodes[node.0];
            closure.transitions.extend(&node.transitions);
            stack.extend(node.epsilon_targets.iter().filter(|&&target| visited.insert(target)));
        }
        self.budget.add_steps(visited.len() + closure.transitions.len())?;
        closure.transitions.sort_unstable();
        closure.transitions.dedup();
        Ok(closure)
    }

    /// The nodes from which a nonempty path leads to the fragment's end, whatever its guards.
    pub(crate) fn find_live_nodes(&self, fragment: Fragment) -> FxHashSet<NodeId> {
        let mut predecessors: FxHashMap<NodeId, Vec<(NodeId, bool)>> = FxHashMap::default();
        for (index, node) in self.nodes.iter().enumerate().skip(fragment.end.0) {
            let reading = node.transitions.iter().map(|transition| (transition.target, true));
            for (target, reads_tick) in reading.chain(node.epsilon_targets.iter().map(|&target| (target, false))) {
                predecessors.entry(target).or_default().push((NodeId(index), reads_tick));
            }
        }
        let (mut visited, mut stack) = (FxHashSet::default(), vec![(fragment.end, false)]);
        while let Some((node, is_nonempty)) = stack.pop() {
            let sources = predecessors.get(&node).into_iter().flatten();
            let sources = sources.map(|&(source, reads_tick)| (source, is_nonempty || reads_tick));
            stack.extend(sources.filter(|&source| visited.insert(source)));
        }
        visited.into_iter().filter(|&(_, is_nonempty)| is_nonempty).map(|(node, _)| node).collect()
    }

    fn add_node(&mut self) -> Result<NodeId> {
        self.budget.add_steps(1)?;
        self.nodes.push(Node::default());
        Ok(NodeId(self.nodes.len() - 1))
    }

    fn add_transition(&mut self, source: NodeId, guard: Cube, target: NodeId) -> Result<()> {
        self.nodes[source.0].transitions.push(Transition { target, guard });
        self.budget.add_steps(1)
    }

    fn add_epsilon(&mut self, source: NodeId, target: NodeId) {
        self.nodes[source.0].epsilon_targets.push(target);
    }

    fn add_choice(&mut self, targets: [NodeId; 2]) -> Result<NodeId> {
        let node = self.add_node()?;
        self.nodes[node.0].epsilon_targets.extend(targets);
        Ok(node)
    }

    fn add_tick(&mut self, guard: Cube, next: NodeId) -> Result<NodeId> {
        let node = self.add_node()?;
        self.add_transition(node, guard, next)?;
        Ok(node)
    }

    /// `guard[*bounds]`
    fn add_ticks(&mut self, guard: Cube, bounds: Bounds, next: NodeId) -> Result<NodeId> {
        self.add_repetition(bounds, next, |nfa, next| nfa.add_tick(guard, next))
    }

    fn add_repetition(
        &mut self,
        bounds: Bounds,
        next: NodeId,
        mut add_body: impl FnMut(&mut Self, NodeId) -> Result<NodeId>,
    ) -> Result<NodeId> {
        let mut start = next;
        if let Some(max) = bounds.max {
            for _ in bounds.min..max {
                let body = add_body(self, start)?;
                start = self.add_choice([body, next])?;
            }
        } else {
            start = self.add_node()?;
            let body = add_body(self, start)?;
            self.nodes[start.0].epsilon_targets.extend([body, next]);
        }
        for _ in 0..bounds.min {
            self.budget.add_steps(1)?;
            start = add_body(self, start)?;
        }
        Ok(start)
    }

    /// `operand[->bounds]`
    fn add_goto_repetition(&mut self, operand: usize, bounds: Bounds, next: NodeId) -> Result<NodeId> {
        self.add_repetition(bounds, next, |nfa, next| {
            let node = nfa.add_tick(Cube::from_operand(operand, true), next)?;
            nfa.add_transition(node, Cube::from_operand(operand, false), node)?;
            Ok(node)
        })
    }

    fn add_sequence(&mut self, sequence: &Sequence, next: NodeId) -> Result<NodeId> {
        match sequence {
            Sequence::True => self.add_tick(Cube::TRUE, next),
            Sequence::Operand(operand) => self.add_tick(Cube::from_operand(*operand, true), next),
            Sequence::Delay(range, sequence) => {
                let start = self.add_sequence(sequence, next)?;
                self.add_ticks(Cube::TRUE, range.resolve(self.counts)?, start)
            }
            Sequence::Concatenation(left, range, right) => {
                self.add_concatenation(left, range.resolve(self.counts)?, right, next)
            }
            Sequence::Repetition(body, range) => {
                self.add_repetition(range.resolve(self.counts)?, next, |nfa, next| nfa.add_sequence(body, next))
            }
            Sequence::GotoRepetition(operand, range) => {
                self.add_goto_repetition(*operand, range.resolve(self.counts)?, next)
            }
            Sequence::NonconsecutiveRepetition(operand, range) => {
                let suffix = self.add_ticks(Cube::from_operand(*operand, false), ANY_COUNT, next)?;
                self.add_goto_repetition(*operand, range.resolve(self.counts)?, suffix)
            }
            Sequence::Throughout(operand, sequence) => {
                let guard = Cube::from_operand(*operand, true);
                let condition = self.add_fragment_with(|nfa, end| nfa.add_ticks(guard, ANY_COUNT, end))?;
                let fragments = [condition, self.add_fragment(sequence)?];
                self.add_product(fragments, false, next)
            }
            Sequence::Within(inner, outer) => {
                let padded = self.add_fragment_with(|nfa, end| {
                    let suffix = nfa.add_ticks(Cube::TRUE, ANY_COUNT, end)?;
                    let start = nfa.add_sequence(inner, suffix)?;
                    nfa.add_ticks(Cube::TRUE, ANY_COUNT, start)
                })?;
                let fragments = [padded, self.add_fragment(outer)?];
                self.add_product(fragments, false, next)
            }
            Sequence::Intersect(left, right) | Sequence::And(left, right) => {
                let fragments = [self.add_fragment(left)?, self.add_fragment(right)?];
                self.add_product(fragments, matches!(sequence, Sequence::And(..)), next)
            }
            Sequence::Or(left, right) => {
                let starts = [self.add_sequence(left, next)?, self.add_sequence(right, next)?];
                self.add_choice(starts)
            }
            Sequence::FirstMatch(sequence) => self.add_first_match(sequence, next),
        }
    }

    /// `left ##[bounds] right`
    fn add_concatenation(&mut self, left: &Sequence, bounds: Bounds, right: &Sequence, next: NodeId) -> Result<NodeId> {
        let (right, left) = (self.add_fragment(right)?, self.add_fragment(left)?);
        if bounds.min == 0 {
            self.add_fusion(left, right)?;
        }
        if bounds.max != Some(0) {
            let gap = Bounds { min: bounds.min.saturating_sub(1), max: bounds.max.map(|max| max - 1) };
            let gap_start = self.add_ticks(Cube::TRUE, gap, right.start)?;
            self.add_epsilon(left.end, gap_start);
        }
        self.add_epsilon(right.end, next);
        Ok(left.start)
    }

    /// Lets each last tick of `left`, the fragment that was added last, also be the first tick of `right`.
    fn add_fusion(&mut self, left: Fragment, right: Fragment) -> Result<()> {
        let first_transitions = self.compute_closure(right.start, right.end)?.transitions;
        for source in (left.end.0..self.nodes.len()).map(NodeId) {
            for last in self.nodes[source.0].transitions.clone() {
                if self.compute_closure(last.target, left.end)?.is_accepting {
                    for first in &first_transitions {
                        self.add_transition(source, last.guard.and(first.guard), first.target)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Both fragments match from the same tick. They end in the same tick too, unless `may_end_early`.
    fn add_product(&mut self, [left, right]: [Fragment; 2], may_end_early: bool, next: NodeId) -> Result<NodeId> {
        let mut pairs = Worklist::default();
        let start = pairs.get_or_add_node(self, [left.start, right.start])?;
        while let Some(([left_node, right_node], source)) = pairs.pending.pop() {
            let mut closures =
                [self.compute_closure(left_node, left.end)?, self.compute_closure(right_node, right.end)?];
            if closures.iter().all(|closure| closure.is_accepting) {
                self.add_epsilon(source, next);
            }
            // A fragment that has matched idles at its end node, for as long as the other reads ticks.
            let own_counts = closures.each_ref().map(|closure| closure.transitions.len());
            for (closure, end) in closures.iter_mut().zip([left.end, right.end]) {
                if may_end_early && closure.is_accepting {
                    closure.transitions.push(Transition { target: end, guard: Cube::TRUE });
                }
            }
            for (left_index, left) in closures[0].transitions.iter().enumerate() {
                for (right_index, right) in closures[1].transitions.iter().enumerate() {
                    if [left_index, right_index] != own_counts {
                        let target = pairs.get_or_add_node(self, [left.target, right.target])?;
                        self.add_transition(source, left.guard.and(right.guard), target)?;
                    }
                }
            }
        }
        Ok(start)
    }

    /// The subset construction, which stops at each accepting subset.
    fn add_first_match(&mut self, sequence: &Sequence, next: NodeId) -> Result<NodeId> {
        let fragment = self.add_fragment(sequence)?;
        let mut subsets = Worklist::default();
        let start = subsets.get_or_add_node(self, vec![fragment.start])?;
        while let Some((subset, source)) = subsets.pending.pop() {
            let (mut transitions, mut is_accepting) = (Vec::new(), false);
            for node in subset {
                let closure = self.compute_closure(node, fragment.end)?;
                transitions.extend(closure.transitions);
                is_accepting |= closure.is_accepting;
            }
            if is_accepting {
                self.add_epsilon(source, next);
                continue;
            }
            transitions.sort_unstable();
            transitions.dedup();
            // In annex F a match that ends on ⊤ does not exclude a later one, so ⊤ leads back into the NFA.
            for transition in &transitions {
                self.add_transition(source, Cube::FALSE, transition.target)?;
            }
            for (guard, targets) in self.split_guards(&transitions)? {
                let target = subsets.get_or_add_node(self, targets)?;
                self.add_transition(source, guard, target)?;
            }
        }
        self.add_epsilon(fragment.end, next);
        Ok(start)
    }

    /// Disjoint cubes, each with the targets of the `transitions` that it enables.
    fn split_guards(&mut self, transitions: &[Transition]) -> Result<Vec<(Cube, Vec<NodeId>)>> {
        let (mut cases, mut stack) = (Vec::new(), vec![Cube::TRUE]);
        while let Some(cube) = stack.pop() {
            self.budget.add_steps(1 + transitions.len())?;
            let possible = transitions.iter().filter(|transition| !transition.guard.and(cube).is_false());
            if let Some(literal) = possible.clone().find_map(|it| it.guard.without(cube).literals().next()) {
                stack.extend([false, true].map(|negate| cube.and(Cube::from_literal(literal.negate_if(negate)))));
                continue;
            }
            let mut targets: Vec<NodeId> = possible.map(|transition| transition.target).collect();
            targets.dedup();
            if !targets.is_empty() {
                cases.push((cube, targets));
            }
        }
        Ok(cases)
    }
}

/// The nodes of a product or subset construction by their keys, and those that have no transitions yet.
#[derive(Default)]
struct Worklist<Key> {
    nodes: FxHashMap<Key, NodeId>,
    pending: Vec<(Key, NodeId)>,
}

impl<Key: Clone + Eq + Hash> Worklist<Key> {
    fn get_or_add_node(&mut self, nfa: &mut Nfa<'_>, key: Key) -> Result<NodeId> {
        if let Some(&node) = self.nodes.get(&key) {
            return Ok(node);
        }
        let node = nfa.add_node()?;
        self.nodes.insert(key.clone(), node);
        self.pending.push((key, node));
        Ok(node)
    }
}
