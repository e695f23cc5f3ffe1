//! Partitioning bad-state properties into clusters with similar cones of influence.

use latchproof_aig::{Circuit, Node, NodeKind, PerNode, Signal};

use crate::fanouts::Fanouts;

/// The clusters' cones may sum to this multiple of the circuit, which keeps the time and memory for them linear.
const MAX_DUPLICATION: usize = 8;

/// Partitions `indices`, which refer to the bad signals of a circuit without reset functions. Each cluster is sorted.
///
/// A cluster is closed once its cone has `min_node_count` nodes and is twice that of its first property. So properties
/// that share a large cone stay together, and many small cones are split into groups of bounded size.
pub fn partition_properties(circuit: &Circuit, indices: &[usize], min_node_count: usize) -> Vec<Vec<usize>> {
    if indices.len() < 2 || circuit.graph.node_count() < min_node_count {
        return vec![indices.to_vec()];
    }
    let (signatures, mut order) = (compute_signatures(circuit), indices.to_vec());
    order.sort_by_key(|&index| signatures[circuit.bad_signals()[index].node()]);
    let mut min_node_count = min_node_count.max(1);
    loop {
        if let Some(mut clusters) = create_clusters(circuit, &order, min_node_count) {
            clusters.iter_mut().for_each(|cluster| cluster.sort_unstable());
            clusters.sort_unstable();
            return clusters;
        }
        min_node_count *= 4;
    }
}

/// MinHash: for each node, the first latch of its cone in a fixed random order. Similar cones tend to have the same one.
fn compute_signatures(circuit: &Circuit) -> PerNode<Option<Node>> {
    let (fanouts, mut signatures) = (Fanouts::new(circuit), circuit.graph.table(None));
    let mut latches: Vec<Node> = circuit.graph.latches().collect();
    fastrand::Rng::with_seed(0).shuffle(&mut latches);
    let mut worklist = Vec::new();
    for latch in latches {
        worklist.push(latch);
        while let Some(node) = worklist.pop() {
            if signatures[node].is_none() {
                signatures[node] = Some(latch);
                worklist.extend(fanouts.get(node));
            }
        }
    }
    signatures
}

/// Cuts `order` into clusters. Returns `None` if their cones exceed `MAX_DUPLICATION`.
fn create_clusters(circuit: &Circuit, order: &[usize], min_node_count: usize) -> Option<Vec<Vec<usize>>> {
    let mut last_cluster = circuit.graph.table(usize::MAX);
    let mut count_new_nodes = |mut worklist: Vec<Signal>, cluster: usize| {
        let mut count = 0;
        while let Some(node) = worklist.pop().map(Signal::node) {
            if std::mem::replace(&mut last_cluster[node], cluster) != cluster {
                count += 1;
                match circuit.graph.kind(node) {
                    NodeKind::Gate(operands) => worklist.extend(operands),
                    NodeKind::Latch(index) => worklist.push(circuit.latches[index].next),
                    NodeKind::Constant | NodeKind::Input(_) => {}
                }
            }
        }
        count
    };
    let (mut clusters, mut total_node_count) = (Vec::new(), 0);
    let mut remaining = order.iter().copied();
    while let Some(first) = remaining.next() {
        let roots = [&circuit.constraints[..], &[circuit.bad_signals()[first]]].concat();
        let (mut cluster, mut node_count) = (vec![first], count_new_nodes(roots, clusters.len()));
        let max_node_count = min_node_count.max(2 * node_count);
        while node_count < max_node_count
            && let Some(index) = remaining.next()
        {
            node_count += count_new_nodes(vec![circuit.bad_signals()[index]], clusters.len());
            cluster.push(index);
        }
        clusters.push(cluster);
        total_node_count += node_count;
        if total_node_count > MAX_DUPLICATION * circuit.graph.node_count() {
            return None;
        }
    }
    Some(clusters)
}

#[cfg(test)]
mod tests {
    use latchproof_aig::{Builder, Latch, Reset};

    use super::*;

    /// Rings of ten latches. Property `i` is a latch of ring `i % ring_count`.
    fn create_rings(ring_count: usize) -> Circuit {
        let graph = Builder::new(0, 10 * ring_count).finish();
        let next = |index: usize| graph.latch(index / 10 * 10 + (index + 1) % 10);
        let latches = (0..10 * ring_count).map(|index| Latch { next: next(index), reset: Reset::Free }).collect();
        let bad = (0..3 * ring_count).map(|index| graph.latch(index % ring_count * 10 + index / ring_count)).collect();
        Circuit { graph, latches, bad, ..Circuit::default() }
    }

    #[test]
    fn properties_with_one_cone_stay_together() {
        assert_eq!(partition_properties(&create_rings(1), &[0, 1, 2], 1), [[0, 1, 2]]);
    }

    #[test]
    fn interleaved_independent_cones_are_grouped() {
        let indices = Vec::from_iter(0..300);
        let clusters = partition_properties(&create_rings(100), &indices, 50);
        let count_rings =
            |cluster: &Vec<usize>| std::collections::BTreeSet::from_iter(cluster.iter().map(|index| index % 100)).len();
        assert!(clusters.iter().all(|cluster| count_rings(cluster) <= 5));
        assert!(clusters.len() <= 25, "{} clusters", clusters.len());
        let mut covered = clusters.concat();
        covered.sort_unstable();
        assert_eq!(covered, indices);
    }
}
