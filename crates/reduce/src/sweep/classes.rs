//! Candidate equivalence classes: nodes that are equal, or complementary, under every simulation pattern so far.

use latchproof_aig::{Graph, Node, PerNode, Signal, Simulator, Word};
use rustc_hash::FxHashMap;

pub(super) struct EquivalenceClasses {
    /// The signal of the first node of its class that each node is taken to equal.
    representatives: PerNode<Option<Signal>>,
    /// The nodes that have a representative, in order. Some may have lost it since.
    members: Vec<Node>,
    /// Incremented by every change.
    version: u64,
}

impl EquivalenceClasses {
    /// One class in which each candidate is constant at its value in the first pattern of `values`.
    pub fn new(graph: &Graph, candidates: impl Iterator<Item = Node>, values: &Simulator) -> EquivalenceClasses {
        let members: Vec<Node> = candidates.collect();
        let mut representatives = graph.table(None);
        members.iter().for_each(|&node| representatives[node] = Some(Signal::from(values.bit(node.signal()))));
        EquivalenceClasses { representatives, members, version: 0 }
    }

    pub fn representative(&self, node: Node) -> Option<Signal> {
        self.representatives[node]
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// No later node has a representative.
    pub fn last(&self) -> Option<Node> {
        self.members.last().copied()
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    /// Each node that has a representative, with it.
    pub fn equivalences(&self) -> impl Iterator<Item = (Node, Signal)> {
        self.members.iter().filter_map(|&node| Some((node, self.representatives[node]?)))
    }

    /// Removes a node from its class.
    pub fn remove(&mut self, node: Node) {
        self.representatives[node] = None;
        self.version += 1;
    }

    /// The patterns in which every node equals its representative.
    pub fn find_consistent_patterns(&self, values: &Simulator) -> Word {
        self.equivalences()
            .fold(!0, |mask, (node, representative)| mask & !(values.word(node.signal()) ^ values.word(representative)))
    }

    /// Splits the classes by the values in these patterns.
    pub fn refine(&mut self, values: &Simulator, mask: Word) {
        // Nodes that differ from their representative in the same patterns are still equal to each other.
        let mut new_representatives: FxHashMap<(Node, Word), Signal> = FxHashMap::default();
        self.members.retain(|&node| {
            let Some(representative) = self.representatives[node] else { return false };
            let difference = (values.word(node.signal()) ^ values.word(representative)) & mask;
            if difference == 0 {
                return true;
            }
            self.version += 1;
            let first = *new_representatives
                .entry((representative.node(), difference))
                .or_insert(node.signal() ^ representative.is_inverted());
            self.representatives[node] = (first.node() != node).then_some(first ^ representative.is_inverted());
            first.node() != node
        });
    }
}
