//! Dynamic variable ordering by sifting (Rudell, 1993).
//!
//! Each block of variables is moved through the order by swaps of adjacent levels, and is left where
//! the diagrams were smallest. A swap rewrites nodes in place, so every live [`Bdd`] keeps its meaning.

use super::{Bdd, Computed, Manager, Node, Variable};

/// A block stops moving in one direction once the node count exceeds the smallest by this percentage.
const MAX_GROWTH_PERCENT: usize = 10;
const WORK_PER_SWAPPED_NODE: usize = 5;
const WORK_PER_REWRITTEN_NODE: usize = 30;
const WORK_PER_SWAP: usize = 30;

/// Adjacent variables with consecutive indices, which move together.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Block {
    first: Variable,
    length: u32,
}

/// One pass of sifting. No other operation may run until it has finished or is dropped.
pub(crate) struct Sifting {
    /// The references to each node, from the roots and from other nodes.
    reference_counts: Vec<u32>,
    /// All blocks in the current order.
    blocks: Vec<Block>,
    /// The blocks that have not been sifted, with the one that has most nodes last.
    pending: Vec<Block>,
    rewritten: Vec<u32>,
}

impl Sifting {
    /// The garbage must just have been collected with the same `roots`. A variable for which `starts_pair`
    /// is true stays directly above the variable with the next index.
    pub fn new(manager: &mut Manager, roots: &[Bdd], starts_pair: impl Fn(Variable) -> bool) -> Sifting {
        manager.computed.fill(Computed::default());
        let mut reference_counts = vec![0; manager.nodes.len()];
        // A free node points at the constant, whose count is never read.
        let edges = manager.nodes.iter().flat_map(|node| [node.low, node.high]);
        edges.chain(roots.iter().copied()).for_each(|edge| reference_counts[edge.node_index()] += 1);

        let (mut blocks, mut level) = (Vec::new(), 0);
        while let Some(&first) = manager.order.get(level) {
            let length = 1 + u32::from(starts_pair(first));
            blocks.push(Block { first, length });
            level += length as usize;
        }
        let count_nodes = |block: &Block| -> usize {
            manager.unique[block.first.index()..][..block.length as usize].iter().map(|table| table.node_count).sum()
        };
        let mut pending = Vec::from_iter(blocks.iter().copied().filter(|block| count_nodes(block) > 0));
        pending.sort_by_key(count_nodes);
        Sifting { reference_counts, blocks, pending, rewritten: Vec::new() }
    }

    /// Moves one block to its best level. Returns false if none is left.
    pub fn sift_next_block(&mut self, manager: &mut Manager) -> bool {
        let Some(block) = self.pending.pop() else { return false };
        let start = self.blocks.iter().position(|&other| other == block).expect("every block is in the order");
        let last = self.blocks.len() - 1;
        let (mut index, mut best_index, mut best_count) = (start, start, manager.node_count);
        let max_count = manager.node_count * (100 + MAX_GROWTH_PERCENT) / 100;
        for end in if 2 * start < last { [0, last] } else { [last, 0] } {
            while index != start {
                index = self.move_block(manager, index, start);
            }
            while index != end && manager.node_count <= max_count {
                index = self.move_block(manager, index, end);
                if manager.node_count < best_count {
                    (best_index, best_count) = (index, manager.node_count);
                }
            }
        }
        while index != best_index {
            index = self.move_block(manager, index, best_index);
        }
        true
    }

    /// Moves the block at `index` past one neighbour towards `target`, and returns its new index.
    fn move_block(&mut self, manager: &mut Manager, index: usize, target: usize) -> usize {
        let new_index = if target < index { index - 1 } else { index + 1 };
        let (upper, lower) = (self.blocks[index.min(new_index)], self.blocks[index.max(new_index)]);
        let top = manager.level(upper.first);
        for offset in 0..lower.length {
            for level in (top + offset..top + offset + upper.length).rev() {
                self.swap_levels(manager, level as usize);
            }
        }
        self.blocks.swap(index, new_index);
        new_index
    }

    /// Exchanges the variables of `level` and the level below.
    fn swap_levels(&mut self, manager: &mut Manager, level: usize) {
        let (upper, lower) = (manager.order[level], manager.order[level + 1]);
        manager.order.swap(level, level + 1);
        manager.levels.swap(upper.index(), lower.index());
        manager.add_work(WORK_PER_SWAP);
        if manager.unique[upper.index()].node_count == 0 || manager.unique[lower.index()].node_count == 0 {
            return;
        }

        // Only the nodes of `upper` that point at a node of `lower` change.
        let mut rewritten = std::mem::take(&mut self.rewritten);
        unlink_nodes(manager, upper, &mut rewritten, |nodes, index| {
            let Node { low, high, .. } = nodes[index];
            nodes[low.node_index()].variable == lower || nodes[high.node_index()].variable == lower
        });
        manager.add_work(WORK_PER_REWRITTEN_NODE * rewritten.len());
        let is_changed = !rewritten.is_empty();
        for index in rewritten.drain(..) {
            let Node { low, high, .. } = manager.nodes[index as usize];
            let [low_cofactors, high_cofactors] = [low, high].map(|child| {
                self.reference_counts[child.node_index()] -= 1;
                let (top, cofactors) = manager.expand(child);
                if top == lower { cofactors } else { [child; 2] }
            });
            let [low, high] =
                [0, 1].map(|value| self.reference_node(manager, upper, low_cofactors[value], high_cofactors[value]));
            manager.nodes[index as usize] = Node { variable: lower, low, high, next: 0 };
            manager.insert_node(index);
        }

        // The children of a dead node of `lower` are referenced by new nodes, so nothing else dies.
        if is_changed {
            unlink_nodes(manager, lower, &mut rewritten, |_, index| self.reference_counts[index] == 0);
        }
        for index in rewritten.drain(..) {
            let Node { low, high, .. } = manager.nodes[index as usize];
            [low, high].iter().for_each(|child| self.reference_counts[child.node_index()] -= 1);
            manager.free_node(index);
            manager.node_count -= 1;
        }
        self.rewritten = rewritten;
    }

    /// [`Manager::make_node`], which also counts a reference to the result and those from a new node.
    fn reference_node(&mut self, manager: &mut Manager, variable: Variable, low: Bdd, high: Bdd) -> Bdd {
        let node_count = manager.node_count;
        let node = manager.make_node(variable, low, high);
        if manager.node_count > node_count {
            self.reference_counts.resize(manager.nodes.len(), 0);
            [low, high].iter().for_each(|child| self.reference_counts[child.node_index()] += 1);
        }
        self.reference_counts[node.node_index()] += 1;
        node
    }
}

/// Moves the nodes of `variable` that `is_selected` accepts from the unique table to `unlinked`.
fn unlink_nodes(
    manager: &mut Manager,
    variable: Variable,
    unlinked: &mut Vec<u32>,
    is_selected: impl Fn(&[Node], usize) -> bool,
) {
    let Manager { unique, nodes, .. } = manager;
    let table = &mut unique[variable.index()];
    for bucket in &mut table.buckets {
        let mut index = std::mem::take(bucket);
        while index != 0 {
            let next = nodes[index as usize].next;
            if is_selected(nodes, index as usize) {
                unlinked.push(index);
            } else {
                nodes[index as usize].next = std::mem::replace(bucket, index);
            }
            index = next;
        }
    }
    let (visited_count, bucket_count) = (table.node_count, table.buckets.len());
    table.node_count -= unlinked.len();
    if bucket_count > 4 * visited_count.max(8) {
        manager.resize_table(variable);
    }
    manager.add_work(WORK_PER_SWAPPED_NODE * visited_count + bucket_count / 2);
}
